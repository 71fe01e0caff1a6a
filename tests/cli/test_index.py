"""The index file: stored fixtures, the documented layout, and damage."""

import itertools
import math
import struct
from pathlib import Path

import pytest
from c_programs import run_c_program
from index_format import (
    PAGE,
    REQUIRED,
    Section,
    checksums_of,
    rows_of,
    sections_of,
    with_header_field,
    with_sections,
    xxh3,
)
from sequences import bases, fasta
from support import FIXTURES, QUICK, info, read, refused, seine, table, write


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


@pytest.mark.parametrize(
    "name", ["format2_dna", "format2_no_filter", "format3_dna", "format3_no_filter"]
)
def test_stored_indexes_of_later_formats_are_read_whole(name):
    """These too are never made again. A new build must still give their sketches and markers."""
    index, source = FIXTURES / f"{name}.seine", FIXTURES / "dna.fa"
    seine("verify", index)
    facts = info(index)
    assert (facts["format_version"], facts["blacklist_files"]) == (int(name[6]), ["adapter.fa"])
    assert [(genome["name"], genome["n50"]) for genome in facts["genome_list"]] == [
        ("first", 1800),
        ("second", 1200),
    ]
    write("adapter.fa", ">adapter\nAGATCGGAAGAGCACACGTCTGAACTCCAGTCA\n")
    seine(
        "build", "--no-filter", "--per-record", "--blacklist", "adapter.fa", "-o", "x.seine", source
    )
    stored, fresh = sections_of(read(index)), sections_of(read("x.seine"))
    for tag in ("sketches", "genomes", "names", "blacklist", "contigs", "markers"):
        assert stored[tag].content == fresh[tag].content != b""
    seine("merge", "-o", "merged.seine", index)
    assert read("merged.seine") == read("x.seine") == read(FIXTURES / "format3_no_filter.seine")
    assert {row["genome"] for row in table(seine("profile", index, source, "--all").stdout)} == {
        "first",
        "second",
    }
    if name.endswith("dna"):
        assert facts["overflow_bytes"] > 0 and facts["excluded_kmers"] == 3
        for row in table(seine("query", index, source).stdout):
            assert row["hits"] == row["kmers"] != "0"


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
    assert (magic, version, bits, canonical, k, s, hashes) == (b"\x89SEINE\r\n", 3, 2, 1, 31, 28, 4)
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
    checksum_of_checksums, checksums_at = struct.unpack_from("<2Q", content, 80)
    sections = sections_of(content)
    assert content[checksums_at:] == checksums_of(sections)
    assert checksum_of_checksums == xxh3(content[checksums_at:])
    assert content[4088:4096] == struct.pack("<Q", xxh3(content[:4088]))
    assert rows_of(content)[0][:2] == (2, len(refs.genomes[0]))
    assert sections["names"].content.decode().split("\0")[:-1] == [
        str(path) for path in sorted(refs.folder.iterdir())
    ]


