"""Several indexes in one pass: --also and --bins."""

import random
from pathlib import Path

import pytest
from sequences import bases, fasta, fastq, piece
from support import QUICK, ROUTES, inflated, read, read_json, refused, seine, table, write

K = {"host": 31, "phix": 21, "bug": 25}


class Panel:
    """Three genomes, each with an index of its own k. The first two share a stretch."""

    def __init__(self, home):
        dice = random.Random(5)
        self.shared = bases(dice, 2000)
        self.genomes = {name: bases(dice, 30000) for name in K}
        self.paths = [home / f"{name}.seine" for name in K]
        for (name, k), path in zip(K.items(), self.paths, strict=True):
            genome = self.genomes[name] + (self.shared if name != "bug" else "")
            seine("build", "-k", k, "-o", path, write(home / "g.fa", fasta([(name, genome)])))
        self.arguments = [self.paths[0], "--also", self.paths[1], "--also", self.paths[2]]

    def read(self, dice, kind):
        if kind == "ambiguous":
            return piece(dice, self.shared, 150)
        if kind == "unmatched":
            return bases(dice, 150)
        if kind == "unscreened":
            return bases(dice, 27)
        if kind == "bug+":
            return piece(dice, self.genomes["host"], 45) + piece(dice, self.genomes["bug"], 105)
        return piece(dice, self.genomes[kind], 150)

    def reads(self, dice, count):
        """Each is named for its bin."""
        kinds = dice.choices([*K, "ambiguous", "unmatched", "unscreened", "bug+"], k=count)
        return [(f"{kind}_{i}", self.read(dice, kind)) for i, kind in enumerate(kinds)]


@pytest.fixture(scope="module")
def panel(tmp_path_factory, backend):
    return Panel(tmp_path_factory.mktemp("panel"))


def named(reads, *kinds):
    return [one for one in reads if one[0].split("_")[0] in kinds]


@pytest.mark.parametrize("env", ROUTES)
@pytest.mark.parametrize("more", [[], ["--keep-short"]])
def test_depleting_equals_runs_one_after_another(panel, dice, env, more):
    text = fastq(panel.reads(dice, 600)).encode()
    together = seine("filter", "-d", *more, *panel.arguments, write("r.fq", text), env=env).stdout
    for path in panel.paths:
        text = seine("filter", "-d", *more, path, stdin=text).stdout
    assert together == text
    assert b"unmatched" in text


def test_the_summary_counts_each_index(panel, dice):
    reads = panel.reads(dice, 600)
    kept = seine("filter", *panel.arguments, write("r.fq", fastq(reads)), "-s", "s.json").stdout
    assert kept.decode() == fastq(named(reads, *K, "ambiguous", "bug+"))
    summary = read_json("s.json")
    others = {"host": ["ambiguous", "bug+"], "phix": ["ambiguous"], "bug": ["bug+"]}
    for name, path, row in zip(K, panel.paths, summary["indexes"], strict=True):
        assert row["path"] == str(path)
        assert row["seqs_matched_only"] == len(named(reads, name))
        assert row["seqs_matched"] == len(named(reads, name, *others[name]))
        assert summary["data"]["r.fq"][f"{name}: matched alone"] == row["seqs_matched_only"]


@pytest.mark.parametrize("more", [[], ["-d"], ["-d", "--keep-short"], ["--keep-short"]])
def test_a_lone_index_is_counted_too(panel, dice, more):
    reads = panel.reads(dice, 200)
    seine("filter", *more, panel.paths[0], write("r.fq", fastq(reads)), "-s", "s.json")
    (row,) = read_json("s.json")["indexes"]
    expected = len(named(reads, "host", "ambiguous", "bug+"))
    assert row["seqs_matched"] == row["seqs_matched_only"] == expected


@pytest.mark.parametrize("env", ROUTES)
def test_bins_hold_each_pair_once(panel, dice, env):
    reads = panel.reads(dice, 600)
    files = [write(f"r{mate}.fq", fastq(reads)) for mate in (1, 2)]
    done = seine("filter", *panel.arguments, *files, "--no-name-check", "--bins", "b", env=env)
    assert not done.stdout
    for name in [*K, "ambiguous", "unmatched", "unscreened"]:
        for mate in (1, 2):
            assert inflated(f"b/{name}_R{mate}.fastq.gz") == fastq(named(reads, name, name + "+"))


