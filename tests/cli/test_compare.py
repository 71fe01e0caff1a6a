"""`search` and `pairs` on sketches alone."""

import gzip
import math
import random
import subprocess

import pytest
from sequences import bases, fasta, kmers, mutate, residues, reverse_complement
from support import (
    TINY_BUFFERS,
    info,
    is_sanitized,
    need,
    read,
    read_json,
    refused,
    seine,
    table,
    write,
)

COLUMNS = "query reference ani ani_low ani_high jaccard query_containment reference_containment shared p_value query_aligned reference_aligned kmer_ani"


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    dice = random.Random(2)
    home, root = tmp_path_factory.mktemp("family"), bases(dice, 60000)
    genomes = {
        "root": root,
        "near": mutate(dice, root, 0.01),
        "far": mutate(dice, root, 0.12),
        "twin": reverse_complement(root),
        "part": root[:6000],
        "alien": bases(dice, 50000),
    }
    write(home / "all.fa", fasta(genomes.items()))
    seine("build", "--no-filter", "--per-record", "-o", home / "all.seine", home / "all.fa")
    return home / "all.seine", genomes


def unrefined(*arguments, **options):
    return seine(*arguments, "--no-refine", **options)


def by_pair(*arguments):
    return {(row["query"], row["reference"]): row for row in table(unrefined(*arguments).stdout)}


def test_estimates_agree_with_exact_sets(family):
    index, genomes = family
    sets = {name: {word for _, word in kmers(genome, 21)} for name, genome in genomes.items()}
    done = unrefined("pairs", index)
    assert done.stdout.splitlines()[0].decode().split("\t") == COLUMNS.split()
    assert "5 of 15 pairs left out" in done.stderr
    for row in table(done.stdout):
        query, reference = sets[row["query"]], sets[row["reference"]]
        shared = len(query & reference)
        ani = 100 * (shared / min(len(query), len(reference))) ** (1 / 21)
        assert float(row["ani"]) == pytest.approx(
            ani, abs=1e-4 + float(row["ani_high"]) - float(row["ani_low"])
        )
        assert float(row["jaccard"]) == pytest.approx(shared / len(query | reference), abs=0.025)
        assert float(row["query_containment"]) == pytest.approx(shared / len(query), abs=0.05)
        assert float(row["reference_containment"]) == pytest.approx(
            shared / len(reference), abs=0.05
        )
        assert float(row["p_value"]) < 1e-5
        assert (row["kmer_ani"], row["query_aligned"]) == (row["ani"], "NA")
    for genome in info(index)["genome_list"]:
        assert genome["bases"] == len(genomes[genome["name"]])
        assert genome["distinct_kmers"] == pytest.approx(len(sets[genome["name"]]), rel=3 / 64)


def test_a_pair_depends_on_its_two_genomes_alone(family):
    index, genomes = family
    everything = by_pair("search", index, index, "--all")
    assert len(everything) == 36
    for (query, reference), row in everything.items():
        mirrored = everything[reference, query]
        for key in ("ani", "ani_low", "ani_high", "jaccard", "shared", "p_value"):
            assert row[key] == mirrored[key]
        assert row["query_containment"] == mirrored["reference_containment"]
        assert (row["ani"] == "NA") == ((query == "alien") != (reference == "alien"))
    write("two.fa", fasta((name, genomes[name]) for name in ("far", "near")))
    seine("build", "--no-filter", "--per-record", "-o", "two.seine", "two.fa", env=TINY_BUFFERS)
    assert by_pair("pairs", "two.seine") == {("far", "near"): everything["far", "near"]}


def test_top_and_threshold(family):
    index, genomes = family
    write("q.fa", fasta([("x", genomes["root"])]))
    assert [r for _, r in by_pair("search", index, "q.fa", "--top", 4)] == [
        "root",
        "twin",
        "part",
        "near",
    ]
    assert [r for _, r in by_pair("search", index, "q.fa", "--min-ani", 100)] == [
        "root",
        "twin",
        "part",
    ]
    assert [r for _, r in by_pair("search", index, "q.fa", "--top", 9, "--all")][-2:] == [
        "near",
        "far",
    ]
    nearest = dict(iter(by_pair("pairs", index, "--top", 1)))
    assert (nearest["root"], nearest["twin"], nearest["part"], nearest.get("alien")) == (
        "twin",
        "root",
        "root",
        None,
    )


