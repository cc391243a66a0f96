"""The release for AArch64, under qemu."""

import json
import subprocess
import tomllib
import zipfile

import pytest

from installing import build_release, call, only, unpack
from rig import host
from rig.machine import HOME
from rig.report import Report
from support.troubles import old_wheel, old_wheel_and_spare, stray_on_path

pytestmark = pytest.mark.full_release

SYSROOT = "/usr/aarch64-linux-gnu"
LIBRARY = "int cudaRuntimeGetVersion(int* version) { *version = VERSION; return 0; }"
PROGRAM = r"""int printf(const char*, ...), cudaRuntimeGetVersion(int*), version;
              int main(void) { cudaRuntimeGetVersion(&version); printf("%d\n", version); }"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return build_release(tmp_path_factory.mktemp("aarch64"), "aarch64")


@pytest.fixture(scope="module")
def unpacked(files, tmp_path_factory):
    return unpack(only(files, "*-linux-aarch64.tar.gz"), tmp_path_factory.mktemp("prefix"))


@pytest.fixture
def cuwhy(unpacked):
    return ["qemu-aarch64", unpacked / "bin/cuwhy"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_the_wheel_and_the_archive_hold_one_program(files, unpacked):
    with zipfile.ZipFile(only(files, "*-py3-none-manylinux2014_aarch64.*.whl")) as wheel:
        (program,) = (it for it in wheel.namelist() if "/scripts/" in it)
        assert wheel.read(program) == (unpacked / "bin/cuwhy").read_bytes()
    assert "AArch64" in call("readelf", "--file-header", unpacked / "bin/cuwhy")
    assert (unpacked / "share/man/man1/cuwhy.1").read_text() == call(host.CUWHY, "--generate", "man")
    assert (unpacked / "share/doc/cuwhy/third-party/glibc.txt").is_file()


@pytest.mark.parametrize("trouble", [old_wheel, old_wheel_and_spare, stray_on_path])
def test_it_diagnoses_as_the_native_program_does(cuwhy, machine, trouble):
    trouble(machine.with_gpu().venv())
    arguments = ["--json", "--root", machine.root, "--driver", "570.86.15", "--gpu", "A100", f"{HOME}/venv"]
    arguments += [f"--env={name}={value}" for name, value in machine.variables.items()]
    report = Report(run(*cuwhy, *arguments))
    assert report.errors and report == Report(run(host.CUWHY, *arguments))


@pytest.mark.parametrize(
    "table", sorted((host.REPOSITORY / "data/signatures").iterdir()), ids=lambda it: it.stem
)
def test_it_explains_as_the_native_program_does(cuwhy, table):
    (rows,) = tomllib.loads(table.read_text()).values()
    text = "\n".join(f"\N{BALLOT X} {row['example']}" for row in rows)
    report = Report(run(*cuwhy, "explain", "--json", input=text))
    assert report["findings"] and report == Report(run(host.CUWHY, "explain", "--json", input=text))


@pytest.fixture
def program(tmp_path):
    """It prints the version of its CUDA runtime. Its RPATH has 12.1, and the folder `new` 12.8."""
    compiler = ["aarch64-linux-gnu-gcc", "-O2", "-xc", "-"]
    for folder, version in {"old": 12010, "new": 12080}.items():
        (tmp_path / folder).mkdir()
        library = ["-shared", "-Wl,-soname,libcudart.so.12", "-o", tmp_path / folder / "libcudart.so.12"]
        call(*compiler, f"-DVERSION={version}", *library, input=LIBRARY)
    search = f"-Wl,--disable-new-dtags,-rpath,{tmp_path}/old:{SYSROOT}/lib"
    loader = f"-Wl,--dynamic-linker,{SYSROOT}/lib/ld-linux-aarch64.so.1"
    linking = [f"-L{tmp_path}/old", "-l:libcudart.so.12", search, loader]
    call(*compiler, *linking, "-o", tmp_path / "program", input=PROGRAM)
    return tmp_path / "program"


def test_the_audit_module_redirects(cuwhy, program, tmp_path):
    assert call("qemu-aarch64", program) == "12010\n"
    options = ["--target", program, "--use", f"cudart={tmp_path}/new", "--driver", "570.86.15"]
    variables = {"PATH": "/usr/bin", "HOME": str(tmp_path)}
    assert call(*cuwhy, "run", *options, "--", "qemu-aarch64", program, env=variables) == "12080\n"


def test_the_audit_module_records(cuwhy, program, tmp_path):
    options = ["--target", program, "--json", "--output", tmp_path / "report"]
    variables = {"PATH": "/usr/bin", "HOME": str(tmp_path)}
    # Set behind cuwhy's back, so that only the module can tell of it.
    preloaded = f"{tmp_path}/new/libcudart.so.12"
    command = ["qemu-aarch64", "-E", f"LD_PRELOAD={preloaded}", program]
    assert call(*cuwhy, "trace", *options, "--", *command, env=variables) == "12080\n"
    loads = json.loads((tmp_path / "report").read_text())["loads"]
    assert [it["path"] for it in loads if "cudart" in it["name"]] == [preloaded]
