"""What a source's first records show, and references and reads that are not plain."""

import gzip

import pytest
from sequences import bases, fasta, fastq, residues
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


def with_gaps(dice, sequence):
    cuts = [sequence[at : at + 17] for at in range(0, len(sequence), 17)]
    return "".join(cut + dice.choice("-.") * dice.choice([1, 1, 2, 5, 900]) for cut in cuts)


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
@pytest.mark.parametrize("layout", [fasta, fastq])
@pytest.mark.parametrize("alphabet", ["dna", "codon"])
def test_an_aligned_reference_gives_the_index_of_the_plain_one(dice, alphabet, layout, env):
    records = [(f"r{i}", bases(dice, 2000)) for i in range(12)]
    aligned = [(name, with_gaps(dice, letters)) for name, letters in records]
    for name, content in (("plain", records), ("aligned", aligned)):
        text = layout(content).encode()
        seine("build", "-o", name, "--alphabet", alphabet, *QUICK, stdin=text, env=env)
    assert read("aligned") == read("plain")


def test_names_start_after_blanks(refs, dice):
    first = [(f" \tr{i} x", bases(dice, 60)) for i in range(4)]
    write("1.fa", fasta(first))
    write("2.fa", fasta((name, bases(dice, 60)) for name, _ in reversed(first)))
    rows = table(seine("query", refs.index, "1.fa").stdout)
    assert [row["name"] for row in rows] == ["r0", "r1", "r2", "r3"]
    refused("filter", refs.index, "1.fa", "2.fa", "-o", "out", says="out of step: r0 and r3")


def test_an_empty_sequence_keeps_its_line(refs, dice):
    text = f">a\n\n>b\n{bases(dice, 60)}\n>c\r\n\r\n".encode()
    assert seine("filter", "-d", "--keep-short", refs.index, stdin=text).stdout == text


@pytest.mark.parametrize("command", ["query", "filter"])
def test_reads_of_the_wrong_alphabet(dice, command):
    write("dna.fq", fastq([("r", bases(dice, 150))]))
    write("protein.fa", fasta([("r", residues(dice, 150))]))
    for index, reads in (("protein", "dna.fq"), ("dna", "protein.fa"), ("codon", "protein.fa")):
        refused(command, FIXTURES / f"{index}.seine", reads, says=[reads, "DNA", "protein"])


def test_no_output_has_two_formats(refs, dice):
    write("1.fq", fastq(refs.reads(dice, 9)))
    write("2.fa", fasta(refs.reads(dice, 9)))
    says = "1.fq is FASTQ and 2.fa is FASTA"
    refused("filter", refs.index, "1.fq", "2.fa", "-o", "out", says=says)
    apart = ["filter", refs.index, "1.fq", "2.fa", "-o", "a", "-O", "b"]
    refused(*apart, "--rest", "c", says=says)
    seine(*apart)
    assert (read("a")[:1], read("b")[:1]) == (b"@", b">")
    write("sheet", "sample,fastq_1\ns,1.fq\ns,2.fa\n")
    refused("filter", refs.index, "--samples", "sheet", "--suffix", ".gz", says=["sample s", says])
    seine("filter", refs.index, "--samples", "sheet")
    assert [gzip.decompress(read(f"s.{kind}.gz"))[:1] for kind in ("fastq", "fasta")] == [
        b"@",
        b">",
    ]


@pytest.mark.parametrize("header", ["r{}/1", "M:{} 1:N:0:AC", "SRR1.{} length=60"])
def test_a_copy_of_r1_is_no_r2(refs, dice, header):
    text = fastq((header.format(i), bases(dice, 60)) for i in range(20)).encode()
    write("R1.fq", text)
    write("R2.fq.gz", gzip.compress(text))
    refused("filter", refs.index, "R1.fq", "R2.fq.gz", "-o", "out", says="the same mates")
    seine("filter", refs.index, "R1.fq", "R2.fq.gz", "--no-name-check")


def test_reads_with_no_kmer_are_not_clean(refs, dice):
    clean, short = ("clean", bases(dice, 80)), ("short", refs.piece(dice, 30))
    gaps = ("gaps", refs.piece(dice, 25) + "N" + refs.piece(dice, 25))
    write("reads.fq", fastq([clean, short, gaps]))
    done = seine("filter", "-d", "-q", refs.index, "reads.fq", "--rest", "rest", "-s", "s.json")
    assert (done.stdout.decode(), read("rest").decode()) == (fastq([clean]), fastq([short, gaps]))
    assert "2 of 3 reads have no k-mer" in done.stderr
    assert read_json("s.json")["seqs_unscreened"] == 2
    assert seine("filter", "-d", "--keep-short", refs.index, "reads.fq").stdout == read("reads.fq")
    write("mates.fq", fastq([("clean", "ACGT"), ("short", bases(dice, 80)), ("gaps", "A")]))
    seine("filter", "-d", refs.index, "reads.fq", "mates.fq", "-s", "s.json")
    assert [read_json("s.json")[key] for key in ("seqs_out", "seqs_unscreened")] == [4, 2]


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
def test_build_counts_the_records_that_gave_no_kmer(dice, env):
    sequences = [bases(dice, 19), bases(dice, 9000) + "N" * 9000, "N" * 9000, "", bases(dice, 31)]
    write("refs.fa", fasta(enumerate(sequences)))
    done = seine("build", "-o", "x.seine", "refs.fa", "-s", "s.json", "-q", *QUICK, env=env)
    assert "3 records gave no k-mer" in done.stderr
    assert read_json("s.json")["records_without_kmers"] == 3
    assert info("x.seine")["genome_list"][0]["records"] == 5
