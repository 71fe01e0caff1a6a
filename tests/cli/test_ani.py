"""ANI from markers, from files to table, against alignment and known changes."""

import gzip
import re
from pathlib import Path
from statistics import mean

import pytest
from support import ROOT, bases, fasta, mutate, read, reverse_complement, seine, table, write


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
    names = {}
    page = (ROOT / "docs/index-format.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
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
    print(mean(errors), max(errors), mean(share_errors), max(share_errors), n_covered)
    assert len(errors) == 27
    assert mean(errors) <= 0.15
    assert max(errors) <= 0.4
    assert mean(share_errors) <= 0.6
    assert n_covered >= 20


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
    print(min(float(row["ani"]) for row in found.values()))
    assert len(found) == 15
    assert all(float(row["ani"]) >= 99.9 for row in found.values())


def test_evenly_mutated_genomes(dice):
    genome = bases(dice, 3_000_000)
    tolerances = {85: 0.45, 90: 0.25, 95: 0.13, 99: 0.05, 99.9: 0.015, 99.99: 0.005}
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
    print(len(rows), mean(float(row["ani"]) for row in rows))
    assert len(rows) >= 10
    assert mean(float(row["ani"]) for row in rows) == pytest.approx(90, abs=0.6)


def test_shared_simple_repeats_are_no_signal(data):
    assert compare("--preset", "ani", data / "hosts") == {}
