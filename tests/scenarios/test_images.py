"""An image file as the target: which image, with which variables and driver, and what its fixes are."""

import json
import re
import shlex
import subprocess

import pytest

from rig import frameworks, nvidia
from rig.machine import Machine
from rig.report import Report
from support import require
from support.images import (
    HARDWARE,
    Layout,
    as_enroot_does,
    check,
    cuwhy,
    entry,
    saved,
    sif_around,
    strip_to_image,
    tar_of,
    tool,
)
from support.stacks import PYTHON, small_machine
from support.troubles import STRAY, cudnn_folders, old_wheel, old_wheel_and_spare, stray_on_path

COMPAT = "/usr/local/cuda/compat"
# As NVIDIA's images have it: older branches serve through the compat package, but not on GeForce cards.
REQUIREMENT = "cuda>=12.8 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536"


def healthy(env):
    frameworks.jax(env)
    env.pip_cuda()


class Builder:
    """A machine to be packed as an image."""

    def __init__(self, folder):
        self.folder = folder
        self.machine, self.env = small_machine(folder / "machine")
        self.root = strip_to_image(self.machine)

    def layout(self, tag="latest", *options, **variables):
        kept = {name: it for name, it in self.machine.variables.items() if name.endswith("PATH")}
        return Layout(self.folder / "layout", tag).insert(self.root).configure(*options, **kept | variables)

    def image(self, **variables):
        return self.layout(**variables).folder


@pytest.fixture
def builder(tmp_path):
    return Builder(tmp_path)


def steps_of(fix):
    return [(it["type"], it["text"]) for it in fix["actions"]]


def test_every_looking_command_takes_an_image_whatever_its_name(builder):
    old_wheel(builder.env)
    image = builder.layout().copy("docker-archive", "saved.tar").rename(builder.folder / "python")
    assert check(image).errors == ["library-too-old"]
    assert "libcudnn.so.9" in cuwhy("tree", *HARDWARE, image).stdout
    assert "9.1.0" in cuwhy("which", "cudnn", *HARDWARE, image).stdout
    assert "RUN /opt/venv/bin/python -m pip install" in cuwhy("fix", *HARDWARE, image).stdout
    assert cuwhy("snapshot", *HARDWARE, image, "-o", builder.folder / "it.json").returncode == 0
    assert check(builder.folder / "it.json").actions == check(image).actions


def test_the_commands_that_act_refuse_an_image(builder):
    old_wheel(builder.env)
    image = builder.image()
    for arguments in [
        ("fix", "--apply", "--yes", image),
        ("fix", "--undo", image),
        ("probe", image),
        ("run", "--target", image, "--", "/bin/true"),
        ("trace", "--target", image, "--", "/bin/true"),
    ]:
        done = cuwhy(*arguments)
        assert done.returncode == 2 and "it is an image" in done.stderr, arguments


def test_inside_names_another_environment_from_the_working_folder(builder):
    healthy(builder.env)
    old_wheel(builder.machine.venv("/app/other", program=PYTHON))
    image = builder.layout("latest", "--config.workingdir=/app", PATH="/opt/venv/bin").folder
    assert check(image).errors == []
    assert "--inside" in check(image, "--env", "PATH=/nowhere").story
    assert check(image, "--inside", "other").errors == ["library-too-old"]
    assert "the target is no image" in cuwhy(builder.root, "--inside", "/opt/venv").stderr


def test_the_users_home_comes_from_the_image(builder):
    frameworks.jax(builder.env)
    builder.machine.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nme:x:1000:1000::/home/me:/bin/sh\n")
    image = builder.layout("latest", "--config.user=1000:1000").folder
    snapshot = json.loads(cuwhy("snapshot", "--no-redact", *HARDWARE, image).stdout)
    assert snapshot["setup"]["host"]["home"] == "/home/me"


def test_a_tag_chooses_among_several_images(builder):
    healthy(builder.env)
    builder.layout("good")
    old_wheel(builder.env)
    layout = builder.layout("bad").folder
    assert re.search("good.* and bad.*FILE:TAG", cuwhy(layout).stderr)
    assert [check(f"{layout}:{tag}").errors for tag in ("good", "bad")] == [[], ["library-too-old"]]
    assert "no image with the tag ugly" in cuwhy(f"{layout}:ugly").stderr


