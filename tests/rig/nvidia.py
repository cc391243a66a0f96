"""NVIDIA's files: their names, dependencies and version bytes are the real ones', and they really load."""

import json
import struct
from typing import NamedTuple

from .code import call, function, opens, returns, stores, u32
from .elf import Elf

LIBC = ["libdl.so.2", "libc.so.6"]
SUBLIBRARY_LOADING_FAILED = 1008
CUDNN_8_PARTS = ["ops_infer", "cnn_infer", "ops_train", "cnn_train", "adv_infer", "adv_train"]
CUDNN_9_EXPORTS = {
    "engines_precompiled": "BackendEnginesPreCompiled",
    "heuristic": "Heuristic",
    "engines_runtime_compiled": "BackendEnginesRuntimeCompiled",
}
CUDNN_9_ENGINES = list(CUDNN_9_EXPORTS)


class Component(NamedTuple):
    stem: str
    folder: str  # under nvidia/ in a wheel
    conda: str
    sonames: dict  # by CUDA major


COMPONENTS = {
    "cudart": Component("cudart", "cuda_runtime", "cuda-cudart", {11: "11.0", 12: "12", 13: "13"}),
    "cublas": Component("cublas", "cublas", "libcublas", {11: "11", 12: "12", 13: "13"}),
    "cufft": Component("cufft", "cufft", "libcufft", {11: "10", 12: "11", 13: "12"}),
    "curand": Component("curand", "curand", "libcurand", {11: "10", 12: "10", 13: "10"}),
    "cusolver": Component("cusolver", "cusolver", "libcusolver", {11: "11", 12: "11", 13: "12"}),
    "cusparse": Component("cusparse", "cusparse", "libcusparse", {11: "11", 12: "12", 13: "12"}),
    "cupti": Component("cupti", "cuda_cupti", "cuda-cupti", {11: "11.{}", 12: "12", 13: "13"}),
    "nvrtc": Component("nvrtc", "cuda_nvrtc", "cuda-nvrtc", {11: "11.2", 12: "12", 13: "13"}),
    "nvjitlink": Component("nvJitLink", "nvjitlink", "libnvjitlink", {12: "12", 13: "13"}),
    "nccl": Component("nccl", "nccl", "nccl", {11: "2", 12: "2", 13: "2"}),
}


def numbers(version):
    return tuple(int(part) for part in version.split("."))


def components_of(cuda):
    return [name for name, it in COMPONENTS.items() if numbers(cuda)[0] in it.sonames]


def soname(component, cuda):
    major, minor = numbers(cuda)[:2]
    return f"lib{COMPONENTS[component].stem}.so.{COMPONENTS[component].sonames[major].format(minor)}"


def release(component, cuda):
    """A plausible version for the component that came with this CUDA."""
    major, minor = numbers(cuda)[:2]
    own = int(COMPONENTS[component].sonames[major].split(".")[0])
    if component == "nccl":
        return f"2.{18 + minor}.1"
    return f"{own}.{minor if own == major else minor + 4}.1"


def encoded(component, version):
    """A version as the component's getter returns it."""
    major, minor, patch = (*numbers(version), 0)[:3]
    if component in ("cudart", "driver"):
        return major * 1000 + minor * 10
    wide = component in ("cublas", "nccl") or (component == "cudnn" and major >= 9)
    return major * (10_000 if wide else 1000) + minor * 100 + patch


def library(component, cuda, runpath="$ORIGIN", version=None):
    """One component of a CUDA release, as {file name: Elf}."""
    major, minor = numbers(cuda)[:2]
    number = encoded(component, version or release(component, cuda))
    main = Elf(soname(component, cuda), needed=[*LIBC], runpath=runpath)
    files = [main]
    match component:
        case "cudart":
            main.functions = {"cudaRuntimeGetVersion": stores(number), "cudaMalloc": returns(0)}
        case "cublas":
            getter = {"cublasLtGetVersion": returns(number)}
            files.append(Elf(f"libcublasLt.so.{major}", needed=[*LIBC], runpath=runpath, functions=getter))
            main.needed.insert(0, files[1].soname)
            main.functions = {"cublasCreate_v2": returns(0)}
        case "cufft" | "cusolver" | "nccl":
            main.functions = {f"{component}GetVersion": stores(number)}
        case "nvrtc":
            files.append(Elf(f"libnvrtc-builtins.so.{major}.{minor}"))
            compiles = function(opens(files[1].soname))
            main.functions = {"nvrtcVersion": stores(major, minor), "nvrtcCompileProgram": compiles}
        case "nvjitlink":
            main.functions = {f"__nvJitLinkCreate_{major}_{it}": returns(0) for it in range(minor + 1)}
            main.functions["nvJitLinkVersion"] = stores(major, minor)
        case "cusparse" if major >= 12:
            main.needed.insert(0, soname("nvjitlink", cuda))
            main.imports = [f"__nvJitLinkCreate_{major}_{minor}"]
    if component == "cusolver":
        main.needed[:0] = [soname("cublas", cuda), soname("cusparse", cuda)]
    return {it.soname: it for it in files}


