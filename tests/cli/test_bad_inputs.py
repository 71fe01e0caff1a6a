"""Bad input gets a quick error that names the file, the place and the cause."""

import gzip
import os
import subprocess

import pytest
from compressed import CODECS, bgzf, need_codec
from sequences import bases, fasta, fastq, residues
from support import (
    FIXTURES,
    QUICK,
    command,
    in_chunks,
    info,
    on_device,
    read,
    read_json,
    refused,
    seine,
    write,
)

INDEX = FIXTURES / "dna.seine"
GOOD = fastq([("a", "ACGT" * 10), ("b", "TTGCA" * 8)]).encode()


def all_commands_refuse(content, says):
    write("bad", content)
    write("old", "keep me")
    for arguments in (["build", *QUICK], ["query", INDEX], ["filter", INDEX], ["search", INDEX]):
        refused(*arguments, "bad", "-o", "old", "-s", "summary", says=["bad: ", *says])
    assert read("old") == b"keep me"


@pytest.mark.parametrize("suffix", CODECS)
def test_a_stream_cut_at_any_byte(suffix):
    need_codec(suffix)
    packed = CODECS[suffix](GOOD)
    for size in range(1, len(packed)):
        if suffix == "bgz" and packed[size:] == bgzf(b""):
            continue  # Only the end block is missing.
        write("cut", packed[:size])
        done = seine("query", INDEX, "cut", "-t", 1, code=1)
        assert "error: cut: " in done.stderr
        assert size < 6 or "truncated" in done.stderr
    all_commands_refuse(packed[:-5], ["truncated"])


@pytest.mark.parametrize("suffix", CODECS)
def test_damage_in_a_later_member(suffix):
    need_codec(suffix)
    packed = CODECS[suffix](GOOD)
    place = "MB of text" if suffix == "xz" else "byte"
    all_commands_refuse(packed + b"\x01" + packed[1:], ["damaged", place])
    all_commands_refuse(packed + packed[:26] + bytes([packed[26] ^ 0x10]) + packed[27:], [])


@pytest.mark.parametrize("suffix", ["", "gz", "bgz"])
def test_a_file_that_is_cut_between_records_while_it_is_read(dice, suffix):
    """The run cannot get far while nobody takes its output."""
    text = fastq((f"r{i}", bases(dice, 100)) for i in range(5000)).encode()
    piece = CODECS[suffix](text) if suffix else text
    write("reads", piece * 40)
    arguments = command("filter", "-d", "-t", 1, INDEX, "reads")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.read(1)
        os.truncate("reads", 30 * len(piece))
        assert b"reads: the file shrank" in running.communicate()[1]
        assert running.returncode == 1


def test_a_wrong_crc():
    for packed, at in ((gzip.compress(GOOD), -6), (bgzf(GOOD), -34)):
        all_commands_refuse(packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :], ["wrong CRC"])


MALFORMED = {
    "short quality": (GOOD + b"@c\nACGT\n+\nIII\n" + GOOD, ["record 3 (c)", "quality"]),
    "cut in quality": (GOOD + b"@c\nACGT\n+\nII", ["record 3 (c), line 12", "truncated"]),
    "cut in sequence": (GOOD + b"@c\nAC", ["record 3", "truncated"]),
    "no plus line": (GOOD + b"@c\nACGT\n" + GOOD, ["record 3", "line 11"]),
    "text above": (b"my genome\n>a\nACGT\n", ["line 1", "above the first header"]),
    "fused header": (b">a\nACGT>b\nACGT\n", ["record 1 (a), line 2", "fused", "cat"]),
    "fused fastq": (GOOD[:-1] + GOOD, ["record 2 (b)", "quality"]),
    "digits": (b">a\n1 ACGT\n", ["'1' is not a sequence letter"]),
    "zeros": (b">a\nACGT\n" + bytes(50), ["byte 0x00"]),
    "cr alone": (b">a\rACGT\r", ["CR alone"]),
    "cr alone in a sequence": (b">a\nACGT\rACGT\r", ["line 2", "CR alone"]),
    "bam": (bgzf(b"BAM\1" + bytes(50)), ["BAM"]),
    "sam": (b"@HD\tVN:1.6\n@SQ\tSN:a\tLN:4\n", ["SAM", "samtools"]),
    "utf-16": (">a\nACGT\n".encode("utf-16"), ["UTF-16"]),
    "utf-16 without mark": (">a\nACGT\n".encode("utf-16-le"), ["UTF-16"]),
    "paths": (b"genomes/a.fa\ngenomes/b.fa\n", ["list of paths", "-l"]),
    "invalid deflate": (
        bytes.fromhex("1f8b08010000000000001b041e12f91d26e1c5e1e1e1e1e1e11e"),
        ["damaged"],
    ),
    "tar": (b"a.fa".ljust(257, b"\0") + b"ustar\0" + GOOD, ["tar archive"]),
    "twice compressed": (gzip.compress(gzip.compress(GOOD)), ["compressed twice"]),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_malformed_text(case):
    all_commands_refuse(*MALFORMED[case])


def test_a_list_of_sequences_whose_lines_end_in_cr(dice):
    write("list", "".join(bases(dice, 40) + "\r" for _ in range(3)))
    arguments = ["build", "-o", "x.seine", FIXTURES / "dna.fa", "--exclude", "list"]
    refused(*arguments, says=["list: ", "CR alone"])


def test_references_without_kmers_fail_or_are_listed(dice):
    bad = {
        "empty.fa": "",
        "gaps.fa": ">n\n" + "N" * 99,
        "protein.fa": fasta([("p", residues(dice, 300) + bases(dice, 50))]),
        "short.fa": ">s\nACGTACGT\n",
    }
    write("good.fa", fasta([("g", bases(dice, 500))]))
    for name, text in bad.items():
        write(name, text)
        refused(
            "build",
            "-o",
            "x.seine",
            "good.fa",
            name,
            says=[name, "protein" if "protein" in name else "no k-mers", "--skip-empty"],
        )
    done = seine(
        "build", "-o", "x.seine", "good.fa", *bad, "--skip-empty", "-s", "s.json", "-q", *QUICK
    )
    seine("build", "-o", "y.seine", "good.fa", *QUICK)
    assert read("x.seine") == read("y.seine")
    assert read_json("s.json")["skipped"] == list(bad)
    assert all(name in done.stderr for name in bad)
    refused("build", "-o", "z.seine", *bad, "--skip-empty", says="no reference has any k-mers")


def test_records_without_kmers_as_genomes(dice):
    write("x.fa", fasta([("good", bases(dice, 500)), ("stub", "ACGT")]))
    refused(
        "build",
        "--no-filter",
        "--per-record",
        "-o",
        "x.seine",
        "x.fa",
        says="x.fa: record 2 (stub)",
    )
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "x.fa", "--skip-empty")
    assert info("x.seine")["genomes"] == 1


