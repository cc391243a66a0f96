"""How `cuwhy explain` weighs an error against the other facts in a text."""

import subprocess

import pytest

from rig import frameworks, host
from rig.report import Report

NO_HANDLE = (
    "E external/xla/xla/stream_executor/cuda/cuda_dnn.cc:439] "
    "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
)
NO_ENGINES = "RuntimeError: cuDNN error: CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED"
OLD_CUDNN = "Loaded runtime CuDNN library: 9.2.1 but source was compiled with: 9.8.0."
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
TORCH_FRAME = '  File "/srv/app/lib/python3.11/site-packages/torch/nn/modules/conv.py", line 458, in forward'


def not_found(name):
    return f"ImportError: {name}: cannot open shared object file: No such file or directory"


def smi(driver="550.54.15", cuda="12.4", gpu="NVIDIA A40", used=4):
    """The table that nvidia-smi prints by default: six lines, with the driver on the second."""
    return (
        "+-----------------------------------------------------------------------------+\n"
        f"| NVIDIA-SMI {driver}      Driver Version: {driver}      CUDA Version: {cuda}     |\n"
        "|===============================+======================+======================|\n"
        f"|   0  {gpu}      Off  | 00000000:41:00.0 Off |                    0 |\n"
        f"|  0%   31C    P8    22W / 300W |  {used}MiB / 16000MiB |      0%      Default |\n"
        "+-------------------------------+----------------------+----------------------+"
    )


def run(content, *options):
    data = content.encode() if isinstance(content, str) else content
    line = [host.CUWHY, "explain", *options]
    done = subprocess.run(line, input=data, capture_output=True, timeout=120, check=False)
    return subprocess.CompletedProcess(line, done.returncode, done.stdout.decode(), done.stderr.decode())


def explain(*lines):
    return Report(run("\n".join(lines) + "\n", "--json"))


def places(finding):
    return {it["where"] for it in finding["evidence"]}


def causes(report):
    return [it["cause"] for it in report["findings"]]


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (["jaxlib 0.4.30", smi(used=15800)], "gpu-memory-exhausted"),
        (["jaxlib==0.4.23+cuda12.cudnn89", smi("470.82.01", "11.4")], "driver-too-old"),
        (["jaxlib==0.4.23+cuda12.cudnn89", "nvidia-cudnn-cu12==9.3.0.75", smi()], "cudnn-major-mismatch"),
    ],
)
def test_the_facts_decide_why_cudnn_did_not_start(facts, cause):
    assert explain(NO_HANDLE, *facts).cause == cause


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (["torch==2.3.1+cpu", smi()], "cpu-only-build"),
        (["torch==2.5.1+cu124", smi("470.82.01", "11.4")], "driver-too-old"),
        (["torch==2.5.1+cu124", smi(), "export CUDA_VISIBLE_DEVICES=-1"], "gpu-hidden"),
        (
            ["torch==2.5.1+cu124", "Failed to initialize NVML: Driver/library version mismatch"],
            "driver-mismatch",
        ),
    ],
)
def test_the_facts_decide_why_torch_sees_no_gpu(facts, cause):
    assert explain(">>> torch.cuda.is_available()", "False", *facts).cause == cause


@pytest.mark.parametrize(
    ("installed", "cause"), [("8.9.7.29", "library-unreachable"), ("9.4.0.58", "cudnn-major-mismatch")]
)
def test_the_facts_decide_why_a_file_was_not_found(installed, cause):
    assert explain(not_found("libcudnn.so.8"), f"nvidia-cudnn-cu12   {installed}").cause == cause


@pytest.mark.parametrize(
    ("remark", "cause"),
    [
        ("But I have /opt/dnn/lib/libcudnn.so.8 on disk.", "library-unreachable"),
        ("$ find / -name 'libcudnn*'\n/opt/dnn/lib/libcudnn.so.8", "library-unreachable"),
        ("-rwxr-xr-x 1 root root 142008 May  2 09:14 /opt/dnn/libcudnn.so.8", "library-unreachable"),
        ("nvidia-cudnn-cu11 is installed already", "library-unreachable"),
        ("That folder contains libcudnn.so.9, not libcudnn.so.8.", "cudnn-major-mismatch"),
        ("I don't have libcudnn.so.8 anywhere.", "library-missing"),
        ("There, libcudnn.so.8 does not exist.", "library-missing"),
        ("I have searched for libcudnn.so.8", "library-missing"),
        ("ls: cannot access '/opt/dnn/lib/libcudnn.so.8'", "library-missing"),
        ("Do I have to install nvidia-cudnn-cu11?", "library-missing"),
    ],
)
def test_a_file_counts_only_if_it_is_said_to_be_there(remark, cause):
    assert explain(not_found("libcudnn.so.8"), remark).cause == cause


