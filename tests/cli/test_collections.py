"""A FASTA file of many genomes that is built as one gets a hint, and one genome's file does not."""

import gzip

import pytest
from sequences import bases, fasta, mutate
from support import seine, write

SEGMENTS = [2341, 2341, 2233, 1778, 1565, 1413, 1027, 890]
VIRUSES = [5400, 48000, 7400, 17000, 3200] * 4


def hint(*arguments, **options):
    return seine("build", "--no-filter", "-o", "x.seine", *arguments, **options).stderr


def records(dice, header, lengths):
    return fasta([(header.format(i + 1), bases(dice, n)) for i, n in enumerate(lengths)])


@pytest.mark.parametrize(
    ("header", "lengths"),
    [
        ("NC_00{0}.1 Escherichia phage T{0}, complete genome", VIRUSES[:3]),
        ("AB{0}.1 Human picornavirus {0} genomic RNA, complete genome", VIRUSES),
        ("Mycobacterium_phage_{0}", VIRUSES),
    ],
)
def test_headers_that_name_whole_viruses(dice, header, lengths):
    write("many.fa.gz", gzip.compress(records(dice, header, lengths).encode()))
    said = hint("many.fa.gz")
    assert "many.fa.gz became one genome" in said
    assert f"{len(lengths)} records" in said
    assert "--per-record" in said
    assert "--per-record" not in hint("--per-record", "many.fa.gz")


def test_a_file_saved_on_windows_gets_one_hint_from_two_ranks(dice):
    text = "\ufeff" + records(dice, "V{0} Test virus {0}, complete genome", VIRUSES[:3])
    write("many.fa", text.replace("\n", "\r\n"))
    write("one.fa", records(dice, "chromosome", [90000]))
    said = hint("one.fa", "many.fa", ranks=2)
    assert said.count("--per-record") == 1
    assert "many.fa" in said


def test_isolates_of_one_virus_need_no_telling_headers(dice):
    ancestor = bases(dice, 30000)
    text = fasta([(f"s{i}", mutate(dice, ancestor, 0.002)) for i in range(6)])
    assert "stdin became one genome" in hint("-", stdin=text.encode())


@pytest.mark.parametrize(
    ("header", "lengths"),
    [
        ("NODE_{0}_length_9000_cov_31.2", VIRUSES),
        ("k141_{0}", [5000] * 20),
        ("JA{0}.1 Bacillus phage B1 contig{0}, whole genome shotgun sequence", VIRUSES),
        ("CP{0}.1 Vibrio cholerae chromosome {0}, complete genome", [90000, 40000, 9000]),
        ("CP{0}.1 Escherichia coli plasmid p{0}, complete genome", VIRUSES),
        ("NC_{0}.1 Influenza A virus (A/PR/8/1934(H1N1)) segment {0}, complete genome", SEGMENTS),
        ("Influenza_A_virus_{0}", SEGMENTS),
        ("NC_{0}.1 Cucumber mosaic virus RNA {0}, complete genome", SEGMENTS[:3]),
        ("NC_{0}.1 Cucumber mosaic virus, complete genome", SEGMENTS[:3]),
        ("NC_{0}.1 Cotesia congregata bracovirus circle {0}, complete genome", VIRUSES),
    ],
)
def test_one_genome_in_many_records_gets_no_hint(dice, header, lengths):
    write("one.fa", records(dice, header, lengths))
    assert "--per-record" not in hint("one.fa")
