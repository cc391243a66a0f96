"""One plan for the whole environment: each kind of break, and the commands that it gets."""

import json
import re
import shlex
import tomllib

import pytest

from rig import frameworks, nvidia
from rig.environment import Conda, Site, user_site
from rig.host import PYTHON_TAG, REPOSITORY
from rig.machine import HOME
from support.troubles import old_wheel, prose

TORCH_GPUS = (70, 75, 80, 86, 90, 100, 120)
COMPANIONS = {
    "torchvision": ("0.23.0", "torchvision/_C.so"),
    "torchaudio": ("2.8.0", "torchaudio/lib/libtorchaudio.so"),
    "xformers": ("0.0.32.post2", "xformers/_C.so"),
}


def plans(machine, *flags):
    return machine.report("fix", *flags)["plans"]


def words(plan):
    return [word for command in plan["commands"] for word in shlex.split(command)]


def best(machine, *flags):
    return words(plans(machine, *flags)[0])


def torch(env, version, cuda, cudnn, sass=TORCH_GPUS, tagged=False):
    """As PyPI has it: with no tag in its version."""
    pin = f"nvidia-cudnn-cu{cuda[:2]}=={cudnn}.17"
    frameworks.torch(env, version, cuda, cudnn, requires=[pin], sass=sass)
    env.pip_cuda(cuda, cudnn, without=["ptxas"])
    if not tagged:
        (record,) = env.machine.path(env.site).glob("torch-*.dist-info")
        metadata = record / "METADATA"
        metadata.write_text(re.sub(r"\+cu\d+", "", metadata.read_text()))
        record.rename(record.with_name(f"torch-{version}.dist-info"))


def companions(env, *names):
    for name in names or COMPANIONS:
        version, path = COMPANIONS[name]
        frameworks.torch_extension(env, name, version, path, "12.8", "2.8.0", requires=["torch==2.8.0"])


# Companions


@pytest.mark.parametrize(
    "release", [("2.7.1", "12.6", "9.5.1"), ("2.10.0", "12.8", "9.10.2")], ids=["down", "up"]
)
def test_a_framework_that_moved_alone_is_one_finding_and_is_put_back(machine, env, release):
    torch(env, *release)
    companions(env)
    report = machine.check()
    assert report.errors == ["package-skew"]
    assert all(name in report.first["summary"] for name in COMPANIONS)
    back, along = map(words, report["plans"][:2])
    assert {"torch==2.8.0", *COMPANIONS} <= set(back)
    assert all(any(it.startswith(f"{name}==") for it in along) for name in COMPANIONS)


def test_keep_decides_which_side_moves(machine, env):
    torch(env, "2.10.0", "12.8", "9.10.2")
    companions(env)
    assert {"torchvision==0.25.0", "torchaudio==2.10.0", "xformers==0.0.34"} <= set(
        best(machine, "--keep", "torch")
    )


def test_companions_go_to_one_build_with_the_framework(machine, env):
    machine.with_gpu("P40")
    torch(env, "2.8.0", "12.8", "9.10.2")
    companions(env, "torchvision", "torchaudio")
    other, usual = map(words, plans(machine)[:2])
    assert {"torch==2.8.0+cu126", "torchvision==0.23.0+cu126", "torchaudio==2.8.0+cu126"} <= set(other)
    assert "--extra-index-url" in other and "--extra-index-url" not in usual
    assert {"torch==2.7.1", "torchvision==0.22.1", "torchaudio==2.7.1"} <= set(usual)


def test_a_companion_for_another_cuda_minor_is_found_by_its_stamp(machine, env):
    torch(env, "2.8.0", "12.6", "9.10.2", tagged=True)
    stamp = {"torchaudio/version.py": "__version__ = '2.8.0+cu128'\n"}
    env.pip("torchaudio", "2.8.0", stamp, requires=["torch==2.8.0"])
    assert machine.check().first["kind"] == "build-mismatch"
    assert "torchaudio==2.8.0+cu126" in best(machine, "--keep", "torch")


