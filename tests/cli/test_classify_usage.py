"""The command line of `classify`: Kraken's spellings and variables, inputs, and extracting."""

import gzip
import shutil
from pathlib import Path

import pytest
from seeded_kraken import classify, database, reads_called_at
from sequences import fastq
from support import BACKEND, need, read, read_json, refused, run, seine, write

COUNTS = {111: 3, 110: 2, 120: 4, 100: 1, 210: 5, 0: 6}


@pytest.fixture
def reads(dice):
    return write("x.fq", fastq(reads_called_at(dice, COUNTS)))


@pytest.fixture
def mates(dice):
    return [write(f"x_R{mate}.fq", fastq(reads_called_at(dice, COUNTS))) for mate in (1, 2)]


def taxids_in(path):
    """Of the reads' origins, from their names."""
    return {int(line[2:].split(b"_")[0]) for line in read(path).splitlines()[::4]}


@pytest.mark.parametrize(
    "spelling",
    [
        "--conf=0.9 --use-n",
        "-confidence .9 -use-names",
        "--CONFIDENCE 9e-1 --Use-Names -qt1",
        "--confidence 0.1 --use-names --confidence 0.9 --threads 1 --threads 2",
        "--con 0.9 --use-names --mem -g --b --only-classified-output --report= --",
    ],
)
def test_options_are_spelled_as_kraken_allows(mates, spelling):
    write(mates[0], read(mates[0]).replace(b"ACGT", b"ACCT"))
    plain = classify("--confidence", 0.9, "--use-names", "--paired", *mates).stdout
    assert plain != classify("--use-names", "--paired", *mates).stdout
    words = ["--backend", BACKEND, "-d", database(), "-p", *spelling.split(), *mates]
    assert seine("classify", *words).stdout == plain


def test_krakens_variables(reads):
    expected = classify(reads).stdout
    Path("dna").mkdir()
    variables = {
        "KRAKEN2_DEFAULT_DB": "dna",
        "KRAKEN2_DB_PATH": f"nowhere:{database().parent}:",
        "KRAKEN2_NUM_THREADS": "3",
    }
    for threads, options in ((3, []), (1, ["-t", 1])):
        words = ["classify", "--backend", BACKEND, reads, "-s", "s.json", *options]
        assert seine(*words, env=variables).stdout == expected
        assert read_json("s.json")["ranks"][0]["workers"] == threads
    refused("classify", reads, "--db", "./dna", env=variables, says="not the folder of a Kraken")
    refused("classify", reads, "--db", "other", env=variables, says="in KRAKEN2_DB_PATH")
    variables["KRAKEN2_NUM_THREADS"] = "many"
    refused("classify", reads, env=variables, says="KRAKEN2_NUM_THREADS is 'many'", code=2)
    refused("classify", reads, env={"KRAKEN2_DEFAULT_DB": ""}, says="--db", code=2)


@pytest.mark.parametrize(
    "options,says",
    [
        ("--confidence 2", "from 0 to 1"),
        ("--minimum-hit-groups -1", "whole number"),
        ("--rep x", "did you mean --report"),
        ("--use-mpa-style", "needs --report"),
        ("--paired --classified-out c.fq", "needs one #"),
        ("--paired --interleaved", "only one of"),
        ("--classified-out c.bam", "no BAM"),
        ("--extract 110", "needs --classified-out"),
        ("--classified-out c.fq --extract 5", "has no taxid 5"),
        ("--classified-out c.fq --extract Alpha", "takes taxids"),
        ("--classified-out c.fq --extract 110 --extract-except 120", "not both"),
        ("--level G", "need --abundance"),
        ("--abundance a.tsv --level X", "rank code"),
        ("--resume", "needs --samples"),
    ],
)
def test_wrong_usage(mates, options, says):
    refused("classify", "--db", database(), *mates, *options.split(), says=says, code=2)


def test_inputs_are_never_replaced(mates):
    shutil.copytree(database(), "db")
    refused("classify", "--db", "db", mates[0], "--report", "db/taxo.k2d", says="also the input")
    refused("classify", "--db", "db", "--report", *mates, says="holds sequence")


