"""--resume, and what a sample that fails leaves of its older outputs."""

import contextlib
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from sequences import fastq
from support import QUICK, command, read, read_json, refused, seine, wait_until, write

SHEET = "sample,fastq_1\na,a.fq\nb,b.fq\nc,c\n"


@pytest.fixture(autouse=True)
def inputs(refs, dice):
    shutil.copy(refs.index, "host.seine")
    for name in ("a.fq", "b.fq", "c/0.fq"):
        write(name, fastq(refs.reads(dice, 30)))
    write("run.csv", SHEET)


def words(*options, sheet="run.csv"):
    return ["filter", "-d", "host.seine", "--samples", sheet, "-o", "out", *options]


def stamps():
    return {path.name[0]: path.stat().st_mtime_ns for path in Path("out").glob("?.fastq.gz")}


def redone(*options, **more):
    before = stamps()
    seine(*words("--resume", *options), **more)
    return {name for name, stamp in stamps().items() if before.get(name) != stamp}


def counts(path):
    summary = read_json(path)
    return {key: summary[key] for key in ("seqs_in", "bp_out", "indexes", "samples", "data")}


def temporaries():
    return set(Path("out").glob(".seine-*.partial"))


@pytest.mark.parametrize("ranks,lost", [(0, ""), (0, "b"), (2, "b"), (3, "ac")])
def test_a_resumed_run_ends_as_an_unbroken_one(refs, ranks, lost):
    seine("build", *QUICK, "-o", "more.seine", refs.folder / "g3.fa.gz")
    options = ["--also", "more.seine", "--bins", "bins", "-s"]
    seine(*words(*options, "whole.json"))
    sheet = read("out/run.clean.csv")
    texts = {path: gzip.decompress(read(path)) for path in Path().glob("*/*.fastq.gz")}
    os.remove("out/run.clean.csv")
    for name in lost:
        os.remove(f"bins/{name}.more.fastq.gz")
    assert redone(*options, "resumed.json", ranks=ranks) == set(lost)
    assert counts("resumed.json") == counts("whole.json")
    assert read("out/run.clean.csv") == sheet
    assert {path: gzip.decompress(read(path)) for path in texts} == texts
    if not lost:
        assert read_json("resumed.json")["total"]["input_bytes"] == 0
    assert redone(*options, "again.json") == set()


def test_changed_files_redo_their_sample():
    assert redone() == {"a", "b", "c"}
    write("a.fq", read("b.fq"))
    write("c/1.fq", "@new\nACGT\n+\nIIII\n")
    assert redone() == {"a", "c"}
    write("out/a.fastq.gz", read("out/a.fastq.gz")[::-1])
    os.remove("out/b.summary_mqc.json")
    write("out/.c.finished", b"1" + read("out/.c.finished"))
    assert redone() == {"a", "b", "c"}
    write("run.csv", SHEET + "d,a.fq\n")
    assert redone("-t", 1, "--no-early-exit") == {"d"}


@pytest.mark.parametrize(
    "options",
    [["-a", 3], ["-r", 0.5], ["--keep-short"], ["-R"], ["--rest", "rest"], ["--bins", "bins"]],
)
def test_other_options_redo_all(options):
    seine(*words())
    assert redone(*options) == {"a", "b", "c"}
    assert redone() == {"a", "b", "c"}


def test_an_index_is_known_by_its_content(refs):
    seine("build", *QUICK, "-o", "more.seine", refs.folder / "g3.fa.gz")
    seine(*words("--also", "more.seine"))
    os.rename("more.seine", "moved.seine")
    os.utime("host.seine")
    assert redone("--also", "moved.seine") == set()
    seine("build", *QUICK, "-o", "moved.seine", refs.folder / "g2.fa")
    assert redone("--also", "moved.seine") == {"a", "b", "c"}


def test_a_pipe_is_never_taken_as_finished():
    write("run.csv", SHEET + "d,/dev/stdin\n")
    seine(*words(), stdin=read("a.fq"))
    assert redone(stdin=read("b.fq")) == {"d"}


@pytest.mark.parametrize("options", [[], ["--resume"]])
@pytest.mark.parametrize("ranks", [0, 2])
def test_a_failed_sample_loses_its_older_outputs(options, ranks):
    options = [*options, "--rest", "out", "-s", "all.json"]
    seine(*words(*options))
    write("b.fq", read("b.fq")[:-30])
    seine(*words(*options), code=1, ranks=ranks)
    assert [name for name in os.listdir("out") if name.lstrip(".").startswith("b")] == []
    assert set(stamps()) == {"a", "c"}
    assert b"\nb," not in read("out/run.clean.csv")
    assert not Path("all.json").exists()


def test_only_the_temporaries_of_dead_runs_are_cleared():
    def start(name, n_temporaries):
        os.mkfifo(f"{name}.fq")
        sheet = write(f"{name}.csv", f"sample,fastq_1\n{name},{name}.fq\n")
        running = stack.enter_context(subprocess.Popen(command(*words(sheet=sheet))))
        stack.callback(running.kill)
        wait_until(lambda: len(temporaries()) == n_temporaries)
        return running

    with contextlib.ExitStack() as stack:
        killed = start("dead", 2)
        killed.kill()
        killed.wait()
        dead = temporaries()
        alive = start("slow", 4)
        live = temporaries() - dead
        assert "removed 2 temporary files" in seine(*words("--resume")).stderr
        assert temporaries() == live
        write("slow.fq", read("a.fq"))
        assert alive.wait(60) == 0
    assert gzip.decompress(read("out/slow.fastq.gz")) == gzip.decompress(read("out/a.fastq.gz"))


def test_what_version_0_2_left_is_cleared():
    for ending in ("partial", "partial.old"):
        write(f"out/.seine-0123456789abcdef.{ending}", read("a.fq"))
    write("out/.seine-notes", "not ours")
    seine(*words("--resume"))
    assert [path.name for path in Path("out").glob(".seine-*")] == [".seine-notes"]


def test_the_message_tells_failed_samples_from_finished_ones():
    write("b.fq", read("b.fq")[:-30])
    assert "1 of 3 samples failed: b; the others are finished\n" in seine(*words(), code=1).stderr


def test_resume_needs_a_sheet():
    refused("filter", "host.seine", "a.fq", "-o", "x.fq", "--resume", says="--samples", code=2)
