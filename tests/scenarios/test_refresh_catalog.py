"""scripts/refresh_catalog.py, on wheels that are made here and served by ranges from 127.0.0.1."""

import http.server
import io
import random
import struct
import sys
import threading
import tomllib
import zipfile
from pathlib import Path

import pytest

from packaging.version import Version
from rig.elf import Elf
from rig.nvidia import fatbin

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
import refresh_catalog  # noqa: E402
from catalog import conda, derived, index, published  # noqa: E402
from catalog.wheels import Code, Layout, read_code  # noqa: E402

LAYOUT = Layout(["p/_C.so"], True, "p/version.py", compilers={"8.5": ["12.5", "12.6"], "8.7": ["12.8"]})
LINUX, ARM = "manylinux_2_28_x86_64", "manylinux_2_28_aarch64"


def zipped(files):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({"p-1.dist-info/METADATA": b"Requires-Dist: torch\n"} | files).items():
            archive.writestr(name, bytes(content))
    return output.getvalue()


def code(files, layout=LAYOUT):
    return read_code(zipfile.ZipFile(io.BytesIO(zipped(files))), layout)


def dll(library, gpu_code, delayed):
    """Its first section has one import, and its second the GPU code."""
    file = bytearray(0x400)
    file[:2] = b"MZ"
    struct.pack_into("<I4s2xH12xH2xH", file, 60, 64, b"PE", 2, 240, 0x20B)
    struct.pack_into("<I", file, 200 + 8 * (13 if delayed else 1), 0x1000)
    struct.pack_into("<8s4xIII", file, 328, b".rdata", 0x1000, 0x200, 0x200)
    struct.pack_into("<8s4xIII", file, 368, b".nv_fatb", 0x2000, len(gpu_code), 0x400)
    struct.pack_into("<I", file, 0x200 + (4 if delayed else 12), 0x1100)
    struct.pack_into("32s", file, 0x300, library.encode())
    return file + gpu_code


@pytest.mark.parametrize(
    ("needed", "isa", "stamp", "cuda"),
    [
        (["libcudart.so.11.0"], "7.8", b"", "11"),
        (["libcudart.7ec1eba6.so.12"], "8.7", b"", "12.8"),
        (["libcudart.so.12"], "8.5", b"__version__ = '1.0+cu126'", "12.6"),
        (["libcublas.so.13"], "8.7", b"__version__ = '1.0+cu126'", "13"),
        ([], "8.7", b"", "12.8"),
        ([], "8.5", b"", "12"),
    ],
)
def test_the_cuda_of_a_linux_wheel(needed, isa, stamp, cuda):
    module = Elf(needed=needed, fatbin=fatbin([80, "90a"], 80, isa))
    assert code({"p/_C.so": module, "p/version.py": stamp}) == Code((cuda,), (80, 90), 80)


@pytest.mark.parametrize("delayed", [False, True])
def test_the_cuda_of_a_windows_wheel(delayed):
    assert code({"p/_C.pyd": dll("CUDART64_110.dll", fatbin([75]), delayed)}) == Code(("11",), (75,))


def test_kernels_for_a_few_gpus_are_left_out():
    kernels = 2 * fatbin([75, 80, 90]) + bytes(16) + 3 * fatbin(["100a"])
    assert code({"p/_C.so": Elf(fatbin=kernels)}).sass == (75, 80, 90)


def test_other_libraries_are_read_if_the_module_has_no_gpu_code():
    files = {"p/_C.so": Elf(needed=["libc.so.6"]), "p.libs/libnvjpeg.so.12": Elf(fatbin=fatbin([50]))}
    assert code(files) == Code()
    assert code(files | {"p/core.so": Elf(needed=["libcudart.so.13"])}) == Code(("13",))


def test_a_library_for_each_cuda():
    files = dict.fromkeys(["p/cuda130.so", "p/cuda118.so", "p/cuda118_nocublaslt.so", "p/cpu.so"], b"")
    assert code(files, Layout(picks="p/cuda{}.so")).cuda == ("11.8", "13.0")


class Ranges(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/p/")
        if name:
            whole = self.server.wheels[name]
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body = whole[first : last + 1]
            self.server.sent.append((name, len(body)))
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(whole)}")
        else:
            body = "".join(f'<a href="{it}"></a>' for it in self.server.wheels).encode()
            self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        server.wheels, server.sent = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def publish(server, version, platform, module, **others):
    server.wheels[f"p-{version}-py3-none-{platform}.whl"] = zipped({"p/_C.so": module} | others)


def refresh(server, folder):
    path = folder / "p.toml"
    server.sent.clear()
    wheels = published.list_wheels(f"http://127.0.0.1:{server.server_port}", "p", Version("0"))
    releases = published.read_releases(wheels, published.Reading(layout=LAYOUT), published.load(path))
    path.write_text(published.render(releases))
    return tomllib.loads(path.read_text())["release"]


