"""What is taken from a folder, and what is said of files that are not sequence."""

import gzip
import os

import pytest
from sequences import bases, fasta, residues
from support import FIXTURES, info, refused, seine, table, write

INDEX, READS = FIXTURES / "dna.seine", FIXTURES / "dna.fa"


def genomes_of(*arguments, **options):
    said = seine("build", "--no-filter", "-o", "x.seine", *arguments, **options).stderr
    return [genome["name"] for genome in info("x.seine")["genome_list"]], said


def test_companions_and_backups_are_left(dice):
    text = fasta([("c", bases(dice, 500))])
    for name in ("g.fa", "g.fa.bak", "g.fa~", "g.fa.1", "g.old", "g.fa.masked.gz", "h.fasta.txt"):
        write(f"refs/{name}", text)
    write("refs/g.dict", "@HD\tVN:1.0\n@SQ\tSN:c\tLN:500\n")
    write("refs/g.fa.fai", "c\t500\t3\t70\t71\n")
    names, said = genomes_of("refs")
    assert names == ["refs/g.fa", "refs/h.fasta.txt"]
    assert "ignored 7 files" in said


@pytest.mark.parametrize(
    "alphabet,taken",
    [("dna", "ASM1v1_genomic.fna"), ("protein", "protein.faa"), ("codon", "cds_from_genomic.fna")],
)
@pytest.mark.parametrize("source", ["datasets", "ftp"])
def test_an_ncbi_folder_gives_one_genome_per_assembly(dice, source, alphabet, taken):
    def path(accession, part):
        if source == "ftp":
            return f"ncbi/{accession}_{part}.gz"
        return f"ncbi/data/{accession}/{accession + '_' if 'ASM' in part else ''}{part}"

    accessions = ["GCA_000000001.1", "GCA_000000001.10", "GCF_000000002.3"]
    for accession in accessions:
        for part in ("ASM1v1_genomic.fna", "cds_from_genomic.fna", "rna.fna", "protein.faa"):
            letters = residues(dice, 300) if "faa" in part else bases(dice, 900)
            write(path(accession, part), gzip.compress(fasta([("c", letters)]).encode()))
    write("ncbi/data/assembly_data_report.jsonl", "{}\n")
    expected = {path(accession, taken) for accession in accessions}
    names, said = genomes_of("ncbi", "--alphabet", alphabet)
    assert set(names) == expected
    assert "left 9 other files" in said
    assert {row["query"] for row in table(seine("search", "x.seine", "ncbi").stdout)} == expected


def test_only_ncbi_folders_lose_their_rna(dice):
    for name in (
        "mine/genome.fna",
        "mine/rna.fna",
        "GCF_000000002.3/g.fna",
        "GCF_000000002.3/rna.fna",
    ):
        write(name, fasta([("c", bases(dice, 500))]))
    assert len(genomes_of("mine")[0]) == 2
    assert genomes_of("GCF_000000002.3/rna.fna")[0] == ["GCF_000000002.3/rna.fna"]
    os.chdir("GCF_000000002.3")
    assert genomes_of(".")[0] == ["./g.fna"]


@pytest.mark.parametrize("name,pack", [("a.fa", bytes), ("a.fa.gz", gzip.compress), ("a", bytes)])
def test_only_reads_replace_a_sequence_file(name, pack):
    write(name, pack(READS.read_bytes()))
    indexes = [["build", "-o", name, READS], ["merge", "-o", name, INDEX]]
    tables = [
        ["build", "-o", "x.seine", "-s", name, READS],
        ["query", INDEX, "-o", name, READS],
        ["search", INDEX, "-o", name, READS],
        ["filter", INDEX, "-s", name, READS],
    ]
    for arguments in indexes + (tables if "." in name else []):
        refused(*arguments, says=f"{name} holds sequence")
    seine("filter", INDEX, READS, "-o", name)


@pytest.mark.parametrize(
    "content,says",
    [
        (b"NCBI.sra\x88\x19\3\5", "fasterq-dump"),
        (b"\x43\x27\x41\x1a\0\0\0\0", "twoBitToFa"),
        (b"##gff-version 3\nc\t.\tgene\t1\t9\n", "GFF"),
        (b"c\tRefSeq\tgene\t1\t9\t.\t+\t.\tID=a/b\n", "GFF"),
        (b";made by a/b\n>c\nACGT\n", "comments"),
        (b"# from x.fa\n>c\nACGT\n", "comments"),
        (b"sample,fastq_1\na,a.fq\n", "--samples"),
        (b"\1\2\0\3", "binary"),
    ],
)
def test_a_hint_names_what_the_file_is(content, says):
    done = refused("build", "-o", "x.seine", write("odd", content), says=says)
    assert "list of paths" not in done.stderr


def test_search_advises_no_option_of_build():
    done = refused("search", INDEX, write("short.fa", ">a\nACGT\n"), says="short.fa")
    assert "--skip-empty" not in done.stderr
