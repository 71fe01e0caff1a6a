"""The benchmarks run and check themselves. Nothing here judges a speed."""

import json
import os

from support import PROGRAM, read_json, seine


def works(*arguments, env=None):
    report = json.loads(seine("bench", *arguments, "--json", "--scratch", ".", env=env).stdout)
    assert all(row["value"] >= 0 for row in report["rows"])
    return " ".join(row["work"] for row in report["rows"])


def test_kernels():
    done = works("kernels", "--scale", 0.0005)
    assert all(
        part in done
        for part in (
            "inflate",
            "frame",
            "deflate",
            "insert",
            "overflow pass",
            "query",
            "early exit",
            "sketch",
            "--top 5",
        )
    )
    assert all(part in done for part in ("markers", "refine"))
    assert "k=12 s=10 m=6" in works(
        "kernels", "--scale", 0.0005, "--only", "filter", "--preset", "protein", "--minimizer", 6
    )


def test_pipeline():
    done = works("pipeline", "--scale", 0.0005)
    assert all(
        part in done
        for part in (
            "gzip genomes",
            "plain FASTA",
            "load and check",
            "BGZF pair",
            "sheet",
            "cluster",
        )
    )
    assert os.listdir() == []


def test_classify_needs_no_kraken2():
    done = works("pipeline", "--scale", 0.0002, "--only", "classify-cpu", env={"PATH": "/nowhere"})
    assert "classify, CPU, 2 threads" in done


def test_wide():
    chosen = "large/*/@(query/Nanopore BAM|build/--per-record|classify/lines|files/merge)"
    arguments = [
        "--scale",
        0.0002,
        "--only",
        chosen,
        "--beside",
        PROGRAM,
        "--json",
        "--scratch",
        ".",
    ]
    rows = json.loads(seine("bench", "wide", *arguments).stdout)["rows"]
    rows = {row["work"].split("/", 2)[2]: row for row in rows}
    assert len(rows) == 7
    assert rows["query/Nanopore BAM"]["neighbour_seconds"] == rows["query/Nanopore"]["value"]
    assert rows["query/Nanopore BAM"]["count"] == rows["query/Nanopore"]["count"] > 0
    assert rows["classify/lines"]["ceiling"] > 0
    assert all(row["beside_seconds"] > 0 for row in rows.values())
    assert os.listdir() == []


def test_scaling():
    seine(
        "bench",
        "scaling",
        "--scale",
        0.0001,
        "--fpr",
        0.01,
        "--scratch",
        ".",
        "-o",
        "scaling.json",
        ranks=2,
    )
    runs = {
        (run["task"], run["scaling"], run["placement"], run["ranks"]): run
        for run in read_json("scaling.json")["runs"]
    }
    assert len(runs) == 16
    assert runs["build", "strong", "replicated", 1]["exchanged_bytes"] == 0
    assert runs["build", "weak", "replicated", 2]["allreduce_bus_bytes_per_second"] > 0
    assert runs["filter", "strong", "sharded", 2]["served_runs"] > 0
    assert all(run["imbalance"] >= 1 and run["phase_seconds"] for run in runs.values())
