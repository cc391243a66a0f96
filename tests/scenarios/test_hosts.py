"""The machine under libcuda: each fault is named and has its own remedy, and working machines pass."""

import re

import pytest

from rig import frameworks, smi
from rig.distributions import DISTRIBUTIONS
from rig.host_faults import BOARDS, FAULTS, SEVERAL, SINGLE
from rig.host_oddities import ODDITIES
from rig.host_shapes import JETPACKS, gvisor, jetson, login_node, nvidia_image, wsl2
from rig.hosts import CONTAINERS, NIXOS_LIBRARIES, Hardware, Host
from rig.machine import gpu_uuid
from rig.oracle import work, works
from support.remedies import actions, misdirected, text_of

HOST_KINDS = {it.kind for it in FAULTS.values()}


def staged(machine, name, **options):
    fault = FAULTS[name]
    host = Host(machine, **{key: it[0] for key, it in fault.choices.items()} | options)
    fault.stage(host)
    return host


def kinds(report, severity="error"):
    return [it["kind"] for it in report.with_severity(severity)]


def diagnosis(host, name):
    """The finding that names the fault."""
    fault, report = FAULTS[name], host.check()
    if fault.severity == "error":
        assert kinds(report)[:1] == [fault.kind], report
    else:
        assert (kinds(report), fault.kind in kinds(report, "warning")) == ([], True), report
    assert misdirected(host, report) == []
    return next(it for it in report["findings"] if it["kind"] == fault.kind)


def assert_passes(host, *arguments, **variables):
    report = host.check(*arguments, **variables)
    assert kinds(report) == [], report
    assert HOST_KINDS.isdisjoint(kinds(report, "warning")), report
    assert misdirected(host, report) == []
    return report


def each(choice, keep=lambda fault: True):
    """Every fault with every value that it allows for that argument of `Host`."""
    return [
        pytest.param(name, value, id=f"{name}-{index if choice == 'hardware' else value}")
        for name, fault in FAULTS.items()
        if keep(fault)
        for index, value in enumerate(dict.fromkeys(fault.choices[choice]))
    ]


# Faults


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_evidence_and_a_remedy(machine, name):
    finding = diagnosis(staged(machine, name), name)
    assert finding["evidence"] and actions(finding)


@pytest.mark.parametrize(("name", "distribution"), each("distribution", lambda it: it.needs_root))
def test_on_each_distribution(machine, name, distribution):
    assert actions(diagnosis(staged(machine, name, distribution=distribution), name))


@pytest.mark.parametrize(("name", "hardware"), each("hardware", lambda it: len(it.choices["hardware"]) <= 2))
def test_on_each_gpu(machine, name, hardware):
    diagnosis(staged(machine, name, hardware=hardware), name)


@pytest.mark.parametrize("name", [name for name, it in FAULTS.items() if it.needs_root])
def test_with_the_kernels_log_open(machine, name):
    diagnosis(staged(machine, name, log="file"), name)


@pytest.mark.parametrize("hardware", [Hardware(("A100",) * 2, it) for it in ("535.129.03", "580.65.06")])
@pytest.mark.parametrize("container", [None, "docker"])
def test_the_gpu_that_fell_off_is_pointed_out(machine, hardware, container):
    host = staged(machine, "fell_off_the_bus", hardware=hardware, container=container)
    assert "1b:00" in str(diagnosis(host, "fell_off_the_bus")).lower()


def test_nvidia_smi_alone_shows_a_gpu_off_the_bus(machine):
    host = Host(machine, hardware=SEVERAL[0])
    host.gpus[1].lost = True
    diagnosis(host, "fell_off_the_bus")


def test_a_virtual_machine_with_one_gpu_of_a_board_waits_for_the_fabric(machine):
    host = Host(machine, hardware=Hardware(("H100",), is_open=True))  # the switches stay outside
    host.fabric_state("In Progress")
    assert kinds(host.check()) == ["fabric-manager-absent"]


