"""The index file: stored fixtures, the documented layout, and damage."""

import ctypes
import ctypes.util
import struct

import pytest
from support import FIXTURES, info, read, refused, seine, table, write


def xxh3(content, seed=0):
    function = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
    function.restype = ctypes.c_uint64
    return function(bytes(content), ctypes.c_size_t(len(content)), ctypes.c_uint64(seed))


def with_header_field(content, offset, layout, value):
    changed = bytearray(content)
    struct.pack_into(layout, changed, offset, value)
    struct.pack_into("<Q", changed, 4088, xxh3(changed[:4088]))
    return changed


@pytest.mark.parametrize("alphabet", ["dna", "protein", "codon"])
def test_stored_indexes_are_read_whole(alphabet):
    """The fixtures are format 1 as first released. They are never made again."""
    index, source = (
        FIXTURES / f"{alphabet}.seine",
        FIXTURES / ("protein.fa" if alphabet == "protein" else "dna.fa"),
    )
    seine("verify", index)
    facts = info(index)
    assert (facts["format_version"], facts["alphabet"], facts["genomes"]) == (1, alphabet, 2)
    assert [(genome["name"], genome["bases"]) for genome in facts["genome_list"]] == [
        ("first", 1800),
        ("second", 1200),
    ]
    assert facts["overflow_bytes"] > 0
    for row in table(seine("query", index, source).stdout):
        assert row["hits"] == row["kmers"] != "0"
    rows = table(seine("search", index, source, "--per-record", "--top", 1).stdout)
    assert [(row["reference"], row["jaccard"]) for row in rows] == [
        ("first", "1.000000"),
        ("second", "1.000000"),
    ]


def test_the_file_is_laid_out_as_documented(refs):
    content, facts = read(refs.index), info(refs.index)
    (
        magic,
        version,
        bits,
        canonical,
        k,
        s,
        m,
        hashes,
        crowded,
        sketch_k,
        buckets,
        genomes,
        distinct,
    ) = struct.unpack_from("<8s10I2Q", content)
    assert (magic, version, bits, canonical, k, s, hashes) == (b"\x89SEINE\r\n", 1, 2, 1, 31, 28, 4)
    assert [m, crowded, sketch_k, buckets, genomes, distinct] == [
        facts[key]
        for key in (
            "minimizer",
            "crowded_above",
            "sketch_k",
            "sketch_size",
            "genomes",
            "distinct_kmers",
        )
    ]
    *sizes, checksum_of_checksums = struct.unpack_from("<7Q", content, 80)
    sections, chunks, at = [], [], 4096
    for size in sizes:
        sections.append(content[at : at + size])
        chunks += [sections[-1][i : i + 65536] for i in range(0, size, 65536)]
        at += size
    assert content[at:] == b"".join(
        struct.pack("<Q", xxh3(chunk, i)) for i, chunk in enumerate(chunks)
    )
    assert checksum_of_checksums == xxh3(content[at:])
    assert content[4088:4096] == struct.pack("<Q", xxh3(content[:4088]))
    assert struct.unpack_from("<2Q", sections[3]) == (2, len(refs.genomes[0]))
    assert sections[4].decode().split("\0")[:-1] == [
        str(path) for path in sorted(refs.folder.iterdir())
    ]


def test_a_flipped_bit_anywhere_is_found(dice):
    content = read(FIXTURES / "dna.seine")
    places = [
        *range(0, 136, 5),
        2000,
        4090,
        *range(4096, len(content), 300),
        *range(len(content) - 90, len(content), 6),
    ]
    for at in places:
        write(
            "x.seine",
            content[:at] + bytes([content[at] ^ 1 << dice.randrange(8)]) + content[at + 1 :],
        )
        refused("verify", "x.seine", says="x.seine")
        refused("query", "x.seine", FIXTURES / "dna.fa", "-o", "out", says="x.seine")


@pytest.mark.parametrize("size", [1, 100, 4096, 5000, -1])
def test_a_cut_index_is_refused(refs, size):
    write("x.seine", read(refs.index)[:size])
    refused("info", "x.seine", says=["x.seine", "truncated"])


@pytest.mark.parametrize("content", [b"", b">a\nACGT\n" * 1000])
def test_another_file_is_no_index(content):
    write("x.seine", content)
    refused("pairs", "x.seine", says="not a seine index")


@pytest.mark.parametrize(
    "offset,layout,value,says",
    [
        (8, "<I", 2, "newer"),
        (48, "<Q", 1 << 60, "past the limit"),
        (80, "<Q", 1 << 62, "past the limit"),
        (80, "<Q", 1 << 45, "truncated"),
        (48, "<Q", 1 << 27, "do not agree"),
        (20, "<I", 33, "out of range"),
        (28, "<I", 0, "out of range"),
        (12, "<I", 3, "out of range"),
    ],
)
def test_headers_with_good_checksums_and_bad_values(refs, offset, layout, value, says):
    write("x.seine", with_header_field(read(refs.index), offset, layout, value))
    refused("info", "x.seine", says=says, timeout=20)


def test_info_as_text_lists_the_genomes(refs):
    facts, genomes = seine("info", refs.index).stdout.decode().split("\n\n")
    assert dict(line.split() for line in facts.splitlines())["k"] == "31"
    assert [int(row["bases"]) for row in table(genomes)] == [len(genome) for genome in refs.genomes]
