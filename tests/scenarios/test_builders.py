"""What packages compile on first use, and --compile. tests/real/test_compilers.py has the real builds."""

import pytest

from rig import compilers, frameworks
from rig.machine import HOME


@pytest.fixture
def torch_env(env):
    frameworks.torch(env, "2.8.0")
    env.pip_cuda(cudnn="9.10.2")
    compilers.python_headers(env.machine)
    return env


def kinds(report):
    return [it["kind"] for it in report["findings"] if it["severity"] != "note"]


def assert_first_fix_mends(machine, *options, **variables):
    commands = machine.check(*options, **variables).first["fixes"][0]["commands"]
    done = machine.shell("\n".join(["set -e", *commands, f"cuwhy {' '.join(options)}"]), **variables)
    assert done.returncode == 0 and "warning" not in done.stdout, done.stdout + done.stderr


def test_triton_without_a_compiler_is_a_warning_unless_a_package_stands_on_it(machine, torch_env):
    compilers.triton(torch_env)
    report = machine.check()
    assert report.warnings == ["compiler-missing"] and report.commands == "sudo apt-get install gcc"
    torch_env.pip("vllm", "0.11.0", requires=["torch==2.8.0"])
    assert machine.check().errors == ["compiler-missing"]
    compilers.gcc(machine)
    assert machine.check()["findings"] == []
    assert_first_fix_mends(machine, CC="icc")


def test_python_headers_are_asked_of_the_distribution_by_its_name(machine, torch_env):
    compilers.triton(torch_env)
    compilers.gcc(machine)
    machine.remove("/opt/python/include")
    machine.write("/etc/os-release", "ID=rocky\nID_LIKE=rhel\n")
    assert machine.check().commands == "sudo dnf install python3.11-devel"


def test_an_old_triton_needs_libcuda_by_its_plain_name(machine, torch_env):
    compilers.triton(torch_env, links="cuda")
    compilers.gcc(machine)
    report = machine.check()
    assert "cannot find -lcuda" in report.story and "TRITON_LIBCUDA_PATH" in report.commands
    machine.symlink(f"{machine.glibc.folder}/libcuda.so", "libcuda.so.1")
    assert machine.check()["findings"] == []


def test_a_cache_that_cannot_be_written_is_moved(machine, torch_env):
    compilers.triton(torch_env)
    compilers.gcc(machine)
    machine.path(machine.mkdir(f"{HOME}/.triton")).chmod(0o555)
    assert kinds(machine.check()) == ["cache-unusable"]
    assert_first_fix_mends(machine)


@pytest.mark.parametrize(
    ("cuda", "gcc", "variables", "kind"),
    [
        ("12.4", 12, {}, None),
        ("13.0", 12, {}, "nvcc-for-other-cuda"),
        ("12.4", 14, {}, "gcc-too-new"),
        ("12.4", 12, {"TORCH_CUDA_ARCH_LIST": "8.0;12.0+PTX"}, "nvcc-lacks-gpu"),
    ],
)
def test_compile_holds_nvcc_against_all_else_and_points_at_one_that_suits(
    machine, torch_env, cuda, gcc, variables, kind
):
    compilers.gcc(machine, gcc)
    compilers.gcc(machine, 11, default=False)
    compilers.nvcc(machine, "12.8")
    machine.variables["PATH"] += ":/usr/local/cuda-12.8/bin"
    variables = variables | {"CUDA_HOME": compilers.nvcc(machine, cuda)}
    report = machine.check("--compile", **variables)
    assert [it["kind"] for it in report.with_severity("error")] == ([kind] if kind else [])
    assert "compilers" in report["checked"] and "compilers" in machine.check(**variables).unchecked
    notes = "\n".join(it["summary"] for it in report.with_severity("note"))
    assert (
        f"PyTorch would be compiled with nvcc {cuda}" in notes
        and "CMake project would be compiled with nvcc 12.8" in notes
    )
    if kind in ("nvcc-for-other-cuda", "nvcc-lacks-gpu"):
        assert_first_fix_mends(machine, "--compile", **variables)
    elif kind:
        assert "export CC=/usr/bin/gcc-11" in report.commands


def test_compile_without_a_framework_judges_cmakes_choice_for_the_driver(machine):
    compilers.gcc(machine.with_gpu())
    machine.variables["PATH"] += ":" + compilers.nvcc(machine, "13.0") + "/bin"
    assert kinds(machine.check("--compile")) == ["nvcc-newer-than-driver"]


def test_a_snapshot_holds_the_compilers_only_if_it_was_asked_to(machine, torch_env):
    machine.cuwhy("snapshot", "-o", "plain.json")
    machine.cuwhy("snapshot", "--compile", "-o", "full.json")
    assert "snapshot --compile" in machine.cuwhy("--compile", "plain.json").stderr
    assert machine.check("--compile", "full.json").errors == ["compiler-missing"]


@pytest.mark.parametrize(
    ("system", "expected"), [("debian", ["sudo apt-get install g++-13"]), ("fedora", [])]
)
def test_an_older_gcc_is_asked_for_only_by_a_name_that_is_known(machine, torch_env, system, expected):
    machine.write("/etc/os-release", f"ID={system}\n")
    compilers.gcc(machine, 14)
    home = compilers.nvcc(machine, "12.4")
    fixes = machine.check("--compile", CUDA_HOME=home).first["fixes"]
    assert [it for fix in fixes for it in fix["commands"] if "sudo" in it] == expected
