"""Taxa in `profile` and `search`, and the profiles that other programs read."""

import csv
import random
from pathlib import Path

import pytest
from sequences import bases, fasta, fastq, reverse_complement
from support import multiqc, need, refused, run, seine, table, write
from taxonomies import GENOMES, LINEAGE_ROWS, rows, write_dump

K12, O157, FERGUSONII, BACILLUS, LAMBDA = GENOMES
STRAY = "stray|1.fa"
PAIRS = {K12: 900, O157: 600, BACILLUS: 300, STRAY: 200}


class World:
    """Unrelated genomes, one of them with no taxon, and a sample, a second and a blank."""

    def __init__(self, home):
        dice = random.Random(5)
        self.home, self.index = home, home / "refs.seine"
        genomes = {name: bases(dice, 40000) for name in (*GENOMES, STRAY)}
        for name, genome in genomes.items():
            write(home / "g" / name, fasta([("c", genome)]))
        seine("build", "--no-filter", "-o", "refs.seine", "g", cwd=home)
        genomes["unknown"] = bases(dice, 40000)
        samples = {
            "gut": {**PAIRS, "unknown": 500},
            "soil": {LAMBDA: 500},
            "blank": {"unknown": 50},
        }
        for sample, counts in samples.items():
            starts = [(n, dice.randrange(39600)) for n in counts for _ in range(counts[n])]
            pieces = [genomes[name][start : start + 400] for name, start in starts]
            for mate, strand in ((1, pieces), (2, map(reverse_complement, pieces))):
                reads = [(f"r{i}/{mate}", piece[:150]) for i, piece in enumerate(strand)]
                write(home / f"{sample}_{mate}.fq", fastq(reads))
        sheet = [(name, home / f"{name}_1.fq", home / f"{name}_2.fq") for name in samples]
        self.sheet = write(
            home / "sheet.csv", rows([("sample", "fastq_1", "fastq_2"), *sheet], ",")
        )
        self.gut = [*sheet[0][1:], "--name", "gut"]
        self.dump = home / "dump"
        write_dump(self.dump)
        write(home / "taxids.tsv", rows((name, taxid) for name, (taxid, _) in GENOMES.items()))
        self.ncbi = ["--taxonomy", self.dump, "--taxids", home / "taxids.tsv"]
        self.gtdb = ["--taxonomy", write(home / "lineages.tsv", rows(LINEAGE_ROWS))]

    def profile(self, *options, **how):
        return seine("profile", self.index, *options, **how)

    def by_genome(self):
        return {Path(row["genome"]).name: row for row in table(self.profile(*self.gut).stdout)}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


def check_columns(found, plain, column, has_ncbi_taxids):
    assert list(found[0])[-2:] == ["taxid", "lineage"]
    for row, plain_row in zip(found, plain, strict=True):
        taxid, lineage = GENOMES.get(Path(row[column]).name, ("NA", "NA"))
        assert row.pop("lineage") == lineage
        if has_ncbi_taxids or taxid == "NA":
            assert row.pop("taxid") == str(taxid)
        else:
            assert int(row.pop("taxid")) >= 10**9
        assert row == plain_row


@pytest.mark.parametrize("kind", ["ncbi", "gtdb"])
def test_columns_of_a_profile(world, kind):
    done = world.profile("--samples", world.sheet, *getattr(world, kind))
    assert f"1 genome has no lineage: g/{STRAY}" in done.stderr
    plain = table(world.profile("--samples", world.sheet).stdout)
    assert len(plain) == 6
    check_columns(table(done.stdout), plain, "genome", kind == "ncbi")


@pytest.mark.parametrize(("kind", "ranks"), [("ncbi", 0), ("gtdb", 2)])
def test_columns_of_a_search(world, dice, kind, ranks):
    words = [
        "search",
        world.index,
        world.home / "g",
        write("new.fa", fasta([("n", bases(dice, 9000))])),
    ]
    done = seine(*words, "--top", 1, "-o", "found.tsv", *getattr(world, kind), ranks=ranks)
    assert done.stderr.count(f"1 genome has no lineage: g/{STRAY}") == 1
    plain = table(seine(*words, "--top", 1).stdout)
    assert len(plain) == 7
    check_columns(table(Path("found.tsv").read_text()), plain, "reference", kind == "ncbi")


def test_kraken_report(world):
    reads = {name: int(row["reads"]) for name, row in world.by_genome().items()}
    text = world.profile(*world.gut, *world.ncbi, "--format", "kraken").stdout.decode()
    lines = [line.split("\t") for line in text.splitlines()]
    found = {int(line[4]): (int(line[1]), int(line[2]), line[3]) for line in lines}
    explained = sum(reads.values())
    assert found[0] == (2500 - explained, 2500 - explained, "U")
    assert found[1] == (explained, reads[STRAY], "R")
    assert found[562] == (reads[K12] + reads[O157], 0, "S")
    assert found[83333] == (reads[K12], reads[K12], "S1")
    assert 10239 not in found
    blank = world.profile(world.home / "blank_1.fq", *world.gtdb, "--format", "kraken")
    assert blank.stdout == b"100.00\t50\t50\tU\t0\tunclassified\n"


