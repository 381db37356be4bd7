"""The files that the server sends."""

import random
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from workloads import FILE_BYTES, FILES, GIB, KIB, MIB, SIZES

_NOISE: bytes = random.Random(1).randbytes(MIB)


def _small() -> Iterator[bytes]:
    yield _NOISE[:KIB]


def _numbered(size: int) -> Iterator[bytes]:
    # Each block is numbered, so that a download with two of them swapped does not compare equal.
    for index in range(size // MIB):
        yield struct.pack("<Q", index) + _NOISE[8:]


def _compressed() -> Iterator[bytes]:
    """One gzip member of 1 GiB: zeros, which expose eager inflating, then noise, which exposes eager reading."""
    yield b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"
    compressor = zlib.compressobj(wbits=-15)
    checksum = 0
    for block in (bytes(MIB), _NOISE):
        # What lies between two full flushes refers to nothing outside itself, so it can be repeated.
        packed = compressor.compress(block) + compressor.flush(zlib.Z_FULL_FLUSH)
        for _ in range(GIB // MIB // 2):
            checksum = zlib.crc32(block, checksum)
            yield packed
    yield compressor.flush() + struct.pack("<II", checksum, GIB)


_SPECIAL_BODIES: dict[str, Callable[[], Iterator[bytes]]] = {"small": _small, "compressed": _compressed}


def write_body(name: str, root: Path) -> None:
    if name == "files":
        (root / name).mkdir()
        for index in range(FILES):
            (root / name / f"{index}.bin").write_bytes(_NOISE[index : index + FILE_BYTES])
        return
    with (root / name).open("wb") as file:
        file.writelines(_SPECIAL_BODIES[name]() if name in _SPECIAL_BODIES else _numbered(SIZES[name]))
