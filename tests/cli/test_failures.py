"""A failure on any rank ends the job soon, with one message, and the old index stays whole."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from compressed import need_codec
from index_format import sections_of
from sequences import fastq
from support import (
    FIXTURES,
    MPIRUN,
    QUICK,
    command,
    environment,
    in_chunks,
    read,
    refused,
    run,
    seine,
    wait_until,
    write,
)

DNA = FIXTURES / "dna.fa"
SECONDS = 30


@pytest.fixture(autouse=True)
def old_index():
    write("x.seine", read(FIXTURES / "dna.seine"))
    yield
    assert read("x.seine") == read(FIXTURES / "dna.seine")
    seine("verify", "x.seine")


def test_a_bad_file_on_one_rank_stops_a_rank_that_would_wait_for_ever():
    os.mkfifo("never_written")
    write("bad.fa", ">a\nAC!GT\n")
    refused(
        "build",
        "-o",
        "x.seine",
        "never_written",
        "bad.fa",
        DNA,
        ranks=3,
        says=["rank", "bad.fa: record 1"],
        timeout=SECONDS,
    )


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_bad_reads_in_the_middle(refs, dice, placement):
    first, second = refs.reads(dice, 900), refs.reads(dice, 900)
    second[500] = ("stranger", "ACGT")
    write("1.fq", fastq(first))
    write("2.fq", fastq(second))
    refused(
        "filter",
        refs.index,
        "1.fq",
        "2.fq",
        "-o",
        "x.seine",
        "--placement",
        placement,
        ranks=3,
        env=in_chunks(2000),
        says="record 501",
        timeout=SECONDS,
    )


def test_damage_in_one_shard(refs):
    damaged = bytearray(read(refs.index))
    main_tier = sections_of(read(refs.index))["main tier"]
    damaged[main_tier.offset + len(main_tier.content) - 1] ^= 1
    write("damaged.seine", damaged)
    refused(
        "query",
        "damaged.seine",
        DNA,
        "-o",
        "out",
        "--placement",
        "sharded",
        ranks=3,
        says=["rank 2", "checksum"],
        timeout=SECONDS,
    )


def test_a_device_out_of_memory():
    refused(
        "build",
        "-o",
        "x.seine",
        DNA,
        "--size",
        "2G",
        "--device-memory",
        "600M",
        ranks=2,
        says="does not fit",
        timeout=SECONDS,
    )
    # The cap is no promise that the memory is there.
    refused(
        "build",
        "-o",
        "x.seine",
        DNA,
        "--size",
        "200T",
        "--device-memory",
        "250T",
        "--placement",
        "replicated",
        ranks=2,
        says="memory",
        timeout=SECONDS,
    )


def test_a_long_zstd_window_is_read_or_blamed_on_memory():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    need_codec("zst")
    # From a pipe, zstd cannot shrink the window to the content.
    write("long.zst", subprocess.check_output(["zstd", "-qc", "--long=31"], input=read(DNA)))
    query = ["query", "--backend", "cpu", "-t", 1, "x.seine"]
    assert seine(*query, "long.zst").stdout == seine(*query, DNA).stdout
    refused(*query, "long.zst", says="long.zst: out of memory", preexec_fn=limit_memory)


@pytest.mark.parametrize("ranks,placement", [(0, "auto"), (2, "replicated"), (2, "sharded")])
def test_a_full_disk(ranks, placement):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100 << 20, 100 << 20))

    refused(
        "build",
        "-o",
        "x.seine",
        DNA,
        "--size",
        "128M",
        "--placement",
        placement,
        ranks=ranks,
        preexec_fn=limit_file_size,
        says="x.seine: cannot write",
        timeout=SECONDS,
    )


def start_waiting_build(ranks):
    os.mkfifo("never_written")
    running = subprocess.Popen(
        command("build", "-o", "x.seine", "never_written", DNA, ranks=ranks),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(mpi=True),
    )
    wait_until(lambda: list(Path().glob(".*.partial")))
    return running


def rank_process(launcher, rank):
    for child in Path(f"/proc/{launcher.pid}/task").glob("*/children"):
        for pid in child.read_text().split():
            if f"OMPI_COMM_WORLD_RANK={rank}\0".encode() in read(f"/proc/{pid}/environ"):
                return int(pid)
    raise AssertionError("no such rank")


@pytest.mark.parametrize("ranks", [0, 3])
def test_sigterm(ranks):
    running = start_waiting_build(ranks)
    running.terminate()
    _, said = running.communicate(timeout=SECONDS)
    assert running.returncode != 0
    assert said.count("seine: error") == 1
    assert "SIGTERM" in said
    assert sorted(os.listdir()) == ["never_written", "x.seine"]


def test_a_killed_rank():
    running = start_waiting_build(3)
    os.kill(rank_process(running, 1), signal.SIGKILL)
    _, said = running.communicate(timeout=SECONDS)
    assert running.returncode != 0
    assert "rank 1" in said
    assert "signal 9" in said


def two_ranks(first, second):
    words = [*MPIRUN, "-n", 1, *first, ":", "-n", 1, *second]
    return run(*words, env=environment(mpi=True), code=None, timeout=SECONDS)


@pytest.mark.parametrize(
    "other,says",
    [
        (["-k", 25, DNA], "options"),
        ([FIXTURES / "protein.fa"], "input list"),
        (["--no-such", DNA], "rank 1: unknown option"),
    ],
)
def test_ranks_that_disagree_are_caught_at_the_start(other, says):
    common = ["build", "-o", "x.seine", *QUICK]
    done = two_ranks(command(*common, DNA), command(*common, *other))
    assert done.returncode != 0
    assert done.stderr.count("seine: error") == 1
    assert says in done.stderr


def test_ranks_that_see_different_folders(tmp_path):
    write("a/g/1.fa", read(DNA))
    write("b/g/1.fa", read(DNA))
    write("b/g/2.fa", read(DNA))
    rank = command("build", "-o", tmp_path / "x.seine", "g")
    done = two_ranks(["-wdir", tmp_path / "a", *rank], ["-wdir", tmp_path / "b", *rank])
    assert done.returncode == 1
    assert "rank 1: disagrees with rank 0 on the input list" in done.stderr
