"""The plots, and the screening summary in the real MultiQC."""

import os
import sys
from pathlib import Path

import pytest
from seeded_kraken import classify, reads_called_at, with_distributions
from sequences import fastq
from support import ROOT, multiqc, read, refused, seine, table, write

PNG = b"\x89PNG"


def plot(*arguments, **options):
    pytest.importorskip("matplotlib")
    pytest.importorskip("scipy")
    # The Python that has them is the one that runs these tests.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return seine("plot", *arguments, env={"PATH": path}, **options)


@pytest.mark.parametrize("layout", ["matrix", "tsv"])
def test_the_heat_map_puts_kin_together(example, layout):
    write("genomes/$odd_{name$.fa.gz", read("genomes/gamma_1.fa.gz"))
    seine("build", "--no-filter", "-o", "x.seine", "genomes")
    seine("pairs", "x.seine", "--format", layout, "-o", "ani.tsv")
    plot("ani", "ani.tsv", "-o", "ani.svg")
    drawing = read("ani.svg").decode()
    order = sorted(["$odd_{name$", "gamma_1", "alpha_1", "beta_1"], key=drawing.index)
    assert (
        abs(order.index("$odd_{name$") - order.index("gamma_1"))
        == abs(order.index("alpha_1") - order.index("beta_1"))
        == 1
    )
    assert "not a table" in plot("ani", "samples.csv", code=1).stderr


def test_a_matrix_of_other_queries_is_no_heat_map():
    write("ani.tsv", "name\ta\tb\nc\t99\t98\nd\t97\t96\n")
    assert "the same genomes" in plot("ani", "ani.tsv", code=1).stderr


def test_the_scaling_plot():
    seine(
        "bench",
        "scaling",
        "--scale",
        0.0001,
        "--fpr",
        0.1,
        "--scratch",
        ".",
        "-o",
        "scaling.json",
        ranks=2,
    )
    plot("scaling", "scaling.json")
    assert read("scaling.png").startswith(PNG)


def test_multiqc_shows_each_sample(example):
    write("samples.csv", read("samples.csv") + b"a<b>bold,reads.fq.gz,\n")
    seine("build", "-o", "host.seine", "host.fa.gz")
    seine("filter", "-d", "host.seine", "--samples", "samples.csv", "-o", "clean")
    (shown,) = multiqc("clean")["report_saved_raw_data"].values()
    assert shown == {
        "paired": {"Kept": 3000, "Removed": 1000},
        "single": {"Kept": 750, "Removed": 250},
        "a_b_bold": {"Kept": 750, "Removed": 250},
    }
    assert b"<b>bold" not in read("multiqc_report.html")


@pytest.fixture
def profiles(example):
    write("genomes/_$odd<b>$.fa.gz", read("host.fa.gz"))
    write("samples.csv", read("samples.csv") + b"empty,/dev/null,\n")
    seine("build", "--no-filter", "-o", "x.seine", "genomes")
    run = ["profile", "x.seine", "--samples", "samples.csv"]
    seine(*run, "-o", "profiles.tsv", "-s", "profiles_mqc.json")
    return table(read("profiles.tsv"))


def test_the_compositions_are_drawn(profiles):
    plot("profile", "profiles.tsv", "-o", "all.svg")
    drawing = read("all.svg").decode()
    assert all(name in drawing for name in ("paired", "single", "empty", "_$odd", "alpha_"))
    plot("profile", "profiles.tsv", "-o", "top.svg", "--top", "1")
    assert " others" in read("top.svg").decode()
    assert "not a table" in plot("profile", "samples.csv", code=1).stderr


def test_a_profile_loads_in_pandas(profiles):
    frame = pytest.importorskip("pandas").read_csv("profiles.tsv", sep="\t")
    assert [kind.kind for kind in frame.dtypes[2:]] == list("fffffiiif")
    assert list(frame.groupby("sample")["abundance"].sum()) == pytest.approx(
        [0, 100, 100], abs=0.01
    )
    assert list(frame[frame["genome"].isna()]["sample"]) == ["empty"]


def test_multiqc_shows_each_composition(profiles):
    (shown,) = multiqc(".")["report_saved_raw_data"].values()
    assert shown["empty"] == {"No genome found": 100}
    for row in (row for row in profiles if row["sample"] != "empty"):
        label = row["genome"].replace("<b>", "_b_")
        assert shown[row["sample"]][label] == pytest.approx(float(row["abundance"]), abs=0.001)


