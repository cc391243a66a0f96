"""What can be odd about a `Host` that still works. Each entry says which hosts it suits."""

from .host_faults import failed_build

ODDITIES = {}


def oddity(suits=lambda host: True):
    def register(stage):
        ODDITIES[stage.__name__] = (stage, suits)
        return stage

    return register


def is_native(host):
    return not host.container


def is_mutable(host):
    return is_native(host) and host.distribution != "nixos"


@oddity()
def secure_boot_with_a_signed_module(host):
    host.secure_boot()
    if is_native(host):
        host.install_kernel(module=host.driver, is_signed=True)


@oddity(is_mutable)
def uvm_loads_on_demand(host):
    host.discard("/sys/module/nvidia_uvm", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools")


@oddity()
def corrupt_inforom(host):
    host.gpus[0].bad_inforom = True


@oddity(is_native)
def blacklists_of_other_modules(host):
    lines = ["blacklist nvidiafb", "# blacklist nvidia", "blacklist nvidia_wmi_ec_backlight\n"]
    host.machine.write("/etc/modprobe.d/blacklist-framebuffer.conf", "\n".join(lines))
    host.machine.write("/etc/modprobe.d/old.conf.bak", "blacklist nvidia\n")
    host.boot_with("rd.driver.blacklist=nouveau modprobe.blacklist=nouveau nvidia-drm.modeset=1")


@oddity(is_mutable)
def old_kernel_without_a_module(host):
    host.install_kernel(host.system.kernels[0])


@oddity(lambda host: is_native(host) and host.system.dkms)
def log_of_an_old_failure_to_build(host):
    failed_build(host, "470.82.01", host.system.kernels[0])


@oddity(is_native)
def remains_of_an_old_driver(host):
    for name in ("libnvidia-compute-470", "nvidia-dkms-470", "nvidia-fabricmanager-470"):
        host.package(name, "470.82.01", "deinstall ok config-files")


@oddity()
def other_devices(host):
    host.add_device("0000:00:02.0", 0x46A6, 0x030000, "i915", vendor=0x8086)
    host.add_device(host.gpus[0].address[:-1] + "1", 0x22BA, 0x040300, "snd_hda_intel")


@oddity()
def chipset_bridge_of_nvidias(host):
    host.add_device("0000:00:07.0", 0x03EF, 0x068000, "forcedeth")


@oddity()
def another_gpu_is_passed_through(host):
    host.add_device("0000:81:00.0", 0x2684, 0x030000, "vfio-pci")


@oddity()
def display_card_that_the_driver_ignores(host):
    host.add_device("0000:82:00.0", 0x128B, 0x030000)
    host.log.append("NVRM: The NVIDIA GeForce GT 710 GPU installed in this system is")
    host.log.append("NVRM:  supported through the NVIDIA 470.xx Legacy drivers.")


@oddity()
def gpu_is_asleep(host):
    folder = f"/sys/bus/pci/devices/{host.gpus[0].address}"
    host.machine.write_all(folder, {"power/runtime_status": "suspended\n", "config": b"\xff" * 64})


@oddity()
def xids_of_a_faulty_program(host):
    host.xid(31, "pid=4000, name=python, Ch 00000008, intr 00000000. MMU Fault: ENGINE GRAPHICS")
    host.xid(13, "Graphics SM Warp Exception on (GPC 0, TPC 0, SM 0): Out Of Range Address")
    host.xid(43, "pid=4000, name=python, Ch 00000008")


@oddity(lambda host: is_native(host) and host.system.log)
def fatal_xid_before_the_last_restart(host):
    host.log_access = host.log_access or "file"
    line = f"[86400.000000] NVRM: Xid (PCI:{host.gpus[0].address[:-2]}): 79, GPU has fallen off the bus."
    host.machine.write(host.system.log, f"Dec 28 09:00:00 node kernel: {line}\n")


@oddity()
def exclusive_and_free(host):
    for gpu in host.gpus:
        gpu.compute_mode = "Exclusive_Process"


@oddity()
def shared_through_mps(host):
    for gpu in host.gpus:
        gpu.compute_mode, gpu.processes = "Exclusive_Process", {3000: "nvidia-cuda-mps-server"}


@oddity()
def shared_with_another_process(host):
    if host.gpus[0].compute_mode == "Default":
        host.gpus[0].processes = {4100: "python"}


@oddity(lambda host: len(host.gpus) == 1 and host.gpus[0].mig == "Disabled")
def mig_with_an_instance(host):
    gpu = host.gpus[0]
    gpu.mig, gpu.instances = "Enabled", ["MIG-6e95ef19-5145-571b-b040-7e731f1c1af3"]
    host.machine.write("/proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0/access", "DeviceFileMinor: 13\n")
    host.variables["CUDA_VISIBLE_DEVICES"] = gpu.instances[0]


@oddity()
def suspended_with_its_memory_kept(host):
    host.machine.write("/sys/power/suspend_stats/success", "3\n")
    host.parameters(PreserveVideoMemoryAllocations=1)


@oddity()
def repeat_after_the_end_of_the_list(host):
    host.variables["CUDA_VISIBLE_DEVICES"] = "0,-1,0"


@oddity()
def settings_that_jax_knows(host):
    host.variables |= {"JAX_PLATFORMS": "cuda,cpu", "XLA_FLAGS": "--xla_gpu_autotune_level=0"}


@oddity()
def infiniband_in_order(host):
    host.add_adapters()
    host.variables["NCCL_IB_HCA"] = "mlx5"


@oddity()
def interfaces_left_out(host):
    host.add_interface("docker0", subnet=17, is_up=False)
    host.variables["NCCL_SOCKET_IFNAME"] = "^docker,lo"


@oddity()
def little_locked_memory_and_no_adapter(host):
    if not host.machine.path("/sys/class/infiniband").exists():
        host.locked_memory(65536)