def test_selinux_keeps_the_devices_from_a_container(machine):
    host = Host(machine, container="podman")
    host.smi_failure = smi.NO_PERMISSION
    assert "label=disable" in host.check().actions


def test_with_no_driver_nouveau_is_only_the_result(machine):
    host = Host(machine)
    host.uninstall_driver("nouveau")
    report = host.check()
    assert kinds(report) in (["driver-absent"], ["nouveau"])
    assert re.search("ubuntu-drivers|nvidia-driver", report.actions)


@pytest.mark.parametrize(
    ("driver", "gpu", "kind"),
    [
        ("535.129.03", "RTX 5090", "older-than-gpu"),
        ("590.48.01", "V100", "dropped-by-driver"),
        ("570.86.15", "K80", "dropped-by-driver"),
    ],
)
def test_a_driver_and_a_gpu_that_are_only_described(machine, driver, gpu, kind):
    assert kind in kinds(login_node(machine).check("--driver", driver, "--gpu", gpu))


@pytest.mark.parametrize("value", ["cuda,rocm", "gpu,cpu", "cuda,", "cuda, cpu"])
def test_every_backend_that_jax_is_given_must_start(machine, value):
    assert kinds(Host(machine).check(JAX_PLATFORMS=value)) == ["backend-cannot-start"]


def test_a_flag_that_only_begins_like_a_known_one(machine):
    assert kinds(Host(machine).check(XLA_FLAGS="--xla_gpu_enable_triton=false")) == ["unknown-flag"]


# Remedies