def cudnn(version, cuda):
    """The shim and its parts, as {file name: Elf}. Parts of different minor releases do not link.

    `cudnnBackendFinalize` loads all the parts, and returns 1008 if one does not load.
    """
    major, minor, patch = numbers(version)[:3]
    number = encoded("cudnn", version)
    core_name = "graph" if major >= 9 else "ops_infer"
    internal = f"_ZN5cudnn8internal3v{major}{minor % 10}E{minor}"
    files = {}

    def part(name, **fields):
        file = f"libcudnn{name and '_'}{name}.so.{major}"
        files[file] = Elf(file, needed=[*LIBC], runpath="$ORIGIN", **fields)
        if name not in ("", core_name):
            files[file].needed.insert(0, f"libcudnn_{core_name}.so.{major}")
            files[file].imports = [internal]
        return files[file]

    def load(name, then=None):
        endings = [f".9.{minor}.{patch}", f".9.{minor}", ".9", ""] if major >= 9 else [".8"]
        names = [f"libcudnn_{name}.so{ending}" for ending in endings]
        return opens(*names, then=then, failure=SUBLIBRARY_LOADING_FAILED)

    shim = part("", functions={"cudnnGetVersion": function(load(core_name, "cudnnGetVersion"))})
    shim.functions["cudnnCreate"] = function(load(core_name))
    for name in ["graph", "ops", "cnn", "adv"] if major >= 9 else CUDNN_8_PARTS:
        symbol = f"cudnn_{name}_infer_version" if name in ("ops", "adv") else f"cudnn_{name}_version"
        part(name, objects={symbol: bytes([patch, minor, major, 0])})
    core = files[f"libcudnn_{core_name}.so.{major}"]
    core.functions = {
        "cudnnGetVersion": returns(number),
        "cudnnGetCudartVersion": returns(encoded("cudart", cuda)),
        internal: returns(0),
    }
    if major < 9:
        shim.functions["cudnnBackendFinalize"] = function(*map(load, CUDNN_8_PARTS))
        return files

    # The shim's version is in the arguments with which it prints the names that it tries.
    arguments = b"\x41\xb8" + u32(major) + b"\x41\xb9" + u32(minor) + bytes([0x6A, patch])
    shim.functions = {"format_name": [b"\x90" * 32, arguments, b"\x58\xc3", b"\x90" * 32], **shim.functions}
    shim.functions["cudnnBackendFinalize"] = function(
        load("graph", "cudnnBackendFinalize"), load("ops"), load("cnn"), load("adv")
    )
    core.functions["cudnnBackendFinalize"] = function(*map(load, CUDNN_9_ENGINES))
    for name in CUDNN_9_ENGINES:
        functions = {"check_caller": [b"\x81\xff" + u32(number) + b"\x74\x00\xc3"]}
        if minor >= 28:  # The check is passed the numbers one by one, and lies beside an empty export.
            last = b"\x41\xb9" + u32(patch) if patch else b"\x45\x31\xc9"
            passing = last + b"\x49\xb8" + u32(major) + u32(minor) + b"\xc3"
            functions = {f"dummy{CUDNN_9_EXPORTS[name]}Symbol": [b"\xc3"], "check_caller": [passing]}
        engine = part(name, functions=functions)
        if minor >= 4:
            engine.version_needs = {"libc.so.6": ["GLIBC_2.27"]}
    return files


def ptxas(version):
    major, minor = numbers(version)[:2]
    banner = f"Cuda compilation tools, release {major}.{minor}, V{version}\n"
    return Elf(needed=[*LIBC], functions={"_start": [b"\x31\xff", *call("exit")]}, rodata=banner.encode())


def libcuda(version, cuda, compatible_with=()):
    """The user-mode driver; with branches in `compatible_with`, a forward-compatibility one."""
    functions = {
        "cuInit": function([b"\x90" * 32]),
        "cuDriverGetVersion": stores(encoded("driver", cuda)),
        "cuDeviceGetCount": stores(1),
    }
    note = {"format": 1, "CUDA version": cuda, "driver": list(compatible_with), "device": [1, 2, 7]}
    return Elf(
        "libcuda.so.1",
        needed=[*LIBC],
        functions=functions,
        rodata=f"Version {version}. Copyright (c) NVIDIA Corporation".encode(),
        nvidia_note=json.dumps(note, separators=(",", ":")).encode() if compatible_with else b"",
    )


def stub_libcuda():
    return Elf("libcuda.so.1", functions={"cuInit": returns(34)})


def fatbin(sass, ptx=None, ptx_isa="8.0"):
    """GPU code for the capabilities in `sass`, of which "90a" is specific to one GPU, and PTX for `ptx`.

    "100f" is bound to its family.
    """
    major, minor = numbers(ptx_isa)
    records = b""
    for kind, capability in [*((2, str(it)) for it in sass), *([(1, str(ptx))] if ptx else [])]:
        flags = {"a": 0x100000, "f": 0x200000}.get(capability[-1], 0)
        version = (minor, major) if kind == 1 else (8 if major >= 9 else 7, 1)
        fields = (kind, 0x101, 64, 8, 0, 0, *version, int(capability.rstrip("af")), 0, 0, flags)
        records += struct.pack("<HHIQIIHHIIIQ", *fields).ljust(64 + 8, b"\0")
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(records)) + records
