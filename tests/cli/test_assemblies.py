"""An NCBI assembly's folder is one genome, whole."""

import gzip
import json
import os

import pytest
from sequences import bases, fasta
from support import on_device, read, seine, table, write

NAME = "GCF_000002985.6_WBcel235"


@pytest.fixture
def chromosomes(dice):
    return [(name, bases(dice, 9000)) for name in ("chrI", "chrII", "chrX", "unplaced.scaf")]


def build(path, *inputs, **options):
    seine("build", "--fpr", "1e-3", "-o", path, *inputs, **options)
    return json.loads(seine("info", "--json", path).stdout)["genomes"]


def names_in(path):
    return [row["genome"] for row in table(seine("cluster", path).stdout)]


@pytest.mark.parametrize("given", ["ftp", f"ftp/{NAME}", f"ftp/{NAME}/"])
def test_by_products_of_the_ftp_site_are_left(dice, chromosomes, given):
    write(f"ftp/{NAME}/{NAME}_genomic.fna", fasta(chromosomes))
    write(f"ftp/{NAME}/{NAME}_genomic.fna.gz", gzip.compress(fasta(chromosomes).encode()))
    for path in (
        f"{NAME}_pseudo_without_product.fna",
        f"{NAME}_assembly_structure/Primary_Assembly/assembled_chromosomes/FASTA/chrI.fna",
        f"{NAME}_assembly_structure/Primary_Assembly/unplaced_scaffolds/FASTA/unplaced.scaf.fna",
        f"Gnomon_models/{NAME}_gnomon_rna.fna",
        "seqs_for_alignment_pipelines/GCA_000002985.3_no_alt_analysis_set.fna",
    ):
        write(f"ftp/{NAME}/{path}", fasta([("c", bases(dice, 900))]))
    build("x.seine", given)
    assert names_in("x.seine") == [f"ftp/{NAME}/{NAME}_genomic.fna"]


def test_chromosomes_beside_the_whole_are_left(chromosomes):
    write(f"data/GCF_000002985.6/{NAME}_genomic.fna", fasta(chromosomes))
    for name, letters in chromosomes:
        write(f"data/GCF_000002985.6/{name}.fna", fasta([(name, letters)]))
    build("x.seine", "data")
    assert names_in("x.seine") == [f"data/GCF_000002985.6/{NAME}_genomic.fna"]


@pytest.mark.parametrize("ranks", [0, 2])
@pytest.mark.parametrize("env", [{}, on_device(200000)])
def test_chromosomes_alone_make_one_genome(dice, chromosomes, ranks, env):
    other = [("chr1", bases(dice, 5000)), ("chr2", bases(dice, 700))]
    for accession, records in (("GCF_000002985.6", chromosomes), ("GCF_000002985.60", other)):
        write(f"whole/{accession}.fna", fasta(records))
        write(f"data/{accession}/rna.fna", fasta([("r", bases(dice, 900))]))
        for name, letters in records:
            write(f"data/{accession}/{name}.fna", fasta([(name, letters)]))
    assert build("parts.seine", "--short-names", "data", ranks=ranks, env=env) == 2
    build("whole.seine", "--short-names", "whole")
    assert read("parts.seine") == read("whole.seine")
    hits = table(seine("search", "whole.seine", "data").stdout)
    assert [(row["query"], row["reference"], row["ani"]) for row in hits] == [
        (f"data/{name}", name, "100.0000") for name in ("GCF_000002985.6", "GCF_000002985.60")
    ]
    assert build("records.seine", "--per-record", "data") == 6


def test_a_link_to_a_subfolder_does_not_give_its_files_twice(dice):
    for folder in ("all/run1", "all/.store", "all2"):
        write(f"{folder}/g.fa", fasta([("g", bases(dice, 9000))]))
    for link, target in {"latest": "run1", "stored": ".store", "other": "../all2"}.items():
        os.symlink(target, f"all/{link}")
    build("x.seine", "all")
    assert sorted(names_in("x.seine")) == ["all/other/g.fa", "all/run1/g.fa", "all/stored/g.fa"]
