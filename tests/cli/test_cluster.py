"""`cluster`."""

import gzip
import random

import pytest
from sequences import bases, fasta, incomplete, index_of_contigs, mutate
from support import read, read_json, refused, seine, table, write

SIZE = 150_000


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Species a to f, of which a and b are sisters, with incomplete members and chimeras."""
    dice = random.Random(5)
    roots = {name: bases(dice, SIZE) for name in "acdef"}
    roots["b"] = mutate(dice, roots["a"], 0.072)

    def strain(name):
        return mutate(dice, roots[name], 0.01)

    genomes = {
        "x_joined": [strain("a") + strain("c")],
        "x_joined_again": [strain("c"), strain("a")],
        "x_halves": [strain("b")[: SIZE // 2] + strain("d")[: SIZE // 2 + 99]],
        "x_tainted": [strain("d"), strain("c")[: SIZE // 4]],
        "x_sisters": [strain("a") + strain("b")],
        "x_mosaic": [roots["a"][: SIZE // 2] + roots["b"][SIZE // 2 :]],
        "x_singletons": [strain("e"), strain("f")],
    }
    for name in "abcd":
        for share in (0.4, 0.6, 0.9):
            genomes[f"{name}_{share}"] = incomplete(dice, strain(name), share)
        genomes[f"{name}_draft"] = incomplete(dice, strain(name), 1)
    for name in "abcdef":
        genomes[f"{name}_closed"] = [strain(name)]
    return index_of_contigs(tmp_path_factory.mktemp("collection"), genomes)


def representatives(*arguments):
    return {
        row["genome"]: row["representative"] for row in table(seine("cluster", *arguments).stdout)
    }


def test_species_are_recovered_and_no_chimera_joins_two(collection):
    chosen = representatives(collection, "-s", "s.json")
    for genome, representative in chosen.items():
        assert representative.endswith("_closed")
        assert genome[0] in ("x", representative[0])
    summary = read_json("s.json")
    assert (summary["genomes"], summary["clusters"]) == (29, 6)
    assert summary["mixed"] == [name for name in chosen if name[0] == "x"]


def test_disjoint_pieces_do_not_make_a_genome_mixed(dice, tmp_path):
    whole = bases(dice, SIZE)
    pieces = {"left": [whole[: SIZE // 2]], "right": [whole[SIZE // 2 :]], "whole": [whole]}
    assert set(representatives(index_of_contigs(tmp_path, pieces)).values()) == {"whole"}


def test_a_partial_genome_joins_its_species_and_a_plasmid_does_not(dice, tmp_path):
    whole = bases(dice, SIZE)
    genomes = {
        "whole": [whole],
        "fifth": incomplete(dice, mutate(dice, whole, 0.02), 0.2),
        "plasmid": [whole[-SIZE // 12 :]],
        "corner": [whole[: SIZE // 5] + bases(dice, 3 * SIZE // 4)],
    }
    index = index_of_contigs(tmp_path, genomes)

    def members(*options):
        return [
            name for name, chosen in representatives(index, *options).items() if chosen == "whole"
        ]

    assert members() == ["whole", "fifth"]
    assert members("--min-aligned", 30) == ["whole"]
    assert members("--min-aligned", 16) == ["whole", "fifth", "corner"]
    assert members("--min-aligned-shorter", 85) == ["whole", "fifth", "plasmid"]


def test_viral_genomes_with_fragments_are_not_mixtures(dice):
    records = []
    for species in range(40):
        whole = bases(dice, 20_000)
        records.append((f"{species}", whole))
        for i in range(dice.randrange(4, 10)):
            size = dice.randrange(2000, 12_000)
            at = dice.randrange(len(whole) - size)
            records.append((f"{species}_{i}", mutate(dice, whole[at : at + size], 0.015)))
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", write("v.fa", fasta(records)))
    chosen = representatives("x.seine", "--min-aligned-shorter", 85, "-s", "s.json")
    assert chosen == {name: name.split("_")[0] for name, _ in records}
    assert read_json("s.json")["mixed"] == []


@pytest.mark.parametrize("size", [60, 150, 600, 3000])
def test_genomes_with_few_markers_find_their_clusters(dice, size):
    roots = [bases(dice, size) for _ in range(50)]
    records = [(f"{i % 50}_{i}", mutate(dice, roots[i % 50], 0.007)) for i in range(150)]
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", write("x.fa", fasta(records)))
    assert representatives("x.seine", "--min-ani", 90) == {
        name: records[i % 50][0] for i, (name, _) in enumerate(records)
    }


def test_unrelated_genomes_are_never_compared(dice):
    write("x.fa", fasta((i, bases(dice, 5000)) for i in range(300)))
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "x.fa")
    seine("cluster", "x.seine", "-s", "s.json")
    summary = read_json("s.json")
    assert (summary["clusters"], summary["total"]["pairs_compared"]) == (300, 0)


@pytest.fixture(scope="module")
def continuum(tmp_path_factory):
    dice = random.Random(6)
    strains = [bases(dice, 20_000) for _ in range(20)]
    for _ in range(100):
        strains.append(mutate(dice, dice.choice(strains), dice.uniform(0, 0.04)))
    genomes = {f"g{i}": incomplete(dice, s, dice.choice([0.5, 1])) for i, s in enumerate(strains)}
    return index_of_contigs(tmp_path_factory.mktemp("continuum"), genomes)


@pytest.mark.parametrize(("least_ani", "least_aligned"), [(95, 30), (98.5, 60), (0, 0)])
def test_the_result_is_that_of_one_genome_at_a_time(continuum, dice, least_ani, least_aligned):
    thresholds = ["--min-ani", least_ani, "--min-aligned", least_aligned]
    meeting = {
        (row["query"], row["reference"]): [
            row[key] for key in ("ani", "query_aligned", "reference_aligned")
        ]
        for row in table(seine("search", continuum, continuum, "--all", *thresholds).stdout)
        if row["ani"] != "NA"
    }
    order = dice.sample([f"g{i}" for i in range(120)], 120)
    chosen, expected = [], {}
    for genome in order:
        near = [other for other in chosen if (genome, other) in meeting]
        if near:
            best = max(near, key=lambda other, genome=genome: float(meeting[genome, other][0]))
            expected[genome] = [best, *meeting[genome, best]]
        else:
            chosen.append(genome)
            expected[genome] = [genome, "100.0000", "100.00", "100.00"]
    write("p.tsv", "".join(f"{name}\t{-i}\n" for i, name in enumerate(order)))
    lines = seine("cluster", continuum, *thresholds, "--priority", "p.tsv").stdout.decode()
    heading, *rows = (line.split("\t") for line in lines.splitlines())
    assert heading == [
        "genome",
        "representative",
        "ani",
        "genome_aligned",
        "representative_aligned",
    ]
    assert rows == [[f"g{i}", *expected[f"g{i}"]] for i in range(120)]
    assert 20 <= len(chosen) < 120


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_one_answer(collection, continuum, ranks):
    index = collection if ranks % 2 else continuum
    seine("cluster", index, "-o", "out.gz", "-t", 5 - ranks, ranks=ranks)
    alone = seine("cluster", index, "--backend", "cpu", "-t", 1).stdout
    assert gzip.decompress(read("out.gz")) == alone


def test_a_score_stands_even_for_a_mixture(collection):
    write("p.tsv", "x_singletons\t1\n")
    done = seine("cluster", collection, "--priority", "p.tsv")
    assert "warning: x_singletons looks like a mixture" in done.stderr
    assert done.stdout.count(b"\tx_singletons\t") == 3


@pytest.mark.parametrize(
    "text",
    [
        "a_0.9\t9.5\na_draft\t9.25\nc_draft\t-1\n",
        '\ufeff"genome","score"\r\n"a_0.9","9.5"\r\n"a_draft","9.25"\r\n,\r\n"c_draft","-1"',
        "Scores of 2024;;\n\nScore;Note;Name\n9,5 %;good;a_0.9\n9,25 %;;a_draft\n0;;c_draft\n;;d_0.9\n",
        "a_0.9\t1,234,567\na_draft\t999,999\nc_draft\t\u22122\n",
        "a_0.9;1.200\na_draft;999,5\nc_draft;1\u00a0000\n",
        "# typed\na_0.9   1e2\n  a_draft\t99\nc_draft, 1\nd_0.9 NA\n#b_0.9 7\n",
    ],
)
def test_priority_tables_as_people_write_them(collection, text):
    done = seine("cluster", collection, "--priority", write("p", text))
    assert "warning" not in done.stderr
    chosen = {row["representative"] for row in table(done.stdout)}
    assert chosen == {"a_0.9", "c_draft", *(f"{name}_closed" for name in "bdef")}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a_0.9\t1\na_0.9\t2\n", "line 2: a_0.9 already has another score"),
        ("a_0.9\thigh\n", "line 1: the score 'high'"),
        ("a_0.9;1,234\n", "line 1: the score's comma may mark decimals or thousands"),
        ("a_0.9;1,5\nb_0.9;1.5\n", "line 2 has a decimal point, and line 1 a decimal comma"),
        ("a_0.9,9,5\n", "more cells than a name and a score"),
        ("name,score\na_0.9,9,5\n", "line 2: there are more cells"),
        ("Name\tCompleteness\tN50\na_0.9\t99\t1\n", "that of the scores 'score'"),
        ("Name\tCompleteness\tContamination\na_0.9\t99\tlow\n", "the contamination 'low'"),
        ("genomes/a.fa\t1\n", "names its genomes like 'x_joined'"),
    ],
)
def test_unclear_priority_tables_are_refused(collection, text, says):
    refused("cluster", collection, "--priority", write("p", text), "-o", "out", says=says)


def test_names_that_the_index_lacks_are_reported(collection):
    done = seine("cluster", collection, "--priority", write("p", "a_0.9\t1\na_draf\t2\n"))
    assert "no genome of the index, the first being line 2" in done.stderr


BINS = [
    "bins/bin.1.fa",
    "other folder/bin 2.FNA.gz",
    "ncbi/GCA_000000003.2_ASM3v2_genomic.fna",
    "bins/bin.4.seq",
]


@pytest.fixture(scope="module")
def bins(tmp_path_factory):
    """One species, from the longest assembly to the shortest."""
    dice, home = random.Random(7), tmp_path_factory.mktemp("bins")
    root = bases(dice, 20_000)
    for i, name in enumerate(BINS):
        text = fasta([("x", mutate(dice, root, 0.005)[100 * i :])]).encode()
        write(home / name, gzip.compress(text) if name.endswith("gz") else text)
    seine("build", "--no-filter", "-o", "x.seine", *BINS, cwd=home)
    seine("build", "--no-filter", "--short-names", "-o", "short.seine", *BINS[:3], cwd=home)
    return home / "x.seine"


def report(header, row, names=("bin.1", "bin 2.FNA", "GCA_000000003.2_ASM3v2_genomic", "bin.4")):
    """Their scores are 49, 91, 93 and 40."""
    values = [("99.00", "10.00"), ("96.0", "1.0"), ("93", "0"), ("40.0", "0.0")]
    return header + "".join(row.format(n, *v) for n, v in zip(names, values, strict=True))


RULE = "-" * 80 + "\n"
CHECKM2 = report("Name\tCompleteness\tContamination\tContig_N50\n", "{}\t{}\t{}\t5\n")
REPORTS = {
    "checkm2": CHECKM2,
    "joined": CHECKM2.replace("bin.4", CHECKM2.split("\n")[0] + "\nbin.4"),
    "checkm2_all_models": report(
        "Name\tCompleteness_General\tContamination\tCompleteness_Specific\tCompleteness_Model_Used\n",
        "{0}\t100\t{2}\t{1}\tNeural Network (Specific Model)\n",
    ),
    "checkm": report(
        "Bin Id\tMarker lineage\t# genomes\t5+\tCompleteness\tContamination\tStrain heterogeneity\n",
        "{}\tk__Bacteria (UID203)\t5449\t0\t{}\t{}\t0.00\n",
    ),
    "checkm_printed": report(
        f"[2025-01-01 10:00:00] INFO: Parsing HMM hits\n{RULE}"
        f"  Bin Id    Marker lineage   # genomes   Completeness   Contamination   Strain heterogeneity  \n{RULE}",
        "  {}   root (UID1)     5656      {}        {}       0.00    \n",
    )
    + RULE,
    "gtdb": report(
        "accession\tcheckm2_completeness\tcheckm2_contamination\tcheckm_completeness\t"
        "checkm_contamination\tgtdb_genome_representative\nGB_GCA_000000009.1\tnone\tnone\t1\t1\tx\n",
        "{}\t{}\t{}\t50\t0\tRS_GCF_000000003.2\n",
        ["bin.1", "bin_2", "RS_GCF_000000003.2", "bin.4"],
    ),
    "spreadsheet": "\ufeffMy bins;;\r\n"
    + report("genome;completeness;contamination\r\n", "{};{} %;{}\r\n", BINS).replace(".0", ",0"),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_quality_reports_are_taken_as_they_are(bins, kind):
    write("p.gz", gzip.compress(REPORTS[kind].encode()))
    done = seine("cluster", bins, "--priority", "p.gz", "-q", "--min-completeness", 50)
    assert done.stderr == ""
    assert [row["representative"] for row in table(done.stdout)] == [BINS[2]] * 3 + ["NA"]
    assert set(representatives(bins.parent / "short.seine", "--priority", "p.gz").values()) == {
        "GCA_000000003.2_ASM3v2_genomic"
    }


def test_genomes_that_fail_the_limits_have_no_representative(bins):
    limits = ["--min-completeness", 96, "--max-contamination", 1]
    write("p", CHECKM2)
    seine("cluster", bins, "--priority", "p", *limits, "-o", "out", "-s", "s.json", ranks=2)
    rows = [list(row.values())[1:] for row in table(read("out"))]
    assert rows == [["NA"] * 4, [BINS[1], "100.0000", "100.00", "100.00"], ["NA"] * 4, ["NA"] * 4]
    assert (read_json("s.json")["clusters"], read_json("s.json")["left_out"]) == (1, 3)
    chosen = representatives(bins, "--priority", "p", "--max-contamination", 0)
    assert list(chosen.values()) == ["NA", "NA", BINS[2], BINS[2]]
    refused("cluster", bins, *limits, says="need --priority", code=2)
    write("scores", f"{BINS[0]}\t1\n")
    refused("cluster", bins, *limits, "--priority", "scores", says="need columns named")
    done = seine("cluster", bins, "--priority", write("p", CHECKM2.replace("bin.4", "bin.5")))
    assert "no values for 1 of the genomes, such as bins/bin.4.seq" in done.stderr


def test_a_name_that_fits_two_genomes_is_refused(dice, tmp_path):
    index = index_of_contigs(
        tmp_path, {f"{sample}/bin.1.fa": [bases(dice, 5000)] for sample in "ab"}
    )
    write("p", "Name,Completeness,Contamination\nbin.1,90,1\n")
    refused("cluster", index, "--priority", "p", says="fits both a/bin.1.fa and b/bin.1.fa")
    write("p", "Name,Completeness,Contamination\nc/bin.1.fa,1,1\na/bin.1.fa,90,1\nb/bin.1.fa,9,1\n")
    chosen = representatives(index, "--priority", "p", "--min-completeness", 50)
    assert chosen == {"a/bin.1.fa": "a/bin.1.fa", "b/bin.1.fa": "NA"}


def test_without_markers_sketches_decide(dice, tmp_path):
    one = bases(dice, 20_000)
    genomes = {"a": [one], "b": [mutate(dice, one, 0.02)], "c": [one[:2000]], "d": [one[::-1]]}
    done = seine("cluster", index_of_contigs(tmp_path, genomes, "--no-markers"))
    assert "build it again" in done.stderr
    rows = table(done.stdout)
    assert [row["representative"] for row in rows] == ["a", "a", "c", "d"]
    assert (float(rows[1]["ani"]), rows[1]["genome_aligned"]) == (pytest.approx(98, abs=0.3), "NA")
