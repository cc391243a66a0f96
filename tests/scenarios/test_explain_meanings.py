"""What a message or a remark proves, and what it does not."""

import pytest

from test_explain import OLD_CUDNN, explain

NO_GPUS = "RuntimeError: No CUDA GPUs are available"
NO_HANDLE = "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
STUB = "/opt/cuda/lib64/stubs/libcuda.so"


def first_fix(*lines):
    fix = explain(*lines).first["fixes"][0]
    return "\n".join([fix["summary"], *fix["commands"]])


@pytest.mark.parametrize(
    "message",
    [
        "ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0.",
        "RuntimeError: Current CUDA Device does not support bfloat16.",
        "AssertionError: fp8e4nv data type is not supported on CUDA arch < 89",
    ],
)
def test_a_number_type_that_the_gpu_lacks_is_no_fault_of_the_installation(message):
    report = explain("On a T4:", message)
    assert report.errors == [] and report["findings"][0]["cause"] == "not-installation"


@pytest.mark.parametrize(
    "warning",
    [
        "Socket creation failed : Address family not supported by protocol",
        "Call to connect timeout : Connection timed out",
        "Call to connect failed : Connection refused",
    ],
)
def test_a_socket_that_fails_gets_an_interface(warning):
    line = f"gpu3:71:90 [2] misc/socket.cc:12 NCCL WARN {warning}"
    assert explain(line).cause == "nccl-setup" and "NCCL_SOCKET_IFNAME=" in first_fix(line)


def test_another_programs_socket_is_not_nccls():
    assert (
        explain("[W socket.cpp:46] [c10d] errno: 97 - Address family not supported by protocol").errors == []
    )


@pytest.mark.parametrize("symbol", ["torch_get_num_threads", "aoti_torch_abi_version"])
def test_a_symbol_of_the_stable_abi_shows_skew(symbol):
    line = f"OSError: /v/lib/python3.12/site-packages/torchaudio/lib/_ops.so: undefined symbol: {symbol}"
    assert explain(line).cause == "package-skew"


@pytest.mark.parametrize(
    "text",
    [
        f"Mapped libcuda.so paths:\n    {STUB}",
        f"[probe] Loaded {STUB}",
        f"7f10a000-7f10c000 r-xp 00002000 08:01 4211  {STUB}",
        "CudaAPIError: [34] Call to cuInit failed",
    ],
)
def test_a_stub_that_was_loaded(text):
    assert explain(text).cause == "driver-stub"


def test_a_stub_that_is_only_there():
    assert explain("$ find /opt -name 'libcuda.so*'", STUB).errors == []


def test_a_stub_that_is_only_there_is_not_taken_to_be_on_the_path():
    message = "CUDA driver version is insufficient for CUDA runtime version"
    assert explain(message, "$ find /opt -name 'libcuda.so*'", STUB).cause == explain(message).cause
    assert explain(message, "LD_LIBRARY_PATH=/opt/cuda/lib64/stubs").cause == "driver-stub"


def test_the_kernels_word_beats_the_usual_trouble_of_nixos():
    silent = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    dropped = "NVRM: supported through the NVIDIA 470.xx Legacy drivers."
    assert explain("This is NixOS.", silent, dropped).cause == "gpu-unsupported"
    assert "/run/opengl-driver" in first_fix("This is NixOS.", "Found no NVIDIA driver on your system.")


@pytest.mark.parametrize("remark", ["I use conda-forge's jaxlib.", "This is jaxlib 0.6.2 from conda-forge."])
def test_a_remark_names_the_installer(remark):
    fix = first_fix(remark, OLD_CUDNN)
    assert "conda install" in fix and "pip install" not in fix


def test_the_installer_under_which_it_works_is_not_the_writers():
    assert "conda install" not in first_fix("It works with conda-forge's jaxlib.", "jax 0.6.2", OLD_CUDNN)


@pytest.mark.parametrize(("value", "hides"), [("3", True), ("-1", True), ("", True), ("0,1", False)])
def test_a_program_that_sets_the_visible_devices_is_what_must_change(value, hides):
    fix = first_fix(f'os.environ["CUDA_VISIBLE_DEVICES"] = "{value}"', NO_GPUS)
    assert ("the program's line" in fix) == hides


def test_a_library_that_has_answered_is_not_absent():
    line = f"E tensorflow/stream_executor/cuda/cuda_dnn.cc:329] {NO_HANDLE}"
    report = explain("tensorflow 2.2.0 and CUDA 11.0", line)
    assert report.cause == "gpu-memory-exhausted"
    assert {"library-missing", "cuda-major-mismatch"}.isdisjoint(report.errors)


def test_leftovers_of_another_cuda_do_not_stop_the_plan():
    fix = first_fix(
        "WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions. xFormers was built for:",
        "    PyTorch 2.9.1+cu128 with CUDA 1208 (you have 2.8.0+cu128)",
        "ImportError: /v/site-packages/xformers/_C.so: undefined symbol: _ZNK3c106SymInt6sym_neERKS0_",
        "Package                  Version",
        "nvidia-cudnn-cu12        9.10.2.21",
        "nvidia-cudnn-cu13        9.28.1.4",
        "nvidia-nvjitlink         13.5.79",
        "nvidia-nvjitlink-cu12    12.8.93",
        "torch                    2.8.0",
        "xformers                 0.0.33.post2",
    )
    assert "xformers==0.0.32" in fix and "https://" not in fix


def test_a_jax_that_pip_put_over_condas_is_put_back():
    fix = first_fix(
        "RuntimeError: jaxlib version 0.6.2 is newer than and incompatible with jax version 0.5.3.",
        "jax      0.6.2   pyhd8ed1ab_0               conda-forge",
        "jaxlib   0.6.2   cuda126_py312h3bf43a3_201  conda-forge",
    )
    assert "--force-reinstall --no-deps" in fix and fix.endswith(" jax==0.6.2")


def test_no_fix_removes_pips_jax_without_bringing_condas_back():
    report = explain(
        "RuntimeError: jaxlib version 0.6.2 is newer than and incompatible with jax version 0.5.3.",
        "jax      0.6.2   pyhd8ed1ab_0               conda-forge",
        "jaxlib   0.6.2   cuda126_py312h3bf43a3_201  conda-forge",
    )
    fixes = [fix["commands"] for it in report["findings"] for fix in it["fixes"]]
    removing = [it for it in fixes if it and "uninstall" in it[0]]
    assert removing and all(it[-1].endswith(" jax") for it in removing)