@pytest.mark.parametrize(
    ("name", "distribution", "wanted"),
    [
        ("no_driver", "ubuntu", r"ubuntu-drivers install|install.* nvidia-driver-\d+"),
        ("no_driver", "debian", r"install.* (nvidia-driver|nvidia-open|cuda-drivers)(\s|$)"),
        ("no_driver", "rocky", r"dnf .*(nvidia-open|nvidia-driver|cuda-drivers)"),
        ("no_driver", "suse", r"zypper .*nvidia"),
        ("no_driver", "arch", r"pacman -S.* nvidia-open"),
        ("no_driver", "nixos", r"videoDrivers"),
        ("module_unloaded", "ubuntu", r"modprobe nvidia"),
        ("nouveau_came_first", "debian", r"blacklist nouveau.*update-initramfs -u"),
        ("nouveau_came_first", "rocky", r"blacklist nouveau.*dracut"),
        ("nouveau_came_first", "arch", r"blacklist nouveau.*mkinitcpio -P"),
        ("switched_off_by_prime_select", "ubuntu", r"prime-select (on-demand|nvidia)"),
        ("blacklisted_in_a_file", "rocky", r"/etc/modprobe.d/local.conf"),
        ("new_kernel", "debian", r"dkms autoinstall"),
        ("new_kernel", "suse", r"zypper "),
        ("new_kernel_without_headers", "ubuntu", r"linux-headers-(6.8.0-94-generic|\$\(uname -r\))"),
        ("new_kernel_without_headers", "debian", r"linux-headers-(6.1.0-28-amd64|amd64|\$\(uname -r\))"),
        ("new_kernel_without_headers", "rocky", r"kernel-devel-(5.14.0-503.14|\$\(uname -r\)|matched)"),
        ("new_kernel_without_headers", "arch", r"pacman -S.* linux-headers(\s|$)"),
        ("key_never_enrolled", "ubuntu", r"mokutil --import /var/lib/shim-signed/mok/MOK.der"),
        ("key_never_enrolled", "rocky", r"mokutil --import /var/lib/dkms/mok.pub"),
        ("closed_module_on_blackwell", "ubuntu", r"(5[7-9]|6\d)\d(-server)?-open"),
        ("closed_module_on_blackwell", "debian", r"nvidia-open(\s|$)|NVIDIA's"),  # Debian's own is too old
        ("closed_module_on_blackwell", "rocky", r"open-dkms|nvidia-open"),
        ("closed_module_on_blackwell", "suse", r"nvidia-open"),
        ("closed_module_on_blackwell", "arch", r"nvidia-open"),
        ("closed_module_on_blackwell", "nixos", r"hardware.nvidia.open = true"),
        ("open_module_before_turing", "ubuntu", r"nvidia(-driver-|:)5[78]0(-server)?(\s|$)"),
        ("open_module_before_turing", "debian", r"cuda-drivers"),
        ("open_module_before_turing", "rocky", r"nvidia-driver:5[78]0-dkms"),
        ("open_module_before_turing", "arch", r"nvidia-580xx-dkms"),
        ("open_module_before_turing", "nixos", r"hardware.nvidia.open = false"),
        ("branch_dropped_the_gpu", "ubuntu", r"nvidia(-driver-|:)580(-server)?(\s|$)"),
        ("branch_dropped_the_gpu", "rocky", r"nvidia-driver:580-dkms"),
        ("branch_dropped_the_gpu", "suse", r"G06"),
        ("branch_dropped_the_gpu", "nixos", r"legacy_580"),
        ("branch_dropped_kepler", "ubuntu", r"nvidia(-driver-|:)470"),
        ("branch_dropped_kepler", "debian", r"nvidia-tesla-470-driver"),
        ("branch_dropped_kepler", "suse", r"G05"),
        ("branch_dropped_kepler", "arch", r"nvidia-470xx-dkms"),
        ("upgraded_while_running", "debian", r"reboot"),
        ("no_uvm_and_nothing_to_load_it", "ubuntu", r"nvidia-modprobe -u -c 0|modprobe nvidia[-_]uvm"),
        ("woke_from_suspend", "ubuntu", r"nvidia[-_]uvm"),
        ("fabric_manager_stopped", "ubuntu", r"systemctl .*nvidia-fabricmanager"),
        ("fabric_manager_not_installed", "ubuntu", r"nvidia-fabricmanager-570='?570.86.15"),
        ("fabric_manager_not_installed", "rocky", r"nvidia-fabric-manager-570.86.15"),
        ("fabric_manager_not_installed", "nixos", r"hardware.nvidia.datacenter.enable"),
        ("mig_with_no_instance", "ubuntu", r"-mig 0"),
        ("compute_prohibited", "ubuntu", r"-c (0|DEFAULT)"),
        ("container_with_only_utility", "ubuntu", r"NVIDIA_DRIVER_CAPABILITIES=\S*(compute|all)"),
        ("default_shared_memory", "ubuntu", r"--shm-size"),
        ("devices_were_never_made", "ubuntu", r"nvidia-modprobe -c 0|nvidia-smi"),
        ("no_verbs_library", "debian", r"libibverbs1"),
    ],
)
def test_the_remedy_is_this_distributions(machine, name, distribution, wanted):
    finding = diagnosis(staged(machine, name, distribution=distribution), name)
    assert re.search(wanted, text_of(finding), re.DOTALL), text_of(finding)


@pytest.mark.parametrize(
    ("name", "distribution", "unwanted"),
    [
        ("kept_for_a_virtual_machine", "ubuntu", r"ubuntu-drivers|apt(-get)? install"),
        ("fabric_manager_stopped", "ubuntu", r"ubuntu-drivers|nvidia-driver-"),
        ("branch_dropped_kepler", "ubuntu", r"ubuntu-drivers install$|-open"),
        ("branch_dropped_the_gpu", "arch", r"pacman -S.* nvidia-580xx"),  # it is in the AUR
        ("driver_older_than_the_gpu", "debian", r"nvidia-(open-)?kernel-dkms"),  # 535 or 550
        ("only_the_libraries_were_upgraded", "debian", r"\Asudo reboot"),
        ("module_does_not_compile", "debian", r"\Asudo dkms autoinstall"),
    ],
)
def test_a_remedy_that_cannot_help_is_not_offered(machine, name, distribution, unwanted):
    text = text_of(diagnosis(staged(machine, name, distribution=distribution), name))
    assert not re.search(unwanted, text, re.MULTILINE), text