def test_search_takes_files_and_indexes_in_order(family):
    index, genomes = family
    write("a.fa", fasta([("x", genomes["alien"])]))
    write("b.fa", fasta([("y", genomes["far"])]))
    queries = [
        row["query"]
        for row in table(unrefined("search", index, "a.fa", index, "b.fa", "--top", 1).stdout)
    ]
    assert queries == ["a.fa", *genomes, "b.fa"]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    dice, home = random.Random(3), tmp_path_factory.mktemp("many")
    roots = [bases(dice, 3000) for _ in range(12)]
    records = [
        (i, mutate(dice, dice.choice(roots), dice.uniform(0, 0.1))[: dice.choice([200, 3000])])
        for i in range(300)
    ]
    source, index = write(home / "many.fa", fasta(records)), home / "many.seine"
    seine("build", "--no-filter", "--per-record", "--sketch-size", 1024, "-o", index, source)
    return index


def test_the_fast_path_gives_the_exhaustive_answer(many):
    for options in ([], ["--min-ani", 95], ["--top", 5]):
        fast = unrefined("pairs", many, *options).stdout
        assert fast.count(b"\n") > 200
        assert fast == unrefined("pairs", many, *options, "--exhaustive", "-t", 3).stdout


@pytest.mark.parametrize("options", [["--top", 4], ["--top", 40, "--all"]])
def test_top_compares_each_pair_once(many, options):
    def run(**how):
        unrefined("pairs", many, *options, "-o", "top.tsv", "-s", "s.json", **how)
        return read("top.tsv"), read_json("s.json")["total"]["pairs_compared"]

    nearest, compared = run(env={"SEINE_MOST_NEAREST": "1"})
    assert compared == 300 * 299
    assert run() == run(ranks=3) == (nearest, 300 * 299 // 2)


def test_each_rank_writes_an_even_share(dice):
    write("x.fa", fasta((f"{i:0100}", bases(dice, 100)) for i in range(600)))
    seine("build", "--no-filter", "--per-record", "--sketch-size", 64, "-o", "x.seine", "x.fa")
    unrefined("pairs", "x.seine", "--all", "-o", "all.tsv", "-s", "s.json", "-t", 1, ranks=8)
    assert read("all.tsv") == unrefined("pairs", "x.seine", "--all").stdout
    written = [rank["output_bytes"] for rank in read_json("s.json")["ranks"]]
    assert sum(written) == len(read("all.tsv"))
    assert max(written) <= 1.25 * sum(written) / 8


@pytest.mark.parametrize("name", ["all.tsv", "all.tsv.gz"])
def test_batches_that_are_written_in_parts_stay_in_order(many, name):
    tiny = {"SEINE_PART_BYTES": "20000"}
    unrefined("pairs", many, "--all", "-o", name, "-t", 2, ranks=3, env=tiny)
    text = gzip.decompress(read(name)) if name.endswith("gz") else read(name)
    assert text == unrefined("pairs", many, "--all").stdout


def test_memory_follows_the_budget_and_not_the_queries(dice):
    genome = bases(dice, 20_000)
    write("r.fa", fasta([("r", genome)]))
    seine("build", "--no-filter", "-o", "x.seine", "r.fa")
    peaks = []
    for count in (2000, 10_000):
        write("q.fa", fasta((i, genome[i : i + 400]) for i in range(count)))
        options = ["--per-record", "--memory", "8M", "-t", 1, "--backend", "cpu", "-s", "s.json"]
        assert len(table(seine("search", "x.seine", "q.fa", *options).stdout)) == count
        peaks.append(read_json("s.json")["total"]["host_peak_bytes"])
    if is_sanitized():
        pytest.skip("a sanitizer holds on to freed memory")
    assert peaks[1] - peaks[0] < 30 << 20


@pytest.mark.parametrize("options", [["--top", 3], ["--format", "matrix"], ["--no-refine"]])
def test_queries_in_several_passes_give_the_same_table(many, options):
    small = ["--memory", "1M", "--backend", "cpu"]
    seine("search", many, many, *options, *small, "-o", "out.gz", ranks=len(options))
    assert gzip.decompress(read("out.gz")) == seine("search", many, many, *options).stdout


def test_mash_format(family):
    index, _ = family
    rows = by_pair("pairs", index, "--all")
    lines = unrefined("pairs", index, "--all", "--format", "mash").stdout.decode().splitlines()
    assert len(lines) == 15
    for reference, query, distance, p_value, shared in (line.split("\t") for line in lines):
        row = rows[query, reference]
        jaccard = 0 if row["ani"] == "NA" else float(row["jaccard"])
        assert float(distance) == pytest.approx(
            math.log((1 + jaccard) / (2 * jaccard)) / 21 if jaccard else 1, abs=1e-4
        )
        assert (p_value, shared.split("/")[0]) == (row["p_value"], row["shared"])


def test_matrix_and_phylip(family):
    index, genomes = family
    rows = by_pair("search", index, index, "--all")
    matrix = table(unrefined("pairs", index, "--format", "matrix").stdout)
    assert {(row["name"], name): row[name] for row in matrix for name in genomes} == {
        pair: row["ani"] for pair, row in rows.items()
    }
    count, *lines = unrefined("pairs", index, "--format", "phylip").stdout.decode().splitlines()
    assert count == "6"
    for name, *distances in (line.split() for line in lines):
        anis = [float(rows[name, other]["ani"].replace("NA", "0")) for other in genomes]
        assert [float(d) for d in distances] == pytest.approx(
            [1 - ani / 100 for ani in anis], abs=2e-6
        )


def test_a_tree_builder_takes_the_phylip_matrix(dice):
    need("quicktree")
    one, other = bases(dice, 20000), bases(dice, 20000)
    for name, genome in {"a long (odd): name,1": one, "a2": one, "b1": other, "b2": other}.items():
        write(f"g/{name}.fa", fasta([("x", mutate(dice, genome, 0.01))]))
    seine("build", "--no-filter", "-o", "x.seine", "g")
    unrefined("pairs", "x.seine", "--format", "phylip", "-o", "x.phy")
    tree = "".join(subprocess.check_output(["quicktree", "-in", "m", "x.phy"], text=True).split())
    inner = tree[tree.rindex("(") : tree.index(")")]
    assert "g/a_long__odd___name_1.fa:" in tree
    assert inner.count("g/a") == 2 or inner.count("g/b") == 2


def test_equal_names_and_equal_genomes_stay_separate(dice):
    genome = bases(dice, 5000)
    write("x.fa", fasta([("same", genome), ("same", genome), ("same", bases(dice, 5000))]))
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "x.fa")
    assert [row["ani"] for row in table(unrefined("pairs", "x.seine", "--all").stdout)] == [
        "100.0000",
        "NA",
        "NA",
    ]


