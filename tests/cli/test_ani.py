"""ANI from markers, from files to table, against alignment and known changes."""

import gzip
import os
import re
import struct
from pathlib import Path
from statistics import mean

import pytest
from index_format import reference_code
from sequences import bases, fasta, mutate, reverse_complement
from support import TINY_BUFFERS, read, seine, table, write


def records_of(path):
    parts = gzip.decompress(read(path)).decode().upper().split(">")[1:]
    return ["".join(part.split("\n")[1:]) for part in parts]


def compare(*arguments):
    """Builds an index, and gives each pair's row by the two files' names."""
    seine("build", "--no-filter", "-o", "x.seine", *arguments)
    rows = table(seine("pairs", "x.seine", "--min-aligned", 0).stdout)
    return {(Path(row["query"]).name, Path(row["reference"]).name): row for row in rows}


def save(name, contigs):
    return write(name, fasta(enumerate(contigs), width=10**7))


def test_the_index_holds_the_markers_that_the_docs_define(dice):
    names = reference_code()
    contigs = [bases(dice, 3000) + "TTAGGG" * 50, "ACGT", bases(dice, 900) + "N" + bases(dice, 900)]
    seine("build", "--no-filter", "-o", "x.seine", save("genome.fa", contigs))
    text = "N".join(contigs)
    windows = ((text[i : i + 31], i) for i in range(len(text) - 30))
    expected = b"".join(names["marker"](kmer, i, 3) for kmer, i in windows if "N" not in kmer)
    assert len(expected) > 12 * 200
    assert expected in read("x.seine")


def test_real_pairs_agree_with_alignment(data, shared):
    found = compare(data / "genomes")
    errors, share_errors, n_covered = [], [], 0
    for truth in table(read(shared / "data/truth/aligned_pairs.tsv")):
        row, ani = found[truth["a"], truth["b"]], float(truth["ani"])
        errors.append(abs(float(row["ani"]) - ani))
        share_errors.append(abs(float(row["query_aligned"]) - float(truth["a_aligned"])))
        share_errors.append(abs(float(row["reference_aligned"]) - float(truth["b_aligned"])))
        # The truth is rounded to two places.
        n_covered += float(row["ani_low"]) - 0.005 <= ani <= float(row["ani_high"]) + 0.005
    assert len(errors) == 27
    assert mean(errors) <= 0.08
    assert max(errors) <= 0.25
    assert mean(share_errors) <= 0.6
    assert n_covered >= 25


@pytest.fixture(scope="module")
def wide_errors(shared, tmp_path_factory):
    """For each class of the wide set: the true ANI, the error, and the interval of every pair."""
    if not os.environ.get("SEINE_TEST_WIDE"):
        pytest.skip("SEINE_TEST_WIDE is not set")
    truths = table(read(shared / "data/truth/wide_pairs.tsv"))
    names = sorted({truth[side] for truth in truths for side in "ab"})
    index = tmp_path_factory.mktemp("wide") / "x.seine"
    folder = Path(os.environ["SEINE_TEST_WIDE"])
    seine("build", "--no-filter", "-o", index, *(folder / f"{name}.fa" for name in names))
    rows = table(seine("pairs", index, "--min-aligned", 0).stdout)
    found = {
        frozenset(Path(row[side]).stem for side in ("query", "reference")): row for row in rows
    }
    classes = {}
    for truth in truths:
        ani = float(truth["ani"])
        if ani >= {"isolate": 92, "phage": 93}.get(truth["class"], 0):
            row = found[frozenset((truth["a"], truth["b"]))]
            errors = [float(row[column]) - ani for column in ("ani_low", "ani", "ani_high")]
            classes.setdefault(truth["class"], []).append(errors)
    return classes


@pytest.mark.parametrize(
    ("kind", "n_pairs", "most_error"),
    [("isolate", 9, 0.12), ("MAG", 8, 0.25), ("phage", 60, 0.4), ("plasmid", 37, 0.8)],
)
def test_each_class_agrees_with_alignment(wide_errors, kind, n_pairs, most_error):
    errors = [error for _, error, _ in wide_errors[kind]]
    assert len(errors) == n_pairs
    assert mean(map(abs, errors)) <= most_error
    assert kind != "isolate" or abs(mean(errors)) <= 0.05


def test_intervals_cover_alignment_and_are_narrow(wide_errors):
    pooled = [pair for pairs in wide_errors.values() for pair in pairs]
    for pairs in [pooled, wide_errors["phage"], wide_errors["plasmid"]]:
        assert mean(low <= 0 <= high for low, _, high in pairs) >= 0.9
        half_width = mean((high - low) / 2 for low, _, high in pairs)
        assert half_width <= 3 * mean(abs(error) for _, error, _ in pairs)


def fragments(dice, records, share):
    kept = []
    for record in records:
        start = 0
        while (end := start + dice.randint(5000, 12000)) <= len(record):
            if dice.random() < share:
                contig = record[start:end]
                kept.append(dice.choice([contig, reverse_complement(contig)]))
            start = end
    dice.shuffle(kept)
    return kept


@pytest.mark.parametrize("name", ["ecoli_DH1", "hpylori_G27", "saureus_JKD6008", "vcholerae_O395"])
def test_incomplete_copies_are_one_genome(dice, data, name):
    records = records_of(data / f"genomes/{name}.fa.gz")
    shares = [0.3, 0.3, 0.3, 0.5, 0.5, 0.9]
    found = compare(*(save(f"{i}.fa", fragments(dice, records, s)) for i, s in enumerate(shares)))
    assert len(found) == 15
    assert all(float(row["ani"]) >= 99.9 for row in found.values())


