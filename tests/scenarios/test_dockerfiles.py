"""`cuwhy check Dockerfile`."""

import pytest

from support.projects import NEW, OLD, versions

RUNTIME = "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\n"
GEFORCE = ("--driver", "550.54.15", "--gpu", "RTX 4090")

FAULTS = {
    "newest": ("FROM python:3.12-slim\nRUN pip install -U pip && pip install torch\n", OLD, "driver-too-old"),
    "in a file": (
        "FROM python:3.12\nWORKDIR /app\nCOPY requirements.txt .\n"
        "RUN python -m pip install -r requirements.txt\n",
        OLD,
        "driver-too-old",
    ),
    "index": (
        RUNTIME + "RUN pip3 install \\\n  # the old one\n  torch==2.4.1 torchvision \\\n"
        "  --index-url https://download.pytorch.org/whl/cu118\n",
        ("--driver", "580.65.06", "--gpu", "RTX 5090"),
        "gpu-unsupported",
    ),
    "a later line moves it": (
        RUNTIME + "RUN pip install torch==2.5.1 torchvision\nRUN pip install xformers==0.0.32.post2\n",
        OLD,
        "package-skew",
    ),
    "the framework's base": ("FROM pytorch/pytorch:2.11.0-cuda13.0-cudnn9-runtime\n", OLD, "driver-too-old"),
    "refused by the runtime": (
        "ARG V=12.8.1\nFROM nvidia/cuda:${V}-base-ubuntu22.04\nRUN pip install torch==2.8.0\n",
        GEFORCE,
        "driver-too-old",
    ),
    "no cuDNN": (RUNTIME + 'RUN ["pip", "install", "onnxruntime-gpu==1.22.0"]\n', OLD, "library-missing"),
    "other CUDA": (
        "FROM nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04\nRUN pip install onnxruntime-gpu==1.22.0\n",
        OLD,
        "cuda-major-mismatch",
    ),
    "no nvcc": (
        RUNTIME + "RUN pip install torch==2.6.0\nRUN pip install flash-attn\n",
        OLD,
        "compiler-missing",
    ),
    "no nvcc for a switch": (
        RUNTIME + 'RUN CMAKE_ARGS="-DGGML_CUDA=on" pip install llama-cpp-python\n',
        OLD,
        "compiler-missing",
    ),
    "stages": (
        "from python:3.12 as Builder\nrun <<EOF\npython -m venv /opt/venv\n. /opt/venv/bin/activate\n"
        "uv pip install 'jax==0.6.2'\nEOF\nFROM python:3.12-slim\nCOPY --from=builder /opt/venv /opt/venv\n",
        OLD,
        "cpu-only-build",
    ),
    "a project": (
        "FROM python:3.12\nWORKDIR /app\n"
        "RUN --mount=type=bind,source=pyproject.toml,target=pyproject.toml uv sync\n",
        OLD,
        "driver-too-old",
    ),
}
CONTEXT = {
    "requirements.txt": "timm\n",
    "pyproject.toml": '[project]\nname = "demo"\nversion = "0"\ndependencies = ["torch"]\n',
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_is_named_and_the_first_fix_mends_it(project, case):
    text, flags, cause = FAULTS[case]
    report = project.write({"docker/Dockerfile": text} | CONTEXT).check("docker/Dockerfile", *flags)
    assert report.cause == cause, repr(report)
    project.make(report["plans"][0])
    mended = project.check("docker/Dockerfile", *flags)
    assert mended.errors == [] and "DISABLE" not in project.read("docker/Dockerfile")
    assert not any(name.startswith("Dockerfile:") for name in mended.unchecked)


def test_a_build_from_source_gets_the_devel_image_of_the_same_release(project):
    project.write({"Dockerfile": FAULTS["no nvcc"][0]})
    (edit,) = project.check("Dockerfile", *OLD)["plans"][0]["actions"]
    assert (edit["line"], edit["text"]) == (1, "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04")


@pytest.mark.parametrize(
    "text",
    [
        "FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime\nRUN pip install torch torchaudio timm\n",
        "FROM python:3.12\nRUN pip install timm && pip install --force-reinstall torch==2.8.0 torchvision\n",
        "FROM python:3.12 AS unused\nRUN pip install torch\nFROM python:3.12\nRUN pip install torch==2.8.0\n",
        "FROM python:3.12\nARG GPU=1\n"
        'RUN if [ "$GPU" = 0 ]; then pip install jax; else pip install torch==2.8.0; fi\n',
        "FROM python:3.12\nENV PIP_INDEX_URL https://download.pytorch.org/whl/cu124\nRUN pip install torch\n",
        RUNTIME + "RUN apt-get install -y libcudnn8 && pip install torch==2.6.0 ctranslate2==4.4.0\n",
        RUNTIME + "RUN apt-get install -y libcudnn9-cuda-12 && pip install onnxruntime-gpu==1.22.0\n",
        "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04 AS b\n"
        "RUN pip install torch==2.6.0 && pip wheel flash-attn\n" + RUNTIME + "RUN pip install torch==2.6.0\n",
    ],
)
def test_a_build_that_works_gets_no_error(project, text):
    report = project.write({"Dockerfile": text}).check("Dockerfile", *OLD)
    assert report.errors == [] and report["frameworks"][0]["cuda"], repr(report)


def test_lines_that_cannot_be_followed_are_named_and_nothing_is_run(project):
    lines = [
        "FROM registry.example/team/base:latest",
        "RUN touch ran && pip install torch",
        "RUN ./install.sh",
        "RUN pip install $(cat list)",
        "RUN if grep -q x /etc/x; then pip install jax; fi",
        "RUN pip install -r /nowhere.txt",
    ]
    report = project.write({"Dockerfile": "\n".join(lines)}).check("Dockerfile", *OLD)
    assert report.errors == [] and {f"Dockerfile:{it}" for it in (1, 3, 4, 5, 6)} <= set(report.unchecked)
    assert not (project.folder / "ran").exists()


def test_env_gives_a_build_argument_and_the_images_secrets_stay_out(project):
    project.write(
        {"Dockerfile": "ARG V=2.8.0\nFROM python:3.12\nARG V\nENV KEY=hunter2\nRUN pip install torch==$V\n"}
    )
    assert versions(project.check("Dockerfile", *NEW))["torch"] == "2.8.0"
    assert versions(project.check("Dockerfile", *NEW, "--env", "V=2.9.1"))["torch"] == "2.9.1"
    assert "hunter2" not in project.run("Dockerfile", "--json").stdout


@pytest.mark.parametrize(
    "command",
    [
        "pip install -qr requirements.txt",
        "pip install -Uqrrequirements.txt",
        "pip --timeout 100 install --exists-action w timm",
        "uv -q pip install --python-version 3.12 timm",
        "uv pip sync --system requirements.txt",
        "pip-sync -q requirements.txt",
    ],
)
def test_an_installers_options_are_told_from_what_it_installs(project, command):
    project.write({"Dockerfile": f"FROM python:3.12\nCOPY . .\nRUN {command}\n"} | CONTEXT)
    report = project.check("Dockerfile", *OLD)
    assert report.cause == "driver-too-old"
    assert not {"Dockerfile:3", "w", "3-12", "requirements-txt"} & set(report.unchecked)


@pytest.mark.parametrize(
    "command",
    [
        "cat list | xargs -n 1 pip install",
        "sudo -u me pip install torch",
        "python -u -m pip install torch",
        "uv --directory app pip install torch",
    ],
)
def test_pip_behind_a_launcher_that_is_not_followed_is_named(project, command):
    project.write({"Dockerfile": f"FROM python:3.12\nRUN {command}\nRUN echo pip install it\n"})
    unchecked = project.check("Dockerfile", *OLD).unchecked
    assert "Dockerfile:2" in unchecked and "Dockerfile:3" not in unchecked


UV_GROUPS = {
    "pyproject.toml": '[project]\nname = "demo"\n[dependency-groups]\ndev = ["torch"]\ntrain = ["jax"]\n',
    "uv.lock": """version = 1
package = [
  { name = "demo", source = { virtual = "." }, dev-dependencies = GROUPS },
  { name = "torch", version = "2.8.0" },
  { name = "jax", version = "0.6.2" },
]
""".replace("GROUPS", '{ dev = [{ name = "torch" }], train = [{ name = "jax" }] }'),
}
POETRY_GROUPS = {
    "pyproject.toml": '[tool.poetry.group]\ndev.dependencies.torch = "*"\ntrain.dependencies.jax = "*"\n'
}


@pytest.mark.parametrize(
    ("command", "installed"),
    [
        ("uv sync --frozen", {"torch"}),
        ("uv sync --frozen --no-dev", set()),
        ("uv sync --frozen --no-default-groups --group train", {"jax"}),
        ("uv sync --frozen --all-groups --no-group dev", {"jax"}),
        ("poetry install --only main", set()),
        ("poetry install --only=main,train", {"jax"}),
        ("poetry install --without train", {"torch"}),
    ],
)
def test_only_the_groups_that_a_command_chooses_are_installed(project, command, installed):
    project.write(UV_GROUPS if command.startswith("uv") else POETRY_GROUPS)
    project.write({"Dockerfile": f"FROM python:3.12\nCOPY . .\nRUN {command}\n"})
    report = project.check("Dockerfile", *NEW)
    assert set(versions(report)) & {"torch", "jax"} == installed and "Dockerfile:3" not in report.unchecked


def test_another_tag_keeps_a_system_that_the_catalog_does_not_know(project):
    project.write({"Dockerfile": FAULTS["no nvcc"][0].replace("ubuntu22.04", "opensuse15")})
    (edit,) = project.check("Dockerfile", *OLD)["plans"][0]["actions"]
    assert edit["text"] == "FROM nvidia/cuda:12.4.1-devel-opensuse15"


@pytest.mark.parametrize("after", ["USER me\n", 'CMD ["python"]\n'])
def test_a_command_that_loses_its_last_line_does_not_run_into_the_next(project, after):
    start = "FROM python:3.12\nRUN pip install \\\n  torch==2.8.0"
    project.write({"Dockerfile": start + " \\\n  # kernels\n  triton==3.1.0\n" + after})
    project.make(project.check("Dockerfile", *OLD)["plans"][0])
    assert project.read("Dockerfile") == start + "\n  # kernels\n" + after


@pytest.mark.parametrize(
    ("start", "given", "judged"),
    [
        ("FROM --platform=linux/amd64 python:3.12", "linux/arm64", "linux"),
        ("ARG A=arm64\nFROM --platform=linux/${A}/v8 python:3.12 AS one\nFROM one", "linux", "linux/arm64"),
        ("FROM --platform=$TARGETPLATFORM python:3.12", "linux/arm64", "linux/arm64"),
        ("FROM --platform=linux/arm64 python:3.12 AS tools\nFROM python:3.12", "linux", "linux"),
    ],
)
def test_an_image_is_judged_for_the_platform_of_its_base(project, start, given, judged):
    install = "\nRUN pip install torch==2.8.0\n"
    project.write({"Dockerfile": start + install, "plain.dockerfile": "FROM python:3.12" + install})
    report = project.check("Dockerfile", *NEW, "--platform", given)
    plain = project.check("plain.dockerfile", *NEW, "--platform", judged)
    assert report.cause == plain.cause == (None if judged == "linux" else "cpu-only-build")


def test_a_platform_that_is_not_known_is_not_followed(project):
    project.write({"Dockerfile": "FROM --platform=linux/ppc64le python:3.12\nRUN pip install torch==2.8.0\n"})
    assert "Dockerfile:1" in project.check("Dockerfile", *NEW).unchecked
