"""A driver and a PyTorch that compute, on the processor, so that `probe` has results to check."""

from pathlib import Path

import numpy as np

from rig import frameworks, host, nvidia
from rig.code import returns

ARITHMETIC = """
import time, types
def __getattr__(name):
    import numpy as np
    class Tensor(np.ndarray):
        cpu = lambda self: self
        tanh = lambda self: np.tanh(self)
    def tensor(array, device):
        assert device == "cuda"
        return np.asarray(array).view(Tensor)
    def conv2d(image, weights):
        windows = np.lib.stride_tricks.sliding_window_view(image[0, 0], (3, 3))
        result = (windows * weights[0, 0]).sum(axis=(2, 3))
        CONVOLUTION_FAULT
        return tensor(result[None, None], "cuda")
    space = types.SimpleNamespace
    return getattr(space(
        tensor=tensor,
        nn=space(functional=space(conv2d=conv2d)),
        fft=space(fft=lambda a: tensor(np.fft.fft(a), "cuda")),
        linalg=space(solve=lambda a, b: tensor(np.linalg.solve(a, b), "cuda")),
    ), name)
"""


def driver(machine, init=0, context=0):
    """Gives the machine's libcuda the calls that open a device, with these statuses."""
    library = nvidia.libcuda("570.86.15", "12.8")
    library.functions |= {"cuDeviceGet": returns(0), "cuDevicePrimaryCtxRetain": returns(context)}
    if init:
        library.functions["cuInit"] = [b"\x90" * 32, *returns(init)]
    machine.write(f"{machine.glibc.folder}/libcuda.so.570.86.15", library)


def lend_numpy(env):
    machine, package = env.machine, Path(np.__file__).parent
    for folder in filter(Path.exists, (package, package.with_suffix(".libs"))):
        machine.mounts[machine.mkdir(f"{env.site}/{folder.name}")] = folder
    for name, path in host.libraries_of(*package.glob("*core/_multiarray_umath*.so")).items():
        if not path.startswith(str(package)):
            machine.borrow(f"{machine.glibc.folder}/{name}", path)


def computing_torch(env, convolution_fault="pass", *, with_numpy=True):
    """PyTorch and its wheels. `convolution_fault` is a statement that may raise, or spoil `result`."""
    frameworks.torch(env)
    env.pip_cuda()
    if with_numpy:
        lend_numpy(env)
    with env.machine.path(f"{env.site}/torch/__init__.py").open("a") as source:
        source.write(ARITHMETIC.replace("CONVOLUTION_FAULT", convolution_fault))
