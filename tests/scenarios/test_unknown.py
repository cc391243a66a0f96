"""What cuwhy could not see is never taken for fine."""

import json
import os
import random

import pytest

from rig import frameworks, nvidia
from rig.elf import Elf
from rig.host import REPOSITORY
from rig.oracle import works
from support.packaging import INDEX, lend_program, publish
from support.troubles import old_wheel, old_wheel_and_spare, prose, stray_on_path

SEEDS = int(os.environ.get("CUWHY_HIDING_SEEDS", "150"))


def with_torch(env, **options):
    frameworks.torch(env, **options)
    env.pip_cuda()


def skewed_companion(env):
    with_torch(env)
    frameworks.torch_extension(
        env, "torchvision", "0.21.0", "torchvision/_C.so", "12.8", "2.6.0", ["torch==2.6.0"]
    )


def skewed_extension(env):
    with_torch(env)
    frameworks.torch_extension(env, "xformers", "0.0.29", "xformers/_C.so", "12.8", "2.6.0")


def skewed_plugin(env):
    frameworks.jax(env, "0.6.0", jaxlib="0.6.2")
    env.pip_cuda()


def overwritten_cudnn(env):
    frameworks.jax(env)
    env.pip_cuda()
    env.pip_cudnn("9.1.0", cuda="11.8")


def full_gpu(env):
    with_torch(env)
    env.machine.with_gpu(free_mib=20)


def old_driver(env):
    with_torch(env)
    env.machine.with_gpu(driver="470.57.02")


def new_gpu(env):
    with_torch(env, sass=[70, 80])
    env.machine.with_gpu("RTX 5090")


def no_cublas(env):
    frameworks.tensorflow(env)
    env.pip_cuda("12.3", "8.9.7", without=["cublas"])


def unreachable_wheels(env):
    frameworks.onnxruntime(env)
    env.pip_cuda()


def cpu_build(env):
    frameworks.torch(env, cuda=None)


def lone_cupy(env):
    frameworks.cupy(env)


BREAKS = [old_wheel, old_wheel_and_spare, stray_on_path, skewed_companion, skewed_extension, skewed_plugin]
BREAKS += [
    overwritten_cudnn,
    full_gpu,
    old_driver,
    new_gpu,
    no_cublas,
    unreachable_wheels,
    cpu_build,
    lone_cupy,
]


def things_to_hide(env, chance):
    """One sort of thing. Half the time the choice is among those that the fault's finding speaks of."""
    machine = env.machine
    roots = [machine.path(it) for it in (env.site, "/opt/old", "/usr/local", "/proc/driver/nvidia")]
    paths = sorted(
        it for root in roots if root.exists() for it in [root, *root.rglob("*")] if not it.is_symlink()
    )
    sorts = {
        "file": [it for it in paths if it.is_file() and ".dist-info" not in str(it)],
        "folder": [it for it in paths if it.is_dir() and ".dist-info" not in str(it)],
        "record": [it for it in paths if ".dist-info" in str(it)],
        "program": [machine.path("/usr/bin/nvidia-smi")],
    }
    return [f"/{it.relative_to(machine.root)}" for it in sorts[chance.choices(list(sorts), [3, 3, 3, 1])[0]]]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_with_one_thing_hidden_the_fault_is_named_or_the_thing_is_unchecked(machine, env, seed):
    chance = random.Random(seed)
    chance.choice(BREAKS)(env)
    before = machine.check()
    assert before.errors
    things = things_to_hide(env, chance)
    telling = [it for it in things if it in before.story or it.rpartition("/")[0] + '"' in before.story]
    thing = chance.choice(telling if telling and chance.random() < 0.5 else things)
    is_program = thing.endswith("nvidia-smi")
    if is_program:
        chance.choice([machine.remove, lambda it: machine.write(it, "#!/bin/sh\nexit 9\n")])(thing)
    else:
        machine.path(thing).chmod(0)

    after = machine.check()
    is_listed = ("nvidia-smi" if is_program else thing) in after.unchecked
    assert before.cause in after.errors or is_listed, (
        f"{thing}: {before!r} became {after!r}, {after.unchecked}"
    )
    assert "No error found." not in machine.cuwhy("check").stdout


@pytest.mark.parametrize("broken", BREAKS)
def test_a_lost_record_never_gives_a_plain_all_clear(machine, env, broken):
    broken(env)
    for record in sorted(machine.path(env.site).glob("*.dist-info")):
        aside = record.rename(machine.path("/tmp/aside"))
        assert "No error found." not in machine.cuwhy("check").stdout, record.name
        aside.rename(record)