@pytest.mark.parametrize(
    "name", [name for name, it in FAULTS.items() if it.needs_root and "job" in it.choices["cluster"]]
)
@pytest.mark.parametrize("cluster", ["job", "login"])
def test_on_a_cluster_it_is_for_the_administrator(machine, name, cluster):
    finding = diagnosis(staged(machine, name, cluster=cluster), name)
    assert "administrator" in {it["actor"] for it in actions(finding)}, text_of(finding)


@pytest.mark.parametrize(
    "name", [name for name, it in FAULTS.items() if it.needs_root and "docker" in it.choices["container"]]
)
def test_in_a_container_it_is_for_the_host(machine, name):
    finding = diagnosis(staged(machine, name, container="docker"), name)
    assert "host" in {it["actor"] for it in actions(finding)}, actions(finding)


@pytest.mark.parametrize("name", [name for name, it in FAULTS.items() if it.needs_root is False])
def test_the_user_mends_what_needs_no_root(machine, name):
    host = staged(machine, name, cluster="job")
    fix = diagnosis(host, name)["fixes"][0]
    assert {it["actor"] for it in fix["actions"]} == {"user"}
    if name != "old_jax_on_blackwell":  # which takes an installation
        done = machine.shell("\n".join([*fix["commands"], "/usr/bin/cuwhy"]))
        assert done.returncode == 0, f"{fix['commands']}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize(
    ("name", "distribution", "release", "unwanted"),
    [
        ("closed_module_on_blackwell", "rocky", "10.0", "dnf module"),
        ("branch_dropped_kepler", "debian", "13", "install nvidia-tesla-470"),
        ("fabric_manager_not_installed", "nixos", "24.11", "systemctl enable"),
    ],
)
def test_no_command_is_one_that_this_release_lacks(machine, name, distribution, release, unwanted):
    host = staged(machine, name, distribution=distribution)
    machine.write("/etc/os-release", re.sub("VERSION_ID=.*", f'VERSION_ID="{release}"', host.system.release))
    assert unwanted not in text_of(diagnosis(host, name))


def test_debian_goes_back_a_branch_in_nvidias_repository(machine):
    """Debian has no 590, so that came from NVIDIA, whose packages would stay the newest."""
    host = staged(machine, "branch_dropped_the_gpu", distribution="debian")
    assert "nvidia-driver-pinning-580" in text_of(diagnosis(host, "branch_dropped_the_gpu"))


def test_on_nixos_the_real_loader_agrees(machine):
    host = staged(machine, "wheels_on_nixos")
    commands = diagnosis(host, "wheels_on_nixos")["fixes"][0]["commands"]
    assert not works(machine) and NIXOS_LIBRARIES in commands[0]
    assert machine.shell("\n".join([*commands, "python -"]), input=work()).returncode == 0


def test_the_group_that_owns_the_devices_is_joined_unless_it_is_root(machine):
    host = staged(machine, "devices_are_for_root")
    assert not re.search("usermod|gpasswd", text_of(diagnosis(host, "devices_are_for_root")))
    machine.write("/etc/group", "root:x:0:\nvideo:x:1000:\n")
    assert "video" in text_of(diagnosis(host, "devices_are_for_root"))


# Working machines


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("cluster", [None, "job"])
def test_each_distribution_passes(machine, distribution, cluster):
    assert_passes(Host(machine, distribution, SEVERAL[0], cluster=cluster, log="file"))
    assert works(machine)


@pytest.mark.parametrize("hardware", SINGLE + SEVERAL + BOARDS, ids=lambda it: f"{it.gpus[0]}-{it.driver}")
def test_each_gpu_passes(machine, hardware):
    assert_passes(Host(machine, hardware=hardware))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("hardware", BOARDS, ids=lambda it: it.gpus[0])
def test_a_container_does_not_see_fabric_manager(machine, container, hardware):
    assert_passes(Host(machine, hardware=hardware, container=container))


