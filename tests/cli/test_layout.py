"""Which folders may include which headers."""

import graphlib
import re

import pytest
from support import ROOT

SOURCES = {
    str(path.relative_to(ROOT)): re.findall(
        r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE
    )
    for folder in ("src", "kernels", "mpi", "bench")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cu", ".cuh")
}

ONLY_IN = {
    r"cuda|cub/|cooperative_groups|kernels/cuda/": ("kernels/cuda/", "mpi/nccl.c"),
    r"nccl": ("mpi/",),
    r"mpi\.h|seine_mpi\.h|mpi/ranks\.h": ("mpi/", "src/include/seine_mpi.h"),
    r"hwloc": ("src/topo/",),
    r"immintrin|kernels/cpu/level/": ("kernels/cpu/level/",),
    r"zlib\.h|isa-l|zstd\.h|lzma\.h|bzlib\.h": ("src/io/codecs/", "bench/input_files.c"),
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


# A folder includes only from itself and from those before it.
ORDER = [
    "src/include/",
    "kernels/math/",
    "src/base/",
    "kernels/backend/",
    "kernels/",
    "src/io/",
    "src/topo/",
    "src/runtime/",
    "mpi/",
    "src/inflate/",
    "src/stages/",
    "src/pipeline/",
    "src/index/",
    "src/build/",
    "src/kraken/",
    "src/taxonomy/",
    "src/compare/",
    "src/cluster/",
    "src/samples/",
    "src/reads/",
    "src/profile/",
    "src/classify/",
    "src/build_kraken/",
    "src/cli/",
    "bench/",
]


def place_of(name):
    return next(i for i, folder in enumerate(ORDER) if name.startswith(folder))


def test_folders_include_only_from_earlier_ones():
    assert [
        (name, header)
        for name, headers in SOURCES.items()
        for header in headers
        if header in SOURCES and place_of(header) > place_of(name)
    ] == []


def test_no_files_include_each_other_in_a_circle():
    """A source file and its header count as one."""
    uses = {}
    for name, headers in SOURCES.items():
        own = name.rpartition(".")[0]
        used = {header.rpartition(".")[0] for header in headers if header in SOURCES}
        uses.setdefault(own, set()).update(used - {own})
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) == len(uses)
