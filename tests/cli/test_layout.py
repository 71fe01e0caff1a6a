"""Which folders may include which headers."""

import re

import pytest
from support import ROOT

SOURCES = {
    str(path.relative_to(ROOT)): re.findall(
        r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE
    )
    for folder in ("src", "kernels", "mpi")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cu", ".cuh")
}

ONLY_IN = {
    r"cuda|cub/|cooperative_groups|kernels/cuda/": ("kernels/cuda/", "mpi/nccl.c"),
    r"nccl": ("mpi/",),
    r"mpi\.h|seine_mpi\.h|mpi/ranks\.h": ("mpi/", "src/include/seine_mpi.h"),
    r"hwloc|src/topo/machine\.h": ("src/topo/",),
    r"immintrin|kernels/cpu/level/": ("kernels/cpu/level/",),
    r"zlib\.h|isa-l|zstd\.h|lzma\.h|bzlib\.h": ("src/io/codecs/", "src/bench/synthetic.c"),
    r"src/core/": ("src/core/", "src/bench/", "mpi/ranks.c"),
    r"src/io/": ("src/io/", "src/core/", "src/bench/"),
}


@pytest.mark.parametrize("pattern", ONLY_IN)
def test_headers_stay_in_their_folders(pattern):
    users = [
        name
        for name, headers in SOURCES.items()
        if any(re.match(pattern, header) for header in headers)
    ]
    assert users
    assert [name for name in users if not name.startswith(ONLY_IN[pattern])] == []


def test_the_maths_depends_on_nothing():
    headers = {
        header
        for name, used in SOURCES.items()
        if name.startswith("kernels/math/")
        for header in used
    }
    assert {header for header in headers if not header.startswith("kernels/math/")} == {
        "stdbool.h",
        "stdint.h",
    }
