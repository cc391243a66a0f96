"""Working machines that are unlike a plain `Host`."""

from typing import NamedTuple

from . import frameworks, nvidia, smi
from .elf import Elf
from .hosts import Hardware, Host
from .machine import module_banner


def relabel(env, name, version, own=None):
    """Gives an installed package a version that no index has. `own` is how its source spells that."""
    site = env.machine.path(env.site)
    record = next(site.glob(f"{name}-*.dist-info")) / "RECORD"
    paths = [line.split(",")[0] for line in record.read_text().splitlines()]
    files = {path: (site / path).read_bytes() for path in paths}
    rest = files[f"{name}/version.py"].partition(b"\n")[2]
    files[f"{name}/version.py"] = f"__version__ = {own or version!r}\n".encode() + rest
    env.pip(name, version, files)


def login_node(machine, distribution="rocky", **options):
    host = Host(machine, distribution, cluster="login", **options)
    host.remove_gpus()
    return host


def wsl2(machine, **options):
    host = Host(machine, hardware=Hardware(("RTX 3060",)), **options)
    host.remove_gpus()
    machine.write("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n")
    machine.write("/dev/dxg", "", 0o666)
    host.add_device("8a3f:00:00.0", 0x008E, 0x030200, "dxgkrnl", vendor=0x1414)
    libcuda = nvidia.libcuda("570.86.15", "12.8")
    libcuda.rodata = b""
    files = {"libcuda.so.1": libcuda, "nvidia-smi": smi.script(host.gpus, "572.16", "12.8")}
    machine.ldconfig(machine.write_all("/usr/lib/wsl/lib", files))
    return host


def gvisor(machine, **options):
    """Its kernel passes the devices through, and of the driver's files in /proc has only `params`."""
    host = Host(machine, container="docker", **options)
    host.discard("/proc/driver/nvidia", "/sys/module", "/sys/bus/pci", "/sys/firmware", "/proc/self/limits")
    host.parameters(ModifyDeviceFiles=0)
    machine.write("/proc/sys/kernel/osrelease", "4.4.0\n")
    return host


def nvidia_image(machine, pin="2.8.0a0+5228986c39.nv25.6", **options):
    """NVIDIA's PyTorch image 25.06, whose CUDA is the system's. torchvision asks for the torch of `pin`."""
    host = Host(machine, container="docker", framework=None, **options)
    env, version = host.env, "2.8.0a0+5228986c39.nv25.6"
    machine.ldconfig(machine.toolkit("12.9", cudnn="9.10.2"))
    frameworks.torch(env, "2.8.0", "12.9", "9.10.2", sass=(75, 80, 86, 90, 100, 120), ptx=120, ptx_isa="8.8")
    relabel(env, "torch", version, own="2.8.0a0+5228986c39.nv25.06")
    vision = {
        "torchvision/_C.so": Elf(needed=["libc10.so", "libcudart.so.12"], imports=["c10_abi_8"]),
        "torchvision/version.py": "__version__ = '0.22.0a0+95f10a4e'\ncuda = 12090\n",
    }
    env.pip("torchvision", "0.22.0a0+95f10a4e", vision, requires=[f"torch=={pin}"])
    env.pip("pytorch-triton", "3.3.0+git96316ce52.nvinternal")
    host.variables |= {"NVIDIA_PYTORCH_VERSION": "25.06", "PIP_CONSTRAINT": "/etc/pip/constraint.txt"}
    machine.write("/etc/pip/constraint.txt", f"torch=={version}\ntorchvision==0.22.0a0+95f10a4e\n")
    return host


class JetPack(NamedTuple):
    l4t: str
    module: str  # the display driver's release
    cuda: str
    cudnn: str
    torch: str
    folder: str


JETPACKS = {
    5: JetPack("35.3.1", "35.3.1", "11.4", "8.6.0", "2.0.0+nv23.5", "tegra"),
    6: JetPack("36.4.3", "540.4.0", "12.6", "9.3.0", "2.5.0a0+872d972e41.nv24.8", "nvidia"),
}


def jetson(machine, release):
    """An Orin with NVIDIA's PyTorch for it. Its files hold x86-64 code, so that they load."""
    pack = JETPACKS[release]
    host = Host(machine, framework=None)
    host.remove_gpus()
    major, _, revision = pack.l4t.partition(".")
    line = f"# R{major} (release), REVISION: {revision}, GCID: 32790763, BOARD: t186ref, EABI: aarch64\n"
    machine.write("/etc/nv_tegra_release", line)
    machine.write("/sys/devices/soc0/family", "Tegra\n")
    tree = {"compatible": "nvidia,p3701-0000\0nvidia,tegra234\0", "model": "Jetson AGX Orin\0"}
    machine.symlink("/proc/device-tree", machine.write_all("/sys/firmware/devicetree/base", tree))
    machine.write("/proc/driver/nvidia/version", module_banner(pack.module, True, "aarch64"))
    machine.write("/sys/module/nvidia/version", f"{pack.module}\n")
    machine.mkdir("/sys/module/nvgpu")
    host.add_device("0001:00:00.0", 0x229E, 0x060400, "pcieport")
    for device in ("nvhost-gpu", "nvhost-ctrl-gpu", "nvgpu/igpu0/ctrl", "nvmap", "nvidiactl", "nvidia0"):
        machine.write(f"/dev/{device}", "", 0o660)
    folder, libcuda = f"/usr/lib/aarch64-linux-gnu/{pack.folder}", nvidia.libcuda(pack.module, pack.cuda)
    libcuda.rodata = b""
    machine.write(f"{folder}/libcuda.so.1.1", libcuda)
    machine.symlink(f"{folder}/libcuda.so.1", "libcuda.so.1.1")
    machine.ldconfig(folder, machine.toolkit(pack.cuda, cudnn=pack.cudnn))
    if release >= 6:
        orin = smi.Gpu("Orin (nvgpu)", "8.7", smi.UNKNOWN, "0000:00:00.0", 0, smi.UNKNOWN, smi.UNKNOWN)
        machine.write("/usr/sbin/nvidia-smi", smi.script([orin], pack.module, pack.cuda))
        host.variables["PATH"] += ":/usr/sbin"
    frameworks.torch(host.env, pack.torch[:5], pack.cuda, pack.cudnn, sass=(72, 87))
    relabel(host.env, "torch", pack.torch)
    return host
