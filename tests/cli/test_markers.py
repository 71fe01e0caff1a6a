"""The markers that an index stores, against the definition in docs/index-format.md."""

import re
import struct

import pytest
from index_format import reference_code, rows_of, sections_of
from sequences import bases, fasta, fastq, reverse_complement
from support import (
    FIXTURES,
    QUICK,
    TINY_BUFFERS,
    info,
    read,
    read_json,
    refused,
    seine,
    table,
    write,
)


@pytest.fixture(scope="module")
def documented():
    names = reference_code()

    def markers(records):
        text = "".join(record + "\n" for record in records).upper()
        level = sum(len(text) < 131072 >> i for i in range(3))
        kmers = ((text[at : at + 31], at) for at in range(len(text) - 30))
        found = (names["marker"](kmer, at, level) for kmer, at in kmers if not kmer.strip("ACGT"))
        return list(struct.iter_unpack("<QI", b"".join(found)))

    return markers


def contig_lengths(records):
    run = re.compile("(?<=[ACGTU])[^ACGTU](?=[^ACGTU]{9})")
    return [len(contig) for record in records for contig in run.split(record.upper())]


def stored(index):
    content = read(index)
    markers = list(struct.iter_unpack("<QI", sections_of(content)["markers"].content))
    contigs = [
        length for (length,) in struct.iter_unpack("<Q", sections_of(content)["contigs"].content)
    ]
    genomes = []
    for row in rows_of(content):
        genomes.append((markers[: row.markers], contigs[: row.contigs]))
        del markers[: row.markers], contigs[: row.contigs]
    return genomes


@pytest.fixture
def genomes(dice):
    """One for each level, two on either side of a change of level, and some awkward records."""
    made = [
        [bases(dice, 2000)],
        [bases(dice, 32767)],
        [bases(dice, 32766)],
        [bases(dice, 20000).lower(), "", "ACGT", bases(dice, 50000) + "N" * 70 + "CA" * 300],
        [bases(dice, 31) for _ in range(40)] + [bases(dice, 135000)],
    ]
    for i, records in enumerate(made):
        write(f"g/{i}.fa", fasta([(f"r{i}_{j}", record) for j, record in enumerate(records)]))
    return made


def test_markers_are_as_documented(genomes, documented):
    seine("build", "--no-filter", "-o", "x.seine", "g")
    assert stored("x.seine") == [
        (documented(records), contig_lengths(records)) for records in genomes
    ]
    assert [row.level for row in rows_of(read("x.seine"))] == [3, 2, 3, 1, 0]
    listed = info("x.seine")["genome_list"]
    assert [genome["n50"] for genome in listed] == [2000, 32767, 32766, 50670, 135000]
    assert listed[0]["markers"] > 90
    assert info("x.seine")["markers"] == sum(genome["markers"] for genome in listed)


@pytest.mark.parametrize("options", [[], ["--per-record", "--skip-empty"], ["--sketch-k", 32]])
def test_cuts_ranks_and_memory_change_no_byte(genomes, options):
    build = ["build", "--no-filter", "g", *options, "-o"]
    seine(*build, "whole.seine")
    seine(*build, "cut.seine", "-t", 3, env=TINY_BUFFERS)
    seine(*build, "spilled.seine", "--memory", "20K", "-s", "summary.json")
    seine(*build, "ranks.seine", "--memory", "20K", ranks=3)
    assert len({read(f"{name}.seine") for name in ("whole", "cut", "spilled", "ranks")}) == 1
    sections = sections_of(read("whole.seine"))
    size = sum(len(sections[tag].content) for tag in ("sketches", "contigs", "markers"))
    assert read_json("summary.json")["ranks"][0]["scratch_bytes"] >= size - 20480


def test_queries_have_their_markers_on_every_rank(genomes):
    seine("build", "--no-filter", "-o", "x.seine", "g")
    seine("build", "--no-filter", "-o", "part.seine", "g/2.fa")
    search = ["search", "x.seine", "g/4.fa", "g/0.fa", "part.seine", "g/3.fa", "g/1.fa", "-o"]
    seine(*search, "one.tsv")
    seine(*search, "three.tsv", "--memory", "20K", ranks=3)
    assert read("one.tsv") == read("three.tsv")
    assert [float(row["query_aligned"]) > 95 for row in table(read("one.tsv"))] == [True] * 5


@pytest.mark.parametrize("options", [["--no-markers"], ["--alphabet", "codon"]])
def test_an_index_may_have_none(genomes, options):
    seine("build", *QUICK, "-o", "x.seine", "g/0.fa", *options)
    assert not {"markers", "contigs"} & set(sections_of(read("x.seine")))
    assert info("x.seine")["markers"] is None
    assert info("x.seine")["genome_list"][0]["n50"] == 2000


def test_blacklisted_sequence_has_none(genomes, documented):
    (genome,) = genomes[0]
    write("vector.fa", fasta([("v", reverse_complement(genome[500:1000]))]))
    seine("build", "--no-filter", "-o", "x.seine", "g/0.fa", "--blacklist", "vector.fa")
    kept = [marker for marker in documented([genome]) if not 490 <= marker[1] <= 979]
    assert stored("x.seine") == [(kept, [2000])]


def test_a_part_without_markers_cannot_take_them_from_a_collection(genomes):
    seine("build", "--no-filter", "-o", "all.seine", "g")
    old = FIXTURES / "dna.seine"
    seine("build", "--no-filter", "--no-markers", "-o", "bare.seine", FIXTURES / "dna.fa")
    refused("merge", "-o", "all.seine", "all.seine", "bare.seine", says="would lose its own")
    done = seine("merge", "-o", "new.seine", "all.seine", "bare.seine")
    assert "bare.seine has no markers, so new.seine has none" in done.stderr
    assert info("new.seine")["markers"] is None and info(old)["markers"] is None


@pytest.mark.parametrize("form,count", [(fastq, 40), (fasta, 1000)])
def test_reads_are_not_compared_as_a_genome(genomes, form, count):
    (genome,) = genomes[1]
    write("reads", form([(f"r{i}", genome[i * 30 :][:150]) for i in range(count)]))
    seine("build", "--no-filter", "-o", "x.seine", "g/1.fa", "reads")
    assert [row["kind"] for row in info("x.seine")["genome_list"]] == ["genome", "reads"]
    refused("pairs", "x.seine", says=["x.seine: reads holds reads", "seine profile", "--remove"])
    seine("merge", "-o", "x.seine", "x.seine", "--remove", write("list", "reads"))
    refused("search", "x.seine", "reads", says="seine profile")
    rows = table(seine("search", "x.seine", "reads", "--per-record", "--no-refine").stdout)
    assert {row["reference"] for row in rows} == {"g/1.fa"}


def test_a_consensus_in_fastq_is_a_genome(dice):
    write("flu.fq", fastq([(f"segment{i}", bases(dice, 1500)) for i in range(8)]))
    seine("build", "--no-filter", "-o", "x.seine", "flu.fq")
    assert table(seine("search", "x.seine", "flu.fq").stdout)[0]["ani"] == "100.0000"
