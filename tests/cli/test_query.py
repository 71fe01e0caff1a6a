"""Building a filter and querying it, against sets of strings."""

import pytest
from sequences import bases, fasta, kmers, residues, reverse_complement
from support import QUICK, TINY_BUFFERS, on_device, read, read_json, seine, table, write

SETTINGS = [
    ("dna", 31, 28, 19, 4, False),
    ("dna", 31, 28, 16, 4, True),
    ("dna", 32, 32, 32, 8, False),
    ("dna", 21, 15, 9, 12, False),
    ("dna", 12, 11, 6, 16, False),
    ("protein", 12, 10, 6, 4, True),
    ("protein", 6, 6, 3, 8, True),
    ("codon", 10, 9, 6, 4, False),
    ("codon", 5, 4, 2, 12, True),
]


@pytest.mark.parametrize("alphabet,k,smer,minimizer,hashes,forward", SETTINGS)
def test_no_false_negative_at_any_seam(dice, alphabet, k, smer, minimizer, hashes, forward):
    make, gap = (residues, "*") if alphabet == "protein" else (bases, "N")
    # Lengths and gaps step by one, so they fall at every offset from the seams of tiny batches.
    sequences = [make(dice, length) for length in range(130)]
    sequences += [make(dice, 700 + i) + gap + make(dice, 2 * i) for i in range(0, 70)]
    write("refs.fa", fasta(enumerate(sequences)))
    options = [
        "--alphabet",
        alphabet,
        "-k",
        k,
        "--smer",
        smer,
        "--minimizer",
        minimizer,
        "--hashes",
        hashes,
    ]
    seine(
        "build",
        "-o",
        "a.seine",
        "refs.fa",
        *options,
        *QUICK,
        *["--forward"] * forward,
        env=TINY_BUFFERS,
    )
    seine("build", "-o", "b.seine", "refs.fa", *options, *QUICK, *["--forward"] * forward)
    assert read("a.seine") == read("b.seine")

    if not forward:
        in_frame = [s[: len(s) // 3 * 3] if alphabet == "codon" else s for s in sequences]
        sequences += [reverse_complement(s) for s in in_frame]
    write("reads.fa", fasta(enumerate(sequences)))
    rows = table(seine("query", "a.seine", "reads.fa", env=TINY_BUFFERS).stdout)
    assert [row["name"] for row in rows] == [str(i) for i in range(len(sequences))]
    for row, sequence in zip(rows, sequences):
        expected = sum(1 for _ in kmers(sequence, k, alphabet, both_strands=False))
        assert [int(row[key]) for key in ("length", "kmers", "hits")] == [
            len(sequence),
            expected,
            expected,
        ]


def test_forward_finds_only_the_given_strand(dice):
    genome = bases(dice, 5000)
    write("refs.fa", fasta([("g", genome)]))
    write("reads.fa", fasta([("same", genome), ("other", reverse_complement(genome))]))
    seine("build", "-o", "x.seine", "refs.fa", "--forward", *QUICK)
    same, other = table(seine("query", "x.seine", "reads.fa").stdout)
    assert int(same["hits"]) == 4970
    assert int(other["hits"]) < 50


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
@pytest.mark.parametrize("alphabet", ["dna", "codon"])
def test_bed_has_the_matching_intervals(dice, alphabet, env):
    genome = bases(dice, 6000)
    write("refs.fa", fasta([("g", genome)]))
    mosaic = (
        bases(dice, 297)
        + "NNN"
        + genome[:3000]
        + "NNN"
        + genome[3000:3033]
        + "NNN"
        + bases(dice, 99)
    )
    write("reads.fa", fasta([("none", bases(dice, 99)), ("mosaic x", mosaic), ("all", genome)]))
    seine("build", "-o", "x.seine", "refs.fa", "--alphabet", alphabet, "--fpr", "1e-4")
    seine("query", "x.seine", "reads.fa", "--bed", "hits.bed", env=env)
    assert read("hits.bed") == b"mosaic\t300\t3300\nmosaic\t3303\t3336\nall\t0\t6000\n"


def covered(sequence, known, k, width):
    """The intervals of a sequence whose k-mers are among the known ones."""
    intervals = []
    for at in range(0, len(sequence) - k * width + 1, width):
        if sequence[at : at + k * width] not in known:
            continue
        if not intervals or intervals[-1][1] < at:
            intervals.append([at, 0])
        intervals[-1][1] = at + k * width
    return intervals


@pytest.mark.parametrize("route", [{}, on_device(3001)])
@pytest.mark.parametrize("alphabet,k,width", [("dna", 32, 1), ("dna", 21, 1), ("codon", 10, 3)])
def test_parts_of_long_reads_need_not_wait_for_each_other(dice, alphabet, k, width, route):
    genome = bases(dice, 3000)
    write("refs.fa", fasta([("g", genome)]))
    seine("build", "-o", "x.seine", "refs.fa", "--alphabet", alphabet, "-k", k, "--size", "256K")

    def piece():
        at = dice.randrange(0, 2700, width)
        return genome[at : at + width * dice.randrange(k - 2, 2 * k + 4)] + "N" * width

    reads = [(f"=r{i}", "".join(piece() for _ in range(dice.choice([1, 400])))) for i in range(12)]
    known = {genome[at : at + k * width] for at in range(0, len(genome), width)}
    bed = "".join(
        f"\\x3d{name[1:]}\t{begin}\t{end}\n"
        for name, sequence in reads
        for begin, end in covered(sequence, known, k, width)
    )
    write("reads.fa", fasta(reads))
    write("reads.fq", "".join(f"@{name} x\n{s}\n+\n{'I' * len(s)}\n" for name, s in reads))
    whole = seine("query", "x.seine", "reads.fa", "reads.fq").stdout
    options = ["x.seine", "reads.fa", "reads.fq", "--bed", "hits.bed", "-t", 4]
    assert seine("query", *options, env={**TINY_BUFFERS, **route}).stdout == whole
    assert read("hits.bed").decode() == 2 * bed


def test_several_files_are_queried_in_order(refs, dice):
    reads = refs.reads(dice, 90)
    for i in range(3):
        write(f"reads/{i}.fa", fasta(reads[30 * i : 30 * i + 30]))
    write("reads/1_empty.fa", "")
    rows = table(seine("query", refs.index, "reads", "-s", "s.json", env=TINY_BUFFERS).stdout)
    assert [row["name"] for row in rows] == [name for name, _ in reads]
    assert read_json("s.json")["hits"] == sum(int(row["hits"]) for row in rows)


def test_references_past_the_memory_budget_go_to_scratch(refs, tmp_path):
    (tmp_path / "scratch").mkdir()
    seine(
        "build",
        "-o",
        "x.seine",
        refs.folder,
        "--memory",
        "20K",
        "--scratch",
        "scratch",
        "-s",
        "s.json",
    )
    assert read("x.seine") == read(refs.index)
    assert read_json("s.json")["total"]["scratch_bytes"] > 50000
    assert not list((tmp_path / "scratch").iterdir())
