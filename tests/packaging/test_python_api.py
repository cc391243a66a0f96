"""The Python package, as the wheel installs it."""

import json
import subprocess
import sys

import pytest

from installing import call, need, oldest_python, uv_install
from rig.elf import Elf
from rig.environment import Site
from rig.machine import HOME
from support.images import entry, saved, tar_of
from support.troubles import SPARE, STRAY, contents, old_wheel, old_wheel_and_spare, prose, stray_on_path

CUDNN_FAILED = "FAILED_PRECONDITION: DNN library initialization failed."
OUT_OF_MEMORY = "CUDA out of memory. Tried to allocate 2.00 GiB"
OLD_MACHINE = "driver='535.129.03', gpu='A100'"
OLD_FLAGS = ("--driver=535.129.03", "--gpu=A100")
LEAVE_NO_FOLDER = "import os; os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')"


def evaluate(machine, expression, after="", launcher=(), **variables):
    """The expression's value in the machine's Python, once the statements `after` have run."""
    source = f"import cuwhy, json, os, pathlib, sys\n{after}\nprint(json.dumps({expression}))"
    done = machine.run(*launcher, "python", "-c", source, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def errors(machine, call="cuwhy.check()", **options):
    return evaluate(machine, f"[it['cause'] for it in {call}.errors]", **options)


def test_a_report_is_the_programs_own(machine, env):
    old_wheel(env)
    findings, text = evaluate(machine, "[cuwhy.check().findings, str(cuwhy.check())]")
    assert findings == json.loads(machine.run("cuwhy", "--json").stdout)["findings"] != []
    assert text == machine.run("cuwhy").stdout.strip()


def test_the_types_have_the_keys_of_the_json(machine, env):
    old_wheel(env)
    keys = "[sorted(getattr(cuwhy, it).__annotations__) for it in ('Finding', 'Evidence', 'Fix')]"
    finding, typed = evaluate(machine, f"[cuwhy.check().findings[0], {keys}]")
    assert typed == [sorted(it) for it in (finding, finding["evidence"][0], finding["fixes"][0])]


def test_the_types_have_the_keys_and_words_of_a_dockerfiles_report(machine, env):
    machine.write(f"{HOME}/Dockerfile", "FROM python:3.12\nRUN pip install torch==2.12.0\n")
    keys = "[sorted(getattr(cuwhy, it).__annotations__) for it in ('File', 'FilePackage', 'Action')]"
    made = f"report = cuwhy.check('Dockerfile', {OLD_MACHINE})"
    file, action, typed = evaluate(machine, f"[report.file, report.plans[0]['actions'][0], {keys}]", made)
    assert typed == [sorted(it) for it in (file, file["packages"][0], action)]
    assert (action["type"], action["file"], action["line"]) == ("edit", f"{HOME}/Dockerfile", 2)


def test_the_version_is_the_programs(machine, env):
    assert evaluate(machine, "cuwhy.__version__") == machine.run("cuwhy", "--version").stdout.split()[1]


def test_a_report_says_what_it_covers(machine, jax_env):
    covered = "[report.checked, list(report.unchecked), report.file]"
    checked, unchecked, file = evaluate(machine, covered, "report = cuwhy.check()")
    assert {"driver", "gpu", "jax"} <= set(checked) and (unchecked, file) == (["compilers"], None)


@pytest.mark.parametrize("also", ["", "import jax; jax.devices()"])
def test_compilers_are_judged_if_asked(machine, jax_env, also):
    assert "compiler-missing" in errors(machine, "cuwhy.check(compile=True)", after=also)


@pytest.mark.parametrize("also", ["", "import jax; jax.devices()"])
def test_a_variable_can_be_tried(machine, jax_env, also):
    hidden = "cuwhy.check(env={'CUDA_VISIBLE_DEVICES': '', 'CUDA_HOME': pathlib.Path('/opt/cuda')})"
    assert errors(machine, hidden, after=also) == ["gpu-hidden"]


def test_each_of_several_gpus_must_be_served(machine, env):
    machine.write(f"{HOME}/requirements.txt", "torch==2.5.1\n")
    check = "cuwhy.check('requirements.txt', driver='580.65.06', gpu={})".format
    assert errors(machine, check(["A100", "H100"])) == []
    assert errors(machine, check(["A100", "RTX 5090"])) == ["gpu-unsupported"]


def test_a_dependency_file_is_resolved_for_a_python_and_a_platform(machine, env):
    machine.write(f"{HOME}/requirements.txt", "torch==2.1.2\n")
    check = "cuwhy.check('requirements.txt', {})".format
    assert errors(machine, check("python='3.10'")) == []
    assert errors(machine, check("python='3.13'")) == ["package-skew"]
    assert errors(machine, check("python='3.10', platform='windows'")) == ["cpu-only-build"]


def test_an_environment_inside_an_image(machine, env):
    old_wheel(machine.venv("/app/old"))
    env.activate()
    entries = []
    for path in sorted(it for top in ("app", "opt") for it in machine.path(top).rglob("*")):
        name = str(path.relative_to(machine.root))
        if path.is_symlink():
            entries.append(entry(name, link=str(path.readlink())))
        elif path.is_file():
            entries.append(entry(name, path.read_bytes()))
    machine.write(f"{HOME}/image.tar", saved([tar_of(entries)]))
    flags = ("--driver=570.86.15", "--gpu=A100", "--inside=/app/old")
    own = json.loads(machine.run("cuwhy", "--json", *flags, "image.tar").stdout)
    check = "cuwhy.check('image.tar', driver='570.86.15', gpu='A100', inside=pathlib.Path('/app/old'))"
    assert evaluate(machine, f"{check}.json") == own and own["frameworks"][0]["name"] == "jax"


def test_a_target_under_a_root(machine, env):
    old_wheel(machine.venv("/app/old"))
    env.activate()
    machine.symlink(f"{HOME}/unpacked", "/")
    assert "library-too-old" in errors(machine, "cuwhy.check('/app/old', root='~/unpacked')")


@pytest.mark.parametrize("target", ["'~/other'", "pathlib.Path('~/other')", "pathlib.Path('other')"])
def test_a_target_may_be_a_path_and_start_at_home(machine, jax_env, target):
    old_wheel(machine.venv(f"{HOME}/other"))
    jax_env.activate()
    assert errors(machine, f"cuwhy.check({target})") == ["library-too-old"]
    assert errors(machine, f"cuwhy.plans({target})") == ["library-too-old"]
    assert errors(machine, f"cuwhy.explain({CUDNN_FAILED!r}, target={target})") == ["library-too-old"]


def test_a_path_is_explained_as_a_file_and_a_str_as_a_text(machine, env):
    machine.write(f"{HOME}/job.out", OUT_OF_MEMORY)
    first = "cuwhy.explain({}).findings[0]['cause']".format
    assert evaluate(machine, first("pathlib.Path('~/job.out')")) == "not-installation"
    assert evaluate(machine, first("'job.out'")) == "undetermined"


def test_all_gives_the_whole_text(machine, env):
    whole, short = evaluate(
        machine, f"[cuwhy.explain({CUDNN_FAILED!r}, all=it).text for it in (True, False)]"
    )
    assert whole == machine.run("cuwhy", "explain", "--all", input=CUDNN_FAILED).stdout.strip() != short


def test_plans_are_the_programs_own_and_change_nothing(machine, env):
    old_wheel_and_spare(env)
    before = contents(machine, HOME)
    found, text, kept = evaluate(
        machine, "[cuwhy.plans().plans, cuwhy.plans().text, cuwhy.plans(keep=['cudnn']).plans]"
    )
    assert contents(machine, HOME) == before
    assert found == json.loads(machine.run("cuwhy", "fix", "--json").stdout)["plans"] != kept
    assert kept == json.loads(machine.run("cuwhy", "fix", "--json", "--keep=cudnn").stdout)["plans"]
    assert text == machine.run("cuwhy", "fix").stdout.strip()


def test_a_suggestion_is_the_programs_own(machine, env):
    made = f"it = cuwhy.suggest('torch', 'torchvision', {OLD_MACHINE}, python='3.12')"
    plans, reasons, text = evaluate(machine, "[it.plans, it.reasons, str(it)]", made)
    command = ("cuwhy", "suggest", "torch", "torchvision", *OLD_FLAGS, "--python=3.12")
    own = json.loads(machine.run(*command, "--json").stdout)
    assert plans == own["plans"] != [] and reasons == own["reasons"] != []
    assert text == machine.run(*command).stdout.strip()


def test_a_suggestion_is_for_this_interpreter(machine, env):
    machine.venv(f"{HOME}/other")
    done = machine.run(env.python, "-c", "import cuwhy; print(*cuwhy.suggest('jax').plans[0]['commands'])")
    assert done.stdout.startswith(f"{env.python} -m pip install")


def test_a_suggestion_keeps_libraries_and_may_be_empty(machine, env):
    kept = "cuwhy.suggest('jax', cuda='11.2', cudnn='8.0.5', python='3.8').plans[0]['commands'][0]"
    assert "cudnn805" in evaluate(machine, kept)
    assert evaluate(machine, "cuwhy.suggest('vllm', driver='390.10', gpu='K80').plans") == []


def test_nothing_is_imported_or_loaded(machine, jax_env):
    seen = "[cuwhy.check().errors, 'jax' in sys.modules, 'libcud' in open('/proc/self/maps').read()]"
    assert evaluate(machine, seen) == [[], False, False]


def test_another_environment_and_another_machine(machine, jax_env):
    old_wheel(machine.venv(f"{HOME}/-other"))
    jax_env.activate()
    assert errors(machine, "cuwhy.check('-other', imports=['jax'])") == ["library-too-old"]
    assert errors(machine, "cuwhy.check(driver='470.57.02', gpu='A100')") == ["driver-too-old"]


def test_the_interpreter_need_not_be_active_nor_stay_in_its_folder(machine, env):
    old_wheel(env)
    source = "import cuwhy, jax, os; jax.devices(); os.chdir('/'); print(cuwhy.check().errors[0]['cause'])"
    done = machine.run("venv/bin/python", "-c", source, PATH="/usr/bin", VIRTUAL_ENV=None)
    assert done.stdout == "library-too-old\n"


def test_what_has_loaded_counts(machine, env):
    old_wheel_and_spare(env)
    loaded = "[cuwhy.check().errors, [it['path'] for it in cuwhy.check().json['loads']]]"
    found, paths = evaluate(machine, loaded, "import jax; jax.convolve()", launcher=["cuwhy", "run", "--"])
    assert found == [] and f"{SPARE}/libcudnn_graph.so.9" in paths


@pytest.mark.parametrize("also", ["", "import jax; jax.devices()"])
def test_the_loaders_variables_count_as_they_were_at_the_start(machine, env, also):
    stray_on_path(env)
    assert errors(machine, after=f"del os.environ['LD_LIBRARY_PATH']\n{also}") == ["library-shadowed"]
    too_late = f"os.environ['LD_LIBRARY_PATH'] = '{STRAY}'\n{also}"
    assert errors(machine, after=too_late, LD_LIBRARY_PATH=None) == []


@pytest.mark.parametrize("also", ["", "import jax; jax.devices()"])
def test_cudas_variables_count_as_they_are_now(machine, jax_env, also):
    assert errors(machine, after=f"os.environ['CUDA_VISIBLE_DEVICES'] = ''\n{also}") == ["gpu-hidden"]
    shown_again = f"del os.environ['CUDA_VISIBLE_DEVICES']\n{also}"
    assert errors(machine, after=shown_again, CUDA_VISIBLE_DEVICES="") == []


def hold_and_remove(machine, folder):
    path = machine.write(f"{folder}/libold.so", Elf())
    return f"import ctypes; ctypes.CDLL({path!r}); os.remove({path!r})"


def test_a_replaced_file_of_no_gpu_package_does_not_hide_a_changed_variable(machine, jax_env):
    hidden = f"{hold_and_remove(machine, HOME)}; os.environ['CUDA_VISIBLE_DEVICES'] = ''"
    assert errors(machine, after=hidden) == ["gpu-hidden"]
    shown_again = f"{hold_and_remove(machine, HOME)}; del os.environ['CUDA_VISIBLE_DEVICES']"
    assert errors(machine, after=shown_again, CUDA_VISIBLE_DEVICES="") == []


def test_a_replaced_file_of_a_framework_calls_for_a_restart(machine, jax_env):
    held = hold_and_remove(machine, f"{jax_env.site}/jaxlib")
    kinds = "[it['kind'] for it in cuwhy.check().errors]"
    assert evaluate(machine, kinds, f"{held}; os.environ['CUDA_VISIBLE_DEVICES'] = '0'") == ["files-replaced"]


def test_packages_that_code_has_put_on_the_path_count(machine, env):
    old_wheel(Site(machine, "/scratch/packages"))
    assert errors(machine) == []
    assert errors(machine, after="sys.path.append('/scratch/packages')") == ["library-too-old"]


def test_a_text_is_from_elsewhere_and_an_exception_from_here(machine, env):
    stray_on_path(env)
    first = "cuwhy.explain({}).findings[0]['confidence']".format
    raised = f"RuntimeError({CUDNN_FAILED!r})"
    assert errors(machine, f"cuwhy.explain({raised})") == ["library-shadowed"]
    assert errors(machine, f"cuwhy.explain({CUDNN_FAILED!r}, here=True)") == ["library-shadowed"]
    assert (
        evaluate(machine, f"[{first(repr(CUDNN_FAILED))}, {first(raised + ', here=False')}]")
        == ["likely"] * 2
    )


def test_an_exceptions_cause_is_read(machine, env):
    chained = f"error = ValueError('step \\udcff failed'); error.__cause__ = RuntimeError({OUT_OF_MEMORY!r})"
    cause = "cuwhy.explain(error, here=False).findings[0]['cause']"
    assert evaluate(machine, cause, chained) == "not-installation"


@pytest.mark.parametrize(
    "grouping",
    [
        "error = ExceptionGroup('ranks', [*map(ValueError, range(500)), error])",
        "for _ in range(40): error = ExceptionGroup('tasks', [KeyError(), error])",
        "member = OSError(); member.__cause__ = error; error = ExceptionGroup('tasks', [member] * 20)\n"
        "member.__cause__.__context__ = error",
    ],
    ids=["wide", "deep", "circular"],
)
def test_the_whole_of_a_group_is_read(machine, env, grouping):
    made = f"error = RuntimeError({OUT_OF_MEMORY!r})\n{grouping}"
    causes = "[it['cause'] for it in cuwhy.explain(error, here=False).findings]"
    assert evaluate(machine, causes, made) == ["not-installation"]


def test_a_suppressed_context_is_not_read(machine, env):
    made = f"error = ValueError(); error.__context__ = OSError({OUT_OF_MEMORY!r}); error.__cause__ = None"
    assert evaluate(machine, "cuwhy.explain(error, here=False).findings[0]['cause']", made) == "undetermined"


def test_python_3_8_reads_a_librarys_own_group(wheel, tmp_path):
    uv_install("--no-index", "--no-cache", "--target", tmp_path, wheel)
    source = f"error = Exception(); error.exceptions = [KeyError(), RuntimeError({OUT_OF_MEMORY!r})]\n"
    source += "import cuwhy; print(cuwhy.explain(error, here=False).findings[0]['cause'])"
    printed = call(oldest_python() / "bin/python", "-c", source, env={"PYTHONPATH": str(tmp_path)})
    assert printed == "not-installation\n"


def test_source_code_is_not_taken_for_an_error(machine, env):
    stray_on_path(env)
    machine.write(f"{HOME}/train.py", f"import cuwhy; cuwhy.install_hook()\nassert {CUDNN_FAILED!r} in log\n")
    stderr = machine.run("python", "train.py").stderr
    assert CUDNN_FAILED in stderr and "cuwhy: " not in stderr


def test_a_notebook_gets_no_markup_from_the_text(machine, env):
    shown = evaluate(machine, f"cuwhy.explain('{OUT_OF_MEMORY} <svg onload=x>')._repr_html_()")
    assert "&lt;svg onload=x&gt;" in shown and shown.count("<") == 2


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("cuwhy.check('/absent')", "CuwhyError: /absent"),
        ("cuwhy.check(gpu='abacus')", "abacus"),
        ("cuwhy.explain('')", "it is empty"),
        ("cuwhy.explain(b'bytes')", "TypeError: explain() takes a str, a Path or an exception, not bytes"),
        ("cuwhy.suggest('torch', python=3.10)", "TypeError: python takes a str, not the number 3.1"),
        ("cuwhy.suggest('abacus')", "CuwhyError: 'abacus' is not a framework"),
    ],
)
def test_bad_input_raises(machine, env, source, complaint):
    assert complaint in machine.python(f"import cuwhy; {source}").stderr.splitlines()[-1]


