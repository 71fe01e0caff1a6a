"""Injected read and write errors: a run fails cleanly or is right, and never hangs."""

import errno
import gzip
import os
from pathlib import Path

import pytest
from compressed import bgzf
from faults import with_fault
from sequences import fastq
from support import FIXTURES, read, refused, seine, write


@pytest.mark.parametrize("call", ["write", "sync", "close"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["build", "--fpr", 0.1],
        ["query", FIXTURES / "dna.seine"],
        ["filter", FIXTURES / "dna.seine"],
    ],
)
def test_a_full_disk_at_write_sync_or_close(arguments, call):
    write("out", "old")
    # The lock file is written and synced before the two outputs.
    for number in (1, 2) if call == "close" else (1, 2, 3):
        refused(
            *arguments,
            FIXTURES / "dna.fa",
            "-o",
            "out",
            "-s",
            "summary",
            env=with_fault(call, number, errno.ENOSPC),
            says=[f"cannot {call}", "No space left"],
        )


def test_a_thousand_runs_with_faults(refs, dice):
    text = fastq(refs.reads(dice, 300)).encode()
    write("1.fq", text)
    write("2.gz", gzip.compress(text))
    write("3.gz", bgzf(text, 5000))
    write("x.seine", read(refs.index))
    jobs = [
        ["filter", "x.seine", "1.fq", "3.gz", "--no-name-check", "-o", "out/a.gz", "-O", "out/b"],
        ["query", "x.seine", "2.gz", "3.gz", "-o", "out/a", "--bed", "out/b"],
        ["build", "1.fq", "2.gz", "--fpr", 0.5, "--memory", 1, "--scratch", "out", "-o", "out/a"],
        ["pairs", "x.seine", "--all", "-o", "out/a"],
    ]
    os.mkdir("out")

    def run(job, fault):
        env = {**fault, "SEINE_TILE_BYTES": "9000"}
        done = seine(*job, "-t", dice.randint(1, 4), env=env, code=None, timeout=30)
        outputs = {path: path.read_bytes() for path in Path("out").iterdir()}
        for path in outputs:
            path.unlink()
            if path.suffix == ".gz":
                outputs[path] = gzip.decompress(outputs[path])
        return done, outputs

    expected = [run(job, with_fault("none", 0, 0))[1] for job in jobs]
    n_failed = 0
    for _ in range(1000):
        which, error = (
            dice.choice([0, 0, 0, 1, 1, 1, 2, 3]),
            dice.choice([errno.EIO, errno.EIO, errno.ENOSPC, errno.EINTR, 0]),
        )
        done, outputs = run(
            jobs[which], with_fault(dice.choice(["read", "write"]), dice.randint(1, 24), error)
        )
        if done.returncode:
            assert (done.returncode, outputs) == (1, {}), done.stderr
            assert os.strerror(error) in done.stderr
            assert error in (errno.EIO, errno.ENOSPC)
            n_failed += 1
        else:
            assert outputs == expected[which]
    assert n_failed > 300