def test_only_new_wheels_are_opened_and_only_in_part(server, tmp_path):
    noise = random.Random(0).randbytes
    publish(server, 1, LINUX, Elf(needed=["libcudart.so.12"], rodata=noise(300_000)), data=noise(4 << 20))
    publish(server, 2, LINUX, Elf())
    first, second = refresh(server, tmp_path)
    assert (first["cuda"], second.get("cuda")) == (["12"], None)
    assert sum(size for _, size in server.sent) < 2 << 20

    publish(server, 2, ARM, Elf(needed=["libcudart.so.13"]))
    assert refresh(server, tmp_path) == [first, second | {"arm": True, "arm_cuda": ["13"]}]
    assert {name for name, _ in server.sent} == {f"p-2-py3-none-{ARM}.whl"}


def test_a_wheel_for_arm_is_listed_with_its_own_glibc(server, tmp_path):
    publish(server, 1, LINUX, Elf())
    publish(server, 1, "manylinux_2_34_aarch64", Elf())
    (row,) = refresh(server, tmp_path)
    assert (row["glibc"], row["arm"], row["arm_glibc"]) == ("2.28", True, "2.34")


def test_a_wheel_for_an_older_glibc_may_be_without_cuda(server, tmp_path):
    publish(server, 1, LINUX, Elf(needed=["libcudart.so.12"]))
    publish(server, 1, "manylinux2014_x86_64", Elf())
    (row,) = refresh(server, tmp_path)
    assert (row["glibc"], row["cuda"], row["cuda_glibc"]) == ("2.17", ["12"], "2.28")


def test_a_damaged_library_is_an_error_that_names_its_wheel(server, tmp_path):
    publish(server, 1, LINUX, bytes(Elf(needed=["libcudart.so.12"]))[:100])
    with pytest.raises(index.RefreshError, match="p-1-py3.*cut short"):
        refresh(server, tmp_path)


@pytest.mark.parametrize(
    ("full", "prune", "left"), [(False, False, "123"), (True, False, "123"), (False, True, "2")]
)
def test_a_release_that_a_mirror_lacks_stays(server, tmp_path, monkeypatch, full, prune, left):
    monkeypatch.setattr(refresh_catalog, "DATA", tmp_path)
    (tmp_path / "published").mkdir()
    for version in "123":
        publish(server, version, LINUX, Elf())
    refresh(server, tmp_path / "published")
    server.wheels = {name: it for name, it in server.wheels.items() if name.startswith("p-2")}
    url = f"http://127.0.0.1:{server.server_port}"
    files, _ = refresh_catalog.refresh(url, "p", refresh_catalog.Wanted(), full=full, prune=prune)
    assert [it["version"] for it in tomllib.loads(*files.values())["release"]] == list(left)


BUILDS = """build = [
{first="1.0", last="1.1", variant="", platforms=["linux","windows"], default=true, cuda="12.8", sass=[80]},
]
"""


def builds_with(linux, windows):
    found = {"linux": linux, "windows": windows}
    text = derived.add_release(BUILDS, {""}, Version("1.1"), published.Release(Version("1.2")), found)
    rows = tomllib.loads(text)["build"]
    return [(it["first"], it["last"], *it["platforms"], it["cuda"], *it["sass"]) for it in rows]


def test_a_new_release_extends_its_row_or_gets_its_own():
    same, other = Code(("12.8",), (80,)), Code(("13.0",), (90,))
    old = ("1.0", "1.1", "linux", "windows", "12.8", 80)
    assert builds_with(same, same) == [("1.0", "1.2", "linux", "windows", "12.8", 80)]
    assert builds_with(other, other) == [old, ("1.2", "1.2", "linux", "windows", "13.0", 90)]
    assert builds_with(other, same)[1:] == [
        ("1.2", "1.2", "linux", "13.0", 90),
        ("1.2", "1.2", "windows", "12.8", 80),
    ]


def test_no_row_is_guessed_for_a_wheel_that_does_not_tell():
    assert len(builds_with(Code(("13",), (90,)), Code())) == 1


def test_an_extra_lasts_while_it_is_declared():
    text = 'extra = [\n{names=["and-cuda"], first="1", last="1"},\n]\n'
    declaring = published.Release(Version("2"), ('nvidia-cudnn-cu12; extra == "and_cuda"',))
    releases = [declaring, published.Release(Version("3"))]
    assert derived.extend_extras(text, releases) == text.replace('last="1"', 'last="2"')


def test_a_conda_extension_has_the_range_of_its_host():
    depends = ["cuda-version >=13.0,<14", "pytorch * cuda*", "pytorch >=2.10.0,<2.11.0a0"]
    record = {"name": "flash-attn", "version": "2.8.3", "build": "py311ha762dbf_3", "depends": depends}
    text = conda.render_builds({"packages": {}, "packages.conda": {"a": record}}, ())
    (row,) = tomllib.loads(text)["build"]
    assert (row["build"], row["cuda"], row["host"]) == ("*", "13.0", ["2.10", "2.10"])


def test_the_builds_that_a_mirror_of_conda_forge_lacks_stay():
    text = (refresh_catalog.DATA / "published/conda-forge.toml").read_text()
    known = tomllib.loads(text)["build"]
    empty = {"packages": {}, "packages.conda": {}}
    assert conda.render_builds(empty, {it["package"] for it in known}, known) == text
