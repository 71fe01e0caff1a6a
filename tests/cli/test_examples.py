"""The Snakemake workflow and the Python script of examples/, on the manual's data."""

import gzip
import os
import sys

import pytest
from python_support import PACKAGES, import_package
from support import BUILD, ROOT, environment, need, read, run, seine, table


def run_example(*words):
    paths = {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "PYTHONPATH": f"{PACKAGES}:{ROOT / 'scripts'}",
        "XDG_CACHE_HOME": os.getcwd(),
    }
    return run(*words, env=environment(paths)).stdout


def test_from_raw_reads_to_counts_and_a_report(example):
    need("snakemake", "multiqc")
    seine("build-kraken", "-o", "my db", "--taxonomy", "lineages.tsv", "genomes")
    os.rename("samples.csv", "my samples.csv")
    config = ["samples=my samples.csv", "host=host.fa.gz", "db=my db"]
    run_example("snakemake", "-s", ROOT / "examples/Snakefile", "--cores", "2", "--config", *config)
    names = gzip.decompress(read("results/clean/paired_R1.fastq.gz")).splitlines()[::4]
    assert len(names) == 1500 and not any(name.startswith(b"@host") for name in names)
    gamma = next(row for row in table(read("results/counts.tsv")) if row["name"] == "Fictum gamma")
    assert (gamma["paired"], gamma["single"]) == ("500", "250")
    report = read("results/multiqc_report.html").decode()
    assert "Fictum gamma" in report and "seine_reads" in report


def test_from_mags_to_clusters_and_a_heat_map(example):
    import_package()
    for module in ("pandas", "matplotlib", "scipy"):
        pytest.importorskip(module)
    said = run_example(
        sys.executable, ROOT / "examples/dereplicate.py", "mags", "quality_report.tsv"
    )
    assert said.splitlines() == [
        "lake_bin1: lake_bin1, river_bin1",
        "river_bin2: lake_bin2, river_bin2",
        "river_bin3: river_bin3",
    ]
    assert read("ani.png").startswith(b"\x89PNG")