def test_a_framework_that_was_uninstalled_comes_back_for_its_companions(machine, env):
    companions(env, "torchvision")
    assert "torch==2.8.0" in best(machine)


def test_an_unlisted_extension_is_compiled_again_when_its_host_moves(machine, env):
    machine.with_gpu("RTX 5090")
    torch(env, "2.5.1", "12.4", "9.1.0", sass=(80, 90))
    frameworks.torch_extension(env, "flash-attn", "2.7.4", "flash_attn_2_cuda.so", "12.4", "2.5.1", ["torch"])
    assert all("--no-build-isolation flash-attn" in it["commands"][-1] for it in plans(machine))


def test_another_packages_bound_is_held_and_the_package_named(machine, env):
    machine.with_gpu(driver="550.54.14")
    torch(env, "2.11.0", "13.0", "9.19.0")
    env.pip("lightning", "2.5.0", requires=["torch>=2.1,!=2.10.0"])
    usual = next(it for it in map(words, plans(machine)) if "--extra-index-url" not in it)
    assert {"torch==2.9.1", "lightning"} <= set(usual)


def test_vllm_brings_the_companions_that_it_pins(machine, env):
    answer = machine.report("suggest", "vllm", "--driver", "550.54.15", "--gpu", "A100", "--python", "3.12")
    assert {"torch==2.10.0", "torchvision==0.25.0", "torchaudio==2.10.0"} <= set(words(answer["plans"][0]))


def test_a_library_behind_the_first_that_is_missing_comes_too(machine, env):
    pins = ["nvidia-cublas-cu12==12.8.4.1", "nvidia-nvtx-cu12==12.8.90", "triton==3.4.0"]
    frameworks.torch(env, "2.8.0", "12.8", "9.10.2", requires=pins)
    env.pip_cuda(cudnn="9.10.2", without=["cublas"])
    assert {"nvidia-cublas-cu12==12.8.4.1", "torch"} <= set(best(machine))


# Twins


def test_twins_go_and_all_that_they_overwrote_comes_back(machine, env):
    torch(env, "2.8.0", "12.8", "9.10.2")
    env.pip_cudnn("9.19.0", "13.0")
    remove, again = map(shlex.split, plans(machine)[0]["commands"])
    assert remove[-3:] == ["uninstall", "-y", "nvidia-cudnn-cu13"]
    assert "--force-reinstall" in again and "nvidia-cudnn-cu12==9.10.2.17" in again


def test_a_wheel_that_its_twin_left_hollow_is_installed_again(machine, env):
    torch(env, "2.8.0", "12.8", "9.10.2")
    env.pip_cudnn("9.19.0", "13.0")
    env.uninstall("nvidia-cudnn-cu13")
    assert {"--force-reinstall", "nvidia-cudnn-cu12==9.10.2.17"} <= set(best(machine))


def test_a_framework_that_its_rival_left_hollow_is_an_error(machine, env):
    frameworks.onnxruntime(env)
    frameworks.onnxruntime(env, cuda=None)
    env.uninstall("onnxruntime")
    env.pip_cuda()
    assert machine.check().first["kind"] == "files-lost"
    assert {"--force-reinstall", "onnxruntime-gpu==1.20.1"} <= set(best(machine))


def test_the_build_that_is_restored_is_one_that_the_driver_runs(machine, env):
    machine.with_gpu(driver="535.129.03")
    frameworks.onnxruntime(env, "1.27.0", "13.0", "9.12.0")
    frameworks.onnxruntime(env, "1.27.0", cuda=None)
    for plan in plans(machine):
        assert plan["safety"] == "system" or "onnxruntime-gpu==1.27.0" not in words(plan)
    assert {"onnxruntime", "onnxruntime-gpu==1.26.0"} <= set(best(machine))


def test_a_plugin_of_an_earlier_release_is_removed(machine, jax_env):
    machine.with_gpu(driver="580.65.06")
    frameworks.jax(jax_env, "0.7.2", "13.0", "9.12.0")
    jax_env.pip_cuda("13.0", "9.12.0")
    assert machine.check().first["kind"] == "second-plugin"
    assert {"jax-cuda12-pjrt", "jax-cuda12-plugin", "nvidia-cudnn-cu12"} <= set(best(machine))