@pytest.mark.parametrize(("file", "cuda"), [("11.0", "11"), ("11.8.89", "11.8"), ("10.2", "10.2")])
def test_a_files_name_tells_no_more_of_its_cuda_than_it_can(file, cuda):
    report = explain(not_found("libcudart.so.12"), f"I only have libcudart.so.{file} here")
    assert report.first["summary"].endswith(f"the CUDA installed is {cuda}")


def test_a_text_does_not_prove_that_a_file_is_not_installed():
    assert (
        explain(not_found("libcudnn.so.8")).first["summary"]
        == "The program needs libcudnn.so.8, which it cannot find"
    )


def test_a_framework_is_not_blamed_for_another_cudas_file():
    report = explain("jaxlib==0.4.13+cuda11.cudnn86", "I use CUDA 11.8", not_found("libcublasLt.so.12"))
    assert report.first["summary"].startswith("A library that JAX 0.4.13 loads was built for CUDA 12")
    fixes = [it["summary"] for it in report.first["fixes"]]
    assert "Install cuBLAS for CUDA 12" in fixes[0]
    assert "cuDNN: install its build for CUDA 11" in fixes[-1]


@pytest.mark.parametrize(
    ("lines", "framework"),
    [
        (["pip install torch==2.5.1 faster-whisper", not_found("libcudnn_ops_infer.so.8")], "ctranslate2"),
        (["ctranslate2==4.4.0", "I have /e/site-packages/torch/lib/libcudnn.so.9"], "ctranslate2"),
        (["/e/site-packages/torch/lib/libcublas.so.11: undefined symbol: cublasLtFoo"], "torch"),
        ([TORCH_FRAME, "/e/site-packages/onnxruntime/capi/x.py:7: UserWarning: no build info"], "torch"),
    ],
)
def test_the_text_is_about_the_framework_that_fails(lines, framework):
    assert explain(*lines)["frameworks"][0]["name"] == framework


@pytest.mark.parametrize(("capability", "errors"), [("12.1", []), ("6.0", ["gpu-unsupported"])])
@pytest.mark.parametrize("gap", [" ", "\n    "], ids=["one line", "three"])
def test_a_later_minor_of_a_supported_gpu_is_no_error(capability, errors, gap):
    warning = [
        f"Found GPU0 which is of cuda capability {capability}.",
        "Minimum and Maximum cuda capability supported by this version of PyTorch is",
        "(7.0) - (12.0)",
    ]
    assert explain(gap.join(warning)).errors == errors


def test_a_rival_is_about_the_library_of_the_specific_message():
    report = explain(
        "CUDA backend failed to initialize: Found cuDNN version 8600, "
        "but JAX was built against version 8906, which is newer."
    )
    assert [it["subject"] for it in report["findings"] if it["cause"] == "library-shadowed"] == ["cudnn"]


def test_no_cudnn_satisfies_a_jax_that_demands_another_major_than_its_jaxlib():
    block = "Outdated cuDNN installation found.\nVersion JAX was built against: {}\nMinimum supported: 9100"
    assert explain(block.format(8907), "Installed version: 8907").cause == "package-skew"
    assert explain(block.format(90800), "Installed version: 90000").cause == "library-too-old"


def test_a_driver_below_the_floor_of_its_own_branch_is_suspected():
    error = "Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED"
    assert explain(error, "CUDA 10.1, driver 418.30").cause == "driver-too-old"
    assert explain(error, "CUDA 10.1, driver 418.87").cause != "driver-too-old"


def test_the_cuda_version_of_nvidia_smi_is_not_an_installed_cuda():
    error = not_found("libcublas.so.11")
    assert explain(error, "I have CUDA 12.4 installed.").cause == "cuda-major-mismatch"
    for facts in ([smi()], ["nvidia-smi says CUDA 12.4"], ["I have CUDA 12.4 installed.", smi()]):
        report = explain(error, *facts)
        assert report["driver"]["cuda"] == "12.4"
        assert report.cause in ("library-missing", "library-unreachable")


def test_a_driver_of_an_older_minor_is_allowed():
    assert explain("torch==2.6.0+cu126", smi("535.54.03", "12.2")).errors == []


