"""`classify --samples`, its tables and --resume, and the programs that read its outputs."""

import gzip
import os
import re
from pathlib import Path

import pytest
from seeded_kraken import TAXA, classify, lineage, reads_called_at, with_distributions
from sequences import fastq
from support import (
    PROGRAM,
    ROOT,
    environment,
    multiqc,
    need,
    read,
    read_json,
    refused,
    run,
    table,
    write,
)

SAMPLES = {
    "a": {111: 12, 120: 11, 100: 6, 0: 2},
    "b <2>": {210: 15, 120: 30, 90: 1},
    "empty": {},
}
FILES = {"a": ["--paired", "a_1.fq", "a_2.fq"], "b <2>": ["b.fq"], "empty": ["empty.fq"]}


@pytest.fixture(autouse=True)
def sheet(dice, in_own_folder):
    rows = ["sample,fastq_1,fastq_2"]
    for name, words in FILES.items():
        paths = words[-2:]
        for path in paths:
            write(path, fastq(reads_called_at(dice, SAMPLES[name])))
        rows.append(",".join([name, *paths, ""][:3]))
    write("run.csv", "\n".join(rows))
    with_distributions()


def classify_sheet(*options, **settings):
    words = ["--samples", "run.csv", "-o", "out", "--abundance", "out/abundances.tsv"]
    return classify(*words, *options, db="db", **settings)


def columns(path):
    rows = table(read(path))
    return {
        name: {int(row["taxid"]): int(row[name]) for row in rows if row[name] != "0"}
        for name in list(rows[0])[3:]
    }


def clade_counts(counts):
    clades = {}
    for taxid, count in counts.items():
        for above in lineage(taxid) if taxid else [0]:
            clades[above] = clades.get(above, 0) + count
    return clades


def outputs():
    return {path.name: read(path) for path in Path("out").glob("*.t??")}


@pytest.mark.parametrize("ranks,placement", [(0, "auto"), (2, "sharded"), (2, "turns")])
def test_a_sheet_gives_what_its_samples_give_alone(ranks, placement):
    options = ["--classified-out", "reads", "--abundance-report", "out", "--placement", placement]
    classify_sheet(*options, "--report-minimizer-data", "-s", "s.json", ranks=ranks)
    alone = {
        "--output": "kraken.txt",
        "--report": "report.txt",
        "--abundance": "bracken.tsv",
        "--abundance-report": "bracken.txt",
    }
    for name, files in FILES.items():
        words = [word for pair in alone.items() for word in pair]
        classify(*files, *words, "--report-minimizer-data", "--classified-out", "c#.fq", db="db")
        for ending in alone.values():
            assert read(f"out/{name}.{ending}") == read(ending)
    assert gzip.decompress(read("reads/a_R2.classified.fastq.gz")) == read("c_2.fq")
    assert columns("out/run.counts.tsv") == {n: clade_counts(c) for n, c in SAMPLES.items()}
    assert columns("out/abundances.tsv") == {
        "a": {110: 16, 120: 12},
        "b <2>": {120: 30, 210: 15},
        "empty": {},
    }
    assert [sample["classified"] for sample in read_json("s.json")["samples"]] == [29, 46, 0]
    assert read_json("out/a.classify.json")["fragments"] == 31


def test_resume_redoes_only_what_has_changed():
    classify_sheet("--no-read-lines")
    expected = outputs()
    assert "a.kraken.txt" not in expected
    for change, n_finished in [
        (lambda: None, 3),
        (lambda: os.remove("out/a.report.txt"), 2),
        (lambda: [os.utime(path) for path in ("b.fq", "empty.fq")], 1),
        (lambda: os.utime("db/hash.k2d"), 0),
        (lambda: os.utime("db/database100mers.kmer_distrib"), 0),
    ]:
        change()
        done = classify_sheet("--no-read-lines", "--resume")
        assert f"{n_finished} of 3 samples are finished already" in done.stderr
        assert outputs() == expected
    assert "0 of 3 samples" in classify_sheet("--no-read-lines", "--resume", "--quick").stderr


def test_a_bad_sample_is_left_out_of_the_tables():
    classify_sheet()
    good = read("b.fq")
    write("b.fq", good[:-20])
    assert "1 of 3 samples failed: b <2>" in classify_sheet(code=1).stderr
    assert (
        list(columns("out/run.counts.tsv")) == list(columns("out/abundances.tsv")) == ["a", "empty"]
    )
    assert not list(Path("out").glob("b*"))
    write("b.fq", good)
    assert "2 of 3 samples are finished" in classify_sheet("--resume", ranks=2).stderr
    assert columns("out/run.counts.tsv")["b <2>"] == clade_counts(SAMPLES["b <2>"])


def test_a_wrong_name_of_a_table_is_refused_at_the_start():
    words = ["--db", "db", "--samples", "run.csv", "--report", "counts.zip"]
    refused("classify", *words, says="counts.zip", code=2)


def test_the_job_script():
    """Outside Slurm, whose own part test_slurm.py covers for the scripts of this form."""
    need("mpirun")
    classify("--samples", "run.csv", "-o", "direct", db="db")
    variables = {"SEINE": PROGRAM, "SEINE_LAUNCHER": "mpirun", "SLURM_CPUS_PER_TASK": "1"}
    script = ["bash", ROOT / "slurm/classify.sbatch", "db", "run.csv", "out", "--backend", "cpu"]
    run(*script, env=environment(variables, mpi=True))
    assert read("out/run.counts.tsv") == read("direct/run.counts.tsv")


def test_multiqc_reads_the_reports():
    classify_sheet()
    shown = multiqc("-m", "kraken", "out/a.report.txt")["report_general_stats_data"]
    ((sample, shares),) = shown[0].items()
    assert sample.startswith("a")
    assert shares["% Unclassified"] == pytest.approx(100 * 2 / 31, abs=0.01)


@pytest.mark.parametrize(
    "profiler,ending,expected",
    [("kraken2", "report.txt", SAMPLES["a"]), ("bracken", "bracken.tsv", {110: 16, 120: 12})],
)
def test_taxpasta_reads_the_outputs(profiler, ending, expected):
    need("taxpasta")
    classify_sheet()
    run("taxpasta", "standardise", "-p", profiler, "-o", "standard.tsv", f"out/a.{ending}")
    rows = table(read("standard.tsv"))
    assert {int(r["taxonomy_id"]): int(r["count"]) for r in rows if r["count"] != "0"} == expected


@pytest.mark.parametrize(
    "options", [["-q", 2, "-t", 3, "out/a.kraken.txt"], ["-t", 5, "-m", 3, "out/a.report.txt"]]
)
def test_krona_reads_the_outputs(options):
    need("ktImportTaxonomy")
    classify_sheet()
    rows = [
        f"{t}\t{len(lineage(t)) - 1}\t{up}\t{rank}\t{name}\n"
        for t, (up, rank, name) in TAXA.items()
    ]
    write("krona/taxonomy.tab", "".join(rows))
    run("ktImportTaxonomy", "-tax", "krona", "-o", "krona.html", *options)
    page = read("krona.html").decode()
    amount = "magnitude" if "-m" in options else "count"
    assert re.search(rf'<node name="Alpha"[^>]*>.*?<{amount}><val>(\d+)', page, re.S)[1] == "29"