@pytest.mark.parametrize("hardware", BOARDS, ids=lambda it: it.gpus[0])
def test_nor_does_a_user_who_sees_only_their_own_processes(machine, hardware):
    host = Host(machine, hardware=hardware)
    host.discard("/proc/1", "/proc/1200")
    with machine.path("/proc/self/mounts").open("a") as mounts:
        mounts.write("proc /proc proc rw,relatime,hidepid=invisible 0 0\n")
    assert_passes(host)


@pytest.mark.parametrize("name", ODDITIES)
def test_an_oddity_is_no_fault(machine, name):
    host, (stage, suits) = Host(machine, log="file"), ODDITIES[name]
    assert suits(host)
    stage(host)
    assert assert_passes(host)["gpus"] == [{"name": "NVIDIA A100-SXM4-80GB", "capability": 80}]


def test_a_job_sees_only_the_gpus_that_it_was_given(machine):
    host = Host(machine, hardware=SEVERAL[1], cluster="job")
    del host.gpus[1:]  # the others stay on the bus and in /proc
    assert_passes(host, CUDA_VISIBLE_DEVICES="0", SLURM_JOB_GPUS="0")


# In some images, such as 24.03, a companion's pin lacks the end of torch's version, and pip calls it unmet.
@pytest.mark.parametrize("pin", ["2.8.0a0+5228986c39.nv25.6", "2.8.0a0+5228986c39"])
def test_nvidias_pytorch_image(machine, pin):
    assert_passes(nvidia_image(machine, pin))
    assert works(machine, "torch")


def test_a_fatal_xid_on_another_jobs_gpu(machine):
    host = staged(machine, "firmware_timed_out", hardware=SEVERAL[0], cluster="job")
    del host.gpus[1:]
    assert kinds(host.check(CUDA_VISIBLE_DEVICES="0", SLURM_JOB_GPUS="0")) == []


def test_a_quoted_value_in_xla_flags_holds_no_flag(machine):
    assert_passes(Host(machine), XLA_FLAGS="--xla_dump_to='/tmp/run --b'")


def test_a_compat_libcuda_mounted_beside_the_hosts(machine):
    host = Host(machine, hardware=Hardware(driver="535.129.03"), container="docker")
    own = f"{machine.glibc.folder}/libcuda.so.535.129.03"
    content = machine.path(own).read_bytes()
    machine.libcuda("570.124.06", compatible_with=[470, 535])
    machine.write(own, content)
    assert_passes(host)


def test_cuda_counts_the_fastest_gpu_first(machine):
    host = Host(machine, hardware=Hardware(("GT 1030", "RTX 4090")), framework=None)
    frameworks.torch(host.env, sass=(75, 80, 86, 90))
    host.env.pip_cuda()
    assert_passes(host, CUDA_VISIBLE_DEVICES="0")
    assert host.check(CUDA_VISIBLE_DEVICES="1").errors == ["gpu-unsupported"]
    assert host.check(CUDA_VISIBLE_DEVICES="0", CUDA_DEVICE_ORDER="PCI_BUS_ID").errors == ["gpu-unsupported"]


def test_a_mig_entry_means_its_own_gpu(machine):
    host = Host(machine, hardware=Hardware(("P40", "A100")), framework=None)
    frameworks.torch(host.env, sass=(75, 80))
    host.env.pip_cuda()
    host.gpus[1].mig, host.gpus[1].instances = "Enabled", ["MIG-6e95ef19-5145-571b-b040-7e731f1c1af3"]
    machine.write("/proc/driver/nvidia/capabilities/gpu1/mig/gi1/ci0/access", "DeviceFileMinor: 148\n")
    assert_passes(host, CUDA_VISIBLE_DEVICES=host.gpus[1].instances[0])
    assert_passes(host, CUDA_VISIBLE_DEVICES=f"MIG-{gpu_uuid(1)}/1/0")


def test_one_free_gpu_is_enough_when_it_is_the_one_chosen(machine):
    host = Host(machine, hardware=SEVERAL[0])
    host.gpus[0].compute_mode, host.gpus[0].processes = "Exclusive_Process", {4000: "python"}
    assert_passes(host, CUDA_VISIBLE_DEVICES="1")