def test_the_report_on_stdout(reads):
    lines = classify(reads, "--report", "r.txt").stdout
    assert classify(reads, "--report", "/dev/stdout").stdout == lines + read("r.txt")
    for nowhere in ("-", "/dev/null"):
        assert classify(reads, "--report", "/dev/stdout", "-o", nowhere).stdout == read("r.txt")


def test_only_paired_pairs_files(mates):
    done = classify(*mates)
    assert len(done.stdout.splitlines()) == 2 * sum(COUNTS.values())
    assert "seem to be mates" in done.stderr
    done = classify("--paired", *mates)
    assert len(done.stdout.splitlines()) == sum(COUNTS.values())
    assert "warning" not in done.stderr and "classified 15 of 21 pairs" in done.stderr


def test_different_samples_get_a_warning(dice):
    files = [
        write(f"{n}.fq", fastq(reads_called_at(dice, {t: 2}))) for n, t in (("a", 90), ("b", 9))
    ]
    assert "taken as one sample" in classify(*files).stderr
    assert "warning" not in classify(*files, "--pool").stderr


def test_pairs_in_other_forms(mates):
    expected = classify("--paired", *mates).stdout
    for mate in mates:
        write(f"folder/{mate}.gz", gzip.compress(read(mate)))
    assert classify("folder").stdout == expected
    first, second = (read(mate).splitlines(keepends=True) for mate in mates)
    both = b"".join(b"".join(first[i : i + 4] + second[i : i + 4]) for i in range(0, len(first), 4))
    assert classify("--interleaved", "--classified-out", "c#.fq", stdin=both).stdout == expected
    assert taxids_in("c_1.fq") == taxids_in("c_2.fq") == set(COUNTS) - {0}
    assert "looks interleaved" in classify(write("both.fq", both)).stderr
    need("samtools")
    run("samtools", "import", "-1", mates[0], "-2", mates[1], "-o", "x.bam")
    assert classify("x.bam").stdout == expected


def test_mates_out_of_step(mates):
    write(mates[1], read(mates[1]).replace(b"@t120_1", b"@other"))
    words = ["--db", database(), "--paired", *mates, "-o", "lines.txt", "--report", "report.txt"]
    refused("classify", *words, says="out of step")
    classify(*words, "--no-name-check")
    assert len(read("lines.txt").splitlines()) == sum(COUNTS.values())


def test_empty_input_gives_empty_outputs():
    outputs = {"-o": "lines.txt", "--report": "report.txt", "--classified-out": "c.fq"}
    classify(write("x.fq", ""), *(word for pair in outputs.items() for word in pair))
    assert [read(path) for path in outputs.values()] == [b""] * 3
    classify("x.fq", "--report", "report.txt", "--report-zero-counts")
    assert {line[:11] for line in read("report.txt").splitlines()} == {b"  0.00\t0\t0\t"}


@pytest.mark.parametrize(
    "options,taxids",
    [
        (["--extract", "110"], {110, 111}),
        (["--extract", "120, 200", "--extract", "0"], {120, 210, 0}),
        (["--extract-except", "100"], {210, 0}),
        (["--extract-except", "110,0"], {120, 100, 210}),
    ],
)
def test_extracting_clades(reads, options, taxids):
    outputs = ["--classified-out", "c.fq", "--unclassified-out", "u.fq"]
    assert classify(reads, *outputs, *options).stdout == classify(reads).stdout
    assert (taxids_in("c.fq"), taxids_in("u.fq")) == (taxids, {0})
    assert len(read("c.fq").splitlines()) == 4 * sum(COUNTS[taxid] for taxid in taxids)


def test_compressed_outputs_and_the_summary_on_two_ranks(mates):
    outputs = {"-o": "lines", "--report": "report", "--classified-out": "c#.fq"}
    for ranks, suffix in ((0, ""), (2, ".gz")):
        words = [word for option, name in outputs.items() for word in (option, name + suffix)]
        classify("--paired", *mates, *words, "-s", "s.json", ranks=ranks)
        summary = read_json("s.json")
        counts = [summary[key] for key in ("fragments", "classified", "seqs_in", "bp_in")]
        assert counts == [21, 15, 42, 4200]
        assert summary["total"]["input_bytes"] >= sum(mate.stat().st_size for mate in mates)
    for name in ("lines", "report", "c_1.fq", "c_2.fq"):
        assert gzip.decompress(read(f"{name}.gz")) == read(name) != b""
