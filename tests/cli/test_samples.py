"""Sample sheets."""

import gzip
from pathlib import Path

import pytest
from sequences import fastq, foreign, matching
from support import in_chunks, read, read_json, refused, seine, write

ROWS = [
    ["sample", "fastq_1", "fastq_2"],
    ["gut 1", "a_1.fq", "a_2.fq"],
    ["café", "c,1.fq", ""],
    ["gut 1", "b_1.fq", "b_2.fq"],
    ["007", "d_1.fq", "d_2.fq"],
]


def sheet(rows=ROWS, separator=",", ending="\n", quote=False):
    def cell(text):
        return f'"{text}"' if quote or separator in text else text

    return "".join(separator.join(map(cell, row)) + ending for row in rows)


@pytest.fixture
def lanes(refs, dice):
    files = {}
    for name in sorted({cell for row in ROWS[1:] for cell in row[1:] if cell}):
        files[name] = refs.reads(dice, 60, suffix=f"_{name[0]}/{name[2]}")
        write(name, fastq(files[name]))
    return files


def check_outputs(lanes, folder, side=foreign, tag="", samples=("gut 1", "café", "007")):
    expected = {
        "gut 1_R1": ["a_1.fq", "b_1.fq"],
        "gut 1_R2": ["a_2.fq", "b_2.fq"],
        "café": ["c,1.fq"],
        "007_R1": ["d_1.fq"],
        "007_R2": ["d_2.fq"],
    }
    for stem, names in expected.items():
        path = Path(folder) / f"{stem}{tag}.fastq.gz"
        assert path.exists() == stem.startswith(samples)
        if path.exists():
            assert gzip.decompress(read(path)).decode() == "".join(
                fastq(side(lanes[name])) for name in names
            )


@pytest.mark.parametrize(
    "ranks,options", [(0, ["-t", 1]), (0, ["-t", 7]), (2, []), (4, ["--placement", "sharded"])]
)
def test_each_sample_gets_its_outputs_and_summary(refs, lanes, ranks, options):
    write("sheet.csv", sheet())
    seine(
        "filter",
        "-d",
        refs.index,
        "--samples",
        "sheet.csv",
        "-o",
        "out/kept",
        "--rest",
        "host",
        "-s",
        "all.json",
        *options,
        ranks=ranks,
    )
    check_outputs(lanes, "out/kept")
    check_outputs(lanes, "host", matching, ".rest")
    assert read_json("out/kept/gut 1.summary_mqc.json")["seqs_in"] == 240
    assert {one["sample"]: one["seqs_out"] for one in read_json("all.json")["samples"]} == {
        "gut 1": 80,
        "café": 20,
        "007": 40,
    }


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + sheet(ending="\r\n"),
        sheet(separator=";", quote=True).rstrip(),
        sheet(separator="\t", ending="\r"),
        "sep=;\nMy run, March\n\n" + sheet(separator=";").replace("\n", "\n;;\n\n"),
        sheet([[f" {cell} " * bool(cell) for cell in row] for row in ROWS], separator=";"),
        sheet(
            [["Notes", "FASTQ_2", "Sample", "fastq_1"]]
            + [["two\nlines", c, a, b] for a, b, c in ROWS[1:]],
            quote=True,
        ),
    ],
)
def test_sheets_as_spreadsheets_save_them(refs, lanes, text):
    write("sheet", text)
    seine("filter", "-d", refs.index, "--samples", "sheet")
    check_outputs(lanes, ".")


@pytest.mark.parametrize(
    "text,says",
    [
        (sheet(ROWS[1:]), "no header line"),
        (sheet(ROWS[:1]), "no samples"),
        (sheet() + "../up,a_1.fq,\n", "line 6: a sample name cannot hold '/'"),
        (sheet() + ",a_1.fq,\n", "line 6: the row has no sample name"),
        (sheet() + "x,a_1.fq,a_2.fq,b_1.fq\n", "line 6: the row has a cell past"),
        (sheet() + "007,d_1.fq,d_2.fq\n", "has d_1.fq twice"),
        (sheet() + "007_R1,a_1.fq,\n", "are the same file"),
        (sheet() + 'x,"a_1.fq\n', "never closed"),
        ("sample,fastq_1,reverse\nx,a_1.fq,a_2.fq\n", "reads outside fastq_1 and fastq_2"),
        (sheet().encode("utf-16"), "UTF-16"),
    ],
)
def test_unclear_sheets_are_refused(refs, lanes, text, says):
    write("sheet", text)
    refused("filter", refs.index, "--samples", "sheet", says=says)


def test_paths_are_checked_before_the_filter_is_loaded(refs, lanes):
    damaged = bytearray(read(refs.index))
    damaged[5000] ^= 1
    write("damaged.seine", damaged)
    write("sheet", sheet() + "late,missing.fq,\n")
    refused("filter", "damaged.seine", "--samples", "sheet", says="line 6: sample late: missing.fq")


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_bad_sample_is_named_and_the_others_stay(refs, lanes, ranks):
    write("b_2.fq", fastq(lanes["b_2.fq"])[:-30])
    write("sheet", sheet())
    done = seine("filter", "-d", refs.index, "--samples", "sheet", "-o", "out", code=1, ranks=ranks)
    assert "sample gut 1 failed: b_2.fq: record 60" in done.stderr
    assert "1 of 3 samples failed" in done.stderr
    check_outputs(lanes, "out", samples=("café", "007"))
    assert len(list(Path("out").iterdir())) == 8  # with two records and the sheet


def test_a_lone_sample_spreads_over_ranks_and_finds_reads_beside_its_sheet(refs, dice):
    reads = refs.reads(dice, 30000)
    write("run/reads.fq", fastq(reads))
    write("run/sheet.csv", "sample,fastq_1\nonly,reads.fq\n")
    seine(
        "filter",
        refs.index,
        "--samples",
        "run/sheet.csv",
        "--suffix",
        ".fq",
        "-s",
        "s.json",
        ranks=2,
        env=in_chunks(1000),
    )
    assert read("only.fq").decode() == fastq(matching(reads))
    assert all(rank["batches"] for rank in read_json("s.json")["ranks"])