def test_a_healthy_report_ends_with_what_it_covers(machine, env):
    with_torch(env)
    frameworks.torch_extension(env, "torchvision", "0.22.0", "torchvision/_C.so", requires=["torch==2.7.0"])
    env.pip("requests", "2.32.0")
    text, report = machine.cuwhy("check").stdout, machine.check()
    assert "No error found. " in text
    assert text.endswith("\nChecked: the driver, 1 GPU, torch, torchvision. Not checked: compilers.\n")
    assert (report["checked"], list(report.unchecked)) == (
        ["driver", "gpu", "torch", "torchvision"],
        ["compilers"],
    )


def test_a_siblings_module_is_not_blamed_on_the_listed_package(machine, env):
    with_torch(env)
    frameworks.torch_extension(env, "mmcv-full", "1.7.0", "mmcv/_ext.so", "12.8", "2.6.0", ["torch"])
    machine.write(f"{env.site}/mmcv_full-1.7.0.dist-info/WHEEL", "Tag: cp311-cp311-linux_x86_64\n")
    report = machine.check()
    assert [it["package"] for it in report["findings"]] == ["mmcv-full"]


def test_a_framework_whose_modules_are_gone_is_not_checked(machine, env):
    with_torch(env)
    machine.remove(f"{env.site}/torch/_C.so")
    report = machine.check()
    assert "torch" in report.unchecked and "torch" not in report["checked"]


@pytest.mark.parametrize(("hidden", "kind"), [("torch", "package-unreadable"), ("", "site-unreadable")])
def test_packages_that_this_user_may_not_read(machine, env, hidden, kind):
    with_torch(env)
    path = f"{env.site}/{hidden}".rstrip("/")
    machine.path(path).chmod(0)
    assert not works(machine, "torch")
    report = machine.check()
    assert [(it["cause"], it["kind"]) for it in report["findings"]] == [("python-broken", kind)]
    assert path in report.unchecked and "torch" not in report["checked"]
    assert report.first["fixes"][0]["actions"][0]["actor"] == "administrator"
    lend_program(machine, "chmod")
    assert machine.shell(report.commands.removeprefix("sudo ")).returncode == 0
    assert works(machine, "torch") and not machine.check().errors


@pytest.mark.parametrize("hidden", ["jax", "jax/__init__.py", "jax_plugins", "*"])
def test_any_hidden_part_of_a_framework_is_one_error(machine, jax_env, hidden):
    for path in machine.path(jax_env.site).glob(hidden):
        path.chmod(0)
    assert not works(machine)
    assert [it["kind"] for it in machine.check()["findings"]] == ["package-unreadable"]


def test_a_record_left_beside_the_true_one(machine, env):
    with_torch(env)
    frameworks.torch_extension(env, "torchvision", "0.22.0", "torchvision/_C.so", requires=["torch==2.7.0"])
    for version in ("2.5.1", "2.9.0"):
        records = {
            "METADATA": f"Name: torch\nVersion: {version}\n\n",
            "RECORD": "torch/version.py,sha256=0,1\n",
        }
        machine.write_all(f"{env.site}/torch-{version}.dist-info", records)
    report = machine.check()
    assert works(machine, "torch")
    assert [(it["severity"], it["kind"]) for it in report["findings"]] == [("warning", "leftover-record")] * 2
    for finding in report["findings"]:
        machine.shell(finding["fixes"][0]["commands"][0])
    assert machine.check()["findings"] == []
    assert (
        machine.python("import importlib.metadata as m; print(m.version('torch'))").stdout == "2.7.0+cu128\n"
    )


def test_a_stale_record_does_not_hide_a_real_skew(machine, env):
    skewed_companion(env)
    machine.write(f"{env.site}/torch-2.6.0.dist-info/METADATA", "Name: torch\nVersion: 2.6.0\n\n")
    assert machine.check().errors == ["package-skew"]


@pytest.mark.parametrize(
    ("marker", "holds"),
    [
        ("platform_machine == 'aarch64'", False),
        ("platform_machine != 'aarch64' and python_version >= '3.8'", True),
        ("python_version < '3.8'", False),
        ("sys_platform == 'win32' or (os_name == 'posix' and python_full_version < '3.0.1')", False),
        ("'tegra' in platform_release", False),
        ("'tegra' in platform_release or sys_platform == 'linux'", True),
        ("extra == 'old'", False),
    ],
)
def test_a_requirement_counts_only_if_its_marker_is_known_to_hold(machine, env, marker, holds):
    with_torch(env)
    env.pip("torchvision", "0.22.0", requires=[f"torch==2.4.0; {marker}"])
    assert machine.check().errors == ["package-skew"] * holds


