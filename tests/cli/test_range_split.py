"""One sample in ranges, over threads and ranks: the same results and messages as in one piece."""

import gzip
import random

import pytest
from compressed import bgzf
from sequences import bases, fasta, fastq, wrap
from support import in_chunks, read, read_json, refused, seine, write

IN_ONE_PIECE = ["--backend", "cpu", "-t", 1]


def screen(refs, *inputs, options=(), **how):
    outputs = ["-o", "out1", "-O", "out2", "--rest", "rest.gz", "--rename", "-s", "s.json"]
    seine("filter", "-d", refs.index, *inputs, *outputs, *options, **how)
    counts = [read_json("s.json")[key] for key in ("seqs_in", "seqs_out", "bp_in", "bp_out")]
    return read("out1"), read("out2"), gzip.decompress(read("rest.gz")), counts


def drifting_mates(refs, dice, count):
    """Their lengths change in opposite ways, so that ranges of the two files never line up."""
    names = [name for name, _ in refs.reads(dice, count)]
    return [
        [
            (f"{name}/{mate}", refs.piece(dice, size) if "in" in name else bases(dice, size))
            for i, name in enumerate(names)
            for size in [60 + 150 * (i if mate == 1 else count - i) // count]
        ]
        for mate in (1, 2)
    ]


@pytest.mark.parametrize("ranks", [0, 2, 3, 5])
@pytest.mark.parametrize("pack", [bytes, lambda text: bgzf(text, 777)], ids=["plain", "bgzf"])
def test_pairs_whose_ranges_do_not_line_up(refs, dice, pack, ranks):
    first, second = drifting_mates(refs, dice, 1500)
    write("1", pack(fastq(first).encode()))
    write("2", pack(fastq(second).encode()))
    write("both", pack(fastq(one for pair in zip(first, second) for one in pair).encode()))
    expected = screen(refs, "1", "2", options=IN_ONE_PIECE)
    for inputs in (["1", "2"], ["both"]):
        assert screen(refs, *inputs, env=in_chunks(4001), ranks=ranks) == expected
        assert all(rank["batches"] for rank in read_json("s.json")["ranks"])


@pytest.mark.parametrize("ranks", [0, 3])
@pytest.mark.parametrize("layout", [fasta, fastq])
def test_ranges_cut_at_every_offset_of_a_record(refs, dice, layout, ranks):
    """Records have one size, which shares no factor with the ranges'."""
    reads = [(f"{i:04}", letters) for i, (_, letters) in enumerate(refs.reads(dice, 400, 46))]
    text = layout(reads).replace("+\nI", "+\n@")
    assert len(text) // 400 in (53, 102)
    write("reads", text)
    for size in (7, 103):
        seine("query", refs.index, "reads", "-o", "out", env=in_chunks(size), ranks=ranks)
        assert read("out") == seine("query", refs.index, stdin=text.encode()).stdout


def spoil(kind, text, at):
    start = text.index("\n@", at) + 1
    decoy = f"@odd\n{'A' * 7000}\n+\n{wrap('@dAC+II' * 1000, 7).replace('@dAC+II', '@d|AC|+|II')}"
    return {
        "letter": text[:start] + "@bad\nAC!T\n+\nIIII\n" + text[start:],
        "cut": text[:at],
        "extra": text[:start] + "@extra\nACGT\n+\nIIII\n" + text[start:],
        "short": text[:start],
        "decoy": text[:start] + decoy.replace("|", "\n") + text[start:],
    }[kind]


@pytest.mark.parametrize("kind", ["letter", "cut", "extra", "short", "decoy"])
@pytest.mark.parametrize("mate", [0, 1])
def test_trouble_is_reported_as_on_one_rank(refs, kind, mate):
    dice = random.Random(kind)
    texts = [fastq(reads) for reads in drifting_mates(refs, dice, 900)]
    texts[mate] = spoil(kind, texts[mate], dice.randrange(50000, 200000))
    for name, text in zip("12", texts):
        write(name, bgzf(text.encode(), 1500) if mate else text)
    for command in (["filter", refs.index, "1", "2"], ["query", refs.index, "1", "2"]):
        results = []
        for how in ({}, {"env": in_chunks(2000)}, {"env": in_chunks(2000), "ranks": 3}):
            done = seine(*command, "-o", "out", "-q", code=None, **how)
            said = [
                line.split("error: ")[1] for line in done.stderr.splitlines() if "error: " in line
            ]
            results.append(
                [line.split(": ", line.startswith("rank "))[-1] for line in said] or read("out")
            )
        assert results[1:] == results[:1] * 2


def test_files_that_split_among_files_that_do_not(refs, dice):
    texts = [fastq(refs.reads(dice, 300)).encode() for _ in range(4)]
    packed = [texts[0], gzip.compress(texts[1]), bgzf(texts[2], 900, end=False), texts[3][:-1]]
    paths = [write(f"{i}.fq", content) for i, content in enumerate(packed)]
    write("sheet", "sample,fastq_1\n" + "".join(f"s,{path}\n" for path in paths))
    expected = seine("filter", refs.index, "--rename", stdin=b"".join(texts)).stdout
    seine("filter", refs.index, "--samples", "sheet", "--rename", env=in_chunks(1000), ranks=3)
    assert gzip.decompress(read("s.fastq.gz")) == expected


@pytest.mark.parametrize("ranks", [2, 5])
def test_whole_files_are_dealt_to_the_ranks(refs, dice, ranks):
    paths = [
        write(f"in/{i:02}.fq.gz", gzip.compress(fastq(refs.reads(dice, 200 + i)).encode()))
        for i in range(20)
    ]
    write("in/09_plain.fq", fastq(refs.reads(dice, 90)))
    expected = seine("query", refs.index, "in", "--bed", "bed").stdout, read("bed")
    outputs = ["-o", "out.gz", "--bed", "bed", "-s", "s.json"]
    seine("query", refs.index, "in", *outputs, env=in_chunks(9000), ranks=ranks)
    assert (gzip.decompress(read("out.gz")), read("bed")) == expected
    files = [rank["files"] for rank in read_json("s.json")["ranks"]]
    assert sum(files) == 21
    assert min(files) == 20 // ranks
    write(paths[17], gzip.compress(fastq(refs.reads(dice, 200)).encode()[:-9]))
    refused("query", refs.index, "in", "-o", "x", ranks=ranks, says="in/17.fq.gz: record 200")
