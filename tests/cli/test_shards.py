"""Shards divide the work: what each rank reads, hashes, sends and writes, and awkward input."""

import os
import subprocess

import pytest
from support import (
    BACKEND,
    MPIRUN,
    QUICK,
    RESIDUES,
    bases,
    command,
    environment,
    fasta,
    fastq,
    mutate,
    read,
    read_json,
    seine,
    write,
)

SHARDED = ["--placement", "sharded"]
SMALL_BATCHES = {"SEINE_BATCH_SYMBOLS": "48000", "SEINE_TILE_BYTES": "20000"}
MANY = 8 if BACKEND == "cpu" else 4


def assert_even(summary, *keys):
    ranks = read_json(summary)["ranks"]
    for key in keys:
        counts = [rank[key] for rank in ranks]
        assert 0 < max(counts) <= 1.25 * sum(counts) / len(counts), (key, counts)


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_every_rank_does_an_even_share_of_a_build(dice, placement):
    for i in range(16):
        write(f"genomes/{i}.fa", fasta([("g", bases(dice, 250_000))]))
    building = ["build", "genomes", *QUICK, "-t", 1]
    seine(*building, "-o", "one.seine", "-s", "one.json")
    seine(
        *building,
        "-o",
        "x.seine",
        "-s",
        "s.json",
        "--placement",
        placement,
        ranks=MANY,
        env=SMALL_BATCHES,
    )
    assert read("x.seine") == read("one.seine")
    assert_even("s.json", "input_bytes", "hashed_kmers", "output_bytes", "exchanged_bytes")
    one, many = (read_json(name)["total"] for name in ("one.json", "s.json"))
    assert many["hashed_kmers"] < 1.1 * one["hashed_kmers"]
    assert many["output_bytes"] > 0.95 * len(read("x.seine"))
    if placement == "sharded":
        assert_even("s.json", "served_runs")
        assert many["reduced_bytes"] == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_skewed_input_overflows_no_buffer(dice, threads):
    amplicon = bases(dice, 40)
    variants = [mutate(dice, amplicon, 0.05) for _ in range(3000)]
    records = [("a", "A" * 200_000), ("b", bases(dice, 300_000)), ("c", "N".join(variants * 2))]
    write("refs.fa", fasta(records))
    write("reads.fq", fastq(enumerate(["A" * 150] * 2000 + variants * 2 + [records[1][1]])))
    how = {"ranks": 3, "env": {"SEINE_BATCH_SYMBOLS": "48000"}}
    seine("build", "refs.fa", *QUICK, "-o", "one.seine")
    seine(
        "build", "refs.fa", *QUICK, "-o", "x.seine", *SHARDED, "-t", threads, "-s", "s.json", **how
    )
    assert read("x.seine") == read("one.seine")
    assert read_json("s.json")["total"]["served_hashes"] > 20000
    for name in ("query", "filter"):
        seine(name, "x.seine", "reads.fq", "-o", "out", *SHARDED, "-t", threads, **how)
        assert read("out") == seine(name, "x.seine", "reads.fq").stdout


@pytest.mark.parametrize("preset", ["protein", "codon", "long-reads"])
def test_other_shapes(dice, preset):
    text = (
        "".join(dice.choices(RESIDUES, k=90_000)) if preset == "protein" else bases(dice, 270_000)
    )
    write("refs.fa", fasta([("a", text)]))
    write("reads.fa", fasta([("in", text[3000:9000]), ("out", text[:9000][::-1])]))
    building = ["build", "refs.fa", "--preset", preset, *QUICK]
    seine(*building, "-o", "one.seine")
    seine(*building, "-o", "x.seine", *SHARDED, ranks=2, env=SMALL_BATCHES)
    assert read("x.seine") == read("one.seine")
    seine("query", "x.seine", "reads.fa", "-o", "out", *SHARDED, ranks=2)
    assert read("out") == seine("query", "x.seine", "reads.fa").stdout


def test_auto_shards_a_build_unless_its_genomes_are_redundant(dice):
    genome = bases(dice, 50_000)
    write("varied.fa", fasta([("g", bases(dice, 500_000))]))
    write("redundant.fa", fasta((i, genome) for i in range(40)))
    for name, placement in (("varied.fa", "sharded"), ("redundant.fa", "replicated")):
        seine("build", name, *QUICK, "-o", "x.seine", "-s", "s.json", ranks=3)
        assert read_json("s.json")["placement"] == placement


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_a_build_whose_ranks_cannot_see_the_index(refs, placement):
    os.mkdir("apart")
    words = command("build", refs.folder, "-o", "x.seine", "-s", "s.json", "--placement", placement)
    launch = [
        *MPIRUN,
        "-n",
        "1",
        *words,
        ":",
        "-n",
        "2",
        "--wdir",
        os.path.abspath("apart"),
        *words,
    ]
    subprocess.run(launch, env=environment(mpi=True), check=True, timeout=60)
    assert read("x.seine") == read(refs.index)
    assert [rank["output_bytes"] > 0 for rank in read_json("s.json")["ranks"]] == [
        True,
        False,
        False,
    ]
    assert os.listdir("apart") == []


@pytest.mark.skipif(BACKEND == "cpu", reason="NCCL joins GPUs")
def test_a_way_round_nccl(refs):
    building = ["build", refs.folder, "-o", "x.seine", *SHARDED, "-s", "s.json"]
    broken = {"NCCL_NET": "absent"}
    assert "SEINE_NO_NCCL" in seine(*building, ranks=2, env=broken, code=1).stderr
    seine(*building, ranks=2, env={**broken, "SEINE_NO_NCCL": "1"})
    assert read_json("s.json")["transport"] == "mpi-staged"
    assert read("x.seine") == read(refs.index)