def test_half_a_plugin_is_an_error(machine, jax_env):
    jax_env.uninstall("jax-cuda12-plugin")
    assert machine.check().cause == "package-skew" and "jax[cuda12]==0.6.2" in best(machine)


# Commands that do what they say


def test_a_tag_that_would_satisfy_the_installer_is_forced_out(machine, env):
    frameworks.torch(env, "2.8.0", cuda=None)
    again, resolve = plans(machine)[0]["commands"]
    assert again.endswith("--force-reinstall --no-deps torch==2.8.0") and resolve.endswith(
        "install torch==2.8.0"
    )


def test_cuda_13s_libdevice_is_in_a_wheel_of_its_own(machine, env):
    machine.with_gpu(driver="580.65.06")
    frameworks.jax(env, "0.7.2", "13.0", "9.12.0")
    env.pip_cuda("13.0", "9.12.0", without=["ptxas"])
    env.pip("nvidia-cuda-nvcc", "13.0.88", {"nvidia/cu13/bin/ptxas": nvidia.ptxas("13.0.88")})
    assert best(machine)[-1] == "nvidia-nvvm==13.*"


def test_a_package_from_a_checkout_is_not_replaced(machine, env):
    machine.with_gpu(driver="550.54.14")
    torch(env, "2.11.0", "13.0", "9.19.0")
    source = {"url": f"file://{HOME}/pytorch", "dir_info": {"editable": True}}
    machine.write(f"{env.site}/torch-2.11.0.dist-info/direct_url.json", json.dumps(source))
    report = machine.report("fix")
    assert "built from a checkout" in report.first["impasse"]
    assert [it["safety"] for it in report["plans"]] == ["system"]


def test_a_companion_from_a_checkout_is_compiled_from_there(machine, env):
    torch(env, "2.10.0", "12.8", "9.10.2")
    frameworks.torch_extension(env, "xformers", "0.0.33", "xformers/_C.so", "12.8", "2.8.0", ["torch"])
    source = {"url": f"file://{HOME}/xformers", "dir_info": {"editable": True}}
    machine.write(f"{env.site}/xformers-0.0.33.dist-info/direct_url.json", json.dumps(source))
    assert best(machine)[-2:] == ["-e", f"file://{HOME}/xformers"]


def test_a_python_that_refuses_pip_gets_an_environment(machine):
    machine.with_gpu().install_python()
    machine.write(f"/usr/lib/{PYTHON_TAG}/EXTERNALLY-MANAGED", "")
    old_wheel(user_site(machine))
    done = machine.run("/usr/bin/cuwhy", "fix", "--json", f"/usr/bin/{PYTHON_TAG}", mounts=False)
    own, overriding = json.loads(done.stdout)["plans"][:2]
    assert own["commands"][0].endswith("-m venv gpu-env") and "jax[cuda12]==0.6.2" in words(own)
    assert "--break-system-packages" in words(overriding)


def test_conda_is_not_asked_to_install_into_a_venv(machine, env, monkeypatch):
    monkeypatch.setattr(frameworks, "soname", lambda it, _: f"lib{it}.so.10{'.1' * (it == 'cudart')}")
    machine.with_gpu("V100")
    frameworks.tensorflow(env, "2.3.0", "10.1", "7.6.5", finds_wheels=False)
    found = plans(machine)
    assert not any("conda" in words(it) for it in found)
    assert any("Install CUDA 10.1" in it["summary"] for it in found)


# conda


@pytest.fixture
def conda(machine):
    env = machine.with_gpu().conda()
    frameworks.jax(env, conda=True)
    env.install("jaxlib", "0.6.2", build="cuda126_py311h0_200")
    env.install("jax", "0.6.2", build="pyhd8_0")
    return env


