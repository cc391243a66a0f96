"""How each distribution names its kernels, and where it keeps their modules and log."""

from typing import NamedTuple


class Distribution(NamedTuple):
    release: str  # /etc/os-release
    kernels: tuple  # the previous one, the running one and the next
    module: str  # under a kernel's folder; {} is the module's name
    dkms: bool = True
    modules: str = "/lib/modules"
    log: str | None = None


DISTRIBUTIONS = {
    "ubuntu": Distribution(
        'NAME="Ubuntu"\nVERSION_ID="24.04"\nID=ubuntu\nID_LIKE=debian\n',
        ("6.8.0-51-generic", "6.8.0-94-generic", "6.8.0-100-generic"),
        "updates/dkms/{}.ko.zst",
        log="/var/log/kern.log",
    ),
    "debian": Distribution(
        'NAME="Debian GNU/Linux"\nVERSION_ID="12"\nID=debian\n',
        ("6.1.0-9-amd64", "6.1.0-28-amd64", "6.1.0-30-amd64"),
        "updates/dkms/{}.ko",
        log="/var/log/kern.log",
    ),
    "rocky": Distribution(
        'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"\n',
        tuple(f"5.14.0-{it}.x86_64" for it in ("427.13.1.el9_4", "503.14.1.el9_5", "503.40.1.el9_5")),
        "extra/{}.ko.xz",
        log="/var/log/messages",
    ),
    "suse": Distribution(
        'NAME="openSUSE Leap"\nID="opensuse-leap"\nID_LIKE="suse opensuse"\nVERSION_ID="15.6"\n',
        tuple(f"6.4.0-150600.23.{it}-default" for it in (7, 25, 30)),
        "updates/{}.ko",
        dkms=False,
        log="/var/log/messages",
    ),
    "arch": Distribution(
        'NAME="Arch Linux"\nID=arch\nBUILD_ID=rolling\n',
        ("6.9.7-arch1-1", "6.12.4-arch1-1", "6.12.10-arch1-1"),
        "updates/dkms/{}.ko.zst",
    ),
    "nixos": Distribution(
        'NAME=NixOS\nID=nixos\nVERSION_ID="24.11"\n',
        ("6.6.63", "6.6.68", "6.6.70"),
        "misc/{}.ko",
        dkms=False,
        modules="/run/booted-system/kernel-modules/lib/modules",
    ),
}
