"""Which copy of a library loads, and whether it fits. The mock JAX confirms each break that it can."""

import pytest

from rig import frameworks, host, nvidia
from rig.code import opens
from rig.layouts import install_link_map, reporting_program
from rig.machine import Machine
from rig.oracle import assert_healthy, assert_shell_fixes_work, works

ENGINES = "libcudnn_engines_precompiled.so.9"


def cudnn_file(env, name):
    return f"{env.site}/nvidia/cudnn/lib/{name}"


@pytest.mark.parametrize("cudnn", ["9.10.2", "9.28.1", "9.29.0"])
def test_versions_come_from_the_bytes_of_files_that_no_package_owns(machine, env, cudnn):
    frameworks.jax(env)
    machine.ldconfig(machine.toolkit("12.9", cudnn=cudnn))
    report = assert_healthy(machine)
    versions = {it["name"]: it["version"] for it in report["loads"]}
    assert {version for name, version in versions.items() if "cudnn" in name} == {cudnn}
    assert versions["libcudart.so.12"] == versions["libnvJitLink.so.12"] == "12.9"
    assert versions["libcublasLt.so.12"] == "12.9.1"
    assert report["frameworks"][0]["tools"]["ptxas"]["version"] == "12.9.93"


def test_bytes_outrank_package_metadata(machine, jax_env):
    machine.write_all(f"{jax_env.site}/nvidia/cudnn/lib", nvidia.cudnn("9.5.1", "12.8"))
    report = machine.check()
    assert report.cause == "library-too-old"
    assert "9.5.1" in report.first["summary"]


@pytest.mark.parametrize("component", ["cudart", "cublas", "cufft", "cusolver", "cusparse", "nvjitlink"])
def test_a_library_that_is_not_installed(machine, env, component):
    frameworks.jax(env)
    env.pip_cuda(without=[component])
    report = machine.check()
    assert not works(machine)
    assert (report.errors, report.first["subject"]) == (["library-missing"], component)
    assert report.load(nvidia.soname(component, "12.8"))["path"] is None


def test_optional_libraries_are_not_missed(machine, env):
    frameworks.jax(env)
    env.pip_cuda(without=["nccl", "curand", "nvrtc"])
    assert assert_healthy(machine).warnings == []


def test_no_libraries_at_all_is_one_error(machine, env):
    frameworks.jax(env)
    report = machine.check()
    assert report.cause == "library-missing"
    assert report.errors.count("library-missing") == 1
    assert "pip install" in report.commands


def test_a_deleted_part_is_missing_not_damaged(machine, jax_env):
    machine.remove(cudnn_file(jax_env, ENGINES))
    report = machine.check()
    assert not works(machine)
    assert report.errors == ["library-missing"]
    assert "nvidia-cudnn-cu12" in report.commands


def test_a_deleted_part_that_the_system_replaces_with_another_release(machine, jax_env):
    machine.ldconfig(machine.toolkit("12.8", cudnn="9.1.0"))
    machine.remove(cudnn_file(jax_env, ENGINES))
    assert not works(machine)
    assert machine.check().errors == ["library-missing"]


def test_a_toolkit_that_the_loader_was_not_told_of(machine, env):
    frameworks.jax(env)
    machine.toolkit("12.8", cudnn="9.8.0")
    report = machine.check()
    assert not works(machine)
    assert report.errors == ["library-unreachable"]
    assert_shell_fixes_work(machine, report)


def test_another_environments_copy_does_not_change_the_cause(machine):
    machine.with_gpu().conda("/opt/conda/envs/other").conda_cuda()
    env = machine.conda("/opt/conda/envs/work")
    frameworks.jax(env, conda=True)
    env.conda_cuda(cudnn=None)
    assert machine.check().errors == ["library-missing"]


@pytest.mark.parametrize("stray", ["9.1.0", "9.8.1", "9.10.2"])
def test_the_library_path_captures_the_parts_of_a_wheels_cudnn(machine, jax_env, stray):
    files = nvidia.cudnn(stray, "12.8")
    del files["libcudnn_graph.so.9"]
    machine.variables["LD_LIBRARY_PATH"] = machine.write_all("/opt/cudnn/lib", files)
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["library-shadowed"], "cudnn")
    assert "LD_LIBRARY_PATH" in report.story
    assert_shell_fixes_work(machine, report)


