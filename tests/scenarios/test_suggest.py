"""`cuwhy suggest`. The catalog grows, so only answers that no new release can change are exact."""

import re
import shlex

import pytest

from rig import frameworks
from rig.host import PYTHON_TAG


def suggest(machine, question):
    return machine.report("suggest", *question.split())


def best(machine, question):
    """The words of the best plan's install command."""
    report = suggest(machine, question)
    assert report.status == 0, report["reasons"]
    return shlex.split(report["plans"][0]["commands"][0])


def builds(report, library):
    """The versions of CUDA or cuDNN that the best plan's frameworks were built for."""
    found = re.findall(rf"{library} ([\d.]*\d)", report["plans"][0]["summary"])
    return [tuple(map(int, it.split("."))) for it in found]


def test_one_command_for_this_machine_and_its_python(machine, env):
    report = suggest(machine, "jax")
    (command,) = report["plans"][0]["commands"]
    assert command.startswith(f"{env.python} -m pip install 'jax[cuda12]==")
    assert (report["schema"], report["plans"][0]["proof"]) == (1, "predicted")


def test_what_is_installed_now_does_not_matter(machine, env):
    answer = suggest(machine, "jax torch")
    frameworks.monolithic_jax(env, "0.4.13+cuda11.cudnn86", "11.8", "8.6.0")
    assert suggest(machine, "jax torch") == answer


def test_libraries_that_must_stay(machine):
    question = "jax --cuda 11.2 --cudnn 8.0.5 --python 3.8"
    words = best(machine, question)
    assert {"jaxlib==0.3.25+cuda11.cudnn805", "numpy<2", "--find-links"} <= set(words)
    assert not any(it.startswith("nvidia-") for it in words)
    assert any("0.4.1" in it for it in suggest(machine, question)["reasons"])


def test_pascal_gets_no_cuda_13_and_no_cudnn_that_has_dropped_it(machine):
    hardware = "--gpu sm_61 --driver 580.65.06 --python 3.12"
    assert any(re.fullmatch(r"nvidia-cudnn-cu12>=.*,<9\.11", it) for it in best(machine, f"jax {hardware}"))
    report = suggest(machine, f"torch {hardware}")
    assert builds(report, "CUDA") <= [(12, 6)] and any("sm_61" in it for it in report["reasons"])


def test_an_old_driver_gets_cuda_11_and_is_told_why(machine):
    report = suggest(machine, "jax --driver 470.57.02 --gpu V100 --python 3.11")
    assert "jaxlib==0.4.25+cuda11.cudnn86" in report["plans"][0]["commands"][0]
    assert any("driver 525" in it for it in report["reasons"])


def test_an_old_extra_gets_the_cap_that_it_forgot(machine):
    words = best(machine, "jax --driver 470.57.02 --gpu V100 --python 3.11")
    assert "numpy<2" in words and any(re.match(r"nvidia-cudnn-cu11.*<9", it) for it in words)


@pytest.mark.parametrize("driver", ["470.57.02", "535.129.03", "580.65.06"])
def test_jax_and_pytorch_share_their_libraries(machine, driver):
    report = suggest(machine, f"jax torch --driver {driver} --gpu A100 --python 3.11")
    for library in ("CUDA", "cuDNN"):
        for_jax, for_torch = builds(report, library)
        assert for_jax[0] == for_torch[0]


@pytest.mark.parametrize(
    ("question", "obstacle"),
    [
        ("jax --python 3.5", "Python"),
        ("torch --gpu sm_120 --python 3.8", "sm_120"),
        ("torch --gpu sm_120 --driver 535.129.03 --python 3.12", "driver"),
        ("jax --cuda 12.4 --driver 470.57.02 --python 3.11", "driver"),
    ],
)
def test_when_nothing_fits_the_obstacle_is_named(machine, question, obstacle):
    report = suggest(machine, question)
    assert (report.status, report["plans"]) == (1, [])
    assert obstacle in " ".join(report["reasons"])


@pytest.mark.parametrize("name", ["torch", "cupy", "xgboost", "flash-attn"])
@pytest.mark.parametrize(
    ("driver", "gpu", "branch"),
    [("590.44.01", "V100", "580"), ("535.129.03", "A100,sm_37", "470"), ("535.129.03", "sm_120", "570")],
)
def test_nothing_fits_where_the_driver_does_not_drive_the_gpu(machine, name, driver, gpu, branch):
    report = suggest(machine, f"{name} --driver {driver} --gpu {gpu} --python 3.11")
    (reason,) = report["reasons"]
    assert (report.status, report["plans"]) == (1, []) and "driver" in reason and branch in reason


def in_new_environment(machine, name):
    machine.with_gpu().install_python()
    machine.write(f"/usr/lib/{PYTHON_TAG}/EXTERNALLY-MANAGED", "")
    plans = (it["commands"] for it in machine.report("suggest", name, PATH="/usr/bin")["plans"])
    return next(it for it in plans if it[0].endswith("-m venv gpu-env"))


def test_a_new_environment_gets_what_is_compiled_too(machine):
    compiles = in_new_environment(machine, "flash-attn")[-1]
    assert re.fullmatch(r"\w+_FORCE_BUILD=TRUE gpu-env/bin/python -m pip install .* flash-attn", compiles)


def test_a_new_environment_is_pointed_at_wheels_that_it_would_not_find(machine):
    assert in_new_environment(machine, "ctranslate2")[-1] == "cuwhy fix --apply gpu-env"


def test_a_machine_with_no_driver_is_told_what_was_assumed(machine):
    assert "--driver" in machine.cuwhy("suggest", "torch").stdout


@pytest.mark.parametrize("question", ["caffe", "jax --cuda twelve", "jax --python 3.x", "jax --gpu abacus"])
def test_a_bad_question_is_refused(machine, question):
    done = machine.cuwhy("suggest", *question.split())
    assert (done.returncode, done.stdout) == (2, "") and question.split()[-1] in done.stderr
