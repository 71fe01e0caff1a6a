"""Outputs are never a mixture of two runs: not when runs overlap, are killed or run out of disk."""

import contextlib
import errno
import itertools
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from faults import KILL, PRELOAD, with_fault
from sequences import bases, fastq
from support import (
    FIXTURES,
    PATIENCE,
    command,
    contents,
    environment,
    read,
    read_json,
    refused,
    seine,
    wait_until,
    write,
)

INDEX, GENOME = FIXTURES / "dna.seine", FIXTURES / "dna.fa"
HEADER = "sample,fastq_1,fastq_2\n"
N_HOST, N_OTHER = 2, 3


@pytest.fixture(autouse=True)
def reads(dice):
    host = read(GENOME).decode().splitlines()[1]
    records = enumerate([host] * N_HOST + [bases(dice, 90) for _ in range(N_OTHER)])
    text = fastq(records)
    write("1.fq", text)
    write("2.fq", text.replace("I", "H"))
    write("run.csv", HEADER + "a,1.fq,2.fq\nb,1.fq,2.fq\n")
    os.mkdir("out")


def of_sheet(sheet, *options, threads=1):
    folder = Path("out").resolve()
    common = ["filter", INDEX, "-t", threads, "--suffix", ".fq"]
    return [*common, "--samples", sheet, "-o", folder, *options]


def hidden():
    return list(Path("out").glob(".seine-*"))


def n_reads(path):
    return read(path).count(b"\n") // 4


@contextlib.contextmanager
def stalled(*arguments, n_temporaries=1, ranks=0, env=None):
    """A run that has opened its outputs, and waits for the FIFO `slow`."""
    os.mkfifo("slow")
    with subprocess.Popen(
        command(*arguments, ranks=ranks),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(env, ranks),
    ) as running:
        try:
            wait_until(lambda: len(list(Path("out").glob(".*.partial"))) == n_temporaries)
            yield running
        finally:
            running.terminate()


def let_finish(running, source="1.fq"):
    write("slow", read(source))
    said = running.communicate(timeout=PATIENCE)[1]
    return running.returncode, said


def test_a_second_run_on_an_output_is_refused():
    os.symlink("out/x", "link")
    with stalled("query", INDEX, "slow", "-o", "out/x") as first:
        says = ["another run is writing it", f"process {first.pid} "]
        refused("filter", INDEX, "1.fq", "2.fq", "-o", "out/y", "-O", "link", says=says)
        refused("merge", INDEX, "-o", "out/../out/x", says=says)
        seine("filter", INDEX, "1.fq", "-o", "out/y")
        assert let_finish(first)[0] == 0
    assert read("out/x") == seine("query", INDEX, "1.fq").stdout
    assert hidden() == []


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_sheet_keeps_its_finished_samples_until_it_ends(ranks):
    write("first.csv", HEADER + "a,1.fq,2.fq\nlate,slow,\n")
    write("second.csv", HEADER + f"c,1.fq,2.fq\na,{write('bad.fq', '@cut')},2.fq\n")
    arguments = of_sheet("first.csv", threads=4)
    with stalled(*arguments, n_temporaries=2, ranks=ranks) as first:
        wait_until(Path("out/.a.finished").exists)
        wait_until(lambda: len(list(Path("out").glob(".*.partial"))) == 2)
        refused(*of_sheet("second.csv", "-d", "--resume"), says="another run is writing it")
        assert let_finish(first)[0] == 0
    assert [n_reads(path) for path in Path("out").glob("*.fq")] == [N_HOST] * 3
    assert hidden() == []


@pytest.mark.parametrize("lock_error", [0, errno.ENOLCK])
def test_without_working_locks_the_earlier_run_fails(lock_error):
    env = {**PRELOAD, "FAULT_LOCKS": str(lock_error)}
    write("run.csv", HEADER + "a,slow,\n")
    with stalled(*of_sheet("run.csv"), n_temporaries=2, env=env) as first:
        write("run.csv", HEADER + "a,1.fq,\n")
        seine(*of_sheet("run.csv", "-d"), env=env)
        later = contents("out")
        code, said = let_finish(first)
    assert code == 1
    assert "another run has taken over" in said
    assert contents("out") == later
    assert hidden() == []


