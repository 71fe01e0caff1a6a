"""`classify` beside the installed kraken2."""

import gzip
import re
import shutil
import struct
from pathlib import Path

import pytest
from seeded_kraken import (
    SEGMENTS,
    TAXA,
    awkward_reads,
    classify,
    comparable,
    database,
    kraken_version,
    reads_called_at,
    with_distributions,
)
from sequences import fasta, fastq
from support import read, run, write

KINDS = ["dna", "protein", "capped", "old"]


def write_reads(dice, path, mate=""):
    records = []
    for i, letters in enumerate(awkward_reads(dice)):
        qualities = "".join(dice.choices("I5#", [60, 2, 1], k=len(letters)))
        records.append(f"@r{i}{mate}{' a comment' * (i % 2)}\n{letters}\n+\n{qualities}\n")
    return write(path, "".join(records))


def in_both(kind, options, inputs):
    """Runs both programs, each in a folder of its own, and gives the names of their outputs."""
    words = [*options, *(path.resolve() for path in inputs)]
    for folder in ("ours", "theirs"):
        Path(folder).mkdir()
    classify(*words, db=database(kind), cwd="ours")
    run("kraken2", "--db", database(kind), *words, cwd="theirs")
    names = [sorted(path.name for path in Path(folder).iterdir()) for folder in ("ours", "theirs")]
    assert names[0] == names[1]
    return names[0]


def as_newest(text):
    """Before 2.17, the tag came after a header's comment, and no space ended a header without one.
    In 2.17, a FASTQ record with no bases is written as FASTA."""
    if kraken_version() >= (2, 17):
        return text
    text = re.sub(rb"(?m)^([@>]r\S+)( a comment)( kraken:taxid\|\d+)$", rb"\1\3\2", text)
    text = re.sub(rb"(?m)^([@>]r\S+( kraken:taxid\|\d+)?)$", rb"\1 ", text)
    return re.sub(rb"(?m)^@(r.*\n\n)\+\n\n", rb">\1", text)


def assert_same(names):
    for name in names:
        ours, theirs = read(f"ours/{name}"), read(f"theirs/{name}")
        if name == "report.txt":
            assert comparable(ours) == comparable(theirs)
        else:
            assert ours == (theirs if name == "lines.txt" else as_newest(theirs)), name


OUTPUTS = ["--output", "lines.txt", "--report", "report.txt"]
READS_OUT = ["--classified-out", "in#.fq", "--unclassified-out", "out#.fq"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("paired", [False, True])
def test_every_output_equals_krakens(dice, kind, paired):
    inputs = [write_reads(dice, f"x_{mate}.fq", f"/{mate}") for mate in range(1, 2 + paired)]
    assert_same(in_both(kind, [*OUTPUTS, *READS_OUT, *["--paired"] * paired], inputs))
    calls = [line.split(b"\t")[2] for line in read("ours/lines.txt").splitlines()]
    assert len(set(calls)) > 6 and b"0" in calls


@pytest.mark.parametrize(
    "options",
    [
        ["--confidence", 0.4, "--use-names"],
        ["--minimum-hit-groups", 0, "--use-mpa-style"],
        ["--minimum-hit-groups", 5, "--minimum-base-quality", 21],
        ["--quick"],
    ],
    ids=lambda options: " ".join(map(str, options)),
)
def test_options_mean_what_they_mean_to_kraken(dice, options):
    inputs = [write_reads(dice, f"x_{mate}.fq") for mate in (1, 2)]
    assert_same(in_both("dna", ["--paired", *OUTPUTS, *READS_OUT, *options], inputs))


def test_several_compressed_files_make_one_output(dice):
    texts = [fasta((f"r{i}", one) for i, one in enumerate(awkward_reads(dice))) for _ in range(2)]
    inputs = [write(f"x_L00{i}.fa.gz", gzip.compress(texts[i].encode())) for i in (0, 1)]
    options = ["--gzip-compressed", "--memory-mapping", "--classified-out", "in.fa"]
    assert_same(in_both("dna", [*OUTPUTS, *options], inputs))


@pytest.mark.parametrize("style", [[], ["--use-mpa-style"]])
def test_zero_counts_and_ties(dice, style):
    reads = write("x.fq", fastq(reads_called_at(dice, {220: 3, 120: 1, 130: 1, 110: 1})))
    assert_same(in_both("dna", [*OUTPUTS, "--report-zero-counts", *style], [reads]))
    assert style or len(read("ours/report.txt").splitlines()) == len(TAXA) + 1


def test_taxa_with_hits_come_before_others_with_no_reads():
    """As in Kraken 2.17."""
    reads = write("x.fq", fastq([("r", SEGMENTS[210][:100] + SEGMENTS[130][:50])]))
    classify(reads, "--report", "r.txt", "--report-zero-counts")
    taxids = [int(line.split(b"\t")[4]) for line in read("r.txt").splitlines()]
    assert taxids[8:] == [200, 205, 210, 220, 100, 130, 110, 111, 112, 120, 9, 90]


def test_minimizer_data_is_near_krakens_estimate(dice):
    in_both("dna", [*OUTPUTS, "--report-minimizer-data"], [write_reads(dice, "x.fq")])
    ours, theirs = (
        comparable(read(f"{folder}/report.txt")).splitlines() for folder in ("ours", "theirs")
    )
    assert len(ours) == len(theirs) > 10
    for our_line, their_line in zip(ours, theirs, strict=True):
        our_cells, their_cells = our_line.split(b"\t"), their_line.split(b"\t")
        assert int(our_cells.pop(4)) == pytest.approx(int(their_cells.pop(4)), rel=0.05)
        assert our_cells == their_cells


def test_rank_codes(dice):
    """A domain is coded as a superkingdom, as Kraken does from 2.17 on."""
    shutil.copytree(database(), "db")
    write("db/taxo.k2d", read("db/taxo.k2d").replace(b"superkingdom\0", b"domain\0\0\0\0\0\0\0"))
    classify(
        write("x.fq", fastq(reads_called_at(dice, {111: 3, 210: 2, 0: 1}))),
        "--report",
        "r.txt",
        db="db",
    )
    codes = [line.split("\t")[3] for line in read("r.txt").decode().splitlines()]
    assert " ".join(codes) == "U R R1 D P C O F G S S1 G G1 S"


def test_reads_at_an_orphan_count_only_in_the_total(dice):
    """Species 210 is the last node, and is cut from its parent here."""
    nodes = bytearray(read(f"{with_distributions()}/taxo.k2d"))
    last = 32 + 56 * len(TAXA)
    (parent,) = struct.unpack_from("<Q", nodes, last)
    struct.pack_into("<Q", nodes, last, 0)
    struct.pack_into("<Q", nodes, 32 + 56 * parent + 16, 0)
    write("db/taxo.k2d", bytes(nodes))
    reads = write("x.fq", fastq(reads_called_at(dice, {111: 15, 210: 5})))
    classify(reads, "--report", "r.txt", "--report-zero-counts", "--abundance", "a.tsv", db="db")
    rows = [line.split(b"\t") for line in read("r.txt").splitlines()]
    assert [row[:2] for row in rows[:2]] == [[b"  0.00", b"0"], [b" 75.00", b"15"]]
    assert len(rows) == len(TAXA) and b"210" not in [row[4] for row in rows]
    assert read("a.tsv").splitlines()[1:] == [b"Alpha una\t110\tS\t15\t0\t15\t1.00000"]
