"""Everything under libcuda, as an ordinary user can read it: the PCI bus, the kernel's modules and log, the
distribution's packages, and the network.

A `Host` starts out working. `rig.host_faults` breaks one, and `rig.host_oddities` makes it odd. Regular files
stand for devices, and /proc is a plain folder. The formats are those of Linux, DKMS and NVIDIA's open kernel
modules.
"""

import struct
from shlex import quote
from typing import NamedTuple

from . import frameworks, nvidia, smi
from .distributions import DISTRIBUTIONS
from .elf import Elf
from .kernel_module import compressed, module_file
from .machine import DRIVER_CUDA, GPUS, gpu_uuid, module_banner

MODELS = GPUS | {
    "GT 710": ("NVIDIA GeForce GT 710", "3.5"),
    "GT 1030": ("NVIDIA GeForce GT 1030", "6.1"),
    "GH200": ("NVIDIA GH200 480GB", "9.0"),
    "GB200": ("NVIDIA GB200", "10.0"),
    "GB10": ("NVIDIA GB10", "12.1"),
}
# From the PCI ID Repository.
DEVICE_IDS = {"K80": 0x102D, "GT 710": 0x128B, "P40": 0x1B38, "GT 1030": 0x1D01, "V100": 0x1DB1, "T4": 0x1EB8}
DEVICE_IDS |= {"A100": 0x20B2, "H100": 0x2330, "GH200": 0x2342, "RTX 3060": 0x2503, "RTX 4090": 0x2684}
DEVICE_IDS |= {"B200": 0x2901, "GB200": 0x2941, "RTX 5090": 0x2B85, "GB10": 0x2E12}
SWITCH_IDS = {"8.0": 0x1AF1, "9.0": 0x22A3}
WITH_MIG = ("A100", "H100", "GH200", "B200", "GB200")

CONTAINERS = {
    "docker": ("/.dockerenv", {}),
    "podman": ("/run/.containerenv", {}),
    "kubernetes": ("/.dockerenv", {"KUBERNETES_SERVICE_HOST": "cluster.invalid"}),
    "apptainer": ("/.singularity.d/runscript", {"APPTAINER_CONTAINER": "/x.sif"}),
}
NIXOS_LIBRARIES, NIXOS_PROGRAMS = "/run/opengl-driver/lib", "/run/current-system/sw/bin"
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
EVERY_GPU = (50, 60, 70, 75, 80, 86, 90, 100, 120)
XLA_FLAGS = ("xla_dump_to", "xla_gpu_cuda_data_dir", "xla_gpu_autotune_level", "xla_gpu_enable_triton_gemm")


class Hardware(NamedTuple):
    gpus: tuple = ("A100",)
    driver: str = "570.86.15"
    is_open: bool = False
    switched: bool = False  # an HGX board, with NVSwitches


