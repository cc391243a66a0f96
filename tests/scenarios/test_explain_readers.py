"""Each kind of output that people paste gives its facts, at their lines."""

import pytest

from test_explain import NO_CUDA, NO_ENGINES, TORCH_FRAME, explain, not_found, places, run, smi

# With the line that tells which CUDA the driver knows.
SMI_LAYOUTS = {
    "table": (smi("470.82.01", "11.4", "Tesla T4"), 2),
    "query": (
        "==============NVSMI LOG==============\n\nDriver Version      : 470.82.01\n"
        "CUDA Version        : 11.4\nGPU 00000000:00:04.0\n    Product Name    : Tesla T4",
        4,
    ),
    "csv": ("name, driver_version\nTesla T4, 470.82.01", 2),
    "csv, other columns": ("driver_version, power.limit, name\n470.82.01, 350.00, Tesla T4", 2),
    "csv, from a spreadsheet": ('"name";"driver_version"\n"Tesla T4";"470.82.01"', 2),
    "csv, with tabs": ("name\tdriver_version\nTesla T4\t470.82.01", 2),
    "csv, in columns": (
        "driver_version  power.limit [W]  name\n470.82.01       70.00 W          Tesla T4",
        2,
    ),
    "version and list": (
        "NVIDIA-SMI version  : 470.82.01\nCUDA Version        : 11.4\nGPU 0: Tesla T4 (UUID: GPU-0a1b2c3d)",
        2,
    ),
    "collect_env": ("GPU models and configuration: GPU 0: Tesla T4\nNvidia driver version: 470.82.01", 2),
    "prose": ("The box has a T4 in it,\nand the driver is 470.82.01 I think", 2),
}
# The last line of each names cuDNN 9.4.
CUDNN_SIGHTINGS = {
    "pip list": "Package            Version\n------------------ --------\nnvidia-cudnn-cu12  9.4.0.58",
    "pip freeze": "numpy==1.26.4\nnvidia-cudnn-cu12==9.4.0.58",
    "pip install": "Collecting six\nSuccessfully installed nvidia-cudnn-cu12-9.4.0.58 six-1.16.0",
    "pip, satisfied": "Requirement already satisfied: nvidia-cudnn-cu12>=9 in ./lib (from x) (9.4.0.58)",
    "pip show": "Name: nvidia-cudnn-cu12\nVersion: 9.4.0.58",
    "uv": "Installed 1 package in 9ms\n - nvidia-cudnn-cu12==8.9.7.29\n + nvidia-cudnn-cu12==9.4.0.58",
    "conda list": "# Name   Version    Build  Channel\ncudnn    9.4.0.58   h62a6f1c_2    conda-forge",
    "conda export": "dependencies:\n  - cudnn=9.4.0.58=h62a6f1c_2",
    "pip command": "$ python -m pip install -U 'nvidia-cudnn-cu12==9.4.0.58'",
    "conda command": "mamba install -c conda-forge cudnn=9.4",
    "wheel": "Downloading nvidia_cudnn_cu12-9.4.0.58-py3-none-manylinux2014_x86_64.whl (500 MB)",
    "dpkg": "ii  libcudnn9-cuda-12   9.4.0.58-1   amd64   cuDNN runtime libraries",
    "header": "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 4",
    "ls": "lrwxrwxrwx 1 root root 17 libcudnn.so.9 -> libcudnn.so.9.4.0",
    "prose": "Yesterday I put cuDNN v9.4 on it.",
    "module list": "Currently Loaded Modules:\n  1) gcc/11.2   2) cuda/12.1   3) cudnn/9.4.0",
    "module load": "module load CUDA/12.1.1 cuDNN/9.4.0.58-CUDA-12.1.1",
    "issue form": "### cuDNN version\n\n9.4.0",
}


def line_after_error(text):
    """The place of the last line of `text`, when one line comes before it."""
    return f"line {len(text.splitlines()) + 1}"


def framework(report):
    return {key: value for key, value in report["frameworks"][0].items() if value}


@pytest.mark.parametrize("layout", SMI_LAYOUTS)
def test_driver_and_gpu(layout):
    text, line = SMI_LAYOUTS[layout]
    report = explain(text, "torch==2.5.1+cu124", "RuntimeError: No CUDA GPUs are available")
    assert report["driver"] == {"version": "470.82.01", "cuda": "11.4"}
    assert [it["capability"] for it in report["gpus"]] == [75]
    assert report.cause == "driver-too-old"
    assert f"line {line}" in places(report.first)


@pytest.mark.parametrize("kind", CUDNN_SIGHTINGS)
def test_an_installed_library(kind):
    report = explain(not_found("libcudnn.so.8"), CUDNN_SIGHTINGS[kind])
    assert report.cause == "cudnn-major-mismatch"
    assert "9.4" in report.story
    assert line_after_error(CUDNN_SIGHTINGS[kind]) in places(report.first)