def hooked(machine, source):
    return machine.python(f"import cuwhy, sys, threading\ncuwhy.install_hook()\n{source}")


def test_the_hook_follows_the_traceback_once(machine, env):
    stray_on_path(env)
    done = hooked(machine, f"cuwhy.install_hook(); raise RuntimeError({CUDNN_FAILED!r})")
    before, _, diagnosis = done.stderr.partition("\ncuwhy: ")
    assert (done.returncode, done.stdout) == (1, "") and before.startswith("Traceback")
    assert diagnosis.count("error[library-shadowed]") == 1 and STRAY in diagnosis


def test_the_hook_covers_threads(machine, env):
    stray_on_path(env)
    done = hooked(
        machine, f"def work(): raise RuntimeError({CUDNN_FAILED!r})\nthreading.Thread(target=work).start()"
    )
    assert "Exception in thread" in done.stderr and "error[library-shadowed]" in done.stderr


def in_threads(*messages):
    """Source that raises each message in a thread of its own, all at once."""
    return (
        f"start = threading.Barrier({len(messages)})\n"
        "def work(message): start.wait(); raise RuntimeError(message)\n"
        f"for message in {messages!r}: threading.Thread(target=work, args=[message]).start()\n"
    )


def test_eight_threads_with_one_error_get_one_diagnosis(machine, env):
    messages = [OUT_OF_MEMORY.replace("2.00", f"{rank + 1}.00") for rank in range(8)]
    stderr = hooked(machine, in_threads(*messages) + f"raise RuntimeError({OUT_OF_MEMORY!r})").stderr
    assert (stderr.count("Exception in thread"), stderr.count("\ncuwhy: ")) == (8, 1)


