"""`search` and `pairs` where markers give the ANI."""

import random

import pytest
from support import FIXTURES, bases, fasta, mutate, read, refused, seine, table, write


def incomplete(dice, genome, share, contig=5000):
    starts = range(0, len(genome), contig)
    return [genome[at : at + contig] for at in dice.sample(starts, round(share * len(starts)))]


def build(home, genomes, *options):
    """Each genome is a list of contigs."""
    for name, contigs in genomes.items():
        write(home / name, fasta(enumerate(contigs)))
    seine("build", "--no-filter", "-o", "x.seine", *genomes, *options, cwd=home)
    return home / "x.seine"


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
    return build(tmp_path_factory.mktemp("kin"), genomes)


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


def test_a_fragment_ranks_after_whole_relatives(kin):
    ranked = [r for q, r in by_pair("pairs", kin, "--top", 9) if q == "root"]
    assert (set(ranked[:2]), ranked[2:]) == (
        {"third", "other_third"},
        ["strain", "cousin", "fragment"],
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


def test_a_mixture_is_not_at_distance_zero_from_both_its_sources(dice, tmp_path):
    large, small = bases(dice, 100_000), bases(dice, 60_000)
    genomes = {
        "mixed": [large, small],
        "large": [large],
        "small": [small],
        "half": [large[:50_000]],
    }
    mixed, large, *_ = table(seine("pairs", build(tmp_path, genomes), "--format", "matrix").stdout)
    assert (mixed["large"], mixed["small"], large["half"]) == ("100.0000", "NA", "100.0000")


def test_a_plasmid_too_small_for_markers_is_found_but_not_first(dice, tmp_path):
    chromosome, plasmid = bases(dice, 200_000), bases(dice, 150)
    index = build(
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
