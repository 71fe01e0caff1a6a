"""Outputs are whole or absent, and names stay text in them."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest
from sequences import bases, fastq
from support import FIXTURES, command, read, refused, seine, shell, table, write

INDEX, READS = FIXTURES / "dna.seine", FIXTURES / "dna.fa"


def test_an_output_may_not_be_an_input():
    write("reads.fa", read(READS))
    write("x.seine", read(INDEX))
    os.link("reads.fa", "hard")
    os.symlink("reads.fa", "soft")
    for name in ("reads.fa", "./hard", "soft", "x.seine"):
        refused("filter", "x.seine", "reads.fa", "-o", name, says="is also the input")
        refused("query", "x.seine", "reads.fa", "-o", "out", "-s", name, says="is also the input")
    refused("build", "-o", "hard", "reads.fa", says="is also the input")
    refused("pairs", "x.seine", "-o", "x.seine", says="is also the input")
    with open("reads.fa", "ab") as appended:
        refused("filter", "x.seine", "reads.fa", stdout=appended, says="is also the input")


def test_two_outputs_may_not_be_one_file(tmp_path):
    os.symlink("new", "dangling")
    for other in ("new", tmp_path / "new", "dangling"):
        refused("filter", INDEX, READS, "-o", "new", "--rest", other, says="are the same file")
    refused("query", INDEX, READS, "--bed", "-", says="are the same file")
    seine("query", INDEX, READS, "-o", "/dev/null", "--bed", "/dev/null")


def test_an_output_that_cannot_be_made():
    refused("build", "-o", "missing/x.seine", READS, says="missing/x.seine: cannot create")
    refused("query", INDEX, READS, "-o", ".", says="is a folder")
    refused("build", "-o", "-", READS, says="must be a file")


def test_replacing_keeps_links_and_privacy():
    write("real", "old").chmod(0o600)
    os.symlink("real", "link")
    seine("filter", INDEX, READS, "-o", "link")
    assert read("real") == read(READS)
    assert Path("link").is_symlink()
    assert Path("real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "arguments",
    [["query", INDEX, READS], ["filter", INDEX, READS], ["pairs", INDEX], ["info", INDEX]],
)
def test_a_full_stdout_is_an_error(arguments):
    with open("/dev/full", "wb") as full:
        refused(*arguments, stdout=full, says="No space left")


def test_a_closed_pipe_ends_the_run_quietly_and_not_with_0(dice):
    write("reads.fq", fastq([("r", bases(dice, 100))]) * 50000)
    arguments = command("filter", "-d", "-q", INDEX, "reads.fq", "--rest", "rest")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.read(10)
        running.stdout.close()
        assert running.stderr.read() == b""
        assert running.wait(20) != 0
    assert os.listdir() == ["reads.fq"]


def test_output_into_process_substitution():
    assert shell(f"$seine filter $backend {INDEX} {READS} -o >(cat) | cat") == read(READS)


NAMES = {
    b'"quoted': r"\x22quoted",
    b"bell\a\x1b[2J": r"bell\x07\x1b[2J",
    b"bad\xff\xc3": r"bad\xff\xc3",
    "café".encode(): "café",
    b"=1+1": r"\x3d1+1",
    b"#hash": r"\x23hash",
    b"form\x0cfeed": r"form\x0cfeed",
}


def test_read_names_stay_text():
    sequence = read(READS).splitlines()[1]
    write("reads.fa", b"".join(b">%s\tcomment\n%s\n" % (name, sequence) for name in NAMES))
    rows = table(seine("query", INDEX, "reads.fa", "--bed", "bed").stdout)
    assert [(row["name"], row["hits"]) for row in rows] == [(name, "60") for name in NAMES.values()]
    assert read("bed").decode() == "".join(f"{name}\t0\t90\n" for name in NAMES.values())


def test_genome_names_stay_text():
    names = {**NAMES, b"tab\tand\nline": r"tab\x09and\x0aline", b"with space": "with space"}
    paths = [write(os.fsdecode(name), read(READS)) for name in names]
    seine("build", "--no-filter", "-o", "x.seine", "-s", "s.json", *paths)
    listed = json.loads(seine("info", "x.seine", "--json").stdout)["genome_list"]
    assert [genome["name"] for genome in listed] == list(names.values())
    assert [
        row["name"] for row in table(seine("pairs", "x.seine", "--format", "matrix").stdout)
    ] == list(names.values())
    assert {row["ani"] for row in table(seine("pairs", "x.seine").stdout)} == {"100.0000"}
    phylip = seine("pairs", "x.seine", "--format", "phylip").stdout.decode().splitlines()[1:]
    assert [len(line.split()) for line in phylip] == [len(names) + 1] * len(names)
    assert (
        json.loads(seine("filter", INDEX, paths[2], "-o", "out", "-s", "-").stdout)["seqs_in"] == 2
    )
    assert "\x1b" not in seine("info", paths[1], code=1).stderr


def test_gzip_output_is_the_same_bytes_in_every_run(dice):
    """Also where the Huffman code of a tile's start suits the rest badly."""
    noise = dice.randbytes(300_000).translate(None, b"\r\n\0")
    text = fastq((i, bases(dice, 150)) for i in range(20_000)).encode()
    write("reads.fq", text + b"@x " + noise + b"\nA\n+\nI\n")
    outputs = set()
    for threads in [1, 2, 3, 4] * 5:
        seine(
            "filter", "-d", "-a8", "--keep-short", INDEX, "reads.fq", "-o", "out.gz", "-t", threads
        )
        outputs.add(read("out.gz"))
    assert [gzip.decompress(output) for output in outputs] == [read("reads.fq")]
