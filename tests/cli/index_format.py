"""Reading and writing formats 2 and 3, from docs/index-format.md alone."""

import ctypes
import ctypes.util
import re
import struct
from collections import namedtuple

from support import ROOT

PAGE = 65536
REQUIRED, PORTABLE = 1, 2
Section = namedtuple("Section", "flags offset content")
Row = namedtuple("Row", "records bases n50 longest distinct contigs markers level flags")

_xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
_xxh3.restype = ctypes.c_uint64


def reference_code():
    """What the page's blocks of Python define."""
    names, page = {}, (ROOT / "docs/index-format.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    return names


def xxh3(content, seed=0):
    return _xxh3(bytes(content), ctypes.c_size_t(len(content)), ctypes.c_uint64(seed))


def with_header_field(content, offset, layout, value):
    changed = bytearray(content)
    struct.pack_into(layout, changed, offset, value)
    struct.pack_into("<Q", changed, 4088, xxh3(changed[:4088]))
    return changed


def sections_of(content):
    (count,) = struct.unpack_from("<Q", content, 96)
    return {
        tag.rstrip(b"\0").decode(): Section(flags, offset, content[offset : offset + size])
        for tag, flags, offset, size in struct.iter_unpack("<24s3Q", content[256:][: 48 * count])
    }


def checksums_of(sections):
    pages = [
        section.content[at : at + PAGE]
        for section in sections.values()
        for at in range(0, len(section.content), PAGE)
    ]
    return b"".join(struct.pack("<Q", xxh3(page, i)) for i, page in enumerate(pages))


def with_sections(content, sections, padding=0):
    """The same index with these sections, packed end to end after that many zeros."""
    directory, body = b"", bytes(padding)
    for tag, (flags, _, own) in sections.items():
        directory += struct.pack("<24s3Q", tag.encode(), flags, 4096 + len(body), len(own))
        body += own
    table = checksums_of(sections)
    page = content[:80] + struct.pack("<3Q", xxh3(table), 4096 + len(body), len(sections))
    page = (page.ljust(256, b"\0") + directory).ljust(4088, b"\0")
    return page + struct.pack("<Q", xxh3(page)) + body + table


def rows_of(content):
    return [
        Row(*row) for row in struct.iter_unpack("<7Q2I", sections_of(content)["genomes"].content)
    ]