def test_threads_with_two_errors_get_two(machine, env):
    stray_on_path(env)
    assert hooked(machine, in_threads(*[OUT_OF_MEMORY, CUDNN_FAILED] * 2)).stderr.count("\ncuwhy: ") == 2


def test_at_a_prompt_each_try_gets_its_diagnosis(machine, env):
    typed = "import cuwhy; cuwhy.install_hook()\n" + f"raise RuntimeError({OUT_OF_MEMORY!r})\n" * 2
    assert machine.run("python", "-i", input=typed).stderr.count("\ncuwhy: ") == 2


@pytest.mark.parametrize("also", ["", "sys.path.remove('')", "sys.path.append('relative')"])
def test_the_hook_needs_no_working_folder(machine, env, also):
    stray_on_path(env)
    stderr = hooked(machine, f"{LEAVE_NO_FOLDER}\n{also}\nraise RuntimeError({CUDNN_FAILED!r})").stderr
    assert stderr.count("Traceback") == 1 and "error[library-shadowed]" in stderr


@pytest.mark.parametrize("program", ["echo not JSON", "echo '{}'", "kill -INT $PPID; exec sleep 5"])
def test_the_hook_raises_nothing_whatever_the_program_does(machine, env, program):
    machine.write(f"{env.prefix}/bin/cuwhy", f"#!/bin/sh\n{program}\n")
    done = hooked(machine, f"raise RuntimeError({CUDNN_FAILED!r})")
    assert done.returncode == 1 and done.stderr.count("Traceback") == 1
    assert done.stderr.endswith(f"{CUDNN_FAILED}\n")


