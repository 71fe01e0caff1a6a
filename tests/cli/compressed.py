"""Compressing inputs in every format that seine reads."""

import bz2
import gzip
import lzma
import struct
import subprocess
import zlib

import pytest
from support import need, seine


def bgzf(content, block=20000, end=True):
    pieces = [content[i : i + block] for i in range(0, len(content), block)] + [b""] * end
    blocks = []
    for piece in pieces:
        packer = zlib.compressobj(wbits=-15)
        body = packer.compress(piece) + packer.flush()
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
        blocks.append(header + body + struct.pack("<II", zlib.crc32(piece), len(piece)))
    return b"".join(blocks)


def small_blocks(text, strategy=zlib.Z_DEFAULT_STRATEGY):
    """One gzip stream with a block every few thousand bytes."""
    packer = zlib.compressobj(6, wbits=31, memLevel=3, strategy=strategy)
    return packer.compress(text) + packer.flush()


def zstd(content):
    return subprocess.run(["zstd", "-qc"], input=content, capture_output=True, check=True).stdout


CODECS = {"gz": gzip.compress, "bgz": bgzf, "zst": zstd, "xz": lzma.compress, "bz2": bz2.compress}
TOOLS = {"gz": "gzip", "bgz": "gzip", "zst": "zstd", "xz": "xz", "bz2": "bzip2"}


def need_codec(suffix):
    need(TOOLS[suffix])
    if f"codec {TOOLS[suffix]}: not built in" in seine("--version").stdout.decode():
        pytest.skip(f"this build has no {TOOLS[suffix]}")
