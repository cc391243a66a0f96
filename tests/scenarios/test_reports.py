"""Every cause has a scenario, and every report of one keeps the contract."""

import json

import pytest

from rig import compilers, frameworks, nvidia, smi
from rig.elf import Elf
from rig.oracle import assert_healthy

SCENARIOS = {}
CAUSES_OF_TEXTS = {
    "harmless-message": "E0000 cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register "
    "factory for plugin cuDNN when one has already been registered\n",
    "not-installation": "RuntimeError: CUDA error: device-side assert triggered\n",
    "undetermined": "My training does not work.\n",
}


def scenario(function):
    """Registers a way to break a working JAX, under the cause that the function is named for.

    It may give options for `check`.
    """
    SCENARIOS[function.__name__.replace("_", "-")] = function


@scenario
def python_broken(machine, env):
    machine.path(f"{env.site}/jaxlib").chmod(0)


@scenario
def library_missing(machine, env):
    env.uninstall("nvidia-cudnn-cu12")


@scenario
def library_unreachable(machine, env):
    env.uninstall("nvidia-cudnn-cu12")
    machine.write_all("/usr/local/cuda/lib64", nvidia.cudnn("9.8.0", "12.8"))


@scenario
def library_shadowed(machine, env):
    machine.variables["LD_LIBRARY_PATH"] = machine.write_all("/opt/old", nvidia.cudnn("9.1.0", "12.8"))


@scenario
def library_too_old(machine, env):
    env.pip_cudnn("9.7.1")


@scenario
def library_mixed(machine, env):
    part = "libcudnn_cnn.so.9"
    machine.write(f"{env.site}/nvidia/cudnn/lib/{part}", nvidia.cudnn("9.9.0", "12.8")[part])


@scenario
def library_damaged(machine, env):
    machine.write(f"{env.site}/nvidia/cublas/lib/libcublasLt.so.12", "")


@scenario
def cuda_major_mismatch(machine, env):
    for part in ("plugin", "pjrt"):
        env.uninstall(f"jax-cuda12-{part}")
    frameworks.jax(env, "0.7.2", "13.0", "9.8.0")
    machine.with_gpu(driver="580.65.06")


@scenario
def cudnn_major_mismatch(machine, env):
    env.pip_cudnn("8.9.7")


@scenario
def driver_missing(machine, env):
    machine.remove("/proc/driver/nvidia")
    machine.remove("/usr/bin/nvidia-smi")


@scenario
def driver_too_old(machine, env):
    machine.with_gpu(driver="470.82.01")


@scenario
def driver_mismatch(machine, env):
    machine.libcuda("575.57.08")


@scenario
def driver_stub(machine, env):
    machine.variables["LD_LIBRARY_PATH"] = machine.write_all(
        "/opt/stubs", {"libcuda.so.1": nvidia.stub_libcuda()}
    )


@scenario
def gpu_hidden(machine, env):
    machine.variables["CUDA_VISIBLE_DEVICES"] = ""


@scenario
def gpu_unsupported(machine, env):
    machine.with_gpu("V100", driver="590.48.01")


@scenario
def gpu_failed(machine, env):
    machine.write("/usr/bin/nvidia-smi", smi.failing(smi.NO_DEVICES))


@scenario
def driver_unready(machine, env):
    machine.remove("/dev/nvidia-uvm")


@scenario
def setting_invalid(machine, env):
    machine.variables["JAX_PLATFORMS"] = "tpu"


@scenario
def nccl_setup(machine, env):
    machine.with_gpu("A100", "A100").has_real_proc = False
    machine.symlink("/proc/self/exe", "/usr/bin/cuwhy")
    machine.write("/proc/net/route", "Iface\n")
    machine.mkdir("/sys/class/net/lo")
    machine.variables["NCCL_SOCKET_IFNAME"] = "ib"


@scenario
def gpu_memory_exhausted(machine, env):
    machine.with_gpu(free_mib=20)


@scenario
def ptx_too_new(machine, env):
    machine.with_gpu("RTX 5090")
    env.pip_nvcc("12.6.85")


@scenario
def compiler_missing(machine, env):
    env.uninstall("nvidia-cuda-nvcc-cu12")


@scenario
def compiler_mismatch(machine, env):
    compilers.gcc(machine, 14)
    compilers.gcc(machine, 13, default=False)
    machine.variables["PATH"] += ":" + compilers.nvcc(machine, "12.8") + "/bin"
    return ["--compile"]


