"""One answer: the same bytes for any backend, threads, ranks and placement."""

import gzip
import json
import os
import random

import pytest
from sequences import bases, fasta, fastq, mutate
from support import BACKEND, FIXTURES, in_chunks, read, read_json, refused, seine, write

SMALL_TILES = {"SEINE_TILE_BYTES": "20000", "SEINE_BATCH_SYMBOLS": "48000"}
OUTPUTS = ["x.seine", "hits.tsv", "hits.bed", "kept.fq.gz", "rest.fq"]


def index_and_screen(refs, home, *options, **how):
    how["env"] = {**SMALL_TILES, **how.get("env", {})}
    seine(
        "build", "-o", "x.seine", refs.folder, "--fpr", "1e-3", "-s", "build.json", *options, **how
    )
    seine(
        "query", "x.seine", home / "R1.fq", "-o", "hits.tsv", "--bed", "hits.bed", *options, **how
    )
    seine(
        "filter",
        "x.seine",
        home / "R1.fq",
        home / "R2.fq",
        "-o",
        "kept.fq.gz",
        "--rest",
        "rest.fq",
        *options,
        **how,
    )
    return [gzip.decompress(read(n)) if n.endswith(".gz") else read(n) for n in OUTPUTS]


@pytest.fixture(scope="module")
def expected(refs, tmp_path_factory):
    """What one thread of portable CPU code gives."""
    home, dice = tmp_path_factory.mktemp("expected"), random.Random(4)
    for mate in "12":
        reads = refs.reads(dice, 900) + refs.reads(dice, 9, 30000)
        write(home / f"R{mate}.fq", fastq((name, mutate(dice, s, 0.03)) for name, s in reads))
    os.chdir(home)
    return home, index_and_screen(
        refs, home, "--backend", "cpu", "-t", 1, env={"SEINE_SIMD": "portable"}
    )


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads(refs, expected, threads):
    assert index_and_screen(refs, expected[0], "-t", threads) == expected[1]


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
@pytest.mark.parametrize("ranks", [1, 2, 3, 4] + [5] * (BACKEND == "cpu"))
def test_any_ranks_and_placement(refs, expected, ranks, placement):
    assert (
        index_and_screen(
            refs, expected[0], "--placement", placement, "-t", 1 + ranks % 2, ranks=ranks
        )
        == expected[1]
    )
    summary = read_json("build.json")
    assert len(summary["ranks"]) == ranks
    if ranks > 1:
        assert (summary["placement"], summary["transport"]) == (
            placement,
            "nccl" if BACKEND == "cuda" else "mpi",
        )


@pytest.mark.parametrize("threads", [1, 4])
def test_one_file_keeps_all_ranks_busy(dice, threads):
    write("one.fa", fasta([("one", bases(dice, 400000))]))
    seine("build", "-o", "alone.seine", "one.fa", "--fpr", "1e-3")
    building = ["build", "-o", "x.seine", "one.fa", "--fpr", "1e-3", "-t", threads, "-s", "s.json"]
    seine(*building, ranks=4, env={"SEINE_BATCH_SYMBOLS": "9600"})
    assert read("x.seine") == read("alone.seine")
    ranks = read_json("s.json")["ranks"]
    assert [rank["files"] for rank in ranks] == [1, 0, 0, 0]
    assert all(90000 < rank["inserted_symbols"] < 120000 for rank in ranks)


def test_a_filter_that_does_not_fit_one_rank_is_sharded(refs):
    size, cap = (400 << 20, 250 << 20) if BACKEND == "cuda" else (6 << 20, 3 << 20)
    limited = ["--device-memory", cap, "-t", 1, "-s", "s.json"]
    seine("build", "-o", "whole.seine", refs.folder, "--size", size)
    refused("query", "whole.seine", refs.folder, "-o", "out", *limited, says="would hold it")
    for arguments in (
        ["build", "-o", "x.seine", refs.folder, "--size", size],
        ["query", "x.seine", refs.folder, "-o", "out"],
    ):
        seine(*arguments, *limited, ranks=3)
        assert read_json("s.json")["placement"] == "sharded"
        assert all(
            size / 4 < rank["device_peak_bytes"] <= cap for rank in read_json("s.json")["ranks"]
        )
    assert read("x.seine") == read("whole.seine")
    assert read("out") == seine("query", "whole.seine", refs.folder).stdout


@pytest.mark.parametrize(
    "options", [["--all"], ["--min-ani", 95], ["--top", 3], ["--format", "phylip"]], ids=str
)
def test_comparisons_on_any_ranks(options):
    dice = random.Random(5)
    roots = [bases(dice, 1500) for _ in range(9)]
    for i in range(3):
        write(
            f"g/{i}.fa",
            fasta((f"{i}_{j}", mutate(dice, dice.choice(roots), 0.02)) for j in range(100)),
        )
    building = ["build", "--no-filter", "--per-record", "--sketch-size", 1024, "g"]
    seine(*building, "-o", "one.seine", "--backend", "cpu")
    seine("pairs", "one.seine", *options, "-o", "one.gz", "--backend", "cpu", "-t", 1)
    ranks = 2 + len(options[0]) % 3
    seine(*building, "-o", "many.seine", ranks=ranks)
    seine("pairs", "many.seine", *options, "-o", "many.gz", ranks=ranks)
    assert read("many.seine") == read("one.seine")
    assert gzip.decompress(read("many.gz")) == gzip.decompress(read("one.gz"))
    if options[0] == "--top":
        seine("search", "one.seine", "g", "--per-record", *options, "-o", "found", ranks=4)
        assert (
            read("found")
            == seine("search", "one.seine", "one.seine", *options, "--backend", "cpu").stdout
        )


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_streamed_records_among_ranks(refs, dice, placement):
    reads = refs.reads(dice, 40)
    reads[20] = ("long", bases(dice, 8_500_000) + refs.genomes[0])
    text = fasta(reads).encode()
    seine(
        "query",
        refs.index,
        write("reads.fa", text),
        "-o",
        "out",
        "--placement",
        placement,
        ranks=3,
        env=in_chunks(500),
    )
    assert read("out") == seine("query", refs.index, stdin=text).stdout


def test_results_never_go_through_the_launcher():
    refused("query", FIXTURES / "dna.seine", FIXTURES / "dna.fa", ranks=2, says="-o", code=2)


def test_one_rank_under_mpirun_gets_all_the_cpus():
    (alone,) = json.loads(seine("topo", "--json").stdout)["ranks"]
    (launched,) = json.loads(seine("topo", "--json", ranks=1).stdout)["ranks"]
    assert (launched["cpus"], launched["threads"], launched["bound"]) == (
        alone["cpus"],
        alone["threads"],
        True,
    )
    (pinned,) = json.loads(
        seine(
            "topo", "--json", ranks=1, env={"OMPI_MCA_hwloc_base_binding_policy": "hwthread"}
        ).stdout
    )["ranks"]
    assert pinned["threads"] == 1