def test_conda_is_told_of_the_driver_only_where_there_is_none(machine, conda):
    conda.conda_cuda(cudnn="9.1.0")
    assert best(machine)[0] == "conda" and "jaxlib=0.6.2=cuda126_py311h0_200" in best(machine)
    assert best(machine, "--driver", "550.54.14")[:2] == ["CONDA_OVERRIDE_CUDA=12.4", "conda"]


def test_condas_pins_are_honoured(machine, conda):
    conda.conda_cuda(cudnn="9.1.0")
    machine.write(f"{conda.prefix}/conda-meta/pinned", "# ours\r\ncudnn 9.1.*\r\n")
    report = machine.report("fix")
    assert "conda-meta/pinned" in report.first["impasse"] and report["plans"] == []


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--html"]])
def test_every_form_of_report_says_what_a_fix_leaves(machine, conda, form):
    conda.conda_cuda(cudnn="9.1.0")
    machine.write(f"{conda.prefix}/conda-meta/pinned", "cudnn 9.1.*\n")
    assert "This remains: cuDNN" in machine.cuwhy(*form, CUDA_VISIBLE_DEVICES="").stdout


def test_a_frozen_environment_is_left_alone(machine, conda):
    conda.conda_cuda(cudnn="9.1.0")
    machine.write(f"{conda.prefix}/conda-meta/frozen", "")
    assert all("-m venv" in it["commands"][0] for it in plans(machine)) and plans(machine)
    assert "frozen" in machine.cuwhy("fix", "--apply", "--yes").stderr


def test_condas_build_is_put_back_where_pip_has_installed_over_it(machine, conda):
    conda.conda_cuda()
    conda.pip("jax", "0.7.2", {"jax/__init__.py": ""}, requires=["jaxlib==0.7.2"])
    remove, again = plans(machine)[0]["commands"]
    assert (
        remove.endswith("uninstall -y jax") and "--force-reinstall" in again and "jax=0.6.2=pyhd8_0" in again
    )


# Projects


def test_a_uv_project_is_changed_and_apply_only_prints(machine):
    env = machine.with_gpu(driver="550.54.14").venv(f"{HOME}/work/.venv")
    with machine.path(f"{env.prefix}/pyvenv.cfg").open("a") as file:
        file.write("uv = 0.9\n")
    machine.write(f"{HOME}/work/uv.lock", "")
    machine.write(f"{HOME}/work/pyproject.toml", '[dependency-groups]\ngpu = ["JAX[cuda13]>=0.7"]\n')
    frameworks.jax(env, "0.7.2", "13.0", "9.12.0")
    env.pip_cuda("13.0", "9.12.0")
    remove, add, uninstall, sync = plans(machine)[0]["commands"]
    assert remove == f"uv remove --project {HOME}/work --frozen --group gpu jax"
    assert add == f"uv add --project {HOME}/work --frozen --group gpu 'jax[cuda12]==0.7.2'"
    assert "nvidia-cudnn-cu13" in uninstall and sync.endswith("--inexact --group gpu")
    assert "run this yourself" in machine.cuwhy("fix", "--apply", "--yes").stderr


# Whole plans


def test_a_plan_that_leaves_an_error_is_shown_only_if_all_do_and_says_so(machine, env):
    old_wheel(env)
    machine.variables["CUDA_VISIBLE_DEVICES"] = ""
    assert all(it["remaining"] == [] and "CUDA_VISIBLE_DEVICES" in words(it) for it in plans(machine))
    (partial,) = plans(machine, "--keep", "jax,cudnn")
    assert "cuDNN" in partial["remaining"][0]
    assert "This remains: cuDNN" in machine.cuwhy("fix", "--keep", "jax,cudnn").stdout


def test_text_tells_a_plan_once_and_two_fixes_at_most(machine, env):
    frameworks.jax(env)
    env.pip_cuda(cudnn="9.1.0", without=["cufft"])
    machine.toolkit("12.8", "9.8.0")
    text = machine.cuwhy().stdout
    assert text.count("fix (") == 1 and text.count("or (") == 1 and "mends this too" in text
    assert machine.cuwhy("check", "--all").stdout.count("or (") > 2