def test_the_hook_raises_nothing_when_it_cannot_print(machine, env):
    source = "import cuwhy, sys; sys.excepthook = lambda *_: None; cuwhy.install_hook(); sys.stderr.close()\n"
    done = machine.python(source + f"sys.excepthook(OSError, OSError({OUT_OF_MEMORY!r}), None); print('on')")
    assert (done.returncode, done.stdout) == (0, "on\n")


@pytest.mark.parametrize(
    "source",
    [
        "1 / 0",
        f"raise KeyboardInterrupt({CUDNN_FAILED!r})",
        "cuwhy.uninstall_hook(); assert sys.excepthook is sys.__excepthook__\n"
        f"raise OSError({CUDNN_FAILED!r})",
    ],
)
def test_the_hook_is_otherwise_silent(machine, env, source):
    stray_on_path(env)
    stderr = hooked(machine, source).stderr
    assert "Traceback" in stderr and "cuwhy: " not in stderr and "AssertionError" not in stderr


def test_the_hook_keeps_an_earlier_one_and_survives_without_the_program(machine, env):
    machine.remove(f"{env.prefix}/bin/cuwhy")
    source = "import cuwhy, sys; sys.excepthook = lambda *_: print('mine'); cuwhy.install_hook(); 1 / 0"
    done = machine.python(source)
    assert (done.returncode, done.stdout, done.stderr) == (1, "mine\n", "")


