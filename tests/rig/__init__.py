"""Mock machines for whole-program tests.

A `Machine` is a folder with a real glibc, shell and Python in it. Commands run inside it, so the host's own
CUDA is out of sight and the real loader can judge what cuwhy predicts.

    env = machine.with_gpu().venv()
    frameworks.jax(env)
    env.pip_cuda("12.8", cudnn="9.1.0")
    assert machine.check().cause == "library-too-old"
    assert machine.python("import jax; jax.convolve()").returncode != 0

code, elf     loadable x86-64 files, written byte by byte
nvidia        NVIDIA's libraries, with versions where the real ones keep them
frameworks    JAX, PyTorch and others, which load those libraries as the real ones do
environment   venvs and conda environments, with their installers' records
machine       the root folder, its driver and GPUs, and running commands in it
smi           nvidia-smi, which answers any query
hosts         a machine's bus, kernel, packages and network, for each distribution
distributions how each names its kernels and keeps their modules
kernel_module NVIDIA's module, as a file
host_faults   what can be wrong with a host
host_oddities what can be odd about one that works
host_shapes   login nodes, WSL2, gVisor, NVIDIA's image and Jetsons
host          what is borrowed from the host or fetched: the program, glibc, Python
report        cuwhy's answer
oracle        what really happens in a machine, to set beside that answer
layouts       random arrangements of libraries, for the loader model
"""
