"""`cuwhy check FILE`. The catalog grows, so what is expected holds for any later release too.

tests/real/test_dependency_files.py holds the verdicts against real installations.
"""

import tomllib

import pytest

from rig import host
from support.projects import NEW, OLD, versions

SAMPLES = host.REPOSITORY / "tests/data/projects"
BLACKWELL = ("--driver", "580.65.06", "--gpu", "RTX 5090")
VOLTA = ("--driver", "580.65.06", "--gpu", "V100")
INDEX = "https://download.pytorch.org/whl"
UV = '[project]\nname = "demo"\nversion = "0"\ndependencies = [{}]\n'
POETRY = '[tool.poetry.dependencies]\npython = "^3.11"\n{}\n'
GROUPS = '[dependency-groups]\ntrain-gpu = ["torch"]\n'
PIXI = """[workspace]
channels = ["conda-forge"]
platforms = ["linux-64"]

[dependencies]
python = "3.12.*"
{}
"""


def sample(name):
    return {name: (SAMPLES / name).read_text()}


def requirements(*lines):
    return {"requirements.txt": "\n".join(lines) + "\n"}


def environment(channels, *packages):
    return {
        "environment.yml": f"channels: [{channels}]\ndependencies:\n"
        + "".join(f"  - {it}\n" for it in packages)
    }


