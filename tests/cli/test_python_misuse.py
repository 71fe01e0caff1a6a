"""Failures, interruptions and misuse of the Python package, none of which may end the interpreter."""

import copy
import os
import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from python_support import import_package, run_python
from sequences import fastq
from support import BACKEND, files_here, read, write

seine = import_package()


@pytest.fixture
def index(refs):
    return seine.Index(refs.index, backend=BACKEND)


@pytest.fixture
def reads(refs, dice):
    return write("reads.fq", fastq(refs.reads(dice, 30)))


def test_failures_are_ordinary_exceptions(refs, index, reads):
    damaged = bytearray(read(refs.index))
    damaged[len(damaged) // 2] ^= 1
    sketches = seine.build(sequences="ACGTTGCA" * 9, no_filter=True, backend=BACKEND)
    for kind, says, call in [
        (FileNotFoundError, "none.seine", lambda: seine.Index("none.seine", backend="cpu")),
        (FileNotFoundError, "ACGT", lambda: index.query("ACGT")),
        (FileNotFoundError, "nowhere", lambda: seine.KrakenDatabase("nowhere", backend="cpu")),
        (ValueError, "damaged", lambda: seine.Index(write("x", damaged), backend="cpu").verify()),
        (ValueError, "bad.fq", lambda: index.query(write("bad.fq", "@r\nACGT\n+\nI\n"))),
        (ValueError, "has no filter", lambda: sketches.contains("ACGT")),
        (ValueError, "did you mean 95", lambda: index.pairs(min_ani=0.95)),
        (ValueError, "from 0 to 100", lambda: index.cluster(min_aligned=101)),
        (ValueError, "number from 0", lambda: index.pairs(min_ani=float("nan"))),
        (ValueError, "top is 0", lambda: index.pairs(top=0)),
        (ValueError, "top is 1", lambda: index.pairs(top=10**30)),
        (ValueError, "tsv|mash", lambda: index.pairs(format="csv")),
        (ValueError, "output file", lambda: index.pairs(format="matrix")),
        (ValueError, "k is 99", lambda: seine.build(reads, k=99, backend="cpu")),
        (ValueError, "'8G'", lambda: seine.topo(memory="much")),
        (ValueError, "no input", lambda: index.query([])),
        (ValueError, "no input", lambda: index.filter()),
        (ValueError, "no genome", lambda: index.search(sequences=[])),
        (ValueError, "not both", lambda: index.query(reads, sequences="ACGT")),
        (ValueError, "null", lambda: index.query("a\0b")),
        (ValueError, "null", lambda: index.query(sequences={"a\0b": "ACGT"})),
        (
            ValueError,
            r"sequence 2 .* '\\x00' at position 3",
            lambda: index.query(sequences=["A", "AC\0"]),
        ),
        (ValueError, "'>' at position 1", lambda: index.search(sequences=">x\nACGT")),
        (ValueError, "genome 'x' in memory", lambda: index.search(sequences={"x": "ACGT"})),
        (ValueError, "limit", lambda: index.query(sequences={"x" * 5000: "ACGT"})),
        (ValueError, "ASCII", lambda: index.contains("ACGTé")),
        (
            MemoryError,
            "does not fit",
            lambda: seine.Index(refs.index, backend="cpu", device_memory=9).load(),
        ),
        (OSError, "No space", lambda: index.query(reads, output="/dev/full")),
        (TypeError, "reads takes a path, not int", lambda: index.query(3)),
        (TypeError, "not NoneType", lambda: index.query(sequences=["ACGT", None])),
        (TypeError, "not NoneType", lambda: index.contains(None)),
        (TypeError, "Path", lambda: index.contains(Path("reads.fq"))),
        (TypeError, "bytearray", lambda: index.query(sequences=bytearray(b"ACGT"))),
        (TypeError, "names as str", lambda: index.query(sequences={1: "ACGT"})),
        (TypeError, "top takes an int", lambda: index.pairs(top=1.5)),
        (TypeError, "True or False", lambda: index.filter(reads, deplete="no")),
        (TypeError, "'thread'", lambda: seine.build(reads, thread=2, backend="cpu")),
        (TypeError, "progress", lambda: index.pairs(progress=True)),
        (TypeError, "mpi4py", lambda: seine.topo(comm=0)),
        (TypeError, "pass its path", lambda: pickle.dumps(index)),
        (TypeError, "pass its path", lambda: copy.copy(index)),
    ]:
        with pytest.raises(kind, match=says):
            call()
    assert len(index.query(reads)["hits"]) == 30


def test_a_closed_index_refuses_calls(index, reads):
    with index:
        pass
    index.close()
    for call in (index.pairs, index.info, lambda: index.contains("A"), lambda: index.filter(reads)):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_an_index_outlasts_a_change_of_folder(refs, reads, monkeypatch):
    index = seine.Index(os.path.relpath(refs.index), backend=BACKEND)
    reads = reads.resolve()
    monkeypatch.chdir("/")
    assert len(index.query(reads)["hits"]) == 30


def test_a_callback_that_fails_stops_the_call(index, reads):
    before = files_here()
    for kind, callback in [
        (ZeroDivisionError, lambda *_: 1 / 0),
        (RuntimeError, lambda *_: index.pairs()),
        (RuntimeError, lambda *_: index.close()),
    ]:
        with pytest.raises(kind):
            index.filter(reads, output="out.fq", progress=callback)
        assert files_here() == before
    with warnings.catch_warnings(), pytest.raises(seine.SeineWarning):
        warnings.simplefilter("error")
        index.query(sequences="ACGT")
    assert index.filter(reads, output="out.fq")["seqs_out"] == 20


def test_threads_take_turns(refs, index, reads):
    def work(number):
        found = index.query(reads)["hits"] if number % 2 else index.contains(refs.genomes[3])
        return int(found.sum())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [work(0), work(1)] * 20


def test_closing_waits_for_a_call_which_leaves_python_running(index, reads):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(index.query, "pipe")
        with open("pipe", "wb") as pipe:
            closer = threading.Thread(target=index.close)
            closer.start()
            pipe.write(read(reads))
        assert len(call.result()["hits"]) == 30
    closer.join()
    with pytest.raises(ValueError, match="closed"):
        index.pairs()


WAITING = """
import os, signal, sys, threading, seine
index = seine.Index(sys.argv[1], backend=BACKEND)
os.mkfifo("pipe")
def wait():
    index.filter("pipe", output="out.fq")
"""


def test_ctrl_c_stops_a_call_and_leaves_the_index_usable(refs):
    script = """
def interrupt():
    pipes.append(open("pipe", "w"))
    os.kill(os.getpid(), signal.SIGINT)
pipes = []
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    wait()
except KeyboardInterrupt:
    print(len(index.query(sequences="ACGT" * 10)["hits"]))
"""
    assert run_python(WAITING + script, refs.index).stdout == "1\n"
    assert os.listdir() == ["pipe"]


def test_exit_stops_the_call_of_a_daemon_thread(refs):
    script = """
threading.Thread(target=wait, daemon=True).start()
pipe = open("pipe", "w")
cycle = [index, seine.Index(sys.argv[1], backend="cpu").pairs()]
cycle.append(cycle)
"""
    assert run_python(WAITING + script, refs.index).stderr == ""
    assert os.listdir() == ["pipe"]


def test_a_forked_child_opens_the_index_again(refs):
    script = """
index.pairs()
if not os.fork():
    try:
        index.pairs()
    except RuntimeError as error:
        print(error)
    index.close()
    del index
    print(len(seine.Index(sys.argv[1], backend="cpu").cluster()["genome"]))
    sys.exit()
status = os.wait()[1]
assert status == 0, status
print(len(index.cluster()["genome"]))
"""
    said = run_python(WAITING + script, refs.index).stdout.splitlines()
    assert "after a fork" in said[0] and said[1:] == ["5", "5"]