@pytest.fixture
def taxa(monkeypatch):
    """Draws a table of `classify`, and gives the bars' heights by their labels, from the top."""
    pytest.importorskip("matplotlib")
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from seine_plot.classify import plot

    def draw(path, **options):
        (axes,) = plot(Path(path), **options).axes
        return [
            (label.get_text(), [round(bar.get_height(), 6) for bar in bars])
            for label, bars in zip(axes.get_legend().get_texts(), axes.containers[::-1])
        ]

    return draw


COUNTS = """taxid\trank\tname\tname\t$\\b{$\tempty
0\tU\tunclassified\t10\t0\t0
1\tR\troot\t90\t50\t0
2\tG\tGenus\t80\t50\t0
3\tS\t_$one{$ A/b\t60\t10\t0
4\tS1\tstrain\t55\t0\t0
5\tS\ttwin\t10\t30\t0
6\tS\ttwin\t5\t0\t0
"""


def test_every_read_of_a_sample_is_in_its_bar_once(taxa):
    write("counts.tsv", COUNTS)
    assert taxa("counts.tsv", top=2) == [
        ("unclassified", [10, 0, 0]),
        ("classified at other ranks", [15, 20, 0]),
        ("1 other", [5, 0, 0]),
        ("twin", [10, 60, 0]),
        ("_$one{$ A/b", [60, 20, 0]),
    ]
    assert taxa("counts.tsv", level="g")[-1] == ("Genus", [80, 100, 0])
    saved = "\ufeff\r\n" + COUNTS.replace("\n", "\t\r\n").replace("twin", '"twin"')
    assert taxa(write("saved.tsv", saved.replace("\t60", "\t60.0"))) == taxa("counts.tsv")
    plot("classify", "counts.tsv", "-o", "taxa.svg")
    assert all(name in read("taxa.svg") for name in (b"_$one{$ A/b", b"$\\b{$"))


@pytest.mark.parametrize(
    "before,after,says",
    [
        ("\t", ",", "not a table"),
        ("\t55\t", "\t5.5\t", "'5.5' is not a count"),
        ("\t55\t", "\t", "line 6 has 5 cells"),
        ("6\tS", "5\tS", "taxid 5 has two rows"),
        ("\tS\t", "\tF\t", "the ranks for --level are: R G F S1"),
        ("\t90\t", "\t9\t", "more reads than the root"),
    ],
)
def test_a_damaged_table_of_taxa_is_refused(taxa, before, after, says):
    with pytest.raises(ValueError, match=says):
        taxa(write("counts.tsv", COUNTS.replace(before, after)))


def test_both_tables_of_a_classified_sheet_are_drawn(taxa, dice):
    write("a.fq", fastq(reads_called_at(dice, {120: 30, 210: 10, 0: 10})))
    write("run.csv", "sample,fastq_1\na,a.fq\n")
    with_distributions()
    sheet = ["--samples", "run.csv", "-o", "out", "--abundance", "genera.tsv.gz", "--level", "G"]
    classify(*sheet, db="db")
    assert [shares for _, shares in taxa("out/run.counts.tsv")] == [[20], [20], [60]]
    assert [shares for _, shares in taxa("genera.tsv.gz")] == [[25], [75]]


def test_a_missing_matplotlib_is_named_with_the_way_to_install_it():
    bare = write("my python/python3", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    env = {"PATH": str(bare.parent.resolve()), "PYTHONPATH": ""}
    refused("plot", "ani", "x.tsv", env=env, says=["needs matplotlib", "-m pip install matplotlib"])
    assert b"Usage: seine plot" in seine("help", "plot", env=env).stdout


@pytest.mark.parametrize(
    "words,says",
    [
        ("pie x.tsv", "classify"),
        ("ani x.tsv -o x.tsv", ".png, .svg or .pdf"),
        ("ani x.tsv --top 3", "ani takes no --top"),
        ("profile x.tsv --top 0", "from 1 to 18"),
    ],
)
def test_wrong_usage_of_plot(words, says):
    refused("plot", *words.split(), says=says, code=2)