def test_borrowing_comes_last_and_names_the_lender(machine):
    lender = Conda(machine.with_gpu(), f"{HOME}/miniconda3/envs/work")
    lender.conda_cudnn("9.8.0")
    machine.write(f"{HOME}/.conda/environments.txt", lender.prefix)
    old_wheel(machine.venv())
    offered = plans(machine)
    assert "pip install" in offered[0]["commands"][0] and "miniconda3/envs/work" in offered[-1]["summary"]


def test_a_warning_gets_a_plan(machine, env):
    torch(env, "2.2.2", "12.1", "8.9.2", sass=(80,))
    env.pip("numpy", "2.1.0")
    report = machine.report("fix")
    assert report.status == 0 and words(report["plans"][0])[-1] == "numpy<2"


# NumPy and Python


@pytest.mark.parametrize(("floor", "severity"), [("2.0", "error"), ("1.26.5", "warning")])
def test_numpys_floor_is_held(machine, jax_env, floor, severity):
    jax_env.pip("jax", "0.6.2", {"jax/__init__.py": ""}, requires=[f"numpy>={floor}"])
    jax_env.pip("numpy", "1.26.4")
    report = machine.check()
    assert (report.first["kind"], report.first["severity"]) == ("numeric-unmet", severity)
    assert f"numpy>={floor}" in report.commands


def test_a_release_for_another_python_is_replaced(machine, env):
    frameworks.jax(env, "0.11.0", "12.9")
    env.pip_cuda()
    metadata = machine.path(f"{env.site}/jax-0.11.0.dist-info/METADATA")
    metadata.write_text(metadata.read_text().replace("\n\n", "\nRequires-Python: >=3.12\n\n"))
    assert machine.check().first["kind"] == "python-unmet" and "jax[cuda12]==0.10.2" in best(machine)


# Defects

DEFECTS = tomllib.loads((REPOSITORY / "data/defects.toml").read_text())["defect"]


def three_numbers(version):
    return ".".join([*version.split("."), "0"][:3])


def install_defect(machine, env, row):
    """The least that the row describes."""
    gpu = {89: "RTX 4090", 90: "H100", 100: "B200", 120: "RTX 5090"}.get(row.get("gpu_at_least"), "A100")
    machine.with_gpu(gpu, driver="530.30.02" if "driver_below" in row else "580.65.06")
    package, release = row["package"], three_numbers(row["last"].replace(".999", ".0"))
    framework = row.get("framework", package)
    version = release if framework == package else three_numbers(row.get("framework_since", "0.4.23"))
    cuda = {"cu117": "11.7"}.get(row.get("variant"), "12.8")
    cudnn = release if package == "cudnn" else "9.8.0"
    options = {"jaxlib": "0.4.34"} if row.get("of_front") else {}
    getattr(frameworks, framework)(env, version, cuda, "9.8.0", **options)
    env.pip_cuda(cuda, cudnn)
    if package == "ptxas":
        env.pip_nvcc(release) if release.startswith("12") else env.pip(
            "nvidia-cuda-nvcc-cu12", release, {"nvidia/cuda_nvcc/bin/ptxas": nvidia.ptxas(release)}
        )
    if beside := row.get("with"):
        name, since = beside["package"], three_numbers(beside.get("since", "9.8") + ".0")
        if name == "nvidia-cuda-nvcc-cu12":
            env.pip_nvcc(since)
        elif name == "nvidia-cublas-cu12":
            env.pip_library("cublas", since)
        elif "since" in beside:
            env.pip(name, since)


@pytest.mark.parametrize(
    "row", [it for it in DEFECTS if it.get("platform") != "windows"], ids=lambda it: it["id"]
)
def test_each_defect_fires_on_disk(machine, env, row):
    if row.get("seen_by_survey"):
        frameworks.tensorflow(env, row["last"], finds_wheels=False)
        env.pip_cuda("12.3", "8.9.7")
        assert machine.check().cause == "library-unreachable"
        return
    install_defect(machine, env, row)
    found = [it for it in machine.check()["findings"] if it["summary"] == row["summary"].rstrip(".")]
    assert [it["severity"] for it in found] == [row["severity"]]