def test_a_tag_that_ends_another_can_be_chosen(builder):
    healthy(builder.env)
    builder.layout("train")
    layout = builder.layout("team/train", CUDA_VISIBLE_DEVICES="-1").folder
    assert [check(f"{layout}:{tag}").errors for tag in ("train", "team/train")] == [[], ["gpu-hidden"]]


def test_a_platform_chooses_among_those_of_an_index(builder):
    healthy(builder.env)
    builder.layout("amd64")
    builder.layout("arm64", "--architecture=arm64", CUDA_VISIBLE_DEVICES="-1")
    layout = builder.layout("attestation", "--architecture=unknown", "--os=unknown")
    index = json.loads((layout.folder / "index.json").read_text())
    listed = [{key: it[key] for key in ("mediaType", "digest", "size")} for it in index["manifests"]]
    never_fetched = listed[0] | {"digest": "sha256:" + "0" * 64}
    index["manifests"] = [layout.add_blob({"schemaVersion": 2, "manifests": [never_fetched, *listed]})]
    (layout.folder / "index.json").write_text(json.dumps(index))

    assert check(layout.folder).errors == check(layout.folder, "--platform", "x86_64").errors == []
    for name in ("linux/arm64/v8", "aarch64"):
        assert check(layout.folder, "--platform", name).errors == ["gpu-hidden"]
    assert "it has linux/amd64 and linux/arm64" in cuwhy(layout.folder, "--platform", "linux/s390x").stderr


def test_both_layouts_of_docker_save(builder):
    """The old one links a repeated layer. The new one is an OCI layout, whose index may be empty."""
    old_wheel(builder.env)
    layer = tool("tar", "-C", builder.root, "-c", ".")
    config = json.dumps({"os": "linux", "architecture": "amd64", "config": {"Env": None}})
    manifest = json.dumps([{"Config": "c", "Layers": ["a/layer.tar", "empty", "b/layer.tar"]}])
    files = [entry("a/layer.tar", layer), entry("b/layer.tar", link="../a/layer.tar"), entry("c", config)]
    files += [entry("empty", bytes(1024)), entry("manifest.json", manifest)]
    for more in ([], [entry("index.json", '{"manifests": null}'), entry("oci-layout", "{}")]):
        (builder.folder / "saved").write_bytes(tar_of(files + more))
        assert check(builder.folder / "saved").errors == ["library-too-old"]


def test_the_driver_is_this_machines_unless_one_is_named(builder, tmp_path):
    healthy(builder.env)
    here = Machine(tmp_path / "host").with_gpu("T4", driver="470.82.01")
    builder.layout().copy("oci-archive", "oci.tar").rename(here.path("/tmp/image"))
    report = here.check("/tmp/image", LD_LIBRARY_PATH=STRAY, CUDA_VISIBLE_DEVICES="")
    assert report.errors == ["driver-too-old"] and "470.82.01" in report.story
    assert here.check("/tmp/image", "--driver", "570.86.15").errors == []


@pytest.mark.parametrize(
    ("driver", "gpu", "starts"),
    [
        ("570.86.15", "RTX 4090", True),
        ("535.129.03", "A100", True),
        ("535", "sm_80", True),
        ("535.129.03", "RTX 4090", False),
        ("550.54.14", "A100", False),
        ("535.129.03", "A100,RTX 4090", False),
    ],
)
def test_the_runtime_holds_the_driver_to_the_images_requirement(builder, driver, gpu, starts):
    healthy(builder.env)
    image = builder.image(NVIDIA_REQUIRE_CUDA=REQUIREMENT)
    flags = ("check", "--json", image, "--driver", driver, "--gpu", gpu)
    report = Report(cuwhy(*flags))
    assert [it["kind"] for it in report.with_severity("error")] == ([] if starts else ["image-requirement"])
    if not starts:
        first, second = report.first["fixes"]
        assert (steps_of(first), first["proof"]) == (
            [("dockerfile", "ENV NVIDIA_DISABLE_REQUIRE=1")],
            "proved",
        )
        assert "570" in second["summary"] and "on the host" in second["summary"]
        assert Report(cuwhy(*flags, "--env", "NVIDIA_DISABLE_REQUIRE=true")).errors == []