@pytest.mark.parametrize("env", [{}, {**PRELOAD, "FAULT_LINKS": str(errno.EPERM)}])
def test_a_sheet_has_more_outputs_than_the_process_has_descriptors(env):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (180, 180))

    write("run.csv", HEADER + "".join(f"s{i},1.fq,2.fq\n" for i in range(50)))
    seine(*of_sheet("run.csv"), env=env, preexec_fn=limit_descriptors)
    assert len(contents("out")) == 50 * 4 + 1


def test_a_kill_never_leaves_old_files_beside_new_ones():
    write("run.csv", HEADER + "a,1.fq,2.fq\n")
    arguments = of_sheet("run.csv", "-s", Path("out/all.json").resolve())
    seine(*arguments)
    old = contents("out")
    shutil.copytree("out", "old")
    for number in itertools.count(1):
        shutil.rmtree("out")
        shutil.copytree("old", "out")
        done = seine(*arguments, "-d", env=with_fault("name", number, KILL), code=None)
        if done.returncode != -signal.SIGKILL:
            break
        left = contents("out")
        names = (old.keys() & left.keys()) - {"run.clean.csv"}
        is_old = {left[name] == old[name] for name in names}
        assert len(is_old) <= 1, (number, left.keys())
        if "run.clean.csv" in left:
            assert {"a_R1.fq", "a_R2.fq"} <= left.keys()
        seine(*arguments, "-d", "--resume")
        assert contents("out").keys() == old.keys()
        assert [n_reads("out/a_R1.fq"), n_reads("out/a_R2.fq")] == [N_OTHER] * 2
        assert read_json("out/all.json")["seqs_out"] == 2 * N_OTHER
    assert done.returncode == 0
    assert number > 8


def test_the_next_run_on_an_output_clears_what_a_killed_one_left():
    arguments = ["filter", INDEX, "1.fq", "2.fq"]
    arguments += ["-o", Path("out/1").resolve(), "-O", Path("out/2").resolve()]
    seine(*arguments)
    seine(*arguments, "-d", env=with_fault("rename", 2, KILL), code=-signal.SIGKILL)
    assert any(path.suffix == ".old" for path in hidden())
    seine(*arguments, "-d")
    assert sorted(contents("out")) == ["1", "2"]


@pytest.mark.parametrize("links", [{}, {"FAULT_LINKS": str(errno.EPERM)}])
def test_a_failed_rename_leaves_every_earlier_file(links):
    paths = [write(f"out/{name}", name).resolve() for name in "123"]
    old = contents("out")
    arguments = ["filter", INDEX, "1.fq", "2.fq", "-o", paths[0], "-O", paths[1], "-s", paths[2]]
    for number in range(1, 6):
        env = {**with_fault("rename", number, errno.EIO), **links}
        refused(*arguments, env=env, says="cannot put the file in place")
        assert contents("out") == old


@pytest.mark.parametrize("samples", ["a", "ab"])
@pytest.mark.parametrize(
    "call,error", [("write", errno.ENOSPC), ("sync", errno.EDQUOT), ("write", errno.ENOMEM)]
)
def test_a_full_disk_or_memory_is_not_the_samples_fault(samples, call, error):
    write("run.csv", HEADER + "".join(f"{name},1.fq,2.fq\n" for name in samples))
    arguments = of_sheet("run.csv", "-s", "out/all.json")
    seine(*arguments)
    # The lock file, the mates, the sample's summary and its record.
    for number in range(1, 6):
        env = with_fault(call, number, error)
        assert "failed" not in refused(*arguments, "-d", env=env, says=os.strerror(error)).stderr