def test_the_cudnn_that_torch_reports_is_its_own():
    report = explain(
        "ctranslate2==4.4.0",
        "torch.backends.cudnn.version() gives 90100",
        "Could not load library libcudnn_ops_infer.so.8. Error: libcudnn_ops_infer.so.8: "
        "cannot open shared object file: No such file or directory",
    )
    assert report.cause == "cudnn-major-mismatch"
    assert "torch" in str([report.first["summary"], report.first["evidence"]]).lower()


def test_only_errors_after_the_last_change_count():
    report = explain(
        NO_CUDA,
        "$ pip install torch==2.4.1 --index-url https://download.pytorch.org/whl/cu121",
        "RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU",
    )
    assert report.cause == "driver-missing"
    assert "cpu-only-build" not in causes(report)


def test_the_last_version_counts():
    report = explain("Successfully installed torch-2.1.2", "Successfully installed torch-2.4.1", NO_ENGINES)
    assert report["frameworks"][0]["version"] == "2.4.1"


def test_noise_is_a_note_and_hides_no_error():
    noise = [
        "E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory for plugin "
        "cuDNN when one has already been registered",
        "W py_utils.cc:38] TF-TRT Warning: Could not find TensorRT",
        "The NVIDIA driver's CUDA version is 12.4 which is older than the ptxas CUDA version (12.8.61).",
        "Unable to initialize backend 'tpu': INTERNAL: Failed to open libtpu.so: libtpu.so: "
        "cannot open shared object file: No such file or directory",
    ]
    report = explain(*noise)
    assert (report.status, report.errors, report.warnings) == (0, [], [])
    assert causes(report).count("harmless-message") == len(noise)
    assert explain(*noise, OLD_CUDNN).cause == "library-too-old"


@pytest.mark.parametrize(
    "failure",
    [
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB",
        "RuntimeError: Expected all tensors to be on the same device, but found at least two devices",
        "RuntimeError: CUDA error: device-side assert triggered\ncuDNN error: CUDNN_STATUS_EXECUTION_FAILED",
    ],
)
def test_a_fault_of_the_program_is_not_the_installations(failure):
    report = explain(TORCH_FRAME, failure, "torch==2.4.1+cu121", smi())
    assert (report.status, report.errors) == (0, [])
    assert report.first["cause"] == "not-installation"


def test_nothing_recognised_is_not_all_is_well():
    report = explain("KeyError: 'learning_rate'")
    assert (report.status, causes(report)) == (0, ["undetermined"])
    assert "does not mean that all is well" in report.first["summary"]
    assert report.first["confirm"] == "cuwhy check"


def test_rivals_come_with_the_command_that_decides():
    report = explain(NO_ENGINES)
    rivals = report.with_severity("error")
    assert report.status == 1
    assert len(rivals) == len(set(report.errors)) > 1
    for rival in rivals:
        assert rival["confidence"] != "certain"
        assert rival["confirm"].startswith("cuwhy ")
        assert {fix["proof"] for fix in rival["fixes"]} <= {"predicted"}


def test_a_message_with_one_meaning_is_certain():
    report = explain(NO_CUDA)
    assert report.errors == ["cpu-only-build"]
    assert (report.first["confidence"], report.first["confirm"]) == ("certain", None)


def test_markdown_is_a_reply_that_a_paste_cannot_break_out_of():
    reply = run(f"{NO_ENGINES} ``` <img src=x> @everyone\n", "--markdown").stdout
    before, quoted, after = reply.split("````")
    assert "cause** (`" in before
    assert "line 1: " + NO_ENGINES in quoted
    assert "<img" not in before + after
    assert "**Also possible**" in after
    assert "pip list" in after and "cuwhy" not in after


def test_here_makes_a_guess_certain(machine, jax_env):
    machine.remove(f"{jax_env.site}/nvidia/cudnn/lib/libcudnn_engines_precompiled.so.9")
    report = machine.report("explain", "--here", input=NO_ENGINES)
    assert (report.errors, report.first["confidence"]) == (["library-missing"], "certain")
    assert "line 1" in places(report.first)


def test_here_says_when_this_machine_is_not_to_blame(machine, env):
    frameworks.jax(env)
    env.pip_cuda()
    report = machine.report("explain", "--here", input=NO_ENGINES)
    assert (report.errors, report.warnings) == ([], ["undetermined"])
    assert report.first["confirm"].startswith("cuwhy trace")
