"""The kernel module, the libcuda that loads for it, and what keeps a GPU from a process."""

import pytest

from rig import frameworks, nvidia
from rig.machine import gpu_uuid
from rig.oracle import assert_healthy, assert_shell_fixes_work, works

COMPAT = "/usr/local/cuda/compat"


@pytest.fixture
def bare(machine):
    """A complete JAX on a machine with no GPU and no driver."""
    env = machine.venv()
    frameworks.jax(env)
    env.pip_cuda()
    return machine


def remove_libcuda(machine):
    for file in machine.path(machine.glibc.folder).glob("libcuda.so*"):
        file.unlink()
    machine.remove("/usr/bin/nvidia-smi")


def remove_devices(machine):
    for file in machine.path("/dev").glob("nvidia*"):
        file.unlink()


def test_a_login_node_gets_a_warning_only(bare):
    report = bare.check()
    assert (report.status, report.warnings) == (0, ["driver-missing"])


def test_a_login_node_is_still_judged(machine):
    env = machine.venv()
    frameworks.jax(env)
    env.pip_cuda(cudnn="9.1.0")
    assert machine.check().errors == ["library-too-old"]


@pytest.mark.parametrize(
    ("driver", "gpu", "cause"),
    [
        ("570.86.15", "A100", None),
        ("470.82.01", "sm_80", "driver-too-old"),
        ("570", "K80", "gpu-unsupported"),
    ],
)
def test_judging_for_another_machine(bare, driver, gpu, cause):
    report = bare.check("--driver", driver, "--gpu", gpu)
    assert (report.cause, report.warnings) == (cause, [])


def test_a_gpu_with_no_driver(bare):
    bare.add_pci_device()
    assert bare.check().errors == ["driver-missing"]


def test_nvidias_audio_and_bridge_chips_are_no_gpu(bare):
    bare.add_pci_device(kind="0x068000")
    assert bare.check().errors == []


def test_a_job_that_was_given_a_gpu_expects_a_driver(bare):
    assert bare.check(SLURM_JOB_ID="7", SLURM_JOB_GPUS="0").errors == ["driver-missing"]


def test_nouveau_has_the_gpu(bare):
    bare.add_pci_device()
    bare.mkdir("/sys/module/nouveau")
    report = bare.check()
    assert report.errors == ["driver-missing"]
    assert "nouveau" in report.first["summary"]


def test_the_module_was_lost_in_a_kernel_upgrade(bare):
    bare.add_pci_device()
    bare.libcuda("570.86.15")
    bare.write("/usr/bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA-SMI has failed'; exit 9\n")
    report = bare.check()
    assert report.errors == ["driver-missing"]
    assert "modprobe" in report.commands


def test_the_module_is_loaded_but_libcuda_is_not_installed(machine, jax_env):
    remove_libcuda(machine)
    assert not works(machine)
    assert machine.check().errors == ["driver-missing"]


def test_libcuda_is_where_the_loader_does_not_look(machine, jax_env):
    remove_libcuda(machine)
    machine.libcuda("570.86.15", "/usr/local/nvidia/lib64")
    report = machine.check()
    assert not works(machine)
    assert report.errors == ["library-unreachable"]
    assert_shell_fixes_work(machine, report)


def test_the_open_kernel_modules_banner(machine, jax_env):
    banner = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release Build\n"
    machine.write("/proc/driver/nvidia/version", banner)
    machine.remove("/usr/bin/nvidia-smi")
    report = assert_healthy(machine)
    assert report["driver"] == {"version": "570.86.15", "cuda": "12.8"}
    assert report["gpus"] == [{"name": "NVIDIA A100-SXM4-80GB", "capability": 80}]


@pytest.mark.parametrize("upgraded", ["570.124.06", "575.57.08", "550.54.14"])
def test_the_driver_was_replaced_without_a_restart(machine, jax_env, upgraded):
    machine.libcuda(upgraded)
    machine.write("/usr/bin/nvidia-smi", "#!/bin/sh\necho 'Driver/library version mismatch'; exit 18\n")
    report = machine.check()
    assert report.errors == ["driver-mismatch"]
    assert upgraded in report.story and "570.86.15" in report.story and "reboot" in report.commands


