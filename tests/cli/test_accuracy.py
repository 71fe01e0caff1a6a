"""The statistics of sketches, on simulated genomes."""

import math

import pytest
from sequences import bases, fasta
from support import seine, table, write


def simulate(dice, k, length, ani, ratio):
    """A genome, a mutated part of it that is `ratio` times smaller, and their exact k-mer ANI."""
    large, size = bases(dice, length), length // ratio
    small, changed = (
        bytearray(large[:size].encode()),
        sorted(dice.sample(range(size), round(size * (1 - ani / 100)))),
    )
    for position in changed:
        small[position] = ord(dice.choice("ACGT".replace(large[position], "")))
    # In random sequence this short, the shared k-mers are just those that no change touches.
    shared = sum(max(0, end - begin - k) for begin, end in zip([-1, *changed], [*changed, size]))
    return large, small.decode(), 100 * (shared / (size - k + 1)) ** (1 / k)


def estimates(pairs, *options):
    for side, name in enumerate(("large", "small")):
        text = fasta(((i, pair[side]) for i, pair in enumerate(pairs)), width=10**6)
        seine("build", "--no-filter", "--per-record", "-o", name, *options, stdin=text.encode())
    return {
        int(row["query"]): row
        for row in table(seine("search", "large", "small").stdout)
        if row["query"] == row["reference"]
    }


@pytest.mark.parametrize("k,buckets", [(25, 2048), (21, 4096)])
def test_the_interval_covers_the_exact_value(dice, k, buckets):
    pairs = [
        simulate(
            dice,
            k,
            100_000,
            dice.choice([80, 85, 90, 95, 99, 99.9]),
            round(math.exp(dice.uniform(0, math.log(100)))),
        )
        for _ in range(1500)
    ]
    rows = estimates(pairs, "--sketch-k", k, "--sketch-size", buckets)
    covered = sum(
        float(row["ani_low"]) <= pairs[i][2] <= float(row["ani_high"]) for i, row in rows.items()
    )
    print(f"k={k}, {buckets} buckets: {covered} of {len(rows)} reported pairs covered")
    assert len(rows) > 1000
    assert 0.93 <= covered / len(rows) <= 0.97


def test_defaults_find_pairs_at_80_percent(dice):
    rows = estimates([simulate(dice, 21, 300_000, 80, 1) for _ in range(100)])
    print(f"{len(rows)} of 100 found")
    assert len(rows) >= 97


@pytest.mark.parametrize(
    "options", [[], ["--sketch-k", 25, "--sketch-size", 2048], ["--sketch-k", 11]]
)
def test_unrelated_genomes_give_no_row(dice, options):
    write(
        "random.fa",
        fasta(
            ((i, bases(dice, dice.choice([2000, 50000, 200000]))) for i in range(1000)), width=10**6
        ),
    )
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "random.fa", *options)
    assert table(seine("pairs", "x.seine").stdout) == []