@pytest.mark.parametrize(
    ("label", "properties", "kinds"),
    [("null", {}, ["build-mismatch"]), ("cu128", {"nvidia": {"cuda_version_lower_bound": ["12.0"]}}, [])],
)
def test_a_wheel_variant_says_which_build_it_is(machine, env, label, properties, kinds):
    with_torch(env)
    record = env.pip("torchvision", "0.22.0", requires=["torch==2.7.0"])
    machine.write(f"{record}/variant.json", json.dumps({"variants": {label: properties}}))
    assert [it["kind"] for it in machine.check()["findings"]] == kinds


def test_a_copy_with_no_readable_version_never_would_do(machine, env):
    old_wheel(env)
    nameless = {name: Elf(name) for name in nvidia.cudnn("9.8.0", "12.8")}
    machine.write_all("/usr/local/cuda/lib64", nameless)
    report = machine.check()
    assert report.errors == ["library-too-old"]
    assert "would work" not in report.story and "proved" not in report.story
    assert "its version cannot be read" in prose(machine.cuwhy("which", "cudnn").stdout)


def test_nor_does_it_prove_a_fix(machine, env):
    frameworks.jax(env)
    env.pip_cuda(cudnn=None)
    machine.write_all("/usr/local/cuda/lib64", {name: Elf(name) for name in nvidia.cudnn("9.8.0", "12.8")})
    report = machine.check()
    assert report.errors == ["library-unreachable"] and "LD_LIBRARY_PATH" in report.commands
    assert "would work" not in report.story and "proved" not in report.story
    assert "cudnn" in machine.check(LD_LIBRARY_PATH="/usr/local/cuda/lib64").unchecked


def test_a_consequence_names_its_cause(machine, env):
    overwritten_cudnn(env)
    cause, consequence = machine.check()["findings"]
    assert (cause["kind"], cause["package"], cause["caused_by"]) == (
        "files-overwritten",
        "nvidia-cudnn-cu11",
        None,
    )
    assert (consequence["cause"], consequence["severity"], consequence["caused_by"]) == (
        "cuda-major-mismatch",
        "note",
        0,
    )


def test_only_a_texts_later_guesses_are_rivals(machine):
    report = machine.report("explain", input="XlaRuntimeError: DNN library initialization failed\n")
    assert [it["rival"] for it in report["findings"]] == [False, True, True, True]
    assert "files" in report.unchecked and report["plans"]


def test_every_package_is_in_a_snapshot_and_only_those_of_note_in_an_old_one(machine, jax_env):
    jax_env.pip("flax", "0.10.0", requires=["jax>=0.5", "colorama; os_name == 'nt'"])
    snapshot = machine.cuwhy("snapshot").stdout
    assert '"flax"' in snapshot and "colorama" not in snapshot
    assert "packages" not in machine.check("-", input=snapshot).unchecked
    old = (REPOSITORY / "tests/data/snapshot-1.json").read_text()
    assert "packages" in machine.check("-", input=old).unchecked


def test_links_into_a_cache_that_uv_has_cleaned(machine, env):
    frameworks.torch(env, cuda=None)
    own = machine.path(env.site)
    files = {str(it.relative_to(own)): it.read_bytes() for it in own.glob("torch/**/*") if it.is_file()}
    env.uninstall("torch")
    machine.remove(f"{env.site}/torch")
    publish(machine, "torch", "2.7.0", files)
    publish(machine, "helper", "1.0", {"helper.py": ""})
    lend_program(machine, "uv")
    machine.variables |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": INDEX, "UV_LINK_MODE": "symlink"}
    machine.write(
        f"{env.prefix}/pyvenv.cfg", machine.path(f"{env.prefix}/pyvenv.cfg").read_text() + "uv = 0.9.0\n"
    )
    done = machine.shell(
        "uv pip install --no-index torch helper && python -c 'import torch.version, helper' && uv cache clean"
    )
    assert done.returncode == 0, done.stderr
    assert machine.python("import torch.version").returncode != 0

    report = machine.check()
    assert [(it["kind"], it["package"]) for it in report["findings"]] == [("links-dangling", "torch")]
    assert "torch" in report.unchecked
    done = machine.shell(report.commands + " && uv cache clean && python -c 'import torch.version, helper'")
    assert done.returncode == 0, done.stderr
    assert "python-broken" not in machine.check().errors