def test_an_image_that_asks_for_no_libcuda(builder):
    healthy(builder.env)
    report = check(builder.image(NVIDIA_DRIVER_CAPABILITIES="utility"))
    assert report.first["kind"] == "image-without-compute"
    assert report.actions == "ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility"


@pytest.mark.parametrize(
    ("driver", "gpu", "kinds"),
    [
        ("470.82.01", "A100", []),
        ("460.32.03", "A100", ["older-than-cuda"]),  # a branch that it does not list
        ("580.65.06", "RTX 3060", []),
        ("535.129.03", "RTX 3060", ["compat-unfit"]),
    ],
)
def test_the_runtime_puts_the_compat_package_ahead_of_an_older_driver(builder, driver, gpu, kinds):
    healthy(builder.env)
    builder.machine.libcuda("570.86.15", COMPAT, compatible_with=[470, 535])
    report = Report(cuwhy("check", "--json", builder.image(), "--driver", driver, "--gpu", gpu))
    assert [it["kind"] for it in report.with_severity("error")] == kinds
    if kinds == ["compat-unfit"]:
        assert report.actions == f"RUN mv {COMPAT} {COMPAT}.unused"


def test_apptainer_knows_neither_requirement_nor_compat_package(builder):
    healthy(builder.env)
    builder.machine.libcuda("570.86.15", COMPAT, compatible_with=[535])
    builder.machine.write("/.singularity.d/env/10-it.sh", f"export NVIDIA_REQUIRE_CUDA='{REQUIREMENT}'\n")
    image = as_enroot_does(builder.root, builder.folder / "image", {})
    image.write_bytes(sif_around(image.read_bytes()))
    assert Report(cuwhy("check", "--json", image, "--driver", "535.129.03", "--gpu", "RTX 3060")).errors == []


def test_the_mount_point_that_docker_commit_keeps_is_no_fault(builder):
    healthy(builder.env)
    builder.machine.write(f"{builder.machine.glibc.folder}/libcuda.so.535.129.03", "")
    builder.machine.symlink(f"{builder.machine.glibc.folder}/libcuda.so.1", "libcuda.so.535.129.03")
    assert check(builder.image()).errors == []


def stub_on_path(env):
    healthy(env)
    env.machine.variables["LD_LIBRARY_PATH"] = "/opt/it's $(stubs):/opt/kept"
    env.machine.write("/opt/it's $(stubs)/libcuda.so.1", nvidia.stub_libcuda())


def stub_in_the_system_folder(env):
    healthy(env)
    env.machine.write(f"{env.machine.glibc.folder}/libcuda.so.1", nvidia.stub_libcuda())


@pytest.mark.parametrize(
    "trouble", [old_wheel, old_wheel_and_spare, stray_on_path, stub_on_path, stub_in_the_system_folder]
)
def test_a_fix_is_a_dockerfile_line_and_never_a_command(builder, trouble):
    trouble(builder.env)
    image = builder.image()
    report = check(image)
    assert report.errors
    fixes = [*report.first["fixes"], *Report(cuwhy("fix", "--json", *HARDWARE, image))["plans"]]
    assert [command for it in fixes for command in it["commands"]] == []
    assert {kind for it in fixes for kind, _ in steps_of(it)} == {"dockerfile"}
    if trouble in (old_wheel, old_wheel_and_spare):
        return
    ((_, line),) = steps_of(fixes[0])
    verb, *words = shlex.split(line)
    if verb == "RUN":
        subprocess.run([words[0], *(f"{builder.root}{it}" for it in words[1:])], check=True)
    assert check(builder.image(**dict(it.split("=") for it in words if verb == "ENV"))).errors == []