def numbers_of(row):
    return [
        row[name] for name in ("ani", "ani_low", "ani_high", "query_aligned", "reference_aligned")
    ]


@pytest.mark.parametrize("rate", [0, 0.03])
def test_a_scaffold_reads_as_its_contigs(dice, rate):
    genome = bases(dice, 300_000)
    relative = mutate(dice, genome, rate) if rate else genome
    contigs = [relative[i : i + 3000 - dice.randint(0, 120)] for i in range(0, len(genome), 3000)]
    runs = {
        "ten": lambda: "N" * 10,
        "hundred": lambda: "n" * 100,
        "any": lambda: "N" * dice.randint(10, 900),
    }
    scaffolds = [
        save(f"{name}.fa", ["".join(contig + run() for contig in contigs)])
        for name, run in runs.items()
    ]
    found = compare(save("a.fa", [genome]), save("contigs.fa", contigs), *scaffolds)
    expected = found["a.fa", "contigs.fa"]
    assert float(expected["ani"]) == pytest.approx(100 - 100 * rate, abs=6 * rate)
    for name in runs:
        assert numbers_of(found["a.fa", f"{name}.fa"]) == numbers_of(expected)
    seine("build", "--no-filter", "-o", "a.seine", "a.fa")
    (row,) = table(seine("search", "a.seine", "any.fa").stdout)
    assert numbers_of(row)[:3] == numbers_of(expected)[:3]


def test_runs_of_n_end_contigs_wherever_batches_are_cut(dice):
    def record(n_runs):
        sizes = [0, 1, 9, 10, 11, 64, 1500]
        parts = (
            bases(dice, dice.randint(1, 200)) + "N" * dice.choice(sizes) for _ in range(n_runs)
        )
        return "N" * dice.choice(sizes) + bases(dice, 50) + "".join(parts)

    records = [record(n_runs) for n_runs in [300, *range(1, 30)]]
    # A run's first letter parts two contigs, and its other letters begin the second.
    contigs = [part for one in records for part in re.split("(?<=[ACGT])N(?=N{9})", one)]
    expected = struct.pack(f"<{len(contigs)}Q", *map(len, contigs))
    save("a.fa", records)
    save("b.fa", records[::-1])
    for options in [["b.fa", "a.fa"], ["--per-record", "a.fa"]]:
        seine("build", "--no-filter", "-o", "x.seine", *options)
        seine("build", "--no-filter", "-o", "cut.seine", *options, env=TINY_BUFFERS)
        assert expected in read("x.seine")
        assert read("cut.seine") == read("x.seine")


def test_uncalled_bases_are_no_differences(dice):
    genome = bases(dice, 200_000)
    masked = "".join("N" if dice.random() < 0.003 else base for base in genome)
    (row,) = compare(save("a.fa", [genome]), save("b.fa", [masked])).values()
    assert float(row["ani"]) == 100


def test_the_best_copy_counts_in_any_order(dice):
    first = bases(dice, 200_000)
    second = mutate(dice, first, 0.04)
    layouts = [[first, second], [second, first], [reverse_complement(second), first]]
    names = [save(f"{i}.fa", layout) for i, layout in enumerate(layouts)]
    found = compare(
        *names, save("exact.fa", [second]), save("near.fa", [mutate(dice, second, 0.01)])
    )
    for i in range(3):
        assert float(found[f"{i}.fa", "exact.fa"]["ani"]) == 100
        assert float(found[f"{i}.fa", "near.fa"]["ani"]) == pytest.approx(99, abs=0.15)
        assert numbers_of(found[f"{i}.fa", "near.fa"]) == numbers_of(found["0.fa", "near.fa"])
    assert float(found["0.fa", "1.fa"]["ani"]) == float(found["1.fa", "2.fa"]["ani"]) == 100


def test_evenly_mutated_genomes(dice):
    genome = bases(dice, 3_000_000)
    tolerances = {85: 0.45, 90: 0.2, 95: 0.13, 99: 0.05, 99.9: 0.015, 99.99: 0.005}
    copies = [save(f"{ani}.fa", [mutate(dice, genome, 1 - ani / 100)]) for ani in tolerances]
    found = compare(save("0.fa", [genome]), *copies)
    for ani, tolerance in tolerances.items():
        assert float(found["0.fa", f"{ani}.fa"]["ani"]) == pytest.approx(ani, abs=tolerance)


def test_fifty_snps_show(dice):
    genome = bases(dice, 4_000_000)
    (row,) = compare(
        save("a.fa", [genome]), save("b.fa", [mutate(dice, genome, 50 / len(genome))])
    ).values()
    assert 99.997 < float(row["ani"]) < 100
    assert float(row["ani_low"]) <= 100 - 5000 / len(genome) <= float(row["ani_high"])


def test_short_queries_are_not_biased(dice):
    genome = bases(dice, 2_000_000)
    pieces = [mutate(dice, genome[i : i + 10_000], 0.1) for i in range(0, len(genome), 10_000)]
    seine("build", "--no-filter", "-o", "x.seine", save("genome.fa", [genome]))
    rows = table(seine("search", "x.seine", save("pieces.fa", pieces), "--per-record").stdout)
    assert len(rows) >= 10
    assert mean(float(row["ani"]) for row in rows) == pytest.approx(90, abs=0.6)


def test_shared_simple_repeats_are_no_signal(data):
    assert compare("--preset", "ani", data / "hosts") == {}
