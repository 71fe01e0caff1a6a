"""`info --genomes`, which gives the table of genomes alone."""

import io
import json
from pathlib import Path

import pytest
from support import FIXTURES, info, read, refused, seine, write


@pytest.mark.parametrize("name", ["dna.seine", "format2_dna.seine", "format3_no_filter.seine"])
def test_it_is_the_second_table_of_info(name):
    index = FIXTURES / name
    _, genomes = seine("info", index).stdout.split(b"\n\n")
    assert seine("info", "--genomes", index).stdout == genomes
    listed = json.loads(seine("info", "--genomes", "--json", index).stdout)
    assert listed == info(index)["genome_list"]


def test_it_loads_in_pandas():
    pandas = pytest.importorskip("pandas")
    paths = [write(name, read(FIXTURES / "dna.fa")) for name in ("a b.fa", '"c.fa', "d\te.fa")]
    seine("build", "--no-filter", "-o", "x.seine", *paths)
    frame = pandas.read_csv(io.BytesIO(seine("info", "--genomes", "x.seine").stdout), sep="\t")
    assert list(frame["name"]) == ["a b.fa", r"\x22c.fa", r"d\x09e.fa"]
    assert [kind.kind for kind in frame.dtypes[1:-1]] == list("iiiii")


def test_a_kraken_database_has_none():
    Path("db").mkdir()
    refused("info", "--genomes", "db", says="--genomes is for an index", code=2)