def test_an_old_cudnn_on_the_library_path(machine, jax_env):
    stray = machine.write_all("/opt/my cudnn's/lib", nvidia.cudnn("9.1.0", "12.8"))
    machine.variables["LD_LIBRARY_PATH"] = f"/opt/keep me:{stray}"
    report = machine.check()
    assert report.errors == ["library-shadowed"]
    assert "9.1.0" in report.story and "9.8.0" in report.story
    assert_shell_fixes_work(machine, report)


def test_a_whole_old_toolkit_on_the_library_path_is_one_error(machine, jax_env):
    machine.toolkit("12.2", cudnn="9.1.0")
    machine.variables["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64"
    report = machine.check()
    assert report.errors == ["library-shadowed"]
    assert_shell_fixes_work(machine, report)


def test_a_preloaded_old_cudnn(machine, jax_env):
    folder = machine.write_all("/opt/cudnn/lib", nvidia.cudnn("9.1.0", "12.8"))
    machine.variables["LD_PRELOAD"] = f"{folder}/libcudnn.so.9"
    report = machine.check()
    assert report.errors == ["library-shadowed"]
    assert_shell_fixes_work(machine, report)


def test_an_old_nvjitlink_on_the_library_path(machine, jax_env):
    machine.variables["LD_LIBRARY_PATH"] = machine.write_all("/opt/old", nvidia.library("nvjitlink", "12.1"))
    report = machine.check()
    assert not works(machine)
    assert (report.errors, report.first["subject"]) == (["library-shadowed"], "nvjitlink")
    assert_shell_fixes_work(machine, report)


def test_an_old_nvjitlink_with_no_better_copy(machine, jax_env):
    jax_env.pip_library("nvjitlink", "12.1")
    report = machine.check()
    assert not works(machine)
    assert report.errors == ["library-mixed"]
    assert "nvjitlink" in report.commands


def test_a_foreign_but_coherent_cudnn_is_at_most_a_warning(machine, jax_env):
    machine.variables["LD_LIBRARY_PATH"] = machine.write_all("/opt/new", nvidia.cudnn("9.10.2", "12.8"))
    assert assert_healthy(machine).load(ENGINES)["version"] == "9.10.2"


def test_a_system_cuda_of_another_major_does_no_harm(machine, jax_env):
    machine.ldconfig(machine.toolkit("11.8", cudnn="8.9.7"))
    assert assert_healthy(machine, LD_LIBRARY_PATH="/usr/local/cuda/lib64").warnings == []


def test_condas_full_names_keep_cudnn_whole(machine):
    env = machine.with_gpu().conda()
    frameworks.jax(env, conda=True)
    env.conda_cuda()
    stray = machine.write_all("/opt/cudnn/lib", nvidia.cudnn("9.1.0", "12.8"))
    assert_healthy(machine, LD_LIBRARY_PATH=stray)


@pytest.mark.parametrize("other", ["9.7.1", "9.8.1"])
def test_a_part_overwritten_by_another_release(machine, jax_env, other):
    machine.write(cudnn_file(jax_env, ENGINES), nvidia.cudnn(other, "12.8")[ENGINES])
    assert machine.check().errors == ["library-mixed"]


def test_mixed_parts_of_cudnn_8(machine, env):
    frameworks.monolithic_jax(env, "0.4.25+cuda12.cudnn89", "12.3", "8.9.7")
    env.pip_cuda("12.3", cudnn="8.9.7")
    assert_healthy(machine)
    part = "libcudnn_cnn_infer.so.8"
    machine.write(cudnn_file(env, part), nvidia.cudnn("8.8.1", "12.0")[part])
    assert not works(machine)
    assert machine.check().errors == ["library-mixed"]


def test_cudnn_built_for_another_cuda_under_the_same_name(machine):
    env = machine.with_gpu().conda()
    frameworks.jax(env, conda=True)
    env.conda_cuda(cudnn=None)
    env.conda_cudnn("9.8.0", cuda="11.8")
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["cuda-major-mismatch"], "cudnn")


def test_the_driver_compiler_note_is_no_warning(machine, jax_env):
    machine.with_gpu(driver="535.129.03")
    report = assert_healthy(machine)
    assert [(it["severity"], it["subject"]) for it in report["findings"]] == [("note", "ptxas")]


@pytest.mark.parametrize("file", ["bin/ptxas", "nvvm/libdevice/libdevice.10.bc"])
def test_a_lost_compiler_file(machine, jax_env, file):
    machine.remove(f"{jax_env.site}/nvidia/cuda_nvcc/{file}")
    assert machine.check().errors == ["compiler-missing"]