def test_jax_0_4_35_is_kept_from_the_nvcc_that_it_cannot_import(machine, env):
    install_defect(machine, env, next(it for it in DEFECTS if it["id"] == "jax-nvcc-namespace-package"))
    assert best(machine)[-1] == "nvidia-cuda-nvcc-cu12<12.9"
    assert "cannot be imported" not in prose(machine.cuwhy(CUDA_ROOT="/opt/cuda").stdout)


# Other people's things


def test_what_an_intruder_breaks_is_mended_by_keeping_it_out(machine):
    env = machine.with_gpu().conda()
    torch(env, "2.8.0", "12.8", "9.10.2")
    companions(env, "torchvision")
    torch(user_site(machine), "2.10.0", "12.8", "9.10.2")
    assert machine.check().errors == ["library-shadowed"]
    assert "PYTHONNOUSERSITE=1" in best(machine)
    assert not any("pip" in words(it) for it in plans(machine))


def test_condas_pin_on_numpy_moves_the_framework(machine):
    env = machine.with_gpu().conda()
    frameworks.jax(env, "0.4.23", "12.2", "8.9.7")
    env.pip_cuda("12.2", "8.9.7")
    machine.write(f"{env.prefix}/conda-meta/pinned", "numpy 2.*\n")
    env.install("numpy", "2.1.0")
    env.pip("numpy", "2.1.0", installer="conda")
    assert any(it.startswith("jax[") for it in best(machine))
    assert not any("numpy<2" in words(it) for it in plans(machine))


def test_a_build_that_another_package_requires_is_not_exchanged(machine, env):
    machine.with_gpu(driver="550.54.14")
    frameworks.cupy(env, "13.6.0", "13.0")
    env.pip_cuda("13.0", None)
    assert any(it.startswith("cupy-cuda12x") for it in best(machine))
    env.pip("cudf-cu13", "25.10.0", requires=["cupy-cuda13x>=13.6"])
    assert not any("uninstall" in words(it) for it in plans(machine))


def test_nothing_is_removed_from_outside_the_environment(machine):
    machine.with_gpu().venv(system_site=True)
    base = Site(machine, f"/opt/python/lib/{PYTHON_TAG}/site-packages")
    torch(base, "2.8.0", "12.8", "9.10.2")
    base.pip_cudnn("9.19.0", "13.0")
    assert "gpu-env" in best(machine)
    assert not any("uninstall" in words(it) for it in plans(machine))


def test_a_framework_that_imports_leaves_out_still_moves_with_the_rest(machine, env):
    machine.with_gpu(driver="550.54.14")
    torch(env, "2.11.0", "13.0", "9.19.0")
    frameworks.jax(env, "0.7.2", "13.0", "9.12.0")
    env.pip_nvcc("13.0.88")
    chosen = best(machine, "--imports", "jax")
    assert "jax[cuda12]==0.7.2" in chosen and any(it.startswith("torch==") for it in chosen)


def test_an_extension_that_no_index_has_is_not_asked_of_one(machine, env):
    machine.with_gpu("RTX 5090")
    torch(env, "2.5.1", "12.4", "9.1.0", sass=(80, 90))
    frameworks.torch_extension(env, "apex", "0.1", "amp_C.so", "12.4", "2.5.1")
    plan = plans(machine)[0]
    assert "compile apex" in plan["summary"] and "apex" not in words(plan)


def test_the_parts_of_a_release_after_the_catalog_are_brought_into_step(machine, env):
    frameworks.jax(env, "0.99.0", "12.8")
    env.pip_cuda()
    env.pip("jax", "0.99.1", {"jax/__init__.py": ""}, requires=["jaxlib==0.99.1"])
    assert "jax[cuda12]==0.99.1" in best(machine), plans(machine)


# Manifests


