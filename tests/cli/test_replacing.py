"""What an output does to the file that was there, and what its name promises."""

import gzip
import os
import struct
import subprocess
from pathlib import Path

import pytest
from sequences import bases, fastq
from support import FIXTURES, command, read, refused, seine, shell, wait_until, write

INDEX, READS = FIXTURES / "dna.seine", FIXTURES / "dna.fa"
WRITERS = [["filter", INDEX, READS], ["query", INDEX, READS], ["build", "--no-filter", READS]]


@pytest.mark.parametrize("arguments", WRITERS)
def test_mode_and_group_are_kept(arguments):
    groups = [4321] if os.getuid() == 0 else set(os.getgroups()) - {os.getgid()}
    if not groups:
        pytest.skip("this user has no second group")
    for mode in (0o664, 0o640):
        write("out", "old").chmod(mode)
        os.chown("out", -1, min(groups))
        seine(*arguments, "-o", "out", umask=0o022)
        assert (os.stat("out").st_mode & 0o777, os.stat("out").st_gid) == (mode, min(groups))
        assert read("out") != b"old"


def test_an_access_list_is_kept():
    anyone = 0xFFFFFFFF
    entries = [(1, 6, anyone), (2, 4, 4321), (4, 0, anyone), (16, 4, anyone), (32, 0, anyone)]
    only_one_colleague = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *e) for e in entries)
    try:
        os.setxattr(write("out", "old"), "system.posix_acl_access", only_one_colleague)
    except OSError:
        pytest.skip("this file system has no access lists")
    seine("filter", INDEX, READS, "-o", "out")
    assert os.getxattr("out", "system.posix_acl_access") == only_one_colleague


@pytest.mark.parametrize("blocked", ["R1", "R2", "summary"])
def test_when_one_rename_fails_no_output_changes(blocked):
    old = {"R1", "R2", "summary"} - {blocked}
    for name in old:
        write(name, "old")
    arguments = ["filter", "-d", INDEX, "--interleaved", "-o", "R1", "-O", "R2", "--rest", "new"]
    with subprocess.Popen(
        command(*arguments, "-s", "summary"), stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as running:
        wait_until(lambda: len(list(Path().glob(".seine-*.partial"))) == 4)
        os.mkdir(blocked)
        said = running.communicate(fastq([("r/1", "ACGT"), ("r/2", "ACGT")]).encode())[1]
    assert running.returncode == 1
    assert f"{blocked}: cannot put the file in place" in said.decode()
    assert {path.name: read(path) for path in Path().iterdir() if path.is_file()} == dict.fromkeys(
        old, b"old"
    )


@pytest.mark.parametrize("outputs,reader", [("-O fifo", "- fifo"), ("-o fifo -O -", "fifo -")])
def test_one_reader_takes_stdout_and_a_fifo_in_step(dice, outputs, reader):
    pair = fastq([("r/1", bases(dice, 250)), ("r/2", bases(dice, 50))])
    write("both.fq", pair * 20000)
    lines = shell(
        f"mkfifo fifo; timeout -s KILL 30 $seine filter $backend -d {INDEX} --interleaved both.fq "
        f"{outputs} | timeout 30 paste {reader}"
    ).splitlines()
    assert lines[::4] == [b"@r/1\t@r/2"] * 20000


def test_a_name_does_not_promise_another_format():
    seine("filter", INDEX, READS, "-o", "out.fa.gzip")
    assert gzip.decompress(read("out.fa.gzip")) == read(READS)
    for arguments in WRITERS:
        seine(*arguments, "-o", "out", "-s", "summary.gz")
        assert gzip.decompress(read("summary.gz")).startswith(b"{")
        os.remove("out")
        refused(*arguments, "-o", "out.cram", code=2, says="does not write this as .cram")
    refused("filter", INDEX, READS, "-o", "out.sam.gz", code=2, says="write this as .sam.gz")
    refused("build", READS, "-o", "x.seine.gz", code=2, says="never compressed")
