"""The program's `check`, `explain`, `fix` and `suggest`. None of them changes anything."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, Mapping, Sequence, Union

from ._process import has_loaded_cuda, holds_replaced_files, is_as_started, variables_in_effect
from ._program import run
from ._report import Report, Suggestion
from ._traceback import traceback_of

StrPath = Union[str, "os.PathLike[str]"]


def check(
    target: StrPath | None = None,
    *,
    imports: Sequence[str] = (),
    driver: str | None = None,
    gpu: str | Sequence[str] | None = None,
    env: Mapping[str, StrPath] | None = None,
    compile: bool = False,
    python: str | None = None,
    platform: str | None = None,
    inside: StrPath | None = None,
    root: StrPath | None = None,
    all: bool = False,
) -> Report:
    """Diagnoses this interpreter with the libraries that it has loaded, or else `target`.

    `target` is whatever `cuwhy check` takes: an environment, a job script, a dependency file, an image.
    `imports` are the frameworks that the program uses, in order. `driver` and `gpu`, such as "535.129.03" and
    "A100", describe another machine. Each keyword is the command's flag of that name.
    """
    options = _options(imports=imports, driver=driver, gpu=gpu, env=env, compile=compile, all=all)
    options += _options(python=python, platform=platform, inside=inside)
    is_this_process = target is None and root is None and not env
    sees_all = is_as_started()
    if is_this_process and (holds_replaced_files() or (has_loaded_cuda() and sees_all)):
        observed = _judge("check", [*options, f"--pid={os.getpid()}"], None, None)
        # A restart undoes what was changed since start-up, but only a GPU package's file calls for one.
        if sees_all or any(it["kind"] == "files-replaced" for it in observed.findings):
            return observed
    return _judge("check", options, target, root)


def plans(
    target: StrPath | None = None,
    *,
    keep: Sequence[str] = (),
    imports: Sequence[str] = (),
    driver: str | None = None,
    gpu: str | Sequence[str] | None = None,
    env: Mapping[str, StrPath] | None = None,
    compile: bool = False,
    python: str | None = None,
    platform: str | None = None,
    inside: StrPath | None = None,
    root: StrPath | None = None,
) -> Report:
    """Lists the plans for the whole of this environment, or of `target`, and carries out none.

    `keep` names the packages, frameworks or libraries that must not change. The rest is as for `check`.
    """
    options = _options(keep=keep, imports=imports, driver=driver, gpu=gpu, env=env, compile=compile)
    options += _options(python=python, platform=platform, inside=inside)
    return _judge("fix", options, target, root)


def explain(
    problem: StrPath | BaseException,
    *,
    here: bool | None = None,
    target: StrPath | None = None,
    driver: str | None = None,
    gpu: str | Sequence[str] | None = None,
    env: Mapping[str, StrPath] | None = None,
    all: bool = False,
) -> Report:
    """Diagnoses a text, the file at a `Path`, or an exception with all that led to it or that it groups.

    With `here`, the problem is this machine's, and this interpreter or `target` is checked too. That is the
    default for an exception, and with `target` or `env`.
    """
    if not isinstance(problem, (str, os.PathLike, BaseException)):
        raise TypeError(f"explain() takes a str, a Path or an exception, not {type(problem).__name__}")
    if here is None:
        here = isinstance(problem, BaseException) or target is not None or bool(env)
    if here and target is None:
        target, variables = sys.executable, variables_in_effect()
    else:
        variables = dict(os.environ)
    options = _options(here=here, target=_expanded(target), driver=driver, gpu=gpu, env=env, all=all)
    if isinstance(problem, os.PathLike):
        return Report(*_ask(["explain"], [*options, "--", os.path.expanduser(problem)], variables))
    text = traceback_of(problem) if isinstance(problem, BaseException) else problem
    return Report(*_ask(["explain"], options, variables, text))


def suggest(
    *packages: str,
    driver: str | None = None,
    gpu: str | Sequence[str] | None = None,
    env: Mapping[str, StrPath] | None = None,
    python: str | None = None,
    cuda: str | None = None,
    cudnn: str | None = None,
    root: StrPath | None = None,
) -> Suggestion:
    """Names the newest releases of frameworks and GPU packages that work together.

    They are for this interpreter, unless `python` gives a version. `cuda` and `cudnn` are versions that must
    stay.
    """
    options = _options(driver=driver, gpu=gpu, env=env, python=python, cuda=cuda, cudnn=cudnn)
    options += _options(root=_expanded(root))
    command = [f"--default-target={sys.executable}", "suggest"]
    return Suggestion(*_ask(command, [*options, "--", *packages], variables_in_effect()))


def _judge(command: str, options: list[str], target: StrPath | None, root: StrPath | None) -> Report:
    if root is not None:
        # The target is a path in the image, where `~` is not this user's home.
        inside = [] if target is None else ["--", os.fspath(target)]
        return Report(*_ask([command], [*options, *_options(root=_expanded(root)), *inside]))
    if target is not None:
        return Report(*_ask([command], [*options, "--", os.path.expanduser(target)]))
    return Report(*_ask([command], [*options, "--", sys.executable], variables_in_effect()))


def _expanded(path: StrPath | None) -> str | None:
    return None if path is None else os.path.expanduser(path)


def _options(**values: StrPath | Sequence[str] | Mapping[str, StrPath] | bool | None) -> list[str]:
    return [flag for name, value in values.items() if value for flag in _flags(name, value)]


def _flags(name: str, value: StrPath | Sequence[str] | Mapping[str, StrPath] | bool) -> list[str]:
    if value is True:
        return [f"--{name}"]
    if isinstance(value, (str, os.PathLike)):
        return [f"--{name}={os.fspath(value)}"]
    if isinstance(value, Mapping):
        return [f"--{name}={key}={os.fspath(it)}" for key, it in value.items()]
    if isinstance(value, int):
        return [f"--{name}={value}"]
    if isinstance(value, float):
        # 3.10 would arrive as 3.1.
        raise TypeError(f"{name} takes a str, not the number {value}")
    return [f"--{name}={','.join(value)}"]


def _ask(
    command: list[str], arguments: list[str], variables: Mapping[str, str] = os.environ, text: str = ""
) -> tuple[dict[str, Any], str]:
    """The program is asked twice, so that its wording and layout are not repeated here."""
    document = json.loads(run([*command, "--json", *arguments], variables, text))
    return document, run([*command, *arguments], variables, text).strip("\n")
