"""How rarely a filter answers for k-mers that it was not given."""

import pytest
from sequences import bases, fasta, kmers, reverse_complement
from support import info, read_json, seine, table, write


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


def test_short_kmers_need_no_second_attempt(dice):
    write("genome.fa", fasta([("genome", bases(dice, 2_000_000))]))
    hashed = []
    for k in (31, 17, 16):
        seine("build", "-o", "x.seine", "genome.fa", "-k", k, "--fpr", "1e-4", "-s", "s.json")
        hashed.append(read_json("s.json")["total"]["hashed_kmers"])
    assert max(hashed) < 1.1 * hashed[0]
