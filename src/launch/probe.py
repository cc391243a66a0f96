"""One step of `cuwhy probe`, run by the target's own Python: FRAMEWORK STEP [LIBRARY...].

It ends normally if the step passes, and with status 77 if the step cannot be done with this framework.
It must run on every Python 3 that a framework has had.
"""

import contextlib
import ctypes
import importlib.util
import os
import sys
from typing import Any, Callable, Dict, List

SKIPPED = 77
LOAD_WITH_ALTERED_SEARCH_PATH = 8

# From cuDNN's headers.
TENSOR_DESCRIPTOR = 17
BYTE_ALIGNMENT, DATA_TYPE, DIMENSIONS, STRIDES, UNIQUE_ID = 900, 901, 902, 903, 906
TYPE_DATA_TYPE, TYPE_INT64 = 1, 3

DRIVER_ERRORS = {
    2: "OUT_OF_MEMORY",
    34: "STUB_LIBRARY",
    46: "DEVICE_UNAVAILABLE",
    100: "NO_DEVICE",
    802: "SYSTEM_NOT_READY",
    803: "SYSTEM_DRIVER_MISMATCH",
    804: "COMPAT_NOT_SUPPORTED_ON_DEVICE",
}


def expect(status: int, call: str) -> None:
    if status != 0:
        name = DRIVER_ERRORS.get(status, "UNKNOWN")
        raise RuntimeError(f"failed call to {call}: CUDA_ERROR_{name} ({status})")


def start(framework: str) -> Any:
    """Import it, and let it do its own preloading."""
    module = importlib.import_module(framework)
    if framework == "jax":
        for plugin in ("jax_plugins.xla_cuda13", "jax_plugins.xla_cuda12"):
            try:
                getattr(importlib.import_module(plugin), "_load_nvidia_libraries", lambda: None)()
            except ImportError:
                continue
    return module


def open_library(name: str) -> Any:
    """On Windows as native code would, looking on PATH, and else as Python would."""
    if os.name == "nt" and sys.version_info >= (3, 8):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name, winmode=LOAD_WITH_ALTERED_SEARCH_PATH if os.path.isabs(name) else 0)
    return ctypes.CDLL(name)


def ask_jax_for_version(library: str) -> None:
    """JAX asks for the library by its own name for it, so a wrong prediction of that name shows."""
    component = library.rpartition("/")[2].partition(".")[0][len("lib") :]
    if component not in ("cublas", "cudnn", "cufft", "cusolver", "cusparse"):
        return
    for package in ("jax_cuda13_plugin", "jax_cuda12_plugin", "jaxlib.cuda"):
        try:
            versions = importlib.import_module(package + "._versions")
        except ImportError:
            continue
        getattr(versions, component + "_get_version", lambda: None)()
        return


def use_driver(context: bool) -> None:
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    expect(driver.cuInit(0), "cuInit")
    device, handle = ctypes.c_int(), ctypes.c_void_p()
    expect(driver.cuDeviceGet(ctypes.byref(device), 0), "cuDeviceGet")
    if context:
        expect(driver.cuDevicePrimaryCtxRetain(ctypes.byref(handle), device), "cuDevicePrimaryCtxRetain")


def finalize_descriptor(cudnn: Any) -> None:
    """The smallest use of cuDNN that makes it load and check its parts. It needs no GPU."""
    print(cudnn.cudnnGetVersion())
    if not hasattr(cudnn, "cudnnBackendCreateDescriptor"):
        return
    tensor, int64, four = ctypes.c_void_p(), ctypes.c_int64, ctypes.c_int64 * 4
    statuses = [cudnn.cudnnBackendCreateDescriptor(TENSOR_DESCRIPTOR, ctypes.byref(tensor))]
    for name, kind, count, value in (
        (DATA_TYPE, TYPE_DATA_TYPE, 1, ctypes.c_int(0)),
        (DIMENSIONS, TYPE_INT64, 4, four(1, 1, 4, 4)),
        (STRIDES, TYPE_INT64, 4, four(16, 16, 4, 1)),
        (UNIQUE_ID, TYPE_INT64, 1, int64(1)),
        (BYTE_ALIGNMENT, TYPE_INT64, 1, int64(4)),
    ):
        statuses.append(cudnn.cudnnBackendSetAttribute(tensor, name, kind, int64(count), ctypes.byref(value)))
    statuses.append(cudnn.cudnnBackendFinalize(tensor))
    for part in ("Ops", "Cnn", "OpsInfer", "CnnInfer"):
        statuses.append(getattr(cudnn, f"cudnn{part}VersionCheck", lambda: 0)())
    cudnn.cudnnGetErrorString.restype = ctypes.c_char_p
    for status in statuses:
        if status != 0:
            raise RuntimeError("cudnnFinalize failed: " + cudnn.cudnnGetErrorString(status).decode())