def test_cami_profiles(world):
    share = {name: float(row["abundance"]) for name, row in world.by_genome().items()}
    text = world.profile("--samples", world.sheet, *world.ncbi, "--format", "cami").stdout.decode()
    blank, gut, soil = (part.splitlines() for part in text.split("\n\n"))
    assert [blank[0], gut[0], soil[0]] == ["@SampleID:blank", "@SampleID:gut", "@SampleID:soil"]
    found = {line.split("\t")[0]: line.split("\t")[1:] for line in gut[4:]}
    names = "Bacteria|Pseudomonadota||||Escherichia|Escherichia coli"
    assert found["562"][:3] == ["species", "2|1224||||561|562", names]
    assert float(found["562"][3]) == pytest.approx(share[K12] + share[O157], abs=0.001)
    assert float(found["2"][3]) == pytest.approx(100 - share[STRAY], abs=0.001)
    strains = [row for row in found.values() if row[0] == "strain"]
    assert sum(float(row[3]) for row in strains) == pytest.approx(100, abs=0.001)
    assert all(row[1].count("|") == row[2].count("|") == 7 for row in strains)
    assert len(blank) == 4


def test_wide_tables(world):
    share = {name: row["abundance"] for name, row in world.by_genome().items()}
    words = ["--samples", world.sheet, "--format", "wide"]
    genomes = {Path(row.pop("genome")).name: row for row in table(world.profile(*words).stdout)}
    assert set(genomes) == {*PAIRS, LAMBDA}
    assert genomes[K12] == {"gut": share[K12], "soil": "0.0000", "blank": "0.0000"}
    taxa = {row["name"]: row for row in table(world.profile(*words, *world.gtdb).stdout)}
    assert set(taxa) == {
        "Escherichia coli",
        "Bacillus subtilis",
        "Lambdavirus lambda",
        f"g/{STRAY}",
    }
    both = float(share[K12]) + float(share[O157])
    assert float(taxa["Escherichia coli"]["gut"]) == pytest.approx(both, abs=0.001)
    assert taxa["Lambdavirus lambda"]["lineage"] == GENOMES[LAMBDA][1]
    assert taxa[f"g/{STRAY}"]["taxid"] == "NA"


def test_a_failed_sample_is_not_a_column_of_zeros(world):
    write("sheet.csv", world.sheet.read_text() + f"bad,{write('bad.fq', '@r').resolve()},\n")
    world.profile("--samples", "sheet.csv", "--format", "wide", "-o", "wide.tsv", code=1)
    assert {row["bad"] for row in table(Path("wide.tsv").read_text())} == {"NA"}


def test_options_that_do_not_go_together(world):
    profile, search = ["profile", world.index], ["search", world.index, world.home / "g"]
    for words, says in (
        ([*profile, *world.gut, "--format", "cami"], "need --taxonomy"),
        ([*profile, *world.gut, "--format", "wide", "--all"], "needs --format tsv"),
        ([*profile, *world.gut, *world.ncbi[2:]], "--taxids needs --taxonomy"),
        ([*profile, "--samples", world.sheet, *world.gtdb, "--format", "kraken"], "of one sample"),
        ([*search, *world.gtdb, "--format", "matrix"], "format tsv only"),
    ):
        refused(*words, "-o", "out.tsv", says=says, code=2)
    refused(*search, *world.gtdb, "-o", world.gtdb[1], says="lineages.tsv", code=None)


@pytest.mark.parametrize("kind", ["ncbi", "gtdb"])
def test_taxpasta_reads_a_report_with_the_databases_taxonomy(world, kind):
    need("taxpasta")
    taxonomy = getattr(world, kind)
    world.profile(*world.gut, *taxonomy, "--format", "kraken", "-o", "gut.txt")
    options = ["--backend", "cpu", "--read-lengths", "none", "--skip-unmapped", *taxonomy]
    seine("build-kraken", "-o", "db", *options, world.home / "g")
    names = ["--taxonomy", "db/taxonomy", "--add-name"]
    run("taxpasta", "standardise", "-p", "kraken2", "-o", "out.tsv", *names, "gut.txt")
    counts = {row["name"]: int(row["count"]) for row in table(Path("out.tsv").read_text())}
    assert counts["Bacillus subtilis"] == int(world.by_genome()[BACILLUS]["reads"])
    assert sum(counts.values()) == 2500


def test_multiqc_reads_a_report(world):
    world.profile(*world.gut, *world.ncbi, "--format", "kraken", "-o", "gut.txt")
    multiqc("-m", "kraken", "gut.txt")
    assert "Escherichia coli" in Path("multiqc_report.html").read_text()


def test_opal_reads_the_profiles(world):
    need("opal.py")
    world.profile("--samples", world.sheet, *world.ncbi, "--format", "cami", "-o", "found.profile")
    world.profile(*world.gut, *world.ncbi, "--format", "cami", "-o", "gold.profile")
    run("opal.py", "-g", "gold.profile", "-o", "opal", "found.profile")
    with Path("opal/results.tsv").open() as results:
        scores = {
            (row["rank"], row["metric"]): row["value"]
            for row in csv.DictReader(results, delimiter="\t")
            if row["tool"] != "Gold standard"
        }
    assert float(scores["species", "True positives"]) == 2
    assert float(scores["species", "L1 norm error"]) == 0
