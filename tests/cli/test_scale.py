"""Very many files, a very long record, and memory that does not grow with the input."""

import os
import resource
import select
import subprocess

import pytest
from sequences import bases, fasta, fastq
from support import FIXTURES, command, info, read, read_json, seine, table, write

INDEX = FIXTURES / "dna.seine"


def test_100000_files_with_256_descriptors(dice):
    first = write("g/0.fa", fasta([("g", bases(dice, 100))]))
    for i in range(1, 100000):
        os.symlink(first.name, f"g/{i}.fa")
    seine(
        "build",
        "-o",
        "x.seine",
        "g",
        "--sketch-size",
        64,
        "--fpr",
        0.01,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)),
    )
    assert info("x.seine")["genomes"] == 100000


def feed(arguments, pieces):
    """Pipes the pieces in, and returns the summary."""
    with subprocess.Popen(
        command(*arguments, "-s", "s.json", "-q"), stdin=subprocess.PIPE
    ) as running:
        running.stdin.writelines(pieces)
    assert running.returncode == 0
    return read_json("s.json")


def test_one_record_past_2_to_the_32_bases(dice):
    ending = bases(dice, 1000)
    pieces = [b">long\n", *[b"N" * 2**20] * 2**12, ending.encode()]
    assert (
        feed(["build", "-o", "x.seine", "--memory", "64M", "--fpr", 0.01], pieces)["total"][
            "host_peak_bytes"
        ]
        < 400 << 20
    )
    assert info("x.seine")["genome_list"][0]["bases"] == 2**32 + 1000
    assert (
        feed(["query", "x.seine", "-o", "out", "--bed", "bed"], pieces)["total"]["host_peak_bytes"]
        < 400 << 20
    )
    assert table(read("out")) == [
        {"name": "long", "length": str(2**32 + 1000), "kmers": "970", "hits": "970"}
    ]
    assert read("bed").decode() == f"long\t{2**32}\t{2**32 + 1000}\n"


@pytest.mark.parametrize(
    "arguments",
    [["query", INDEX], ["filter", "-d", INDEX], ["profile", FIXTURES / "format2_no_filter.seine"]],
)
def test_ten_times_the_reads_take_the_same_memory_and_ten_times_the_batches(dice, arguments):
    unit = fastq((f"read{i}", bases(dice, 150)) for i in range(20000)).encode()
    small, large = (
        feed([*arguments, "-t", 2, "-o", "/dev/null"], [unit] * n)["total"] for n in (10, 100)
    )
    assert large["host_peak_bytes"] < small["host_peak_bytes"] + (8 << 20)
    assert large["batches"] <= 10 * small["batches"]


def test_a_stalled_reader_stops_the_input(dice):
    unit = fastq((f"read{i}", bases(dice, 150)) for i in range(20000)).encode()
    with subprocess.Popen(
        command("filter", "-d", "-t", 2, INDEX), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as running:
        os.set_blocking(running.stdin.fileno(), False)
        taken = 0
        while taken < 200 << 20 and select.select([], [running.stdin], [], 2)[1]:
            taken += os.write(running.stdin.fileno(), unit[taken % len(unit) :][: 1 << 20])
        running.kill()
    assert 1 << 20 < taken < 64 << 20