@pytest.mark.parametrize("ranks", [0, 3])
def test_sparse_markers_are_as_documented(dice, ranks):
    sizes = [28, 3000, 2500000, 7000, 140000, 30, 40000]
    paths = [write(f"{i}.fa", fasta([("g", bases(dice, size))])) for i, size in enumerate(sizes)]
    seine("build", "--no-filter", "-o", "x.seine", *paths, ranks=ranks)
    content = read("x.seine")
    markers = struct.iter_unpack("<QI", sections_of(content)["markers"].content)
    expected = b""
    for row in rows_of(content):
        own = [value % 2**62 for value, _ in itertools.islice(markers, row.markers)]
        sparse = own[:: max(1, math.isqrt(row.markers) // 10)]
        expected += struct.pack(f"<{len(sparse)}Q", *sparse)
    assert sections_of(content)["sparse markers"].content == expected

    sections = sections_of(content) | {"sparse markers": Section(0, 0, expected[8:])}
    refused("info", write("short.seine", with_sections(content, sections)), says="damaged")


def test_no_page_of_a_tier_holds_anything_else(refs):
    """Hosts that write into one page of a file on NFS destroy each other's bytes."""
    sections = sections_of(read(refs.index))
    assert list(sections)[:3] == ["main tier", "overflow tier", "sketches"]
    assert [section.offset % PAGE for section in sections.values()][:3] == [0, 0, 0]


def test_unknown_sections_are_passed_over_unless_required(refs):
    content = read(refs.index)
    write(
        "x.seine", with_sections(content, {"later": Section(0, 0, b"abc")} | sections_of(content))
    )
    seine("verify", "x.seine")
    for command in (["info"], ["pairs"]):
        assert seine(*command, "x.seine").stdout == seine(*command, refs.index).stdout
    write("x.seine", read("x.seine").replace(b"abc", b"abd", 1))
    refused("verify", "x.seine", says=["damaged", "later"])
    needed = {"wider blocks": Section(REQUIRED, 0, b"abc")}
    write("x.seine", with_sections(content, sections_of(content) | needed))
    refused("info", "x.seine", says=["newer seine", "'wider blocks'"])


def test_commands_read_and_check_only_the_sections_that_they_need(refs):
    content = read(refs.index)
    sections, reads = sections_of(content), refs.folder / "g2.fa"
    unread = {
        "query": ["sketches", "contigs", "markers", "sparse markers"],
        "pairs": ["main tier", "overflow tier", "sparse markers"],
    }
    for tag, section in sections.items():
        damaged = bytearray(content)
        for at in range(section.offset, section.offset + len(section.content), 1000):
            damaged[at] ^= 4
        write("x.seine", damaged)
        refused("verify", "x.seine", says=["damaged", tag])
        for command in (["query", "x.seine", reads], ["pairs", "x.seine"]):
            if tag in unread[command[0]]:
                seine(*command)
            else:
                refused(*command, "-o", "out", says=["damaged", tag])
    write("x.seine", content[:5000] + b"\1" + content[5001:])
    refused("verify", "x.seine", says="padding at byte 5000")


def test_the_padding_before_an_empty_section_is_checked(refs):
    content = read(refs.index)
    sections = {"later": Section(0, 0, b"")} | sections_of(content)
    padded = bytearray(with_sections(content, sections, padding=8))
    seine("verify", write("x.seine", padded))
    padded[4100] = 1
    refused("verify", write("x.seine", padded), says="padding at byte 4100")


def test_ranks_with_different_genomes_cannot_save_them_together():
    run_c_program("uneven_save", ranks=2)
    assert [genome["name"] for genome in info("even.seine")["genome_list"]] == ["shared"]
    assert not list(Path().glob("*uneven.seine*"))


def test_what_was_left_out_is_recorded(refs, dice):
    write("vector.fa", fasta([("v", bases(dice, 130))]))
    write("adapter.fa", fasta([("a", bases(dice, 30))]))
    left_out = ["--exclude", "vector.fa", "--blacklist", "adapter.fa"]
    seine("build", *QUICK, "-o", "x.seine", refs.folder / "g2.fa", *left_out)
    seine("merge", "-o", "merged.seine", "x.seine")
    keys = ["excluded_kmers", "exclude_files", "blacklisted_kmers", "blacklist_files"]
    assert [info("x.seine")[key] for key in keys] == [100, ["vector.fa"], 10, ["adapter.fa"]]
    assert [info("merged.seine")[key] for key in keys] == [0, [], 10, ["adapter.fa"]]
    assert [info(FIXTURES / "dna.seine")[key] for key in keys] == [None, None, 0, None]


def test_a_flipped_bit_anywhere_is_found(dice):
    content = read(FIXTURES / "dna.seine")
    main, overflow, size = struct.unpack_from("<3Q", content, 80)
    sketches = range(4096 + main + overflow, 4096 + main + overflow + size)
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
        if at in sketches:
            refused("info", "x.seine", says="x.seine")
        else:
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
        (8, "<I", 4, "newer"),
        (48, "<Q", 1 << 60, "past the limit"),
        (96, "<Q", 65, "past the limit"),
        (296, "<Q", 1 << 62, "past the limit"),
        (296, "<Q", 1 << 45, "do not follow"),
        (288, "<Q", 0, "do not follow"),
        (304, "<24s", b"main tier", "do not follow"),
        (304, "<24s", b"x" * 24, "do not follow"),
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
