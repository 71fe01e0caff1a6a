"""Small files that follow one another are read ahead, with the same results and messages."""

import gzip
import subprocess
from pathlib import Path

import pytest
from compressed import bgzf
from sequences import fastq
from support import command, environment, in_chunks, read, seine, wait_until, write

PACKERS = [bytes, gzip.compress, bgzf]


def small_files(refs, dice, count):
    texts = [fastq(refs.reads(dice, dice.randrange(1, 150))).encode() for _ in range(count)]
    write("all.fq", b"".join(texts))
    return [write(f"{i}.fq", dice.choice(PACKERS)(text)) for i, text in enumerate(texts)]


def has_open(pid, path):
    try:
        return any(link.samefile(path) for link in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:  # It has just closed a file.
        return False


def test_later_files_are_opened_while_the_first_keeps_seine_waiting(refs, dice):
    paths = small_files(refs, dice, 3)
    words = command("query", refs.index, "-", *paths, "-t", 4, "--backend", "cpu", "-o", "out")
    with subprocess.Popen(words, stdin=subprocess.PIPE, env=environment()) as running:
        wait_until(lambda: has_open(running.pid, paths[-1]), 10)
    assert running.returncode == 0
    assert read("out") == seine("query", refs.index, "all.fq").stdout


@pytest.mark.parametrize("env", [{}, in_chunks(6000)])
def test_order_and_the_first_failure_are_kept(refs, dice, env):
    paths = small_files(refs, dice, 40)
    querying = ["query", refs.index, *paths, "-q", "-t"]
    assert seine(*querying, 8, env=env).stdout == seine("query", refs.index, "all.fq").stdout
    write(paths[20], fastq(refs.reads(dice, 100)) + "@cut\nAC")
    write(paths[21], b"\x1f\x8b\x08damaged")
    alone, ahead = (seine(*querying, threads, env=env, code=1) for threads in (1, 8))
    assert "20.fq: record 101" in alone.stderr
    assert (ahead.stdout, ahead.stderr) == (alone.stdout, alone.stderr)