def uv_project(machine, text):
    env = machine.venv(f"{HOME}/work/.venv")
    with machine.path(f"{env.prefix}/pyvenv.cfg").open("a") as config:
        config.write("uv = 0.9\n")
    machine.write_all(f"{HOME}/work", {"uv.lock": "", "pyproject.toml": f'[project]\nname = "w"\n{text}'})
    return env


def test_a_pin_is_changed_in_every_list_that_has_it(machine):
    text = 'dependencies = ["torch==2.11.0"]\n[dependency-groups]\ndev = ["torch==2.11.0"]\n'
    torch(uv_project(machine.with_gpu(driver="550.54.14"), text), "2.11.0", "13.0", "9.19.0")
    for plan in plans(machine)[:2]:
        assert sorted("--group dev" in it for it in plan["commands"] if " add " in it) == [False, True]
        assert words(plan).count("[tool.uv.sources.torch]") <= 1


@pytest.mark.parametrize(
    "text",
    [
        '[project.optional-dependencies]\ncpu = ["torch"]\ngpu = ["torch"]\n'
        '[tool.uv.sources]\ntorch = [{index = "c", extra = "cpu"}, {index = "g", extra = "gpu"}]\n',
        'dependencies = ["torch"]\n[tool.uv]\nsources = {torch = {index = "g"}}\n'
        'index = [{name = "g", url = "/g"}]\n',
    ],
    ids=["by-extra", "inline"],
)
def test_a_manifest_that_commands_would_spoil_is_changed_by_hand(machine, text):
    torch(uv_project(machine.with_gpu("P40"), text), "2.8.0", "12.8", "9.10.2", tagged=True)
    plan = plans(machine)[0]
    assert plan["commands"] == [] and "ask for torch==2.8.0+cu126 from" in plan["summary"]


def test_an_index_that_would_serve_the_cpu_build_again_is_named(machine):
    text = 'dependencies = ["torch"]\n[[tool.uv.index]]\nname = "mine"\nurl = "/whl/cpu"\n'
    frameworks.torch(uv_project(machine.with_gpu(), text), "2.8.0", cuda=None)
    assert "give the index mine `explicit = true`" in plans(machine)[0]["summary"]


def test_a_rival_that_the_next_sync_would_bring_back_is_installed_over(machine):
    env = uv_project(machine.with_gpu(), 'dependencies = ["faster-whisper", "onnxruntime-gpu"]\n')
    frameworks.onnxruntime(env)
    frameworks.onnxruntime(env, cuda=None)
    env.pip_cuda()
    env.pip("faster-whisper", "1.1.0", requires=["onnxruntime>=1.14,<2"])
    chosen = best(machine)
    assert "uninstall" not in chosen and any(it.startswith("onnxruntime-gpu") for it in chosen)


def test_a_newer_cudas_folder_goes_where_it_would_let_a_toolkit_win(machine, env):
    machine.with_gpu("V100", driver="550.54.14")
    frameworks.jax(env, "0.7.2", "13.0", "9.12.0")
    env.pip_cuda("13.0", "9.12.0")
    env.pip("nvidia-cuda-crt", "13.0.88", {"nvidia/cu13/include/crt.h": ""})
    assert "nvidia-cublas" not in best(machine)
    machine.toolkit("13.0")
    assert {"nvidia-cublas", "nvidia-cuda-crt"} <= set(best(machine))


def test_a_library_that_arrives_raises_those_that_it_links(machine, jax_env):
    jax_env.uninstall("nvidia-cusolver-cu12")
    assert "nvidia-cublas-cu12>=12.9" in best(machine)


def test_libraries_are_not_added_for_a_cuda_whose_cudnn_cannot_be_had(machine, env):
    machine.with_gpu(driver="580.65.06")
    torch(env, "2.8.0", "12.8", "9.10.2")
    frameworks.onnxruntime(env, "1.27.0", "13.0")
    assert not any("nvidia-cublas==13.*" in words(it) for it in plans(machine))
    assert not any(it.startswith("torch==") for it in best(machine))