# Each takes two 8 x 8 float32 arrays, does the work on the GPU, and gives a NumPy array.
Work = Dict[str, Callable[[Any, Any], Any]]


def jax_work(jax: Any) -> Work:
    def put(array: Any) -> Any:
        return jax.device_put(array, jax.devices("gpu")[0])

    def convolve(a: Any, b: Any) -> Any:
        return jax.lax.conv(put(a[None, None]), put(b[None, None, :3, :3]), (1, 1), "VALID")[0, 0]

    return {
        "kernel": lambda a, b: jax.jit(lambda x, y: jax.numpy.tanh(x) + y)(put(a), put(b)),
        "matmul": lambda a, b: put(a) @ put(b),
        "convolution": convolve,
        "fft": lambda a, b: jax.numpy.fft.fft(put(a)),
        "solver": lambda a, b: jax.numpy.linalg.solve(put(a), put(b)),
    }


def torch_work(torch: Any) -> Work:
    def put(array: Any) -> Any:
        return torch.tensor(array, device="cuda")

    convolve = torch.nn.functional.conv2d
    return {
        "kernel": lambda a, b: (put(a).tanh() + put(b)).cpu(),
        "matmul": lambda a, b: (put(a) @ put(b)).cpu(),
        "convolution": lambda a, b: convolve(put(a[None, None]), put(b[None, None, :3, :3]))[0, 0].cpu(),
        "fft": lambda a, b: torch.fft.fft(put(a)).cpu(),
        "solver": lambda a, b: torch.linalg.solve(put(a), put(b)).cpu(),
    }


def tensorflow_work(tf: Any) -> Work:
    def convolve(a: Any, b: Any) -> Any:
        return tf.nn.conv2d(a[None, :, :, None], b[:3, :3, None, None], 1, "VALID")[0, :, :, 0]

    tf.config.set_soft_device_placement(False)  # or it would fall back to the CPU in silence
    tf.device("/GPU:0").__enter__()
    return {
        "kernel": lambda a, b: tf.function(lambda x, y: tf.tanh(x) + y, jit_compile=True)(a, b),
        "matmul": tf.matmul,
        "convolution": convolve,
        "fft": lambda a, b: tf.signal.fft(a.astype("complex64")),
        "solver": tf.linalg.solve,
    }


def cupy_work(cupy: Any) -> Work:
    put = cupy.asarray
    return {
        "kernel": lambda a, b: (cupy.tanh(put(a)) + put(b)).get(),
        "matmul": lambda a, b: (put(a) @ put(b)).get(),
        "fft": lambda a, b: cupy.fft.fft(put(a)).get(),
        "solver": lambda a, b: cupy.linalg.solve(put(a), put(b)).get(),
    }


def compute(framework: str, step: str) -> None:
    makers = {"jax": jax_work, "torch": torch_work, "tensorflow": tensorflow_work, "cupy": cupy_work}
    # PyTorch does not require NumPy, whose results are needed here.
    can_compare = framework in makers and importlib.util.find_spec("numpy") is not None
    work = makers[framework](start(framework)).get(step) if can_compare else None
    if work is None:
        sys.exit(SKIPPED)
    numpy: Any = importlib.import_module("numpy")
    b = numpy.linspace(-1, 1, 64, dtype="float32").reshape(8, 8)
    a = b.T / 4 + 2 * numpy.eye(8, dtype="float32")
    expected = {
        "kernel": numpy.tanh(a) + b,
        "matmul": a @ b,
        "convolution": sum(a[i : i + 6, j : j + 6] * b[i, j] for i in range(3) for j in range(3)),
        "fft": numpy.fft.fft(a),
        "solver": numpy.linalg.solve(a, b),
    }[step]
    # GPUs may multiply with 10 bits of mantissa.
    if not numpy.allclose(numpy.asarray(work(a, b)), expected, rtol=2e-2, atol=2e-2):
        raise RuntimeError("the GPU's result differs from NumPy's")


def main(framework: str, step: str, libraries: List[str]) -> None:
    if step in ("driver", "context"):
        use_driver(context=step == "context")
    elif step in ("import", "load", "descriptor"):
        start(framework)
        for library in libraries:
            loaded = open_library(library)
            if framework == "jax":
                ask_jax_for_version(library)
            name = os.path.basename(library).lower()
            if step == "descriptor" and name.startswith(("libcudnn.", "libcudnn-", "cudnn64_")):
                finalize_descriptor(loaded)
    else:
        compute(framework, step)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