@pytest.mark.parametrize(
    ("driver", "cause"), [("520.61.05", "driver-too-old"), ("525.60.13", None), ("580.65.06", None)]
)
def test_any_driver_of_the_same_cuda_major_or_later_will_do(machine, jax_env, driver, cause):
    assert machine.with_gpu(driver=driver).check().errors == ([cause] if cause else [])


@pytest.mark.parametrize(
    ("gpu", "driver", "cause"),
    [
        ("A100", "470.82.01", None),
        ("A100", "535.129.03", None),
        ("A100", "550.54.14", "driver-mismatch"),  # not in the note
        ("A100", "575.57.08", "driver-mismatch"),  # newer than the package
        ("RTX 4090", "535.129.03", "driver-mismatch"),
    ],
)
def test_a_forward_compatibility_package_is_judged_by_its_note(machine, jax_env, gpu, driver, cause):
    machine.with_gpu(gpu, driver=driver)
    machine.variables["LD_LIBRARY_PATH"] = machine.libcuda("570.86.15", COMPAT, compatible_with=[470, 535])
    report = machine.check()
    assert report.errors == ([cause] if cause else [])
    if cause:
        assert_shell_fixes_work(machine, report)


@pytest.mark.parametrize(("gpu", "errors"), [("RTX 5880 Ada", []), ("RTX 4080", ["driver-mismatch"])])
def test_only_a_geforce_is_known_to_lack_forward_compatibility(machine, jax_env, gpu, errors):
    machine.variables["LD_LIBRARY_PATH"] = machine.libcuda("570.86.15", COMPAT, compatible_with=[470, 535])
    assert machine.check("--driver", "535.129.03", "--gpu", gpu).errors == errors


def test_a_forward_compatibility_package_is_judged_with_no_driver_under_it(machine, bare):
    machine.variables["LD_LIBRARY_PATH"] = machine.libcuda("520.61.05", COMPAT, compatible_with=[450, 470])
    report = machine.check()
    assert report.errors == ["driver-too-old"]
    assert report.first["summary"].startswith("The forward-compatibility libcuda for CUDA 11.8 is too old")


def test_an_unused_forward_compatibility_package_cures_an_old_driver(machine, jax_env):
    machine.with_gpu(driver="470.82.01").libcuda("570.86.15", COMPAT, compatible_with=[470, 535])
    report = machine.check()
    assert report.errors == ["driver-too-old"]
    assert_shell_fixes_work(machine, report)


def test_the_stub_on_the_library_path(machine, jax_env):
    stubs = f"{machine.toolkit('12.8')}/stubs"
    assert_healthy(machine, LD_LIBRARY_PATH=stubs)  # it has no libcuda.so.1 yet
    machine.symlink(f"{stubs}/libcuda.so.1", "libcuda.so")
    machine.variables["LD_LIBRARY_PATH"] = stubs
    report = machine.check()
    assert "status 34" in machine.python("import jax; jax.devices()").stderr
    assert report.errors == ["driver-stub"]
    assert_shell_fixes_work(machine, report)


@pytest.mark.parametrize("in_container", [False, True])
def test_moving_a_file_of_the_system_takes_sudo_outside_a_container(machine, jax_env, in_container):
    machine.write("/usr/local/lib/libcuda.so.1", nvidia.stub_libcuda())
    if in_container:
        machine.write("/.dockerenv", "")
    fixes = machine.check(LD_LIBRARY_PATH="/usr/local/lib").first["fixes"]
    (move,) = (it for fix in fixes for it in fix["commands"] if it.endswith(".unused"))
    assert move.startswith("mv " if in_container else "sudo mv ")


def test_a_stub_is_judged_for_another_machine_too(bare):
    bare.write("/opt/stubs/libcuda.so.1", nvidia.stub_libcuda())
    assert bare.check("--driver", "570.86.15", LD_LIBRARY_PATH="/opt/stubs").errors == ["driver-stub"]


