"""NVIDIA's kernel module, as a file."""

import lzma
import struct


def module_file(version, kernel, is_open, is_signed):
    """A relocatable ELF file with only a .modinfo section."""
    notes = [f"version={version}", f"license={'Dual MIT/GPL' if is_open else 'NVIDIA'}", "srcversion=0F1E2D"]
    notes += ["name=nvidia", f"vermagic={kernel} SMP preempt mod_unload modversions "]
    info, names = "".join(f"{it}\0" for it in notes).encode(), b"\0.modinfo\0.shstrtab\0"
    body = (info + names).ljust(512, b"\0")
    header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 1, 62, 1, 0, 0, 576, 0, 64, 0, 0, 64, 3, 2)
    sections = [(0, 0, 0, 0, 0, 0), (1, 1, 2, 0, 64, len(info)), (10, 3, 0, 0, 64 + len(info), len(names))]
    table = b"".join(struct.pack("<IIQQQQIIQQ", *it, 0, 0, 1, 0) for it in sections)
    return header + body + table + (bytes(32) + b"~Module signature appended~\n" if is_signed else b"")


def compressed(path, data):
    if path.endswith(".xz"):
        return lzma.compress(data, check=lzma.CHECK_CRC32, preset=0)
    if not path.endswith(".zst"):
        return data
    # A true frame, of raw blocks so short that no text shows through.
    blocks = [data[at : at + 4] for at in range(0, len(data), 4)]
    heads = [(len(it) << 3 | (n == len(blocks))).to_bytes(3, "little") for n, it in enumerate(blocks, 1)]
    return b"\x28\xb5\x2f\xfd\x00\x50" + b"".join(head + it for head, it in zip(heads, blocks, strict=True))
