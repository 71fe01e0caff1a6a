"""Building a filter and querying it, against sets of strings."""

import pytest
from support import (
    QUICK,
    TINY_BUFFERS,
    bases,
    fasta,
    info,
    kmers,
    read,
    read_json,
    residues,
    reverse_complement,
    seine,
    table,
    write,
)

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


def random_hit_rate(index, dice, length):
    write("random.fa", fasta([("random", bases(dice, length))], width=100000))
    (row,) = table(seine("query", index, "random.fa").stdout)
    return int(row["hits"]) / int(row["kmers"])


@pytest.mark.parametrize(
    "options",
    [
        ["--fpr", "1e-3"],
        ["--fpr", "1e-4", "-k", 25, "--smer", 25, "--hashes", 8],
        ["--fpr", "1e-2", "--no-overflow"],
        ["--size", "200K"],
    ],
)
def test_reported_rate_is_confirmed_and_meets_the_target(refs, dice, options):
    seine("build", "-o", "x.seine", refs.folder, *options)
    facts, measured = info("x.seine"), random_hit_rate("x.seine", dice, 6_000_000)
    assert measured == pytest.approx(facts["fpr"], rel=0.3)
    if options[0] == "--fpr":
        assert float(options[1]) / 10 < measured <= float(options[1])
    else:
        assert facts["filter_bytes"] == 200 * 1024


def test_the_overflow_tier_cures_repeats(refs, dice):
    seine("build", "-o", "without.seine", refs.folder, "--size", "512K", "--no-overflow")
    seine("build", "-o", "with.seine", refs.folder, "--size", "512K")
    assert (
        random_hit_rate("with.seine", dice, 4_000_000)
        < random_hit_rate("without.seine", dice, 4_000_000) / 10
    )


def test_distinct_kmers_are_counted(refs):
    pieces = [piece for genome in refs.genomes for piece in (genome[:3000], genome[3000:])]
    exact = len({word for piece in pieces for _, word in kmers(piece, 31)})
    assert info(refs.index)["distinct_kmers"] == pytest.approx(exact, rel=0.012)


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
    seine("build", "-o", "x.seine", "refs.fa", "--alphabet", alphabet)
    seine("query", "x.seine", "reads.fa", "--bed", "hits.bed", env=env)
    assert read("hits.bed") == b"mosaic\t300\t3300\nmosaic\t3303\t3336\nall\t0\t6000\n"


def test_excluded_kmers_are_not_entered_on_either_strand(dice):
    kept, left_out = bases(dice, 4000), bases(dice, 4000)
    write("refs.fa", fasta([("g", kept + left_out + "N" + "A" * 40)]))
    write("microbe.fa", fasta([("m", reverse_complement(left_out))]))
    write("words.txt", "\ufeff\r\n" + "T" * 31 + "\r\nACGT\r\n")
    seine("build", "-o", "x.seine", "refs.fa", "--exclude", "microbe.fa", "--exclude", "words.txt")
    write(
        "reads.fa",
        fasta([("kept", kept + left_out[:30]), ("left_out", left_out), ("poly", "A" * 40)]),
    )
    hits = [int(row["hits"]) for row in table(seine("query", "x.seine", "reads.fa").stdout)]
    assert hits[0] == 4000
    assert hits[1] <= 2
    assert hits[2] == 0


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
