"""`search` and `pairs` where markers give the ANI."""

import gzip
import random

import pytest
from sequences import bases, fasta, incomplete, index_of_contigs, mutate
from support import FIXTURES, read, refused, seine, table, write


@pytest.fixture(scope="module")
def kin(tmp_path_factory):
    dice = random.Random(4)
    root = bases(dice, 400_000)
    genomes = {
        "fragment": [root[50_000:70_000]],
        "root": [root],
        "strain": [mutate(dice, root, 0.005)],
        "cousin": [mutate(dice, root, 0.03)],
        "third": incomplete(dice, root, 0.3),
        "other_third": incomplete(dice, root, 0.3),
        "borrower": [bases(dice, 380_000) + root[:20_000]],
        "alien": [bases(dice, 100_000)],
    }
    return index_of_contigs(tmp_path_factory.mktemp("kin"), genomes)


def by_pair(*arguments):
    return {(row["query"], row["reference"]): row for row in table(seine(*arguments).stdout)}


def test_incomplete_copies_pass_a_threshold_that_their_sketches_miss(kin):
    row = by_pair("pairs", kin, "--min-ani", 99.9)["third", "other_third"]
    assert float(row["kmer_ani"]) < 96
    assert 15 < float(row["query_aligned"]) < 45
    row = by_pair("pairs", kin)["root", "third"]
    assert float(row["query_aligned"]) == pytest.approx(30, abs=3)
    assert float(row["reference_aligned"]) > 92
    assert ("third", "other_third") not in by_pair("pairs", kin, "--min-ani", 96, "--no-refine")


@pytest.mark.parametrize("more", [[], ["--all"], ["--min-aligned", 0]])
def test_thresholds_act_on_the_printed_values(kin, more):
    rows = by_pair("pairs", kin, *more)
    for least in (96, float(rows["root", "strain"]["ani"]), 100):
        assert by_pair("pairs", kin, *more, "--min-ani", least) == {
            pair: row
            for pair, row in rows.items()
            if row["ani"] != "NA" and float(row["ani"]) >= least
        }


def test_min_aligned_asks_it_of_both(kin):
    assert set(by_pair("pairs", kin, "--min-aligned", 50)) == {
        ("root", "strain"),
        ("root", "cousin"),
        ("strain", "cousin"),
    }


def test_a_shared_element_does_not_make_relatives(kin):
    assert "too little aligned" in seine("pairs", kin).stderr
    assert ("root", "borrower") not in by_pair("pairs", kin)
    for option in (["--all"], ["--min-aligned", 0]):
        row = by_pair("pairs", kin, *option)["root", "borrower"]
        assert float(row["ani"]) > 99.9
        assert float(row["query_aligned"]) == pytest.approx(5, abs=1)


def test_partners_rank_by_how_much_of_the_query_they_explain(kin):
    ranked = [r for q, r in by_pair("pairs", kin, "--top", 9, "--all") if q == "root"]
    assert (ranked[:2], set(ranked[2:4]), ranked[4:]) == (
        ["strain", "cousin"],
        {"third", "other_third"},
        ["fragment", "borrower"],
    )
    assert [r for _, r in by_pair("search", kin, kin.parent / "fragment", "--top", 2)] == [
        "fragment",
        "root",
    ]


def test_a_fragment_has_no_distance_in_a_matrix(kin):
    done = seine("pairs", kin, "--format", "matrix")
    root = table(done.stdout)[1]
    assert (root["fragment"], root["borrower"]) == ("NA", "NA")
    assert root["cousin"] == by_pair("pairs", kin)["root", "cousin"]["ani"]
    assert float(table(done.stdout)[4]["other_third"]) > 99.9
    assert "--min-aligned" in done.stderr
    assert seine("pairs", kin, "--format", "phylip").stdout.split(b"\n")[2].split()[:3] == [
        b"root",
        b"1.000000",
        b"0.000000",
    ]
    lifted = table(seine("pairs", kin, "--format", "matrix", "--min-aligned", 0).stdout)
    assert float(lifted[1]["fragment"]) > 99.9


def test_a_partial_copy_has_its_distance_and_unknown_cells_a_warning(kin, dice, tmp_path):
    done = seine("pairs", kin, "--format", "phylip", "-q")
    assert done.stdout.split(b"\n")[2].split()[5] == b"0.000000"
    unknown = done.stdout.count(b"\t1.000000")
    assert f"warning: {unknown} cells are unknown and written as distance 1" in done.stderr
    one = bases(dice, 20_000)
    index = index_of_contigs(tmp_path, {"a": [one], "b": [mutate(dice, one, 0.05)]})
    assert seine("pairs", index, "--format", "phylip", "-q").stderr == ""


def test_a_query_is_not_named_after_its_contaminant(dice, tmp_path):
    own, foreign, plasmid = bases(dice, 150_000), bases(dice, 250_000), bases(dice, 9000)
    genomes = {"foreign": [foreign], "plasmid": [plasmid], "own": [mutate(dice, own, 0.03)]}
    write("q.fa", fasta(enumerate([own, plasmid, foreign[:40_000]])))
    ranked = by_pair("search", index_of_contigs(tmp_path, genomes), "q.fa", "--top", 3)
    assert [r for _, r in ranked] == ["own", "plasmid", "foreign"]


def test_min_aligned_shorter_asks_it_of_the_shorter(kin):
    rows = by_pair("pairs", kin, "--min-aligned-shorter", 85)
    assert {("fragment", "root"), ("root", "third"), ("root", "cousin")} <= set(rows)
    assert ("third", "other_third") not in rows
    assert ("root", "borrower") in by_pair("pairs", kin, "--min-aligned-shorter", 2)
    both = by_pair("pairs", kin, "--min-aligned-shorter", 85, "--min-aligned", 20)
    assert (("fragment", "root") in both, ("root", "third") in both) == (False, True)
    refused("pairs", kin, "--min-aligned-shorter", 85, "--no-refine", says="-shorter", code=2)