@pytest.fixture(scope="module")
def ipython(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipython")
    call(need("uv"), "venv", "--quiet", "--python", sys.executable, folder)
    uv_install(wheel, "ipython==8.37.0", python=folder / "bin/python")
    return folder / "bin/python"


def test_the_hook_and_the_display_in_ipython(ipython, tmp_path):
    fail = f"raise RuntimeError({OUT_OF_MEMORY!r})"
    cells = ["import cuwhy; cuwhy.install_hook()", "1 / 0", fail, fail, "cuwhy.uninstall_hook()", fail]
    cells.append(f"cuwhy.explain({CUDNN_FAILED!r})")
    command = [ipython, "-m", "IPython", "--simple-prompt", f"--ipython-dir={tmp_path}"]
    done = subprocess.run(command, input="\n".join(cells) + "\n", capture_output=True, text=True, check=True)
    assert done.stderr.count("cuwhy: ") == 2 and "more GPU memory than was free" in prose(done.stderr)
    assert "error[library-too-old]" in done.stdout


def test_a_type_checker_sees_the_types(ipython, tmp_path):
    source = "import cuwhy, pathlib; cuwhy.check().findings[0]['fixes'][0]['comands']\n"
    source += "file = cuwhy.plans(pathlib.Path('~'), gpu=['T4'], env={'A': 'b'}).file\n"
    source += "names: list[str] = [it['name'] for it in file['packages']] if file else []\n"
    source += "names += [cuwhy.suggest('jax').plans[0]['actions'][0]['text'], cuwhy.__version__]"
    mypy = [need("mypy"), "--strict", "--python-executable", ipython, "--cache-dir", tmp_path, "-c", source]
    done = subprocess.run(mypy, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert 'TypedDict "Fix" has no key "comands"' in done.stdout and "Found 1 error" in done.stdout
