"""Real genomes and reads, against exact answers."""

import collections
import gzip
import random
import statistics
from pathlib import Path

import pytest
from sequences import bases
from support import info, read, read_json, seine, table, write

SOURCES = {
    "human": "hosts/human_chrX.fa.gz",
    "malaria": "hosts/pfalciparum.fa.gz",
    "bacteria": "genomes",
    "ecoli": "genomes/ecoli_MG1655-K12.fa.gz",
    "saureus": "genomes/saureus_COL.fa.gz",
    "viruses": "viruses",
}


@pytest.fixture(scope="module")
def index_of(data, tmp_path_factory):
    home = tmp_path_factory.mktemp("real")

    def build(name):
        if not (home / name).exists():
            seine("build", "-o", home / name, data / SOURCES[name])
        return home / name

    return build


@pytest.fixture(scope="module")
def random_pairs(tmp_path_factory):
    """Half a million pairs of 150 bases: 120 million k-mers."""
    dice = random.Random(6)
    text = "".join(f">{i // 2}\n{bases(dice, 150)}\n" for i in range(1_000_000))
    return write(tmp_path_factory.mktemp("random") / "pairs.fa", text)


@pytest.fixture(scope="module")
def truth(shared):
    return lambda name: table(read(shared / "data/truth" / name))


def test_nanopore_reads(index_of, data, truth):
    reads = data / "reads/nanopore_ecoli.fq.gz"
    rows, exact = (
        table(seine("query", index_of("ecoli"), reads).stdout),
        truth("nanopore_ecoli.hits.tsv"),
    )
    assert [(r["name"], r["length"], r["kmers"]) for r in rows] == [
        (r["id"], r["length"], r["kmers"]) for r in exact
    ]
    assert all(int(row["hits"]) >= int(right["hits"]) for row, right in zip(rows, exact))
    kept = seine("filter", index_of("ecoli"), reads).stdout
    assert kept.count(b"\n") // 4 >= 300
    assert kept == seine("filter", index_of("ecoli"), reads, "--no-early-exit").stdout


@pytest.mark.parametrize("name", ["human", "malaria", "bacteria"])
def test_default_size_and_false_positive_rate(index_of, random_pairs, truth, name):
    facts = info(index_of(name))
    exact = {row["file"]: int(row["distinct_k31"]) for row in truth("kmer_counts.tsv")}.get(
        Path(SOURCES[name]).name
    )
    assert not exact or facts["distinct_kmers"] == pytest.approx(exact, rel=0.012)
    assert 8 * facts["filter_bytes"] <= 24 * (exact or facts["distinct_kmers"])
    counts = summary_of("query", index_of(name), random_pairs)
    assert counts["hits"] / counts["kmers"] <= 1e-5
    assert counts["hits"] / counts["kmers"] == pytest.approx(facts["fpr"], rel=0.3)
    assert summary_of("filter", index_of(name), random_pairs, "--interleaved")["seqs_out"] / 2 < 5


def summary_of(*arguments):
    seine(*arguments, "-o", "/dev/null", "-s", "s.json")
    return read_json("s.json")


def test_host_depletion(index_of, data):
    reads = [data / f"reads/host_mix_R{mate}.fq.gz" for mate in (1, 2)]
    seine(
        "filter",
        "-d",
        index_of("human"),
        *reads,
        "-o",
        "clean",
        "-O",
        "/dev/null",
        "--rest",
        "host",
        "--rest2",
        "/dev/null",
    )
    clean, host = (
        collections.Counter(line[1:].split(b"_")[0] for line in read(name).splitlines()[::4])
        for name in ("clean", "host")
    )
    assert sum((clean + host).values()) == 500334
    assert clean[b"human"] <= 5
    assert host[b"pfal"] <= 10
    assert host[b"ecoli"] == host[b"saureus"] == 0


def test_four_indexes_sort_the_mix(index_of, data):
    reads = [data / f"reads/host_mix_R{mate}.fq.gz" for mate in (1, 2)]
    origins = {"human": b"human", "malaria": b"pfal", "ecoli": b"ecoli", "saureus": b"saureus"}
    first, *others = map(index_of, origins)
    also = [f"--also={other}" for other in others]
    seine("filter", "-d", first, *also, *reads, "--bins", "b", "--suffix", ".fq", "-o", "clean")
    bins = {
        path.name.split("_")[0]: collections.Counter(
            line[1:].split(b"_")[0] for line in read(path).splitlines()[::4]
        )
        for path in Path("b").glob("*_R1.fq")
    }
    assert sum(sum(counts.values()) for counts in bins.values()) == 500334
    assert sum(bins[name][origin] for name, origin in origins.items()) >= 0.999 * 500334
    piped = seine("filter", "-d", first, *reads).stdout
    for other in others:
        piped = seine("filter", "-d", other, "--interleaved", stdin=piped).stdout
    assert read("clean") == piped


def test_interleaved_bee_reads(index_of, data):
    reads = data / "reads/bee_interleaved.fq.gz"
    seine("filter", index_of("viruses"), reads, "--interleaved", "-o", "viral", "--rest", "other")
    viral, other = read("viral").splitlines(), read("other").splitlines()
    assert sorted(viral + other) == sorted(gzip.decompress(read(reads)).splitlines())
    assert len(viral) % 8 == 0
    assert len(viral) // 8 > 25000


def test_ani_and_distinct_counts(data, truth):
    seine(
        "build",
        "--no-filter",
        "--sketch-k",
        25,
        "--sketch-size",
        2048,
        "-o",
        "x.seine",
        data / "genomes",
        data / "hosts",
    )
    exact = {row["file"]: int(row["distinct_k25"]) for row in truth("kmer_counts.tsv")}
    for genome in info("x.seine")["genome_list"]:
        assert genome["distinct_kmers"] == pytest.approx(
            exact[Path(genome["name"]).name], rel=3 / 2048**0.5
        )
    found = {
        (Path(r["query"]).name, Path(r["reference"]).name): float(r["ani"])
        for r in table(seine("pairs", "x.seine", "--no-refine").stdout)
    }
    errors = [
        abs(found[r["a"], r["b"]] - float(r["ani_maxcont_k25"]))
        for r in truth("genome_pairs.tsv")
        if r["same_species"] == "1"
    ]
    assert statistics.mean(errors) <= 0.15
    assert max(errors) <= 0.6


def test_real_proteins(data):
    database = data / "proteins/uniprot_db.faa.gz"
    assert "looks like protein" in seine("build", "-o", "x.seine", database, code=1).stderr
    seine("build", "--preset", "protein", "-o", "x.seine", database)
    counts = summary_of("query", "x.seine", database)
    assert counts["hits"] == counts["kmers"] > 5_000_000
    assert info("x.seine")["fpr"] <= 1e-5
