"""What genomes are called."""

import gzip

import pytest
from sequences import bases, fasta
from support import info, refused, seine, table, write


@pytest.fixture
def genome(dice):
    def make(path, *records):
        text = fasta([(name, bases(dice, 3000)) for name in records or ["x"]]).encode()
        return write(path, gzip.compress(text) if path.endswith(".gz") else text)

    return make


def names(*arguments, **options):
    seine("build", "--no-filter", "-o", "x.seine", *arguments, **options)
    return [genome["name"] for genome in info("x.seine")["genome_list"]]


@pytest.mark.parametrize("ranks", [0, 2])
def test_short_names_fit_a_tree(genome, ranks):
    expected = {
        "refs/GCF_000005845.2.fna.gz": "GCF_000005845.2",
        "E. coli (K-12).FASTA": "E._coli__K-12_",
        "v1.2": "v1.2",
        "runs/s1/contigs.fasta": "s1_contigs",
        "runs/s2/contigs.fasta.gz": "s2_contigs",
    }
    assert names("--short-names", *map(genome, expected), ranks=ranks) == list(expected.values())


def test_short_names_that_still_clash_are_refused(genome):
    files = [genome("a/out/contigs.fa"), genome("b/out/contigs.fa")]
    refused("build", "--short-names", "-o", "x.seine", *files, says=[*map(str, files), "-l"])


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_list_may_name_its_genomes(genome, ranks):
    for path in ("a.fa", "b b.fa", "c.fa"):
        genome(path)
    write("list.txt", '# path\tname\r\na.fa\tE. coli\r\n"b b.fa" \t "B"\r\nc.fa\t\r\n')
    assert names("-l", "list.txt", "--short-names", ranks=ranks) == ["E. coli", "B", "c"]
    assert names("-l", "list.txt", ranks=ranks) == ["E. coli", "B", "c.fa"]
    rows = table(seine("search", "x.seine", "-l", "list.txt").stdout)
    assert [row["query"] for row in rows] == ["E. coli", "B", "c.fa"]


@pytest.mark.parametrize(
    "text,says",
    [
        ("d/a.fa\tone\nd/b.fa\tone\n", "both be named one"),
        ("d\tone\n", "line 1: d is a folder"),
        ("d/a.fa\td/b.fa\tone\n", "two columns at most"),
    ],
)
def test_names_in_a_list_that_cannot_serve(genome, text, says):
    genome("d/a.fa"), genome("d/b.fa")
    refused("build", "-o", "x.seine", "-l", write("list.txt", text), says=says)


@pytest.mark.parametrize("ranks", [0, 2])
def test_records_that_clash_carry_their_file(genome, ranks):
    files = [genome("A.fa", "k141_1", "k141_2"), genome("B.fa", "k141_3", "k141_1 len=3000")]
    assert names("--per-record", *files, ranks=ranks) == [
        "A.fa:k141_1",
        "k141_2",
        "k141_3",
        "B.fa:k141_1",
    ]
    assert names("--per-record", "--short-names", *files)[::3] == ["A_k141_1", "B_k141_1"]
