"""A text leaves much unknown, and its fixes must not take any of that for granted."""

import pytest

from test_explain import NO_CUDA, TORCH_FRAME, explain, not_found, smi

OLD_DRIVER = "CUDA driver version is insufficient for CUDA runtime version"


def commands(report):
    return [command for fix in report.first["fixes"] for command in fix["commands"]]


def test_no_build_is_chosen_for_a_driver_of_which_nothing_is_known():
    report = explain(TORCH_FRAME, OLD_DRIVER)
    assert (report.cause, commands(report)) == ("driver-too-old", ["sudo ubuntu-drivers install"])


def test_only_an_older_cuda_helps_an_old_driver():
    assert "torch==2.5.1+cu118" in commands(explain("torch==2.5.1+cu121", TORCH_FRAME, OLD_DRIVER))[0]


def test_a_build_names_the_driver_that_it_needs_unless_the_driver_is_known():
    assert "for driver" in explain(NO_CUDA).first["fixes"][0]["summary"]
    assert "for driver" not in explain(NO_CUDA, smi()).first["fixes"][0]["summary"]


def test_a_build_that_suits_is_not_exchanged_for_its_like():
    error = "RuntimeError: Triton Error [CUDA]: device kernel image is invalid"
    report = explain(error, "torch==2.2.2+cu118", smi("470.82.01", "11.4"))
    assert not any("pip install" in it for it in commands(report))
    assert "TRITON_PTXAS_PATH" in str(report["findings"])


def test_the_wheels_for_x86_are_not_offered_on_arm():
    report = explain("on a Jetson", NO_CUDA)
    assert commands(report) == []
    assert "ARM" in report.first["fixes"][0]["summary"]


def test_a_plugin_that_a_message_names_keeps_its_cuda():
    report = explain(
        "JAX plugin jax_cuda12_plugin version 0.8.1 is installed, "
        "but it is not compatible with the installed jaxlib version 0.8.0"
    )
    assert "jax[cuda12]==0.8.0" in commands(report)[0]


@pytest.mark.parametrize(
    ("lines", "wheel"),
    [
        ([not_found("libcudnn.so.8")], "cu12"),
        ([not_found("libcudnn.so.8"), "I use CUDA 11.4"], "cu11"),
        ([not_found("libcudnn.so.8"), smi("470.82.01", "11.4")], "cu11"),
        (["Loaded runtime CuDNN library: 8.1.0 but source was compiled with: 8.6.0."], "cu11"),
    ],
)
def test_cudnn_is_chosen_for_the_cuda_that_the_text_hints_at(lines, wheel):
    assert f"nvidia-cudnn-{wheel}" in commands(explain(*lines))[0]


def test_triton_is_pointed_at_a_new_ptxas():
    error = "ptxas fatal   : Value 'sm_121a' is not defined for option 'gpu-name'"
    assert commands(explain(TORCH_FRAME, "torch==2.9.1+cu130", error))[0].startswith("export TRITON_PTXAS")


def test_a_release_that_ignores_nvidias_wheels_is_pointed_at_them():
    report = explain("tensorflow 1.15.0 on a 3070ti", "InternalError: Blas GEMM launch failed")
    assert report.cause == "gpu-unsupported"
    assert commands(report)[1].startswith("export LD_LIBRARY_PATH=")


def test_another_python_is_the_newest_that_serves():
    report = explain("Windows 11, Python 3.12, tensorflow 2.17.0")
    assert "uv venv --python 3.10 gpu-env" in commands(report)
    assert commands(report)[-1].startswith(r"$env:PATH = (gpu-env\Scripts\python -c")