def test_an_old_ptxas_wins_over_one_that_knows_the_gpu(machine, env):
    machine.with_gpu("RTX 5090")
    frameworks.jax(env, sass=[80, 120])
    env.pip_cuda()
    machine.toolkit("12.4")
    assert machine.check().errors == []
    machine.variables["CUDA_ROOT"] = "/usr/local/cuda"
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["library-shadowed"], "ptxas")
    assert_shell_fixes_work(machine, report)


@pytest.mark.old_glibc
@pytest.mark.parametrize(
    ("wheel", "conda", "cause"),
    [("9.5.0", "9.1.1", "library-shadowed"), ("9.5.0", None, "host-too-old"), (None, "9.1.1", None)],
)
def test_convolutions_fail_on_centos_7_when_pips_newer_cudnn_wins(tmp_path, wheel, conda, cause):
    machine = Machine(tmp_path, host.old_glibc("2.17")).with_gpu(driver="535.129.03")
    machine.remove("/usr/bin/nvidia-smi")  # a script, and this machine has no shell
    install_link_map(machine)
    xla = f"/opt/env/lib/{host.PYTHON_TAG}/site-packages/jaxlib/xla_extension.so"
    steps = opens(xla, then="start"), opens(xla, then="convolve")
    env = machine.conda("/opt/env", program=reporting_program(*steps, rpath="/opt/env/lib"))
    frameworks.monolithic_jax(env, "0.4.29+cuda12.cudnn91", "12.3", "9.1.0")
    env.conda_cuda("12.1", cudnn=conda, without=["ptxas"])
    env.pip_nvcc("12.8.93")
    if wheel:
        env.pip_cudnn(wheel)

    report = machine.check()
    assert machine.run("python").returncode == (nvidia.SUBLIBRARY_LOADING_FAILED % 256 if cause else 0)
    assert report.errors == ([cause] if cause else [])
    assert [it["subject"] for it in report.with_severity("note")] == ["ptxas"]
    if cause:
        assert all(it in report.story for it in ("9.5.0", "2.27", "2.17", conda or ""))
    if cause == "library-shadowed":
        assert "(RPATH)" in report.story


def test_jax_0_4_35_on_driver_530_is_not_cudnns_fault(machine, env):
    machine.with_gpu(driver="530.30.02")
    frameworks.jax(env, "0.4.35", "12.3", "9.1.0", jaxlib="0.4.34")
    env.pip_cuda("12.6", cudnn="9.3.0")
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["release-defective"], "framework")
    assert "535" in report.story and ("0.4.33" in report.commands or "0.4.36" in report.commands)
    env.pip_cudnn("9.5.1")
    assert machine.check().errors == ["release-defective"]
    assert machine.with_gpu(driver="535.129.03").check().errors == []


def test_a_cuda_11_jaxlib_on_a_laptop_with_cuda_12(machine, env):
    machine.with_gpu("RTX 3060", driver="535.129.03").ldconfig(machine.toolkit("12.2"))
    frameworks.monolithic_jax(env, "0.4.13+cuda11.cudnn86", "11.8", "8.6.0")
    env.pip_cuda("12.1", cudnn="8.9.2")
    report = machine.check()
    assert not works(machine)
    assert (report.errors, report.first["subject"]) == (["cuda-major-mismatch"], "cudart")
    assert "libcudart.so.11" in report.story

    frameworks.monolithic_jax(env, "0.4.13+cuda12.cudnn89", "12.0", "8.9.0")
    assert machine.check().errors == []


def test_a_jaxlib_built_for_cudnn_8_1_on_a_machine_with_8_0_5(machine):
    env = machine.venv().pose_as("3.8.8")  # wheels of that time exist for no recent Python
    machine.with_gpu("V100", driver="460.32.03").ldconfig(machine.toolkit("11.2", cudnn="8.0.5"))
    frameworks.monolithic_jax(env, "0.1.65+cuda112", "11.2", "8.1.0", version="0.2.12")
    report = machine.check()
    assert (report.errors, report.first["subject"]) == (["library-too-old"], "cudnn")
    assert all(it in report.story for it in ("8.0.5", "8.1", "cuda111"))

    frameworks.monolithic_jax(env, "0.1.65+cuda111", "11.1", "8.0.4", version="0.2.12")
    assert machine.check().errors == []
