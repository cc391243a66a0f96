"""`cuwhy probe`: real work, step by step. The driver and the framework are mocks that compute."""

import re

import pytest

from rig import frameworks
from support import gpu
from support.troubles import changes, contents

COMPUTING = ["kernel", "matmul", "convolution", "fft", "solver"]
NEEDING_A_GPU = ["driver", "context", *COMPUTING]


@pytest.fixture
def machine(machine):
    machine.variables["OPENBLAS_NUM_THREADS"] = "1"
    return machine


def steps(report, outcome):
    return {it["name"]: it["detail"] for it in report["steps"] if it["outcome"] == outcome}


def probe_torch(env, fault, *flags):
    gpu.driver(env.machine)
    gpu.computing_torch(env, fault)
    return env.machine.report("probe", *flags)


@pytest.mark.parametrize("flags", [[], ["--driver", "570.86.15", "--gpu", "A100"]])
def test_with_no_gpu_the_libraries_load_and_the_rest_is_skipped(machine, flags):
    env = machine.venv()
    frameworks.jax(env)
    env.pip_cuda()
    before = contents(machine, env.prefix)
    report = machine.report("probe", *flags, PYTHONDONTWRITEBYTECODE=None)
    assert (report.status, list(steps(report, "skipped"))) == (0, NEEDING_A_GPU)
    assert {"import", "load cudnn", "load cublas", "cudnn descriptor"} <= steps(report, "passed").keys()
    assert changes(before, contents(machine, env.prefix)) == []


def test_with_no_gpu_a_library_that_does_not_load_still_fails(machine):
    env = machine.venv()
    frameworks.jax(env)
    env.pip_cuda(without=["cufft"])
    report = machine.report("probe")
    assert (report.errors, list(steps(report, "failed"))) == (["library-missing"], ["load cufft"])


def test_everything_passes_on_a_working_gpu(env):
    report = probe_torch(env, "pass")
    assert (report.status, steps(report, "failed"), steps(report, "skipped")) == (0, {}, {})


def test_without_numpy_the_computing_is_skipped_and_does_not_fail(machine, env):
    gpu.driver(machine)
    gpu.computing_torch(env, with_numpy=False)
    report = machine.report("probe")
    assert (report.status, list(steps(report, "skipped"))) == (0, COMPUTING)


def test_the_grid_shows_that_products_work_and_convolutions_fail(machine, env):
    gpu.driver(machine)
    gpu.computing_torch(env, "raise RuntimeError('cuDNN error: CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED')")
    done = machine.cuwhy("probe")
    grid = dict(re.findall(r"^(\w+) +(ok|FAILED|skipped)$", done.stdout, re.MULTILINE))
    assert [grid[it] for it in COMPUTING] == ["ok", "ok", "FAILED", "ok", "ok"]
    assert done.returncode == 1 and "error[" in done.stdout and "SUBLIBRARY_LOADING_FAILED" in done.stdout


@pytest.mark.parametrize(
    ("fault", "detail"),
    [("result *= 1.1", "differs"), ("result *= np.nan", "differs"), ("os.abort()", "signal")],
)
def test_a_wrong_result_or_a_crash_fails_its_step_alone(env, fault, detail):
    report = probe_torch(env, fault)
    assert (report.status, list(steps(report, "failed"))) == (1, ["convolution"])
    assert detail in steps(report, "failed")["convolution"]


def test_a_step_that_hangs_is_ended_and_the_others_go_on(env):
    report = probe_torch(env, "time.sleep(600)", "--timeout", "2")
    assert (report.status, steps(report, "failed")) == (1, {"convolution": "no answer within 2 s"})
    assert "solver" in steps(report, "passed")


@pytest.mark.parametrize(
    ("statuses", "step", "cause"),
    [
        ({"init": 803}, "driver", "driver-mismatch"),
        ({"init": 100}, "driver", "gpu-hidden"),
        ({"context": 2}, "context", "gpu-memory-exhausted"),
    ],
)
def test_a_driver_that_fails_is_diagnosed_and_nothing_is_computed(machine, env, statuses, step, cause):
    gpu.driver(machine, **statuses)
    gpu.computing_torch(env)
    report = machine.report("probe")
    assert (report.cause, list(steps(report, "failed"))) == (cause, [step])
    assert set(COMPUTING) <= steps(report, "skipped").keys()


def test_a_build_without_cuda_never_passes(machine, env):
    gpu.driver(machine)
    frameworks.cpu_jax(env)
    report = machine.report("probe")
    assert report.cause == "cpu-only-build" and set(COMPUTING) <= steps(report, "skipped").keys()