@pytest.mark.parametrize("more", [[], ["--all"], ["--all", "--no-refine"]])
def test_a_query_with_no_match_keeps_a_row(kin, dice, more):
    write("some/new one.fa.gz", gzip.compress(fasta([("x", bases(dice, 5000))]).encode()))
    queries = ["some", kin.parent / "alien", "--short-names"]
    lines = seine("search", kin, *queries, "--top", 3, *more).stdout.decode().splitlines()
    assert lines[1].split("\t") == ["new_one"] + ["NA"] * 12
    assert [line.split("\t")[:2] for line in lines[2:]] == [["alien", "alien"]]


def test_short_pieces_are_found_in_long_genomes(dice, tmp_path):
    genomes = [bases(dice, 600_000) for _ in range(2)]
    pieces = []
    for i in range(60):
        at = dice.randrange(590_000)
        pieces.append((i, mutate(dice, genomes[i % 2][at : at + 3000], 0.02)))
    # So small a sketch sees as little of a piece as the default one does in 5 Mb.
    small = ["--no-filter", "--per-record", "--sketch-size", 512]
    seine("build", *small, "-o", "long", write("long.fa", fasta(zip("ab", genomes, strict=True))))
    seine("build", *small, "-o", "short", write("short.fa", fasta(pieces)))
    seine("merge", "-o", "both", "long", "short")
    expected = {(str(i), "ab"[i % 2]) for i in range(60)}
    found = by_pair("search", "long", "short")
    assert set(found) == expected
    assert sum(float(row["ani"]) for row in found.values()) / 60 == pytest.approx(98, abs=0.3)
    assert len(by_pair("search", "long", "short", "--no-refine")) < 50
    mirrored = by_pair("search", "short", "long")
    assert {(r, q): row["ani"] for (q, r), row in mirrored.items()} == {
        pair: row["ani"] for pair, row in found.items()
    }
    assert {
        pair: row for pair, row in by_pair("pairs", "both").items() if pair[0] in "ab"
    } == mirrored
    seine("search", "long", "short", "--memory", "64K", "-o", "out", ranks=2)
    assert table(read("out")) == list(found.values())


def test_the_nearest_in_a_large_species_come_from_a_shortlist(dice):
    root = bases(dice, 10_000)
    strains = [(i, mutate(dice, root, dice.uniform(0.005, 0.02))) for i in range(200)]
    pieces = [(f"piece{i}", root[i * 80 :][:1000]) for i in range(100)]
    write("x.fa", fasta(dice.sample(strains + pieces, 300)))
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "x.fa")
    exact, quick = (
        [
            row
            for row in table(seine("pairs", "x.seine", "--top", 2, *more).stdout)
            if row["query"].isdigit()
        ]
        for more in (["--exhaustive"], [])
    )
    assert len(quick) == 400
    assert sum(a == b for a, b in zip(exact, quick, strict=True)) >= 396
    seine("pairs", "x.seine", "--top", 2, "-o", "out", ranks=3)
    assert read("out") == seine("pairs", "x.seine", "--top", 2, "--backend", "cpu", "-t", 1).stdout


def test_a_plasmid_too_small_for_markers_is_found_but_not_first(dice, tmp_path):
    chromosome, plasmid = bases(dice, 200_000), bases(dice, 150)
    index = index_of_contigs(
        tmp_path,
        {"plasmid": [plasmid], "strain": [mutate(dice, chromosome, 0.01)]},
        "--sketch-size",
        16384,
    )
    write("q.fa", fasta(enumerate([chromosome, plasmid])))
    rows = by_pair("search", index, "q.fa", "--top", 2)
    assert [r for _, r in rows] == ["strain", "plasmid"]


@pytest.mark.parametrize("options", [[], ["--top", 2], ["--format", "phylip"]])
def test_one_answer(kin, options):
    alone = seine("pairs", kin, *options, "--backend", "cpu", "-t", 1).stdout
    assert seine("pairs", kin, *options, "-t", 3, env={"SEINE_MOST_NEAREST": "1"}).stdout == alone
    seine("pairs", kin, *options, "-o", "out", ranks=2 + len(options) % 3)
    assert read("out") == alone


def test_files_and_indexes_are_the_same_queries(kin):
    names = ["strain", "third"]
    seine("search", kin, *names, "-o", kin.parent / "found", cwd=kin.parent, ranks=3)
    rows = table(seine("search", kin, kin).stdout)
    assert table(read(kin.parent / "found")) == [row for row in rows if row["query"] in names]


def test_without_markers_the_sketches_answer_with_a_note(kin, tmp_path):
    names = [row["name"] for row in table(seine("pairs", kin, "--format", "matrix").stdout)]
    bare = tmp_path / "bare.seine"
    seine("build", "--no-filter", "--no-markers", "-o", bare, *names, cwd=kin.parent)
    quiet = seine("search", kin, kin, "--no-refine")
    assert "markers" not in quiet.stderr
    for done in (seine("search", bare, kin), seine("search", kin, bare)):
        assert (done.stdout, "build it again" in done.stderr) == (quiet.stdout, True)
    assert "build it again" in seine("pairs", FIXTURES / "dna.seine").stderr
    refused("pairs", bare, "--min-aligned", 50, says="needs markers", code=2)
    refused("pairs", kin, "--min-aligned", 0.5, says="in percent", code=2)
