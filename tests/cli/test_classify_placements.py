"""`classify` gives the same bytes wherever the table lies, and on any number of ranks."""

import gzip
from pathlib import Path

import pytest
from seeded_kraken import awkward_reads, classify, database
from sequences import fastq
from support import BACKEND, in_chunks, read, read_json, refused, write

READS = ["--classified-out", "out/c#.fq", "--unclassified-out", "out/u#.fq.gz"]
REPORT = ["--report", "out/report.txt", "--report-minimizer-data", "--confidence", 0.05]
SMALL_CHUNKS = in_chunks(20000)
on_cpu = pytest.mark.skipif(BACKEND != "cpu", reason="a GPU's buffers alone are over these caps")


@pytest.fixture(autouse=True)
def mates(dice, in_own_folder):
    for mate in "12":
        reads = awkward_reads(dice, 900)
        write(f"r_{mate}.fq", fastq((f"r{i}/{mate}", one) for i, one in enumerate(reads)))


def outputs(*options, **settings):
    Path("out").mkdir(exist_ok=True)
    words = ["--paired", "r_1.fq", "r_2.fq", "-s", "s.json", *options]
    classify(*words, env=SMALL_CHUNKS, **settings)
    found = {}
    for path in Path("out").iterdir():
        content = path.read_bytes()
        found[path.name] = gzip.decompress(content) if path.suffix == ".gz" else content
        path.unlink()
    assert all(found.values())
    return found


@pytest.mark.parametrize("kind", ["dna", "capped", "protein"])
@pytest.mark.parametrize("placement", ["replicated", "sharded", "turns"])
def test_three_ranks_give_what_one_gives(kind, placement):
    options = ["--output", "out/lines.txt", *READS, *REPORT]
    alone = outputs(*options, db=database(kind))
    assert len(alone) == 6
    assert outputs(*options, "--placement", placement, db=database(kind), ranks=3) == alone
    assert read_json("s.json")["placement"] == placement


def test_ranks_share_a_report_in_turns():
    options = ["--output", "-", *REPORT]
    assert outputs(*options) == outputs(*options, "--placement", "turns", ranks=2)
    assert all(rank["table_sweeps"] for rank in read_json("s.json")["ranks"])


@on_cpu
def test_auto_takes_the_first_placement_that_fits():
    size = (database() / "hash.k2d").stat().st_size
    lines = set()
    for cap, ranks, placement in [
        (2 * size, 2, "replicated"),
        (size, 2, "sharded"),
        (size, 0, "turns"),
        (size // 3, 2, "turns"),
    ]:
        words = ["r_1.fq", "--output", "lines.txt", "--device-memory", cap, "-s", "s.json"]
        assert f"placement {placement}:" in classify(*words, ranks=ranks, env=SMALL_CHUNKS).stderr
        lines.add(read("lines.txt"))
    assert len(lines) == 1
    total = read_json("s.json")["total"]
    assert total["table_sweeps"] > 1
    assert total["table_bytes"] > size


def test_each_rank_reads_only_its_shard():
    classify("r_1.fq", "--output", "-", "--placement", "sharded", "-s", "s.json", ranks=3)
    size = (database() / "hash.k2d").stat().st_size
    for rank in read_json("s.json")["ranks"]:
        assert size / 4 < rank["table_bytes"] < size / 2


@on_cpu
def test_a_placement_that_does_not_fit_is_refused():
    words = ["--db", database(), "--backend", "cpu", "--device-memory", "20K", "r_1.fq"]
    refused("classify", *words, "--placement", "replicated", says="does not fit replicated")