def test_keep_short_sends_unscreened_reads_to_the_unmatched(panel, dice):
    reads = panel.reads(dice, 100)
    path = write("r.fq", fastq(reads))
    seine("filter", *panel.arguments, path, "--bins", "b", "--keep-short", "--suffix", ".fq")
    assert read("b/unmatched.fq").decode() == fastq(named(reads, "unmatched", "unscreened"))
    assert not Path("b/unscreened.fq").exists()


def test_each_sample_of_a_sheet_has_its_bins(panel, dice):
    samples = {name: panel.reads(dice, 100) for name in ("a", "b")}
    for name, reads in samples.items():
        write(f"{name}.fq", fastq(reads))
    sheet = write("s.csv", "sample,fastq_1\na,a.fq\nb,b.fq\n")
    seine("filter", "-d", *panel.arguments, "--samples", sheet, "-o", "out", "--bins", "bins")
    for name, reads in samples.items():
        assert inflated(f"bins/{name}.phix.fastq.gz") == fastq(named(reads, "phix"))
        assert inflated(f"out/{name}.fastq.gz") == fastq(named(reads, "unmatched"))
        rows = read_json(f"out/{name}.summary_mqc.json")["indexes"]
        assert rows[2]["seqs_binned"] == len(named(reads, "bug", "bug+"))


@pytest.mark.parametrize("env", ROUTES)
@pytest.mark.parametrize("extra", [-2, 0])
def test_a_read_in_parts_is_weighed_exactly(panel, env, extra):
    """One index covers just twice as much as the other, or a little less."""
    letters = panel.genomes["host"][:14000] + "N" + panel.genomes["phix"][: 28000 + extra]
    path = write("r.fq", fastq([("long", letters)]))
    seine("filter", *panel.arguments, path, "--bins", "b", env=env)
    assert inflated(f"b/{'ambiguous' if extra else 'phix'}.fastq.gz") == read(path).decode()


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_ranks_give_the_same_bins(panel, dice, placement):
    reads = panel.reads(dice, 600)
    arguments = [
        write("r.fq", fastq(reads)),
        "--bins",
        "b",
        "--placement",
        placement,
        "-s",
        "s.json",
    ]
    seine("filter", *panel.arguments, *arguments, ranks=2, nccl=False, env=ROUTES[1])
    for name in [*K, "ambiguous", "unmatched"]:
        assert inflated(f"b/{name}.fastq.gz") == fastq(named(reads, name, name + "+"))
    assert read_json("s.json")["indexes"][1]["seqs_binned"] == len(named(reads, "phix"))


def test_indexes_of_one_name_are_numbered(panel, dice):
    other = write("other/host.seine", read(panel.paths[1]))
    reads = panel.reads(dice, 50)
    seine("filter", panel.paths[0], "--also", other, write("r.fq", fastq(reads)), "--bins", "b")
    assert inflated("b/host-2.fastq.gz") == fastq(named(reads, "phix"))


def test_what_cannot_be_combined_is_refused(panel, dice):
    reads = write("r.fq", fastq(panel.reads(dice, 5)))
    first = panel.paths[0]
    refused("filter", first, "--also", first, reads, says=["host", "twice"], code=2)
    clash = write("unmatched.seine", read(panel.paths[1]))
    refused("filter", first, "--also", clash, reads, "--bins", "b", says=["rename"], code=2)
    refused("filter", first, "--also", clash, reads, "-o", clash, says=["also the input"])
    genome = write("g.fa", fasta([("g", panel.shared)]))
    seine("build", "--alphabet", "codon", *QUICK, "-o", "codon.seine", genome)
    refused("filter", first, "--also", "codon.seine", reads, says=["alphabets"])
    copies = [f"--also={write(f'{i}.seine', read(first))}" for i in range(26)]
    refused("filter", first, *copies, reads, "--bins", "b", says=["at most 26"], code=2)


@pytest.mark.parametrize("env", ROUTES[:2])
def test_query_names_each_reads_file(panel, dice, env):
    files = {"a b.fq": panel.reads(dice, 90), "=c.fq": [("long", bases(dice, 50000))]}
    for name, reads in files.items():
        write(name, fastq(reads))
    plain = table(seine("query", panel.paths[0], *files, env=env).stdout)
    rows = table(seine("query", panel.paths[0], *files, "--with-file", env=env).stdout)
    assert [row.pop("file") for row in rows] == ["a b.fq"] * 90 + ["\\x3dc.fq"]
    assert rows == plain
