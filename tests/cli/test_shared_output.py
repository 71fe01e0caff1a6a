"""Outputs that all ranks append to, by way of tests/unit/shared_writer.c."""

import os
import subprocess

import pytest
from support import BUILD, MPIRUN, environment, read, run


def append(ranks, *arguments):
    words = [*MPIRUN, "-n", ranks, BUILD / "tests/shared_writer", *arguments]
    return run(*words, env=environment(mpi=True), code=None)


def bytes_written(done):
    assert done.returncode == 0, done.stderr
    assert [read("a"), read("b")] == [read("expected0"), read("expected1")]
    counts = sorted(int(word) for word in done.stdout.split())
    assert 0 <= len(read("a") + read("b")) - sum(counts) < 100_000  # the heading is not counted
    return counts


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_every_rank_writes_and_no_page_has_two_writers(ranks):
    counts = bytes_written(append(ranks, "a", "b"))
    assert counts[0] > counts[-1] / 2


def test_ranks_that_cannot_see_the_files():
    os.mkdir("apart")
    assert bytes_written(append(3, "apart", "a", "b"))[:2] == [0, 0]
    assert os.listdir("apart") == []


def test_a_file_beside_a_pipe():
    os.mkfifo("pipe")
    with open("b", "wb") as copy, subprocess.Popen(["cat", "pipe"], stdout=copy):
        done = append(3, "a", "pipe")
    assert bytes_written(done)[0] > 0


def test_a_failed_write_ends_every_rank():
    done = append(3, "a", "/dev/full")
    assert done.returncode == 1
    assert "/dev/full: cannot write" in done.stderr
    assert sorted(os.listdir()) == ["expected0", "expected1"]
