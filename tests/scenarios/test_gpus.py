"""Each GPU against the code in a build, and its memory."""

import pytest

from rig import frameworks


@pytest.mark.parametrize(
    ("gpu", "code", "errors", "warnings"),
    [
        ("A100", {"sass": [70, 80]}, [], []),
        ("RTX 4090", {"sass": [80]}, [], []),  # machine code serves later minors of its major
        ("A100", {"sass": [86, 90]}, ["gpu-unsupported"], []),  # but no earlier one
        ("H100", {"sass": [70, 80]}, ["gpu-unsupported"], []),
        ("H100", {"sass": [70, 80], "ptx": 80}, [], ["gpu-unsupported"]),
        ("H100", {"sass": ["90a"]}, [], []),
        ("RTX 5090", {"sass": [80], "ptx": "90a"}, ["gpu-unsupported"], []),
        ("P40", {"sass": [75, 80], "ptx": 80}, ["gpu-unsupported"], []),
    ],
)
def test_machine_code_and_ptx_against_the_gpu(machine, env, gpu, code, errors, warnings):
    frameworks.torch(env, **code)
    env.pip_cuda()
    report = machine.with_gpu(gpu).check()
    assert (report.errors, report.warnings) == (errors, warnings)


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ({"sass": [86, 90]}, "too old for this build"),
        ({"sass": ["90a"]}, "too old for this build"),
        ({"sass": [70, 75]}, "too new for this build"),
        ({"sass": [70, 90]}, "(sm_80)"),
    ],
)
def test_a_gpu_is_called_old_or_new_only_if_it_is(machine, env, code, ending):
    frameworks.torch(env, **code)
    env.pip_cuda()
    assert machine.with_gpu("A100").check().first["summary"].endswith(ending)


def test_the_fatbin_is_reported(machine, env):
    frameworks.torch(env, sass=[80, 75, "90a"], ptx=80)
    assert machine.check()["frameworks"][0]["code"] == {"sass": [75, 80], "specific": [90], "ptx": 80}


@pytest.mark.parametrize(("sass", "errors"), [([80], ["ptx-too-new"]), ([80, 90], [])])
def test_minor_version_compatibility_does_not_extend_to_ptx(machine, env, sass, errors):
    frameworks.torch(env, sass=sass, ptx=80, ptx_isa="8.7")
    env.pip_cuda()
    assert machine.with_gpu("H100", driver="535.129.03").check().errors == errors


def test_a_ptxas_of_a_later_major_than_the_driver(machine, env):
    frameworks.jax(env)
    env.pip_cuda(without=["ptxas"])
    machine.toolkit("13.0")
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["ptx-too-new"], "ptxas")


@pytest.mark.parametrize(("cudnn", "errors"), [("9.10.2", []), ("9.11.0", ["gpu-unsupported"])])
def test_cudnn_has_a_floor_of_its_own(machine, jax_env, cudnn, errors):
    jax_env.pip_cudnn(cudnn)
    report = machine.with_gpu("V100").check()
    assert report.errors == errors
    assert not errors or "<9.11" in report.commands


def test_an_old_card_beside_a_good_one_matters_only_when_chosen(machine, env):
    frameworks.torch(env, sass=[75, 80])
    env.pip_cuda()
    machine.with_gpu("A100", "P40")
    assert (machine.check().errors, machine.check().warnings) == ([], ["gpu-unsupported"])
    assert machine.check(CUDA_VISIBLE_DEVICES="0")["findings"] == []
    assert machine.check(CUDA_VISIBLE_DEVICES="1").errors == ["gpu-unsupported"]


def test_nor_is_it_an_error_beside_one_that_runs_from_ptx(machine, env):
    frameworks.torch(env, sass=[75, 80], ptx=80)
    env.pip_cuda()
    report = machine.with_gpu("H100", "P40").check()
    assert (report.errors, report.warnings) == ([], ["gpu-unsupported"] * 2)


@pytest.mark.parametrize(("free_mib", "errors"), [(90, ["gpu-memory-exhausted"]), (4000, []), ("[N/A]", [])])
def test_memory_that_another_process_holds(machine, jax_env, free_mib, errors):
    assert machine.with_gpu(free_mib=free_mib).check().errors == errors


def test_a_job_does_not_fail_for_memory_that_is_taken_before_it_starts(machine, jax_env):
    script = machine.write("/tmp/job.sh", "#!/bin/bash\n#SBATCH --gres=gpu:1\npython train.py\n")
    report = machine.with_gpu(free_mib=90).check(script)
    assert (report.errors, report.warnings) == ([], ["gpu-memory-exhausted"])


def test_a_gpu_newer_than_the_catalog_is_judged_by_nvidia_smi(machine, env):
    frameworks.torch(env)
    env.pip_cuda()
    machine.write(
        "/usr/bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA Z900, GPU-1, 570.86.15, 9000, 9000, 15.0'\n"
    )
    report = machine.check()
    assert report["gpus"] == [{"name": "NVIDIA Z900", "capability": 150}]
    assert report.errors == ["gpu-unsupported"]