def test_a_blacklist_stays_out_of_references_and_queries(dice):
    vector = bases(dice, 4000)
    for name in "ab":
        write(f"{name}.fa", fasta([(name, bases(dice, 8000)), ("vector", vector)]))
    write("vector.txt", "".join(word + "\n" for _, word in kmers(vector, 21)))
    seine("build", "--no-filter", "-o", "plain.seine", "a.fa", "b.fa")
    seine("build", "--no-filter", "-o", "x.seine", "a.fa", "b.fa", "--blacklist", "vector.txt")
    assert len(by_pair("pairs", "plain.seine")) == 1
    assert by_pair("pairs", "x.seine") == {}
    assert [
        (pair, row["jaccard"]) for pair, row in by_pair("search", "x.seine", "a.fa").items()
    ] == [(("a.fa", "a.fa"), "1.000000")]
    refused("merge", "-o", "m.seine", "x.seine", "plain.seine", says="blacklist")


def test_proteins_are_sketched(dice):
    protein = residues(dice, 2000)
    write(
        "p.fa",
        fasta([("whole", protein), ("half", protein[:1000]), ("other", residues(dice, 2000))]),
    )
    seine("build", "--preset", "protein", "--per-record", "--no-filter", "-o", "x.seine", "p.fa")
    assert {pair: row["ani"] for pair, row in by_pair("pairs", "x.seine").items()} == {
        ("whole", "half"): "100.0000"
    }


def test_merge_equals_a_fresh_build(refs):
    files = sorted(refs.folder.iterdir())
    seine("build", "--no-filter", "-o", "more.seine", *files[:2])
    seine("build", "--no-filter", "-o", "fresh.seine", *files, *files[:2])
    assert "no filter" in seine("merge", "-o", "merged.seine", refs.index, "more.seine").stderr
    assert read("merged.seine") == read("fresh.seine")
    refused("query", "merged.seine", files[0], says="has no filter")


@pytest.mark.parametrize(
    "option", [["--sketch-k", 25], ["--sketch-size", 1024], ["--forward"], ["--alphabet", "codon"]]
)
def test_unlike_sketches_are_refused(refs, option):
    seine("build", "--no-filter", "-o", "other.seine", refs.folder, *option)
    refused(
        "merge", "-o", "m.seine", refs.index, "other.seine", says=["other.seine", option[0][2:]]
    )
    refused("search", refs.index, "other.seine", says=["other.seine", option[0][2:]])
