"""Bracken's estimate, on distributions whose results can be reckoned by hand."""

import re

import pytest
from seeded_kraken import classify, database, reads_called_at, with_distributions
from sequences import fastq
from support import read, read_json, refused, table, write

COUNTS = {111: 10, 112: 10, 110: 5, 120: 30, 130: 9, 100: 41, 210: 20, 200: 7, 23: 29, 1: 3, 0: 4}
HEADER = (
    "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\t"
    "fraction_total_reads\n"
)


@pytest.fixture
def reads(dice):
    return write("x.fq", fastq(reads_called_at(dice, COUNTS)))


def estimates(*arguments, db="db"):
    classify(*arguments, "--abundance", "a.tsv", db=db)
    return {int(row["taxonomy_id"]): int(row["new_est_reads"]) for row in table(read("a.tsv"))}


def test_the_table_and_the_report(reads):
    """By their own reads, genomes 111, 112, 120 and 210 gave 40, 20, 60 and 40. So taxon 100's 41
    reads go half to 110 and half to 120, taxon 200's 7 go to 210, and taxon 23's 29 go by 2:3:2.
    Species 130 has too few reads, and no genome maps to the root."""
    classify(reads, "--abundance", "a.tsv", "--abundance-report", "r.txt", db=with_distributions())
    assert read("a.tsv").decode() == HEADER + (
        "Alpha dua\t120\tS\t30\t32\t62\t0.40789\n"
        "Alpha una\t110\tS\t25\t28\t53\t0.34868\n"
        "Beta prima\t210\tS\t20\t15\t35\t0.23026\n"
    )
    assert read("r.txt").decode().splitlines()[6:] == [
        "100.00\t152\t0\tF\t23\t            Seedaceae",
        "76.79\t116\t0\tG\t100\t              Alpha",
        "41.40\t62\t62\tS\t120\t                Alpha dua",
        "35.39\t53\t53\tS\t110\t                Alpha una",
        "23.21\t35\t0\tG\t200\t              Beta",
        "23.21\t35\t0\tG1\t205\t                Beta group",
        "23.21\t35\t35\tS\t210\t                  Beta prima",
    ]


def test_level_and_min_reads(reads):
    with_distributions()
    assert estimates(reads, "--level", "G", "--abundance-report", "r.txt") == {100: 125, 200: 35}
    assert read("r.txt").splitlines()[-1].split()[:5] == [b"21.92", b"35", b"0", b"G", b"200"]
    assert estimates(reads, "--level", "genus", "--min-reads", 28) == {100: 134}
    assert set(estimates(reads, "--level", "s1")) == {111, 112}
    assert set(estimates(reads, "--min-reads", 0, "--report-zero-counts")) == {110, 120, 130, 210}


@pytest.mark.parametrize("counts", [{}, {0: 3}, {100: 50, 120: 9}])
def test_a_sample_with_no_species_gets_an_empty_table(dice, counts):
    reads = write("x.fq", fastq(reads_called_at(dice, counts)))
    outputs = ["--abundance", "a.tsv", "--abundance-report", "r.txt"]
    assert "warning" not in classify(reads, *outputs, db=with_distributions()).stderr
    assert (read("a.tsv").decode(), read("r.txt")) == (HEADER, b"")


@pytest.mark.parametrize(
    "length,options,chosen,warns",
    [(140, [], 150, False), (70, [], 75, False), (600, [], 150, True)]
    + [(140, ["--read-length", 100], 100, False)],
)
def test_the_nearest_read_length_of_a_mate(dice, length, options, chosen, warns):
    mates = [write(f"{m}.fq", fastq(reads_called_at(dice, {120: 2}, length))) for m in (1, 2)]
    db = with_distributions([75, 100, 150])
    done = classify("--paired", *mates, "--abundance", "a.tsv", "-s", "s.json", *options, db=db)
    (sample,) = read_json("s.json")["samples"]
    assert sample["kmer_distrib"] == f"db/database{chosen}mers.kmer_distrib"
    assert ("no kmer_distrib file is near" in done.stderr) == warns


def test_a_file_from_another_system(reads):
    expected = estimates(reads, db=with_distributions())
    path = "db/database100mers.kmer_distrib"
    write(path, b"\xef\xbb\xbf" + read(path).replace(b" \n", b"\r\n") + b"\r\n")
    assert estimates(reads) == expected


@pytest.mark.parametrize(
    "damage,says",
    [
        (lambda text: text[:-9], "cut short"),
        (lambda text: text[60:], "lacks the header"),
        (lambda text: text.replace(b"112:50:100", b"112:500:100"), "line 3: an item"),
        (lambda text: text + b"120\t120:1:2\n", "has a line already"),
        (lambda text: re.sub(rb"(\d+:\d+:)", rb"77\1", text), "not in this database"),
    ],
)
def test_a_bad_file_is_refused(reads, damage, says):
    path = f"{with_distributions([100, 150])}/database100mers.kmer_distrib"
    write(path, damage(read(path)))
    refused("classify", "--db", "db", reads, "--abundance", "a.tsv", says=[path, says])


def test_a_database_without_the_files_is_refused(reads):
    refused("classify", "--db", database(), reads, "--abundance", "a.tsv", says="kmer_distrib")