def test_a_jax_that_knows_blackwell_only_by_its_ptx(machine):
    host = Host(machine, hardware=SINGLE[-1], framework=None)
    frameworks.jax(host.env, "0.4.38", "12.3", "9.1.0")
    host.env.pip_cuda()
    assert_passes(host)


def test_an_nvidia_smi_that_takes_seven_seconds(machine):
    host = Host(machine)
    host.smi_seconds = 7
    assert "nvidia-smi" not in assert_passes(host).unchecked


def test_gvisor(machine):
    assert assert_passes(gvisor(machine))["driver"]["version"] == "570.86.15"


def test_wsl2(machine):
    assert_passes(wsl2(machine))


@pytest.mark.parametrize("has_libraries", [False, True])
def test_a_login_node(machine, has_libraries):
    host = login_node(machine)
    if has_libraries:  # it boots from the same image as the others
        host.install_libraries(host.driver)
        host.install_kernel(module=host.driver)
        host.has_smi = True
    assert_passes(host)
    assert_passes(host, JAX_PLATFORMS="cuda,cpu", NCCL_IB_HCA="mlx5")


# Arm. The mocks have these machines' files, and x86-64 code.


@pytest.mark.parametrize("model", ["GH200", "GB200", "GB10"])
def test_grace(machine, model):
    host = Host(machine, hardware=Hardware((model,), "580.95.05", is_open=True), framework=None)
    frameworks.torch(host.env, "2.9.0", "13.0", "9.13.0", sass=(80, 90, 100, 110, 120))
    host.env.pip_cuda("13.0", "9.13.0")
    machine.write("/sys/devices/soc0/family", "jep106:036b\n")
    host.add_device("0008:00:00.0", 0x22B9, 0x060400, "pcieport")
    if model == "GB200":  # its Fabric Manager runs on the rack's switches
        host.fabric_state("Completed")
    if model == "GB10":
        host.gpus[0].total_mib = host.gpus[0].free_mib = smi.UNKNOWN
    assert_passes(host)


@pytest.mark.parametrize("release", JETPACKS)
def test_a_jetson_with_its_own_pytorch(machine, release):
    report = assert_passes(jetson(machine, release))
    assert works(machine, "torch")
    assert [it["capability"] for it in report["gpus"]] == [87]
    assert report["driver"]["cuda"] == JETPACKS[release].cuda


def server_wheel(host):
    frameworks.torch(host.env, "2.6.0", "12.6", "9.5.1", sass=(90,))
    host.env.pip_cuda("12.6", "9.5.1")


def wheel_for_a_later_cuda(host):
    frameworks.torch(host.env, "2.9.0", "13.0", "9.13.0", sass=(80, 90, 100, 110, 120))
    host.env.pip_cuda("13.0", "9.13.0")


def wheel_for_the_cpu(host):
    frameworks.torch(host.env, cuda=None)


def no_libcuda(host):
    host.discard("/usr/lib/aarch64-linux-gnu")


@pytest.mark.parametrize("release", JETPACKS)
@pytest.mark.parametrize("stage", [server_wheel, wheel_for_a_later_cuda, wheel_for_the_cpu, no_libcuda])
def test_a_jetson_is_offered_neither_a_desktop_driver_nor_a_server_wheel(machine, release, stage):
    host = jetson(machine, release)
    stage(host)
    report = host.check()
    assert report.errors
    text = text_of(*report["findings"])
    assert re.search("jetpack|jetson|nvidia-l4t", text, re.IGNORECASE), text
    assert not re.search(r"ubuntu-drivers|nvidia-driver|nvidia-open|cuda-drivers|libnvidia-compute", text)
    assert not [it for it in text.splitlines() if re.search(r"pip install.*torch", it) and "jetson" not in it]


def test_an_old_card_stops_cudnn_whichever_framework_is_listed_first(machine):
    host = staged(machine, "old_card_stops_cudnn")
    frameworks.cpu_jax(host.env)
    assert "old-card-in-sight" in kinds(host.check())