@pytest.mark.parametrize("value", ["", "-1", "2", "none", "NoDevFiles", "-1,0", "GPU-ffffffff"])
def test_cuda_visible_devices_hides_every_gpu(machine, jax_env, value):
    machine.with_gpu("A100", "A100").variables["CUDA_VISIBLE_DEVICES"] = value
    report = machine.check()
    assert report.errors == ["gpu-hidden"]
    assert_shell_fixes_work(machine, report)


@pytest.mark.parametrize("value", ["0", "1,0", "0,7", "1,-1", gpu_uuid(1), gpu_uuid(0)[:12]])
def test_cuda_visible_devices_leaves_a_gpu(machine, jax_env, value):
    assert machine.with_gpu("A100", "A100").check(CUDA_VISIBLE_DEVICES=value).errors == []


def test_jax_is_told_to_use_the_cpu(machine, jax_env):
    assert machine.check(JAX_PLATFORMS="cuda,cpu").errors == []
    assert machine.check(JAX_PLATFORMS="cpu").errors == ["gpu-hidden"]


@pytest.mark.parametrize("device", ["/dev/nvidia0", "/dev/nvidiactl", "/dev/nvidia-uvm"])
def test_a_device_that_the_user_may_not_open(machine, jax_env, device):
    machine.path(device).chmod(0o400)
    report = machine.check()
    assert report.errors == ["gpu-hidden"]
    assert device in report.first["summary"]


@pytest.mark.parametrize(
    ("marker", "variables", "flag"),
    [
        ("/.dockerenv", {}, "--gpus all"),
        ("/.singularity.d/runscript", {"APPTAINER_CONTAINER": "/x.sif"}, "--nv"),
        ("/.dockerenv", {"KUBERNETES_SERVICE_HOST": "cluster.invalid"}, "nvidia.com/gpu"),
        ("/run/.containerenv", {}, "--device nvidia.com/gpu=all"),
    ],
    ids=["docker", "apptainer", "kubernetes", "podman"],
)
def test_a_container_started_without_gpus(machine, jax_env, marker, variables, flag):
    machine.write(marker, "")
    assert machine.check(**variables).errors == []
    remove_libcuda(machine)
    if flag != "--nv":  # Apptainer shares the host's /dev
        remove_devices(machine)
    report = machine.check(**variables)
    assert report.errors == ["gpu-hidden"]
    assert flag in report.actions and not report.commands


def test_an_image_build_on_a_machine_with_no_gpu(bare):
    bare.write("/.dockerenv", "")
    assert bare.check(NVIDIA_VISIBLE_DEVICES="all").errors == []


def test_a_slurm_job_that_asked_for_no_gpu(machine, jax_env):
    assert machine.check(SLURM_JOB_ID="7", SLURM_JOB_GPUS="3", CUDA_VISIBLE_DEVICES="0").errors == []
    machine.path("/dev/nvidia0").chmod(0)
    machine.write("/usr/bin/nvidia-smi", "#!/bin/sh\necho 'No devices were found'; exit 6\n")
    report = machine.check(SLURM_JOB_ID="7")
    assert report.errors == ["gpu-hidden"]
    assert "--gres=gpu" in report.actions


@pytest.fixture
def wsl(bare):
    bare.write("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n")
    bare.write("/dev/dxg", "")
    libcuda = nvidia.libcuda("570.86.15", "12.8")
    libcuda.rodata = b""
    smi = f"#!/bin/sh\necho 'NVIDIA GeForce RTX 3060, {gpu_uuid(0)}, 572.16, 12288, 11000, 8.6'\n"
    bare.ldconfig(bare.write_all("/usr/lib/wsl/lib", {"libcuda.so.1": libcuda, "nvidia-smi": smi}))
    return bare


def test_wsl2_uses_the_driver_of_windows(wsl):
    report = assert_healthy(wsl)
    assert (report.warnings, report["driver"]["version"]) == ([], "572.16")


def test_a_linux_driver_inside_wsl2(wsl):
    wsl.variables["LD_LIBRARY_PATH"] = wsl.libcuda("535.129.03")
    report = wsl.check()
    assert report.errors == ["driver-mismatch"]
    assert "WSL" in report.story
    assert_shell_fixes_work(wsl, report)
