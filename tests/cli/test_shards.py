"""Shards divide the work: what each rank reads, hashes, sends and writes, and awkward input."""

import os
import subprocess
import time

import pytest
from compressed import bgzf
from sequences import RESIDUES, bases, fasta, fastq, mutate
from support import (
    BACKEND,
    MPIRUN,
    QUICK,
    command,
    environment,
    in_chunks,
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


@pytest.mark.parametrize(
    ("name", "pack", "placement"),
    [("query", bytes, "sharded"), ("filter", bgzf, "sharded"), ("filter", bytes, "replicated")],
)
def test_every_rank_does_an_even_share_of_one_sample(refs, dice, name, pack, placement):
    seine("build", refs.folder, "--size", "8M", "-o", "x.seine")
    reads = refs.reads(dice, 4000, suffix="_" + "long_name" * 10)
    write("reads.fq", pack(fastq(reads).encode() * 12))
    working = [name, "x.seine", "reads.fq"]
    how = {"ranks": MANY, "env": in_chunks(100000)}
    seine(*working, "-o", "out", "-s", "s.json", "-t", 1, "--placement", placement, **how)
    assert read("out") == seine(*working).stdout
    assert_even("s.json", "input_bytes", "hashed_kmers", "output_bytes")
    total = read_json("s.json")["total"]
    assert total["output_bytes"] == len(read("out"))
    if placement == "sharded":
        assert_even("s.json", "exchanged_bytes", "served_runs")


def ticks_and_threads(pid):
    fields = read(f"/proc/{pid}/stat").decode().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12]), int(fields[17])


def while_idle(refs, dice, ranks):
    """Each rank's share of a CPU, and its threads, while all wait for more of a pipe."""
    pipe = f"pipe{ranks}"
    os.mkfifo(pipe)
    noting = ["sh", "-c", 'echo $$ > "pid$OMPI_COMM_WORLD_RANK"; exec "$@"', "sh"]
    words = command("query", refs.index, pipe, "-o", "out", "-t", 1, *SHARDED, "--backend", "cpu")
    launch = [*MPIRUN, "-n", str(ranks), *noting, *words]
    with subprocess.Popen(launch, env=environment(mpi=True)) as job, open(pipe, "w") as feed:
        feed.write(fastq(refs.reads(dice, 1000)) * 30)
        feed.flush()
        time.sleep(0.5)
        pids = [int(read(f"pid{rank}")) for rank in range(ranks)]
        before, began = [ticks_and_threads(pid) for pid in pids], time.monotonic()
        time.sleep(1.5)
        after, seconds = [ticks_and_threads(pid) for pid in pids], time.monotonic() - began
    assert job.returncode == 0
    ticks = seconds * os.sysconf("SC_CLK_TCK")
    return [((new[0] - old[0]) / ticks, new[1]) for old, new in zip(before, after)]


def test_idle_ranks_sleep_and_threads_do_not_grow(refs, dice):
    few, many = while_idle(refs, dice, 2), while_idle(refs, dice, 6)
    assert few[1][0] < 0.2
    assert max(threads for _, threads in many) <= max(threads for _, threads in few) + 1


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
        seine("build", name, "--size", "2M", "-o", "x.seine", "-s", "s.json", ranks=3)
        assert read_json("s.json")["placement"] == placement


def test_turns_is_auto_for_a_filter(dice):
    write("varied.fa", fasta([("g", bases(dice, 500_000))]))
    options = ["--size", "2M", "--placement", "turns", "-s", "s.json"]
    seine("build", "varied.fa", *options, "-o", "x.seine", ranks=3)
    assert read_json("s.json")["placement"] == "sharded"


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