FAULTS = {
    "newest": (requirements("numpy", "torch  # any", "torchvision"), OLD, "driver-too-old"),
    "through another": (requirements("sentence-transformers"), OLD, "driver-too-old"),
    "new GPU": (requirements("torch==2.5.1", "torchaudio==2.5.1"), BLACKWELL, "gpu-unsupported"),
    "dropped GPU": (requirements("torch==2.12.0"), VOLTA, "gpu-unsupported"),
    "companion pinned": (requirements("torch==2.8.0", "torchvision==0.20.1"), OLD, "package-skew"),
    "companion loose": (requirements("torch==2.8.0", "torchaudio"), NEW, "package-skew"),
    "unstated host": (requirements("torch==2.8.0", "torchcodec==0.3.0"), OLD, "package-skew"),
    "server's pin": (requirements("torch==2.8.0", "vllm==0.8.5"), OLD, "package-skew"),
    "no plugin": (requirements("jax==0.6.2"), OLD, "cpu-only-build"),
    "index for the CPU": (requirements(f"--index-url {INDEX}/cpu", "torch==2.8.0"), OLD, "cpu-only-build"),
    "extra index loses": (requirements(f"--extra-index-url {INDEX}/cu121", "torch"), OLD, "driver-too-old"),
    "the usual index comes back": (
        requirements(
            f"--index-url {INDEX}/cu121", "--extra-index-url https://mirror.example/simple", "torch"
        ),
        OLD,
        "driver-too-old",
    ),
    "windows": (requirements("torch==2.8.0"), (*OLD, "--platform", "windows"), "cpu-only-build"),
    "no wheel": (requirements("torch==2.1.2"), (*OLD, "--python", "3.13"), "package-skew"),
    "twins": (requirements("torch==2.12.0", "jax[cuda12]==0.6.2"), NEW, "package-conflict"),
    "cuDNN pinned low": (requirements("torch==2.5.1", "jax[cuda12]==0.6.2"), OLD, "package-conflict"),
    "cuDNN's major": (requirements("torch==2.5.1", "ctranslate2==4.4.0"), OLD, "cudnn-major-mismatch"),
    "frozen": (
        requirements("nvidia-cudnn-cu12==9.1.0.70", "sympy==1.13.1", "torch==2.5.1", "triton==3.1.0"),
        BLACKWELL,
        "gpu-unsupported",
    ),
    "a library pinned": (requirements("torch==2.8.0", "triton==3.1.0"), OLD, "package-conflict"),
    "constraint": (
        requirements("-c pins/constraints.txt", "-r pins/base.txt")
        | {"pins/constraints.txt": "torch<2.6\n", "pins/base.txt": "-r ../requirements.txt\ntimm\n"},
        BLACKWELL,
        "gpu-unsupported",
    ),
    "uv": ({"pyproject.toml": UV.format('"accelerate>=1", "tqdm"')}, OLD, "driver-too-old"),
    "uv's source": (
        {
            "pyproject.toml": UV.format('\n  "torch",\n')
            + '[tool.uv.sources]\ntorch = { index = "pt-cu130" }\n'
            + f'[[tool.uv.index]]\nname = "pt-cu130"\nurl = "{INDEX}/cu130"\nexplicit = true\n'
        },
        OLD,
        "driver-too-old",
    ),
    "an included group": (
        {"pyproject.toml": UV.format("") + GROUPS + 'dev = [{ include-group = "Train_GPU" }]\n'},
        OLD,
        "driver-too-old",
    ),
    "all groups": (
        {"pyproject.toml": UV.format("") + GROUPS + '[tool.uv]\ndefault-groups = "all"\n'},
        OLD,
        "driver-too-old",
    ),
    "poetry's extra": (
        {
            "pyproject.toml": POETRY.format('Torch = { version = "*", optional = true }')
            + '[tool.poetry.extras]\ngpu = ["Torch"]\n'
        },
        OLD,
        "driver-too-old",
    ),
    "poetry": ({"pyproject.toml": POETRY.format('torch = "^2.4"')}, OLD, "driver-too-old"),
    "poetry's table": (
        {"pyproject.toml": POETRY.format('jax = { version = "0.6.2" }')},
        OLD,
        "cpu-only-build",
    ),
    "pixi": ({"pixi.toml": PIXI.format('pytorch = "*"')}, OLD, "cpu-only-build"),
    "pixi's wheels": ({"pixi.toml": PIXI.format('[pypi-dependencies]\ntorch = "*"')}, OLD, "driver-too-old"),
    "idle selector": (
        environment("pytorch, nvidia, conda-forge", "pytorch>=2.6", "pytorch-cuda=12.4"),
        OLD,
        "cpu-only-build",
    ),
    "outdated selector": (
        environment("pytorch", "python=3.10", "pytorch", "cudatoolkit=11.3", "mkl<2024"),
        OLD,
        "cpu-only-build",
    ),
    "MKL": (environment("pytorch", "python=3.10", "torchvision=0.14.1", "cpuonly"), OLD, "package-conflict"),
    "pip under conda": (
        environment("conda-forge", "python=3.12", "pip: [tqdm, torch]"),
        OLD,
        "driver-too-old",
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_is_named_and_each_fix_of_the_file_mends_it(project, case):
    files, flags, cause = FAULTS[case]
    target = next(iter(files))
    report = project.write(files).check(target, *flags)
    assert (report.status, report.cause) == (1, cause), repr(report)
    assert report["plans"][0]["actions"][0]["type"] == "edit"
    for fix in report["plans"]:
        if fix["safety"] == "system":
            continue
        project.write(files).make(fix)
        if target.endswith(".toml"):
            tomllib.loads(project.read(target))
        assert project.check(target, *flags).errors == [], project.read(target)


@pytest.mark.parametrize(
    "lines",
    [
        ["torch==2.8.0", "torchvision", "xformers==0.0.32.post2"],
        [f"--index-url {INDEX}/cu121", "torch", "torchvision", "torchaudio"],
        ["torch==2.8.0", "torch==2.12.0 ; sys_platform == 'darwin'"],
        ["torch==2.8.0", "jax[cuda12]==0.6.2"],
        ["torch==2.8.0", "faster-whisper"],
        ["tensorflow[and-cuda]==2.19.0"],
        [f"torch @ {INDEX}/cu126/torch-2.8.0%2Bcu126-cp312-cp312-manylinux_2_28_x86_64.whl"],
    ],
    ids=" ".join,
)
def test_a_file_that_works_gets_no_error(project, lines):
    report = project.write(requirements(*lines)).check("requirements.txt", *OLD)
    assert (report.status, report.errors) == (0, []) and report["frameworks"][0]["cuda"]


def test_a_loose_requirement_says_which_release_is_judged(project):
    report = project.write(requirements("tqdm", "timm")).check("requirements.txt", *OLD)
    assert report.first["confidence"] == "likely"
    assert (
        f"timm brings torch; by cuwhy's catalog, an installer would take torch {versions(report)['torch']}"
        in report.story
    )
    assert f"{project.folder}/requirements.txt:2" in report.story


def test_what_cannot_be_told_is_named(project):
    lines = [
        "my-own-kit",
        "-r gone.txt",
        "this is wrong",
        "onnxruntime-gpu==1.22.0",
        "-f https://wheels.example/",
    ]
    report = project.write(requirements(*lines, "requests")).check("requirements.txt", *OLD)
    expected = {"my-own-kit", "requirements.txt:2", "requirements.txt:3", "requirements.txt:5", "cudnn"}
    assert report.errors == [] and expected <= set(report.unchecked) and "requests" not in report.unchecked
    assert "No error found in what could be checked" in project.run("requirements.txt", *OLD).stdout


@pytest.mark.parametrize(
    "saved",
    [
        lambda it: it.replace("\n", "\r\n").encode("utf-16"),
        lambda it: it.encode("utf-8-sig"),
        lambda it: ("# caf\xe9\n\n" + it).encode("latin-1"),
        lambda it: it.upper().replace("==", " == ").strip().encode(),
        lambda it: it.replace("\n", " \\\n    --hash=sha256:00\n    # via demo\n").encode(),
    ],
    ids=["PowerShell", "mark", "Latin-1", "capitals", "hashes"],
)
def test_a_file_is_read_as_people_save_it(project, saved):
    project.write({"Requirements-GPU.TXT": saved("torch==2.5.1\ntorchvision==0.20.1\n")})
    report = project.check("Requirements-GPU.TXT", *BLACKWELL)
    assert (report.cause, versions(report)["torchvision"]) == ("gpu-unsupported", "0.20.1")


def test_a_compiled_file_is_mended_in_its_source_and_its_header_is_not_echoed(project):
    header = "# This file was autogenerated by uv via the following command:\n"
    header += "#    uv pip compile requirements.in --generate-hashes --python ./evil -o requirements.txt\n"
    project.write(
        {"requirements.in": "jax==0.6.2\n", "requirements.txt": header + "jax==0.6.2\njaxlib==0.6.2\n"}
    )
    edit, command = project.check("requirements.txt", *OLD)["plans"][0]["actions"]
    assert (edit["file"], edit["text"]) == (f"{project.folder}/requirements.in", "jax[cuda12]==0.6.2")
    assert command["text"].replace(f"{project.folder}/", "") == (
        "uv pip compile --generate-hashes requirements.in -o requirements.txt"
    )


def test_a_lock_gives_its_own_set_for_the_platform_and_the_extra(project):
    report = project.write(sample("uv.lock")).check("uv.lock", *OLD)
    assert (report.cause, report.first["confidence"], versions(report)["torch"]) == (
        "driver-too-old",
        "certain",
        "2.12.0",
    )
    assert "speech-kit brings torch" in report.story and "[gpu]" in report["plans"][0]["summary"]
    assert project.check("uv.lock", *NEW).errors == []
    assert project.check("uv.lock", *NEW, "--platform", "win-64")["file"]["extras"] == ["gpu"]
    project.write(sample("pylock.toml"))
    assert project.check("pylock.toml", *OLD).errors == []
    assert project.check("pylock.toml", *OLD, "--platform", "windows").cause == "cpu-only-build"


def test_a_locks_fix_is_made_in_its_project(project):
    report = project.write({"pixi.toml": PIXI.format('pytorch = "*"')} | sample("pixi.lock")).check(
        "pixi.lock", *OLD
    )
    assert (report.cause, report["python"]["version"]) == ("cpu-only-build", "3.12")
    assert report["plans"][0]["commands"] == [f"pixi lock --manifest-path {project.folder}/pixi.toml"]
    project.make(report["plans"][0])
    manifest = tomllib.loads(project.read("pixi.toml"))
    assert manifest["system-requirements"] == {"cuda": "12"}
    assert manifest["dependencies"]["pytorch"]["build"] == "*cuda*"


def test_a_lock_that_has_lost_nvidias_wheels_is_caught(project):
    report = project.write(sample("poetry.lock")).check("poetry.lock", *OLD, "--python", "3.10")
    assert report.cause == "library-missing"


MACHINES = """
[tool.cuwhy]
python = "3.12"
machines = [
  { name = "desk", driver = "595.45.04", gpu = "RTX 5090" },
  { name = "cluster", driver = "535.129.03", gpu = "A100" },
]
"""


def test_one_fix_serves_every_machine_of_the_project(project):
    project.write({"pyproject.toml": UV.format("") + MACHINES, "envs/requirements.txt": "torch==2.12.0\n"})
    report = project.check("envs/requirements.txt")
    assert (report.cause, report["file"]["machines"]) == ("driver-too-old", ["cluster"])
    assert project.check("envs/requirements.txt", *NEW).errors == []
    project.make(report["plans"][0])
    assert project.check("envs/requirements.txt")["file"]["machines"] == ["desk", "cluster"]
    assert project.check("envs/requirements.txt", *BLACKWELL).errors == []


def test_this_machine_is_the_one_that_is_judged_for(machine):
    machine.with_gpu().write("/home/user/requirements.txt", "torch==2.12.0\n", 0o644)
    report = machine.check("requirements.txt")
    assert report.cause == "driver-too-old" and {"driver", "gpu"} <= set(report["checked"])


@pytest.mark.parametrize(
    ("files", "arguments", "says"),
    [
        ({"pyproject.toml": "[project]\nname = demo\n"}, [], "pyproject.toml:2: it is not valid TOML"),
        ({"pyproject.toml": "é = 1\n"}, [], "saw 'é'"),
        ({"environment.yml": "dependencies:\n  - [a\n"}, [], "it is not valid YAML"),
        ({"environment.yml": "name: demo\n"}, [], "no list of dependencies"),
        ({"uv.lock": ""}, [], "cut short"),
        ({"pixi.lock": "version: 6\n"}, [], "cut short"),
        ({"requirements.txt": "<html>\n"}, [], "requirements.txt:1: this is not a requirement"),
        ({"Dockerfile": "RUN true\n"}, [], "no FROM line"),
        ({"pyproject.toml": "[tool.cuwhy]\ndriver = 535\n"}, [], "pyproject.toml:2: [tool.cuwhy] takes"),
        ({"pyproject.toml": '[tool.cuwhy]\ngpu = "Z9"\n'}, [], "pyproject.toml:1: gpu takes"),
        ({"pyproject.toml": '[tool.cuwhy]\nextras = ["gpu"]\n'}, [], "no extra"),
        (requirements("torch"), ["--platform", "macos"], "--platform takes"),
        (requirements("torch"), ["--python", "three"], "--python takes"),
    ],
)
def test_bad_input_is_refused_with_its_place(project, files, arguments, says):
    result = project.write(files).run("check", next(iter(files)), *arguments)
    assert (result.returncode, result.stdout) == (2, "") and says in result.stderr, result.stderr


@pytest.mark.parametrize("command", [["fix", "--apply"], ["tree"], ["snapshot"]])
def test_commands_that_need_an_installation_say_so(project, command):
    result = project.write(requirements("torch")).run(*command, "requirements.txt")
    assert result.returncode == 2 and "only asks for packages" in result.stderr


def test_what_is_posted_holds_only_what_changes_on_a_line(project):
    project.write(
        requirements("--index-url https://me:hunter2@index.example/simple", "jax==0.6.2  # hunter2")
    )
    for form in ("--markdown", "--html"):
        text = project.run("requirements.txt", form, *OLD).stdout
        assert "jax[cuda12]==0.6.2" in text and "hunter2" not in text


def test_toml_keeps_its_letters_beyond_ascii(project):
    text = UV.format("\"jax==0.6.2 ; os_name != 'é'\", 'tqdm'") + '"clé" = """a\\\n  école"""\n'
    project.write({"pyproject.toml": text + '[tool.cuwhy]\nname = "Zürich 🙂"\ndriver = "550.54.15"\n'})
    report = project.check("pyproject.toml")
    assert report["file"]["machines"] == ["Zürich 🙂"]
    project.make(report["plans"][0])
    assert tomllib.loads(project.read("pyproject.toml"))["project"]["dependencies"] == [
        "jax[cuda12]==0.6.2 ; os_name != 'é'",
        "tqdm",
    ]


def test_a_caret_holds_to_the_first_number_that_is_not_zero(project):
    project.write({"pyproject.toml": POETRY.format('xformers = "^0.0.29"')})
    assert versions(project.check("pyproject.toml", *OLD))["xformers"].startswith("0.0.29")


def test_an_entry_of_a_project_that_is_no_requirement_is_named(project):
    project.write({"pyproject.toml": UV.format('"tqdm", "torch=2.8.0"')})
    assert "pyproject.toml:4" in project.check("pyproject.toml", *OLD).unchecked


def test_a_file_is_compiled_again_from_all_its_inputs(project):
    header = "#    uv pip compile pins/a.in pins/b.in --constraint=c.txt -o requirements.txt\n"
    project.write({"pins/a.in": "tqdm\n", "pins/b.in": "jax==0.6.2\n", "c.txt": "tqdm<5\n"})
    project.write({"requirements.txt": header + "jax==0.6.2\njaxlib==0.6.2\n"})
    edit, command = project.check("requirements.txt", *OLD)["plans"][0]["actions"]
    assert edit["file"] == f"{project.folder}/pins/b.in"
    assert command["text"].replace(f"{project.folder}/", "") == (
        "uv pip compile pins/a.in pins/b.in -c c.txt -o requirements.txt"
    )


@pytest.mark.parametrize("extras", ["k8s", "cpu,k8s"])
def test_a_changed_line_keeps_the_extras_that_choose_no_build(project, extras):
    project.write(requirements(f"jax[{extras}]==0.6.2"))
    (edit,) = project.check("requirements.txt", *OLD)["plans"][0]["actions"]
    assert edit["text"] == "jax[cuda12,k8s]==0.6.2"


def test_pixis_lock_counts_only_while_its_records_meet_the_project(project):
    project.write({"pixi.toml": PIXI.format('pytorch = "*"')} | sample("pixi.lock"))
    report = project.check("pixi.toml", *OLD)
    assert (report.cause, report.first["confidence"]) == ("cpu-only-build", "certain")
    project.make(report["plans"][0])
    assert project.check("pixi.toml", *OLD).errors == []
    assert project.check("pixi.lock", *OLD).cause == "cpu-only-build"


@pytest.mark.parametrize(("other", "left"), [("", ""), ("    - tqdm\n", "  - pip:\n    - tqdm\n")])
def test_a_list_for_pip_goes_with_its_last_item(project, other, left):
    start = "dependencies:\n  - python=3.11\n  - pip:\n    - torch==2.8.0\n"
    project.write({"environment.yml": f"{start}  - pip:\n    - triton==3.1.0\n{other}  - pip\n"})
    project.make(project.check("environment.yml", *OLD)["plans"][0])
    assert project.read("environment.yml") == f"{start}{left}  - pip\n"