@scenario
def cpu_only_build(machine, env):
    env.uninstall("jax-cuda12-plugin")
    env.uninstall("jax-cuda12-pjrt")


@scenario
def package_skew(machine, env):
    frameworks.jax(env, "0.6.0", jaxlib="0.6.2")


@scenario
def package_conflict(machine, env):
    env.pip_cudnn("9.1.0", cuda="11.8")


@scenario
def release_defective(machine, env):
    env.pip_cudnn("9.10.0")


@scenario
def host_too_old(machine, env):
    needs = {"libc.so.6": ["GLIBC_2.99"]}
    machine.write(f"{env.site}/jaxlib/xla_extension.so", Elf(needed=list(needs), version_needs=needs))


@scenario
def metadata_damaged(machine, env):
    machine.remove(f"{env.site}/jaxlib-0.6.2.dist-info/METADATA")


def assert_contract(report):
    assert report["schema"] == 1
    assert report.status == bool(report.errors)
    ranks = [["error", "warning", "note"].index(it["severity"]) for it in report["findings"]]
    assert ranks == sorted(ranks)
    for finding in report["findings"]:
        assert finding["confidence"] in ("certain", "likely", "possible")
        assert finding["subject"] and finding["summary"]
        assert finding["confirm"] is None or finding["confirm"].strip()
        assert all(it["text"] and it["where"] for it in finding["evidence"])
        for fix in finding["fixes"]:
            assert fix["summary"] and all(isinstance(it, str) for it in fix["commands"])
            assert fix["safety"] in ("launch", "packages", "system")
            assert fix["proof"] in ("proved", "predicted")
            assert fix["proof"] == "predicted" or not any("pip install" in it for it in fix["commands"])
    for load in report["loads"]:
        assert {"name", "path", "version", "needed_by", "via"} <= load.keys()
        assert load["path"] is None or load["path"].startswith("/")
    objects = [it["path"] or it["name"] for it in report["loads"]]
    assert len(objects) == len(set(objects))


def test_the_machine_works_before_it_is_broken(machine, jax_env):
    report = assert_healthy(machine)
    assert report["findings"] == []
    assert_contract(report)


@pytest.mark.parametrize("cause", SCENARIOS)
def test_a_cause_comes_alone_with_evidence_and_a_command(machine, jax_env, cause):
    options = SCENARIOS[cause](machine, jax_env) or []
    report = machine.check(*options)
    assert_contract(report)
    assert report.first["cause"] == cause
    assert report.errors == ([] if cause == "metadata-damaged" else [cause])
    assert report.first["evidence"]
    assert report.commands or report.first["impasse"]

    text = machine.cuwhy(*options)
    assert (text.returncode, text.stderr) == (report.status, "")
    assert f"[{cause}]" in text.stdout and report.first["summary"] in text.stdout
    assert "\x1b" not in text.stdout


@pytest.mark.parametrize("cause", CAUSES_OF_TEXTS)
def test_a_cause_that_only_a_text_can_show(machine, cause):
    report = machine.report("explain", input=CAUSES_OF_TEXTS[cause])
    assert report.errors == []
    assert cause in [it["cause"] for it in report["findings"]]


def test_every_cause_has_a_scenario_and_an_explanation(machine):
    causes = json.loads(machine.cuwhy("causes", "--json").stdout)["causes"]
    assert {it["id"] for it in causes} == {*SCENARIOS, *CAUSES_OF_TEXTS}
    for cause in causes:
        assert len(cause["explanation"]) > 80 and cause["remedy"]
        assert cause["title"] in machine.cuwhy("causes", cause["id"]).stdout


def test_a_verdict_with_nothing_left_out_says_that_all_is_well(machine, jax_env):
    compilers.gcc(machine, 12)
    machine.variables["PATH"] += ":" + compilers.nvcc(machine, "12.8") + "/bin"
    for form in ([], ["--markdown"]):
        text = machine.cuwhy("--compile", *form).stdout
        assert "No error found." in text and text.endswith(", compilers.\n") and "Not checked" not in text


def test_with_no_framework_the_report_says_so_and_shows_the_cuda(machine, env):
    machine.toolkit("12.2", cudnn="8.9.7")
    done = machine.cuwhy()
    assert done.returncode == 0
    assert all(it in done.stdout for it in ("570.86.15", "/usr/local/cuda-12.2", "8.9.7"))


def test_with_no_python_the_driver_is_still_judged(machine):
    machine.with_gpu().libcuda("575.57.08")
    assert machine.check().errors == ["driver-mismatch"]