def test_missing_and_unsuitable_paths(tmp_path):
    (tmp_path / "nothing").mkdir()
    write("list", "\nmissing.fa\n")
    refused("build", "-o", "x", "missing.fa", says="missing.fa: No such file")
    refused("build", "-o", "x", "-l", "list", says="list: line 2: missing.fa")
    refused("build", "-o", "x", "-l", FIXTURES / "dna.fa", says="not a list of paths")
    refused("build", "-o", "x", "nothing", says="no FASTA or FASTQ")
    refused("build", "-o", "x", "-", "-", says="read only once")
    refused("filter", INDEX, "nothing", says="is a folder")


@pytest.mark.parametrize(
    "arguments,start,says",
    [
        (["query", INDEX, "-"], ">", "header is longer than the limit"),
        (["build", "-o", "x", "-"], "@", "header is longer than the limit"),
        (["build", "-o", "x", "-l", "-"], "", "line 1 is longer than the limit"),
        (["filter", INDEX, "--samples", "-"], "", "line 1 is longer than the limit"),
        (["build", "-o", "x", "--config", "-", "y"], "", "line 1 is longer than the limit"),
    ],
)
def test_an_endless_line_is_refused_at_its_limit(arguments, start, says):
    with subprocess.Popen(
        command(*arguments), stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as running:
        with pytest.raises(BrokenPipeError):
            running.stdin.write(start.encode())
            for _ in range(64):
                running.stdin.write(b"x" * 2**20)
        assert says in running.stderr.read().decode()
        assert running.wait(20) == 1


@pytest.mark.parametrize(
    "start,filler,says",
    [
        ("@a\nAC\n+", "x", "the + line"),
        ("", "\n", "blank space"),
        (">a\nAC\n", "\n", "blank space"),
        (">a\nAC", " ", "blank space"),
        ("@a\nAC\n+\n", "\r\n", "blank space"),
        ("@a\nAC\n+\nII\n", "\ufeff", "blank space"),
    ],
)
def test_endless_text_without_letters_is_refused(start, filler, says):
    arguments = command("filter", INDEX, "-o", "out")
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as running:
        with pytest.raises(BrokenPipeError):
            running.stdin.write(start.encode())
            for _ in range(2**11):
                running.stdin.write(filler.encode() * 2**16)
        assert f"{says} is longer than the limit of 4.0 MiB" in running.stderr.read().decode()
        assert running.wait(20) == 1


@pytest.mark.parametrize(
    "start,filler,end", [("@a\nAC\n+", "x", "\nII\n"), (">a\nAC", "\n", "GT\n")]
)
def test_those_limits_hold_inside_one_chunk(start, filler, end):
    for size, code in ((2**22, 0), (2**22 + 1, 1)):
        write("reads", start + end + start + filler * size + end + start + end)
        said = {
            seine("query", INDEX, "reads", "-q", env=env, code=code).stderr
            for env in (
                {},
                in_chunks(9000000),
                on_device(40000000),
            )
        }
        assert len(said) == 1


@pytest.mark.parametrize("env", [{}, in_chunks(40000000)])
def test_a_mate_is_limited_by_its_bases(env):
    write("1.fq", fastq([("a", "ACGT" * 10), ("b", "TTGCA" * 8)]))
    write("2.fq", fastq([("a", "GGCA" * 10), ("b", "N" * 2**23)]))
    seine("filter", "-d", "--keep-short", INDEX, "1.fq", "2.fq", "-o", "o1", "-O", "o2", env=env)
    assert read("o2") == read("2.fq")
    write("2.fq", fastq([("a", "GGCA" * 10), ("b", "N" * (2**23 + 1))]))
    says = ["2.fq: record 2: a mate is longer", "8,388,608 bases"]
    refused("filter", INDEX, "1.fq", "2.fq", "-o", "x", says=says, env=env)