def test_nvcc():
    report = explain(
        not_found("libcudart.so.12"),
        "nvcc: NVIDIA (R) Cuda compiler driver",
        "Cuda compilation tools, release 11.7, V11.7.99",
        "Build cuda_11.7.r11.7/compiler.31442593_0",
    )
    assert report.cause == "cuda-major-mismatch"
    assert "line 3" in places(report.first)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pip install torch==2.3.1 --index-url https://download.pytorch.org/whl/cu118", "torch 2.3.1 11.8"),
        ("Using cached torch-2.2.2%2Bcu118-cp310-cp310-linux_x86_64.whl", "torch 2.2.2 11.8"),
        ("pytorch   2.2.2   py3.10_cuda11.8_cudnn8.7.0_0   pytorch", "torch 2.2.2 11.8"),
        ('pip install "jax[cuda11_pip]==0.4.20"', "jax 0.4.20 11.8"),
        ("### TensorFlow version\n\n2.13.0", "tensorflow 2.13.0 11.8"),
        ("We are on TF 2.13.0. TF 2.9.1 worked.", "tensorflow 2.13.0 11.8"),
        (">>> torch.__version__\n'2.1.2+cu118'", "torch 2.1.2 11.8"),
    ],
)
def test_a_framework_and_its_build(text, expected):
    assert "{name} {version} {cuda}".format(**explain(text)["frameworks"][0]) == expected


def test_print_environment_info():
    report = explain(
        "jax:    0.4.34", "jaxlib: 0.4.34", "numpy:  2.0.1", "python: 3.11.9 (main) [GCC 11.2.0]", smi()
    )
    assert framework(report).items() >= {"name": "jax", "version": "0.4.34"}.items()
    assert report["python"]["version"] == "3.11"
    assert report["driver"]["version"] == "550.54.15"


def test_collect_env():
    report = explain(
        "PyTorch version: 2.2.1",
        "CUDA used to build PyTorch: None",
        "Python version: 3.10.14 (64-bit runtime)",
        "Is CUDA available: False",
        "CUDA runtime version: 12.1.105",
    )
    assert report.cause == "cpu-only-build"
    assert "line 2" in places(report.first)
    assert (framework(report)["version"], report["python"]["version"]) == ("2.2.1", "3.10")


def test_show_config():
    report = explain(
        "CuPy Version                 : 13.3.0",
        "CUDA Build Version           : 12060",
        "CUDA Driver Version          : 11040",
    )
    assert framework(report).items() >= {"name": "cupy", "version": "13.3.0"}.items()
    assert report.cause == "driver-too-old"
    assert "line 3" in places(report.first)


def test_ldd():
    report = explain(
        "\tlibcublas.so.12 => /opt/cuda-12.2/lib64/libcublas.so.12 (0x00007f3a10000000)",
        "\tlibcufft.so.11 => not found",
    )
    assert report.load("libcublas.so.12")["path"] == "/opt/cuda-12.2/lib64/libcublas.so.12"
    assert (report.first["subject"], report.load("libcufft.so.11")["path"]) == ("cufft", None)
    assert "line 2" in places(report.first)


def test_ld_debug_takes_the_last_file_tried():
    report = explain(
        "     4172:\tfind library=libcuda.so.1 [0]; searching",
        "     4172:\t  trying file=/opt/app/lib/libcuda.so.1",
        "     4172:\t  trying file=/opt/cuda/lib64/stubs/libcuda.so.1",
    )
    assert report.load("libcuda.so.1")["path"] == "/opt/cuda/lib64/stubs/libcuda.so.1"
    assert report.cause == "driver-stub"


def test_paths_give_the_framework_and_the_python():
    report = explain("I also have jax here.", TORCH_FRAME, NO_ENGINES)
    assert (framework(report)["name"], report["python"]["version"]) == ("torch", "3.11")


def test_a_windows_path_gives_a_fix_for_windows():
    report = explain(r'  File "C:\Python312\Lib\site-packages\torch\cuda\__init__.py", line 310', NO_CUDA)
    assert report["python"]["version"] == "3.12"
    assert "pytorch.org/whl/cu" in report.commands


@pytest.mark.parametrize("command", ["conda create -n jax python=3.11", "conda install -c pytorch tqdm"])
def test_the_name_of_an_environment_or_a_channel_is_no_package(command):
    report = explain(command, not_found("libcudart.so.12"))
    assert "conda" not in " ".join(report["plans"][0]["commands"])
    assert "CPU only" not in run(f"{command}\n{not_found('libcudart.so.12')}\n").stdout


def test_a_package_is_removed_by_condas_name_for_it():
    report = explain("conda install pytorch=2.1.0", "conda remove pytorch", not_found("libcudart.so.12"))
    assert not any(it["version"] for it in report["frameworks"])