class Host:
    """`cluster` is None, "job" or "login". In a container, the distribution is the image's.

    `log` is how the kernel's log can be read: "dmesg", "file" or None.
    """

    def __init__(
        self,
        machine,
        distribution="ubuntu",
        hardware=None,
        container=None,
        cluster=None,
        framework="jax",
        log=None,
    ):
        self.machine, self.variables = machine, machine.variables
        self.distribution, self.system = distribution, DISTRIBUTIONS[distribution]
        self.models, self.driver, self.is_open, self.switched = hardware or Hardware()
        self.container, self.cluster, self.framework, self.log_access = container, cluster, framework, log
        self.kernel, self.branch = self.system.kernels[1], nvidia.numbers(self.driver)[0]
        self.programs = NIXOS_PROGRAMS if distribution == "nixos" else "/usr/bin"
        self.gpus, self.packages, self.log, self.module_notes = [], {}, [], {}
        self.has_smi, self.smi_failure, self.smi_seconds = True, None, 0
        self._start_system()
        self._start_network()
        for model in self.models:
            self.add_gpu(model)
        self._install_driver()
        self._load_module()
        if self.switched:
            self._add_switches()
        self._enter()
        self.env = machine.venv()
        self._install_framework()

    def check(self, *arguments, **variables):
        self.settle()
        return self.machine.check(*arguments, **variables)

    def settle(self):
        """Writes the files that depend on all that was done before."""
        machine, program = self.machine, f"{self.programs}/nvidia-smi"
        if not self.has_smi:
            machine.vacate(program)
        elif self.smi_failure:
            machine.write(program, smi.failing(self.smi_failure))
        else:
            cuda = DRIVER_CUDA[self.branch]
            machine.write(program, smi.script(self.gpus, self.driver, cuda, self.smi_seconds))
        self._write_log()
        self._write_modinfo()
        if self.distribution in ("ubuntu", "debian"):
            records = [
                f"Package: {name}\nStatus: {status}\nArchitecture: amd64\nVersion: {version}\n\n"
                for name, (version, status) in self.packages.items()
            ]
            machine.write("/var/lib/dpkg/status", "".join(records))

    # The system

    def discard(self, *paths):
        for path in paths:
            if self.machine.path(path).exists() or self.machine.path(path).is_symlink():
                self.machine.remove(path)

    def package(self, name, version, status="install ok installed"):
        if not self.container:
            self.packages[name] = (f"{version}-1", status)

    def process(self, pid, name):
        self.machine.write(f"/proc/{pid}/comm", f"{name[:15]}\n")

    def boot_with(self, arguments=""):
        line = f"BOOT_IMAGE=/vmlinuz-{self.kernel} root=/dev/sda2 ro {arguments}"
        self.machine.write("/proc/cmdline", f"{line.strip()}\n")

    def secure_boot(self):
        self.machine.write(SECURE_BOOT, b"\6\0\0\0\1")
        self.machine.write("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n")

    def shared_memory(self, kib=None):
        options = "rw,nosuid,nodev" + (f",size={kib}k" if kib else "")
        root = "overlay / overlay" if self.container else "/dev/sda2 / ext4"
        self.machine.write("/proc/self/mounts", f"{root} rw 0 0\ntmpfs /dev/shm tmpfs {options} 0 0\n")

    def locked_memory(self, limit):
        rows = [
            ("Limit", "Soft Limit", "Hard Limit", "Units"),
            ("Max stack size", 8388608, "unlimited", "bytes"),
            ("Max locked memory", limit, limit, "bytes"),
        ]
        text = "".join("{:25} {!s:20} {!s:20} {:10}\n".format(*it) for it in rows)
        self.machine.write("/proc/self/limits", text)

    def _start_system(self):
        machine = self.machine
        machine.has_real_proc = False
        machine.symlink("/proc/self/exe", "/usr/bin/cuwhy")
        machine.write("/etc/os-release", self.system.release)
        machine.write("/etc/group", "root:x:0:\nvideo:x:44:\nuser:x:1000:\n")
        machine.write("/proc/sys/kernel/osrelease", f"{self.kernel}\n")
        machine.write("/sys/power/suspend_stats/success", "0\n")
        machine.write(SECURE_BOOT, b"\6\0\0\0\0")
        machine.write("/sys/kernel/security/lockdown", "[none] integrity confidentiality\n")
        machine.mkdir("/dev/shm")
        self.packages["libc6"] = ("2.36-9", "install ok installed")
        self.process(1, "bash" if self.container else "systemd")
        self.process(900, "bash")
        self.boot_with()
        self.shared_memory()
        self.locked_memory("unlimited")

    def _write_log(self):
        lines = [f"Linux version {self.kernel} (builder@localhost) #1 SMP", *self.log]
        stamped = [f"[{10 * index:5}.000000] {it}" for index, it in enumerate(lines)]
        access = None if self.container else self.log_access
        if access == "file" and self.system.log:
            place = self.machine.path(self.system.log)
            earlier = place.read_text() if place.exists() else ""
            self.machine.write(
                self.system.log, earlier + "".join(f"Dec 29 09:00:00 node kernel: {it}\n" for it in stamped)
            )
        refusal = "echo 'dmesg: read kernel buffer failed: Operation not permitted' >&2; exit 1"
        is_open = access == "dmesg" or (access and not self.system.log)
        answer = "printf '%s\\n' " + " ".join(map(quote, stamped)) if is_open else refusal
        self.machine.write(f"{self.programs}/dmesg", f"#!/bin/sh\n{answer}\n")

    def _write_modinfo(self):
        cases = [
            f"{path}) printf '%s:  %s\\n' {' '.join(quote(word) for it in notes.items() for word in it)};;"
            for path, notes in self.module_notes.items()
        ]
        lines = ["#!/bin/sh", 'case "$1" in', *cases, "*) exit 1;;", "esac\n"]
        self.machine.write(f"{self.programs}/modinfo", "\n".join(lines))

    def _enter(self):
        if self.distribution == "nixos":
            self.variables["PATH"] = f"{NIXOS_PROGRAMS}:/bin"
            self.variables["LD_LIBRARY_PATH"] = NIXOS_LIBRARIES
        if self.container:
            marker, variables = CONTAINERS[self.container]
            self.machine.write(marker, "")
            self.variables |= variables
            if self.container != "apptainer":
                self.variables["NVIDIA_VISIBLE_DEVICES"] = "all"
                self.variables["NVIDIA_DRIVER_CAPABILITIES"] = "compute,utility"
        if self.cluster and not self.container:
            self.machine.write(f"{self.programs}/sbatch", "#!/bin/sh\nexit 1\n")
        if self.cluster == "job":
            given = ",".join(map(str, range(len(self.gpus))))
            self.variables |= {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": given, "CUDA_VISIBLE_DEVICES": given}

    def _install_framework(self):
        if self.framework == "jax":
            frameworks.jax(self.env, flags=XLA_FLAGS, sass=EVERY_GPU, ptx=120, ptx_isa="8.7")
        elif self.framework == "torch":
            frameworks.torch(self.env, sass=EVERY_GPU)
        if self.framework:
            self.env.pip_cuda()

    # The bus

    def add_device(self, address, device, kind, driver=None, vendor=0x10DE):
        folder = f"/sys/bus/pci/devices/{address}"
        self.machine.add_pci_device(address, f"{vendor:#06x}", f"{kind:#08x}")
        config = struct.pack("<HHHHI", vendor, device, 0x407, 0x10, kind << 8).ljust(64, b"\0")
        files = {"device": f"{device:#06x}\n", "config": config, "power/runtime_status": "active\n"}
        self.machine.write_all(folder, files | {"driver_override": "(null)\n"})
        self.bind(address, driver)

    def bind(self, address, driver):
        link = f"/sys/bus/pci/devices/{address}/driver"
        self.discard(link)
        if driver:
            self.machine.mkdir(f"/sys/bus/pci/drivers/{driver}")
            self.machine.mkdir(f"/sys/module/{driver.replace('-', '_')}")
            self.machine.symlink(link, f"../../drivers/{driver}")

    def add_gpu(self, model):
        index = len(self.gpus)
        gpu = smi.Gpu(*MODELS[model], gpu_uuid(index), f"0000:{0x1A + index:02x}:00.0", DEVICE_IDS[model])
        gpu.mig = "Disabled" if model in WITH_MIG else smi.UNKNOWN
        self.gpus.append(gpu)
        self.add_device(gpu.address, gpu.device, 0x030000 if "GeForce" in gpu.name else 0x030200, "nvidia")
        self.describe(gpu, gpu.name, gpu.uuid)
        self.machine.write(f"/dev/nvidia{index}", "", 0o666)
        if model in WITH_MIG:
            self.machine.mkdir(f"/proc/driver/nvidia/capabilities/gpu{index}/mig")

    def describe(self, gpu, model, uuid=None):
        lines = [f"Model: \t\t {model}", "IRQ:   \t\t 130", *([f"GPU UUID: \t {uuid}"] if uuid else [])]
        lines += [f"Bus Location: \t {gpu.address}", f"Device Minor: \t {self.gpus.index(gpu)}"]
        text = "\n".join([*lines, "GPU Excluded:\t No\n"])
        self.machine.write(f"/proc/driver/nvidia/gpus/{gpu.address}/information", text)

    def _add_switches(self):
        for index in range(4):
            address = f"0000:c{index}:00.0"
            self.add_device(address, SWITCH_IDS[self.gpus[0].capability], 0x068000, "nvidia-nvswitch")
            self.machine.write(f"/proc/driver/nvidia-nvswitch/devices/{address}/information", "")
            if not self.container:
                self.machine.write(f"/dev/nvidia-nvswitch{index}", "", 0o666)
        self.fabric_state("Completed")
        if not self.container:
            self.process(1200, "nv-fabricmanager")
            self.install_fabric_manager(self.driver)

    def fabric_state(self, state):
        """Only from Hopper on does a GPU register with Fabric Manager."""
        for gpu in self.gpus:
            gpu.fabric = state if float(gpu.capability) >= 9 else "N/A"

    def install_fabric_manager(self, version):
        self.machine.write("/usr/bin/nv-fabricmanager", "#!/bin/sh\nexit 1\n")
        self.package(f"nvidia-fabricmanager-{self.branch}", version)

    # The driver

    @property
    def module_name(self):
        """On disk, and to DKMS."""
        if self.distribution == "debian":
            return "nvidia-current-open" if self.is_open else "nvidia-current"
        return "nvidia"

    def kernel_folder(self, kernel=None):
        return f"{self.system.modules}/{kernel or self.kernel}"

    def install_kernel(self, kernel=None, module=None, is_signed=False):
        """With its headers, and with that release of NVIDIA's module, if one is given."""
        machine, kernel = self.machine, kernel or self.kernel
        folder, dkms = self.kernel_folder(kernel), f"/var/lib/dkms/{self.module_name}"
        self.discard(folder, f"{dkms}/kernel-{kernel}-x86_64")
        machine.write(f"/boot/vmlinuz-{kernel}", "")
        machine.write(f"/usr/src/linux-headers-{kernel}/Makefile", "")
        machine.symlink(f"{folder}/build", f"/usr/src/linux-headers-{kernel}")
        stock = ["gpu/drm/nouveau/nouveau", "video/fbdev/nvidia/nvidiafb", "i2c/busses/i2c-nvidia-gpu"]
        stock += ["platform/x86/nvidia-wmi-ec-backlight"]
        lines = [f"kernel/drivers/{it}.ko:" for it in stock]
        if module:
            path, uvm = (self.system.module.format(self.module_name + it) for it in ("", "-uvm"))
            lines += [f"{uvm}: {path}", f"{path}:"]
            content = compressed(path, module_file(module, kernel, self.is_open, is_signed))
            machine.write_all(folder, {path: content, uvm: content})
            notes = {"version": module, "license": "Dual MIT/GPL" if self.is_open else "NVIDIA"}
            self.module_notes[f"{folder}/{path}"] = notes | ({"signer": "DKMS key"} if is_signed else {})
            if self.system.dkms:
                machine.write(f"{dkms}/{module}/{kernel}/x86_64/log/make.log", "")
                machine.symlink(f"{dkms}/kernel-{kernel}-x86_64", f"{module}/{kernel}/x86_64")
        machine.write(f"{folder}/modules.dep", "\n".join(lines) + "\n")

    def install_libraries(self, version):
        name = "libcuda1" if self.distribution == "debian" else f"libnvidia-compute-{self.branch}"
        self.package(name, version)
        return self.machine.libcuda(version, NIXOS_LIBRARIES if self.distribution == "nixos" else None)

    def install_sources(self, version):
        """The package from which DKMS builds the module."""
        if not self.system.dkms:
            return
        machine, name, flavour = self.machine, self.module_name, "-open" if self.is_open else ""
        self.discard(f"/var/lib/dkms/{name}", f"/usr/src/{name}-{self.driver}")
        machine.write(f"/usr/src/{name}-{version}/dkms.conf", f'PACKAGE_VERSION="{version}"\n')
        machine.symlink(f"/var/lib/dkms/{name}/{version}/source", f"/usr/src/{name}-{version}")
        if self.distribution == "debian":
            self.package(f"nvidia{flavour}-kernel-dkms", version)
        else:
            self.package(f"nvidia-dkms-{self.branch}{flavour}", version)

    def _install_driver(self):
        self.install_libraries(self.driver)
        if self.container:
            return
        self.install_sources(self.driver)
        self.install_kernel(module=self.driver)
        self.machine.write("/etc/modprobe.d/nvidia.conf", "blacklist nouveau\noptions nouveau modeset=0\n")
        if self.distribution != "nixos":
            self.machine.write("/usr/bin/nvidia-modprobe", "#!/bin/sh\nexit 1\n", 0o4755)

    def parameters(self, **changes):
        values = {"ModifyDeviceFiles": 1, "DeviceFileUID": 0, "DeviceFileGID": 0, "DeviceFileMode": 438}
        values |= {"PreserveVideoMemoryAllocations": 0} | changes
        self.machine.write("/proc/driver/nvidia/params", "".join(f"{k}: {v}\n" for k, v in values.items()))

    def _load_module(self):
        machine = self.machine
        machine.write("/proc/driver/nvidia/version", module_banner(self.driver, self.is_open))
        for module in ("nvidia", "nvidia_uvm"):
            machine.write(f"/sys/module/{module}/version", f"{self.driver}\n")
        for device in ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools"):
            machine.write(f"/dev/{device}", "", 0o666)
        self.parameters()

    def remove_devices(self):
        for file in self.machine.path("/dev").glob("nvidia*"):
            file.unlink()

    def remove_libcuda(self):
        for folder in (self.machine.glibc.folder, NIXOS_LIBRARIES):
            for file in self.machine.path(folder).glob("libcuda.so*"):
                file.unlink()

    def unload_module(self, successor=None):
        """`successor` is the driver that has the GPUs instead."""
        self.discard("/proc/driver/nvidia", "/sys/module/nvidia", "/sys/module/nvidia_uvm")
        self.discard("/sys/bus/pci/drivers/nvidia")
        self.remove_devices()
        for gpu in self.gpus:
            self.bind(gpu.address, successor)
        self.smi_failure = smi.NO_DRIVER

    def uninstall_driver(self, successor=None):
        self.unload_module(successor)
        self.remove_libcuda()
        self.discard("/var/lib/dkms", "/usr/bin/nvidia-modprobe", "/etc/modprobe.d/nvidia.conf")
        self.discard(f"/usr/src/{self.module_name}-{self.driver}")
        self.packages = {"libc6": self.packages["libc6"]}
        self.has_smi = False
        if not self.container:
            self.install_kernel()

    def remove_gpus(self):
        self.uninstall_driver()
        for gpu in self.gpus:
            self.discard(f"/sys/bus/pci/devices/{gpu.address}")

    def xid(self, number, text):
        self.log.append(f"NVRM: Xid (PCI:{self.gpus[-1].address[:-2]}): {number}, {text}")

    # The network

    def add_interface(self, name, subnet=None, is_up=True, kind=1):
        """`subnet` is the N of 10.N.0.0/16. Without one it has no address."""
        state = "unknown" if name == "lo" else "up" if is_up else "down"
        files = {"operstate": state, "carrier": int(is_up), "type": kind}
        files["flags"] = "0x9" if name == "lo" else "0x1003"
        self.machine.write_all(f"/sys/class/net/{name}", {key: f"{it}\n" for key, it in files.items()})
        if subnet is not None:
            with self.machine.path("/proc/net/route").open("a") as routes:
                routes.write(f"{name}\t0000{subnet:02X}0A\t00000000\t0001\t0\t0\t0\t0000FFFF\t0\t0\t0\n")

    def _start_network(self):
        columns = "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT"
        self.machine.write("/proc/net/route", columns.replace(" ", "\t") + "\n")
        self.machine.write("/proc/net/if_inet6", f"{1:032x} 01 80 10 80       lo\n")
        self.add_interface("lo", kind=772)
        self.add_interface("eth0", subnet=1)

    def add_adapters(self, state="4: ACTIVE"):
        """Two InfiniBand adapters, with their libraries."""
        machine = self.machine
        for index in range(2):
            port = {"state": f"{state}\n", "link_layer": "InfiniBand\n", "rate": "200 Gb/sec (4X HDR)\n"}
            machine.write_all(f"/sys/class/infiniband/mlx5_{index}/ports/1", port)
            machine.write(f"/dev/infiniband/uverbs{index}", "", 0o666)
        self.add_interface("ib0", subnet=2, is_up="ACTIVE" in state, kind=32)
        for path in ("libibverbs.so.1", "libmlx5.so.1", "libibverbs/libmlx5-rdmav34.so"):
            machine.write(f"{machine.glibc.folder}/{path}", Elf(path.rpartition("/")[2]))
