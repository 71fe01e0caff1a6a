"""No row or read file of a sheet is passed over in silence."""

import os

import pytest
from sequences import bases, fasta, fastq
from support import FIXTURES, read, read_json, refused, seine, write

RUN = ["filter", "-d", FIXTURES / "dna.seine", "--samples", "sheet", "--suffix", ".fq", "-o", "out"]
HEADER = "sample,fastq_1,fastq_2,notes\n"


@pytest.fixture(autouse=True)
def files(dice):
    for name in ("a", "b", "c", "z"):
        for mate in (1, 2):
            write(f"{name}{mate}.fq", fastq([(f"{name}/{mate}", bases(dice, 60))]))
            write(f"{name}{mate}.fa", fasta([(f"{name}/{mate}", bases(dice, 60))]))
    write("plain", read("a1.fq"))


def screened(text):
    write("sheet", text)
    said = seine(*RUN).stderr
    return {name[:-3] for name in os.listdir("out") if name.endswith(".fq")}, said


def test_a_sorted_sheet_keeps_the_rows_above_its_header():
    text = f'My "run, March\na,a1.fq,,"two\nlines"\nb,plain,,\n{HEADER}z,z1.fq,,\n{HEADER}c,c1.fq,,'
    assert screened(text)[0] == {"a", "b", "c", "z"}
    write("sheet", f"a,gone.fq,,\n{HEADER}z,z1.fq,,\n")
    refused(*RUN, says="line 1: sample a: gone.fq")


@pytest.mark.parametrize("ditto", ['"', ' " ', '""""', '", of course"'])
def test_ditto_marks_swallow_no_row(ditto):
    rows = f"first,a,a1.fq,first\n{ditto},b,b1.fq,{ditto}\n{ditto},c,c1.fq,{ditto}\nx,z,z1.fq,x\n"
    assert screened("more,sample,fastq_1,notes\n" + rows)[0] == {"a", "b", "c", "z"}


def test_a_row_that_starts_with_a_hash_is_named_and_left():
    names, said = screened(f'{HEADER}# it\'s "odd\n#a,a1.fq,,\nb,b1.fq,,\n"#7",c1.fq,,\n')
    assert names == {"b", "#7"}
    assert "line 3 starts with #" in said


@pytest.mark.parametrize(
    "text,says",
    [
        (HEADER + 'a,a1.fq,,"as before\nb,b1.fq,,plate 5"\n', "line 2: a quote that opens here"),
        (HEADER + 'a,a1.fq,,\n",b1.fq,,\n', "ditto"),
        ("sample,fastq_1,mate\na,a1.fa,a2.fa\n", "'mate' has a2.fa"),
        ("sample,fastq_1,mate\na,a1.fq,plain\n", "'mate' has plain"),
        ("sample,fastq_1,fastq_2,umi\na,a1.fq,a2.fq,b1.fq\n", "'umi' has b1.fq"),
        ("sample,fastq_1,fastq_2,long_reads\na,a1.fq,a2.fq,s3://b/c\n", "sample a: s3://b/c"),
        ("sample,fastq_1,fastq_2,fasta\na,a1.fq,,\n,,,b1.fa\n", "line 3: the row has no sample"),
        (HEADER + "a,a1.fq,a2.fq,\na,a2.fq,,\n", "has a2.fq twice"),
    ],
)
def test_reads_that_would_be_left_out_are_refused(text, says):
    write("sheet", text)
    refused(*RUN, says=says)


def test_other_columns_may_hold_addresses_and_references():
    text = (
        "sample,fastq_1,fastq_2,fastq_ftp,reference,fasta\na,a1.fq,,example.org/a.fastq.gz,z1.fa,"
    )
    assert screened(text)[0] == {"a"}


def test_single_and_paired_runs_of_one_sample():
    names, _ = screened(HEADER + "a,c1.fq,,\na,a1.fq,a2.fq,\na,z1.fq,,\nb,b1.fq,,\n")
    assert names == {"a", "a_R1", "a_R2", "b"}
    assert read("out/a.fq") == read("c1.fq") + read("z1.fq")
    assert read("out/a_R2.fq") == read("a2.fq")
    for name in ("a", "a.single"):
        assert read_json(f"out/{name}.summary_mqc.json")["seqs_in"] == 2


def test_a_lane_that_comes_again_is_found_among_many():
    rows = "".join(f"a,{write(f'lanes/{i}.fq', '')},,\n" for i in range(4000))
    write("sheet", HEADER + rows + "a,lanes/0.fq,,\n")
    refused(*RUN, says="has lanes/0.fq twice")