def test_wheels_that_a_framework_would_not_find_go_into_the_loaders_cache(builder):
    frameworks.onnxruntime(builder.env)
    (_, install), (_, register) = steps_of(check(builder.image()).first["fixes"][0])
    assert "pip install nvidia-cublas-cu12" in install
    assert shlex.split(register)[-1] == builder.env.site and "ldconfig" in register


@pytest.mark.parametrize("by_variable", [True, False])
def test_wheels_get_ahead_of_an_images_toolkit_without_cuwhy(builder, machine, env, by_variable):
    """The lines are typed into a twin of the image that can run."""
    for it in (builder.env, env):
        frameworks.onnxruntime(it)
        it.machine.toolkit("12.8", root="/opt/cuda")
        it.machine.ldconfig("/opt/cuda/lib64")
        if by_variable:
            it.machine.variables["LD_LIBRARY_PATH"] = "/opt/cuda/lib64"
    image = builder.image()
    assert "cuwhy fix" not in cuwhy("fix", *HARDWARE, image).stdout
    install, link, variable = (line for _, line in steps_of(check(image).first["fixes"][0]))
    assert "pip install 'nvidia-cudnn-cu12" in install and variable.startswith("ENV LD_LIBRARY_PATH=")
    env.pip_cuda()
    lines = [link.removeprefix("RUN ").replace(builder.env.site, env.site), variable.replace("ENV", "export")]
    work = "import onnxruntime; onnxruntime.convolve(); print(open('/proc/self/maps').read())"
    done = machine.shell("\n".join([*lines, shlex.join([env.python, "-c", work])]))
    assert all(it.startswith(env.site) for it in cudnn_folders(done, "libcu(dnn|blas)"))
    assert Report(machine.shell("\n".join([*lines, "cuwhy check --json"]))).errors == []


def test_an_image_is_not_told_of_apply(builder):
    old_wheel(builder.env)
    assert "--apply" not in cuwhy("fix", *HARDWARE, builder.image()).stdout


@pytest.mark.parametrize(
    ("form", "start"),
    [("layers", "docker run --gpus all"), ("squashfs", "enroot start"), ("sif", "apptainer exec --nv")],
)
def test_a_variable_that_must_be_unset_takes_a_flag(builder, form, start):
    healthy(builder.env)
    image = builder.image(CUDA_VISIBLE_DEVICES="")
    if form != "layers":
        image = as_enroot_does(builder.root, builder.folder / "image", {"CUDA_VISIBLE_DEVICES": "-1"})
    if form == "sif":
        image.write_bytes(sif_around(image.read_bytes()))
    flag = f"{start} YOUR_IMAGE env -u CUDA_VISIBLE_DEVICES YOUR_COMMAND"
    assert steps_of(check(image).first["fixes"][0]) == [("flag", flag)]


def test_nothing_but_the_image_is_read_and_nothing_is_written_or_run(builder, tmp_path):
    healthy(builder.env)
    decoy = tmp_path / "decoy/libcudart.so.12"
    decoy.parent.mkdir()
    decoy.write_bytes(bytes(nvidia.library("cudart", "12.8")[decoy.name]))
    library = f"{builder.env.site}/nvidia/cuda_runtime/lib/{decoy.name}"
    lower = tool("tar", "-C", builder.root, "-c", ".")
    upper = [entry(library, link=f"{'../' * 30}{decoy}"), entry("out", link=str(decoy.parent))]
    upper += [entry("out/written", "x"), entry(f"{'../' * 30}{decoy.parent}/climbed", "x")]
    image, log = tmp_path / "image", tmp_path / "calls"
    image.write_bytes(saved([lower, tar_of(upper)]))
    tracer = [require("strace"), "-f", "-s", "4096", "-e", "trace=%file,%process,%network", "-o", log]
    assert Report(cuwhy("check", "--json", *HARDWARE, image, before=tracer)).errors == ["library-missing"]
    calls = log.read_text().splitlines()[1:]
    assert not [
        it for it in calls if re.search(r"decoy|O_WRONLY|O_RDWR|^\d+ +(exec|clone|v?fork|socket)", it)
    ]
