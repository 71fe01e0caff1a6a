"""`profile` on simulated samples whose genomes and depths are known."""

import gzip
import random
import subprocess
import sys

import pytest
from sequences import bases, fasta, fastq, mutate, residues, reverse_complement
from support import (
    FIXTURES,
    ROOT,
    TINY_BUFFERS,
    on_device,
    read,
    read_json,
    refused,
    seine,
    shell,
    table,
    write,
)

SIZE = 300000
COLUMNS = [
    "sample",
    "genome",
    "ani",
    "ani_low",
    "ani_high",
    "coverage",
    "abundance",
    "markers_found",
    "markers",
    "reads",
    "read_share",
]


class World:
    """Species a has three strains and a sister b. c is unrelated, and v is a virus."""

    def __init__(self, home):
        dice = random.Random(2)
        self.ancestor = bases(dice, SIZE)
        self.genomes = {
            "a1": mutate(dice, self.ancestor, 0.004),
            "a2": mutate(dice, self.ancestor, 0.004),
            "b": mutate(dice, self.ancestor, 0.08),
            "c": bases(dice, SIZE - 30000) + bases(dice, 5000) * 6,
            "v": bases(dice, 2000),
        }
        self.genomes["a1_twin"] = mutate(dice, self.genomes["a1"], 0.0005)
        self.genomes["a1_half"] = self.genomes["a1"][: SIZE // 2]
        self.index = home / "world.seine"
        write(home / "world.fa", fasta(self.genomes.items()))
        seine("build", "--no-filter", "--per-record", "-o", self.index, home / "world.fa")


@pytest.fixture(scope="module")
def world(tmp_path_factory, backend):
    return World(tmp_path_factory.mktemp("world"))


def fragments(dice, genome, depth, length=150, spread=0, errors=0.0):
    made = []
    for _ in range(round(depth * len(genome) / length)):
        size = length + dice.randint(-spread, spread)
        piece = genome[dice.randrange(len(genome) - size + 1) :][:size]
        piece = reverse_complement(piece) if dice.random() < 0.5 else piece
        count = int(errors * size + dice.random())
        made.append(mutate(dice, piece, count / size) if count else piece)
    return made


def single(path, reads):
    return write(path, fastq((f"r{i}", one) for i, one in enumerate(reads)))


def paired(stem, pieces, length=150):
    mates = [[piece[:length], reverse_complement(piece)[:length]] for piece in pieces]
    return [
        write(
            f"{stem}_R{mate + 1}.fq",
            fastq((f"{stem}.{i}/{mate + 1}", pair[mate]) for i, pair in enumerate(mates)),
        )
        for mate in (0, 1)
    ]


def profile(world, *arguments, **options):
    rows = table(seine("profile", world.index, *arguments, **options).stdout)
    return {
        row["genome"]: {key: float(row[key].replace("NA", "nan")) for key in COLUMNS[2:]}
        for row in rows
    }


def depths(rows):
    return {genome: row["coverage"] for genome, row in rows.items()}


def mixed(world, dice, wanted, **how):
    reads = [
        one
        for genome, depth in wanted.items()
        for one in fragments(dice, world.genomes[genome], depth, **how)
    ]
    dice.shuffle(reads)
    return reads


def test_each_strain_gives_one_row_with_its_depth(world, dice):
    wanted = {"v": 40, "a1": 4, "b": 1, "c": 0.4}
    reads = mixed(world, dice, wanted, errors=0.002)
    strangers = [bases(dice, 150) for _ in range(len(reads) // 3)]
    single("reads.fq", reads + strangers)
    text = seine("profile", world.index, "reads.fq", "-s", "summary.json").stdout.decode()
    assert text.splitlines()[0].split("\t") == COLUMNS
    assert {row["sample"] for row in table(text)} == {"reads.fq"}
    rows = profile(world, "reads.fq")
    assert list(rows) == list(wanted)
    assert depths(rows) == pytest.approx(wanted, rel=0.2)
    assert sum(row["abundance"] for row in rows.values()) == pytest.approx(100, abs=0.01)
    for row in rows.values():
        assert row["ani_low"] <= row["ani"] <= row["ani_high"] and row["ani"] > 99.5
        assert 0 < row["markers_found"] <= row["markers"]
    summary = read_json("summary.json")
    assert summary["unexplained_proportion"] == pytest.approx(0.25, abs=0.04)
    assert summary["seqs_in"] == len(reads + strangers)


def test_all_judges_each_genome_alone(world, dice):
    single("reads.fq", mixed(world, dice, {"a1": 3}))
    rows = profile(world, "reads.fq", "--all")
    assert set(rows) == {"a1", "a1_half", "a1_twin", "a2"}
    assert rows["a2"]["ani"] == pytest.approx(99.2, abs=0.15)
    assert set(profile(world, "reads.fq", "--all", "--min-ani", 99.6)) == set(rows) - {"a2"}
    assert profile(world, "reads.fq", "--all", "--min-ani", 88)["b"]["ani"] == pytest.approx(
        91.6, abs=0.8
    )


@pytest.mark.parametrize("wanted", [{"a1": 3, "a2": 3}, {"a1": 20, "a2": 2}, {"a1": 2, "a2": 20}])
def test_two_strains_of_a_species_are_told_apart(world, dice, wanted):
    single("reads.fq", mixed(world, dice, wanted, errors=0.002))
    assert depths(profile(world, "reads.fq")) == pytest.approx(wanted, rel=0.2)


def test_a_strain_that_the_index_lacks_gives_one_relative(world, dice):
    a1, a2 = world.genomes["a1"], world.genomes["a2"]
    mosaic = mutate(dice, a1[: SIZE * 2 // 5] + a2[SIZE * 2 // 5 :], 0.002)
    rows = profile(world, single("reads.fq", fragments(dice, mosaic, 5)))
    assert depths(rows) == pytest.approx({"a2": 5}, rel=0.15)
    assert rows["a2"]["ani"] == pytest.approx(99.5, abs=0.15)


def test_errors_in_deep_reads_make_no_relative(world, dice):
    reads = fragments(dice, world.genomes["a1"], 25, errors=0.01)
    assert depths(profile(world, single("reads.fq", reads))) == pytest.approx({"a1": 25}, rel=0.1)


def test_errors_do_not_lower_the_depth_of_a_strain_that_the_index_lacks(dice):
    genome = bases(dice, 30000)
    seine("build", "--no-filter", "-o", "x.seine", write("g.fa", fasta([("g", genome)])))
    pieces = fragments(dice, mutate(dice, genome, 0.01), 100, length=300, spread=60, errors=0.002)
    (row,) = table(seine("profile", "x.seine", *paired("s", pieces)).stdout)
    assert float(row["coverage"]) == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("depth", [300, 5000])
def test_a_deep_virus_keeps_its_depth(world, dice, depth):
    pieces = fragments(dice, world.genomes["v"], depth, length=300, spread=60)
    assert depths(profile(world, *paired("s", pieces, 100))) == pytest.approx(
        {"v": depth * 2 / 3}, rel=0.35
    )
    reads = fragments(dice, world.genomes["v"], depth, length=100)
    assert depths(profile(world, single("reads.fq", reads))) == pytest.approx(
        {"v": depth}, rel=0.25
    )


def test_duplicates_and_overlapping_mates_add_no_depth(world, dice):
    pieces = fragments(dice, world.genomes["a2"], 0.8, length=160, spread=10)
    once = profile(world, *paired("once", pieces))
    assert depths(once) == pytest.approx({"a2": 0.8}, rel=0.15)
    assert once["a2"]["ani"] > 99.7
    for row, thrice in (
        (once["a2"], profile(world, *paired("thrice", pieces * 3))),
        (profile(world, single("1.fq", pieces))["a2"], profile(world, single("3.fq", pieces * 3))),
    ):
        assert thrice == {"a2": row | {"reads": pytest.approx(3 * row["reads"], abs=2)}}


def test_long_noisy_reads(world, dice):
    reads = fragments(dice, world.genomes["a2"], 8, length=8000, spread=6000, errors=0.06)
    rows = profile(world, single("reads.fq", reads), "-s", "summary.json")
    assert depths(rows) == pytest.approx({"a2": 8}, rel=0.2)
    assert rows["a2"]["ani"] > 99.5
    assert read_json("summary.json")["unexplained_proportion"] < 0.2


def test_an_assembly_is_not_corrected_for_depth(world, dice):
    write("other.fa", fasta([("x", mutate(dice, world.genomes["b"], 0.02))]))
    rows = profile(world, "other.fa")
    assert depths(rows) == pytest.approx({"b": 1}, rel=0.05)
    assert rows["b"]["ani"] == pytest.approx(98, abs=0.2)


@pytest.mark.parametrize("content", ["", "@short\nACGT\n+\nIIII\n", None])
def test_a_sample_with_nothing_keeps_a_row(world, dice, content):
    strangers = [bases(dice, 150) for _ in range(3000)] + [world.genomes["v"][:100], "CA" * 75]
    done = seine(
        "profile",
        world.index,
        single("r.fq", strangers) if content is None else write("r.fq", content),
    )
    assert done.stdout.decode() == "\t".join(COLUMNS) + "\nr.fq" + "\tNA" * 6 + "\t0\t0\t0\tNA\n"
    assert ("no read of 31 bases" in done.stderr) == (content is not None)


def test_files_given_together_are_one_sample_in_any_form(world, dice):
    pieces = mixed(world, dice, {"a2": 1, "c": 2}, length=200, spread=40)
    one, two = paired("s_L1", pieces[:1000]), paired("s_L2", pieces[1000:])
    whole = paired("whole", pieces)
    expected = profile(world, *whole)
    assert set(expected) == {"a2", "c"}
    assert profile(world, one[0], two[0], two[1], one[1]) == expected
    assert profile(world, whole[1], whole[0]) == expected
    records = [read(path).splitlines(keepends=True) for path in whole]
    woven = b"".join(
        b"".join(mate[at : at + 4]) for at in range(0, len(records[0]), 4) for mate in records
    )
    assert profile(world, stdin=gzip.compress(woven)) == expected
    piped = shell(f"$seine profile $backend {world.index} <(cat {whole[0]}) <(cat {whole[1]})")
    assert {row["genome"]: float(row["coverage"]) for row in table(piped)} == depths(expected)
    runs = single("run1.fq", pieces[:1000]), single("run2.fq", pieces[1000:])
    assert profile(world, *runs) == profile(world, single("runs.fq", pieces))


@pytest.fixture
def sheet(world, dice):
    first = paired("first", mixed(world, dice, {"a1": 2, "v": 30}, length=300, spread=50))
    single("unpaired.fq", mixed(world, dice, {"b": 1}))
    write("second.fq.gz", gzip.compress(read(single("second.fq", mixed(world, dice, {"c": 1})))))
    single("none.fq", [bases(dice, 150)])
    return write(
        "samples.csv",
        f"sample,fastq_1,fastq_2\nx,{first[0]},{first[1]}\n=y,second.fq.gz,\nz,none.fq,\nx,unpaired.fq,\n",
    )


def test_a_sheet_is_many_samples(world, sheet):
    seine("profile", world.index, "--samples", sheet, "-o", "out.tsv.gz", "-s", "summary.json")
    rows = table(gzip.decompress(read("out.tsv.gz")))
    assert sorted((row["sample"], row["genome"]) for row in rows) == [
        ("\\x3dy", "c"),
        ("x", "a1"),
        ("x", "b"),
        ("x", "v"),
        ("z", "NA"),
    ]
    found = {one["sample"]: one["genomes"] for one in read_json("summary.json")["samples"]}
    assert found == {"x": 3, "\\x3dy": 1, "z": 0}


def test_a_sample_does_not_depend_on_those_before_it(world, dice):
    """One thread takes them from the largest down, and keeps its tables from one to the next."""
    wanted = [{"a1": 3, "a2": 1, "b": 2, "c": 1}, {"a2": 1, "b": 1}, {"v": 10}, {"v": 3}]
    names = [single(f"s{i}.fq", mixed(world, dice, one)) for i, one in enumerate(wanted)]
    write("samples.csv", "sample,fastq_1\n" + "".join(f"{name},{name}\n" for name in names))
    together = table(seine("profile", world.index, "--samples", "samples.csv", "-t", 1).stdout)
    alone = [
        table(seine("profile", world.index, name, "--name", str(name)).stdout) for name in names
    ]
    assert together == [row for rows in alone for row in rows]
    assert [row["genome"] for row in together[-2:]] == ["v", "v"]


def test_small_samples_give_the_same_with_and_without_the_dictionary(world, dice):
    """Later samples add genomes to it. With 800K it holds only the first few, and with 64K none."""
    wanted = [{"c": 2}, {"a1": 1, "v": 40}, {"a1": 0.3, "a1_half": 1}, {"b": 0.5, "a2": 0.3}]
    wanted += [{"a1": 0.3, "c": 0.2}, {"a1_twin": 0.3}, {"v": 20}, {"b": 0.1}]
    names = [single(f"s{i}.fq", mixed(world, dice, one)) for i, one in enumerate(wanted)]
    write("samples.csv", "sample,fastq_1\n" + "".join(f"{name},{name}\n" for name in names))
    for how in ([], ["--all"]):
        run = ["profile", world.index, *how]
        alone = [row for name in names for row in table(seine(*run, name, "--name", name).stdout)]
        assert {row["genome"] for row in alone} >= {"a1", "a2", "b", "c", "v"}
        for options in (["-t", 1], ["-t", 4], ["--memory", "800K"], ["--memory", "64K"]):
            assert table(seine(*run, "--samples", "samples.csv", *options).stdout) == alone


@pytest.mark.parametrize(
    "ranks,options,env",
    [
        (0, ["-t", 7], TINY_BUFFERS),
        (0, ["-t", 1, "--backend", "cpu"], {"SEINE_SIMD": "portable"}),
        (0, ["-t", 2], on_device(400000)),
        (0, ["-t", 5], on_device(400000)),
        (2, [], {}),
        (3, ["--placement", "sharded"], TINY_BUFFERS),
        (4, ["--placement", "replicated"], {}),
    ],
)
def test_one_answer(world, sheet, ranks, options, env):
    pooled = ["first_R1.fq", "first_R2.fq", "second.fq.gz", "--pool", "--all"]
    for inputs in (["--samples", sheet], pooled):
        seine("profile", world.index, *inputs, *options, "-o", "out.tsv", ranks=ranks, env=env)
        assert read("out.tsv") == seine("profile", world.index, *inputs).stdout


@pytest.mark.parametrize("ranks", [0, 3])
def test_keeping_other_markers_out_of_memory_changes_nothing(world, dice, ranks):
    reads = mixed(world, dice, {"a1": 2, "v": 30}, errors=0.005)
    reads += fragments(dice, bases(dice, SIZE), 2)
    dice.shuffle(reads)
    run = ["profile", world.index, single("reads.fq", reads), "-o", "out.tsv"]
    seine(*run)
    expected = read("out.tsv")
    seine(*run, "--memory", "1M", ranks=ranks, env=TINY_BUFFERS)
    assert read("out.tsv") == expected and len(table(expected)) == 2


@pytest.mark.parametrize("ranks,placement", [(0, "auto"), (2, "replicated"), (2, "sharded")])
def test_a_bad_sample_is_named_and_the_others_are_written(world, sheet, ranks, placement):
    run = ["profile", world.index, "--samples", sheet, "--placement", placement, "-o", "out.tsv"]
    seine(*run)
    others = [row for row in table(read("out.tsv")) if row["sample"] != "\\x3dy"]
    write("out.tsv", "older")
    write("second.fq.gz", read("second.fq.gz")[:-100])
    done = seine(*run, "-s", "summary.json", ranks=ranks, code=1)
    assert done.stderr.count("sample =y failed: ") == 1 and "second.fq.gz" in done.stderr
    assert "1 of 3 samples failed: =y;" in done.stderr
    assert table(read("out.tsv")) == others
    summary = read_json("summary.json")
    assert summary["failed_samples"] == ["\\x3dy"] and list(summary["data"]) == ["x", "z"]


@pytest.mark.parametrize("ranks,placement", [(0, "auto"), (2, "replicated"), (2, "sharded")])
def test_the_summary_counts_the_input(world, sheet, ranks, placement):
    run = ["profile", world.index, "--samples", sheet, "--placement", placement, "-o", "out.tsv"]
    seine(*run, "-s", "summary.json", ranks=ranks)
    summary = read_json("summary.json")
    size = sum(len(read(path)) for sample in summary["samples"] for path in sample["inputs"])
    assert summary["total"]["input_bytes"] == size


@pytest.mark.parametrize("ranks,placement", [(0, "auto"), (3, "sharded")])
def test_a_sample_that_fails_late_leaves_nothing_to_the_next(world, sheet, ranks, placement):
    write("first_R2.fq", read("first_R2.fq").replace(b"@first.1900/2", b"@other.1900/2"))
    write("bad.csv", "sample,fastq_1,fastq_2\na,first_R1.fq,first_R2.fq\nb,second.fq,\n")
    run = ["profile", world.index, "--samples", "bad.csv", "--placement", placement, "-t", 1]
    done = seine(*run, "-o", "out.tsv", ranks=ranks, env=TINY_BUFFERS, code=1)
    assert "sample a failed" in done.stderr and "out of step" in done.stderr
    assert read("out.tsv") == seine("profile", world.index, "second.fq", "--name", "b").stdout


def test_a_full_disk_is_no_samples_fault(world, sheet):
    done = refused("profile", world.index, "--samples", sheet, "-o", "/dev/full", says="space")
    assert "failed" not in done.stderr


def test_a_single_sample_can_be_named(world, sheet):
    run = ["profile", world.index, "--name"]
    done = seine(*run, "gut 7", "-s", "summary.json", stdin=read("unpaired.fq"))
    assert [(row["sample"], row["genome"]) for row in table(done.stdout)] == [("gut 7", "b")]
    assert list(read_json("summary.json")["data"]) == ["gut 7"]
    refused(*run, "x", "first_R1.fq", "unpaired.fq", says="different samples")
    refused(*run, "x", "--samples", sheet, says="single sample", code=2)
    refused(*run, "", "unpaired.fq", says="name", code=2)


def test_what_cannot_be_profiled(world, dice):
    mates = paired("s", mixed(world, dice, {"v": 20}, length=300))
    refused("profile", FIXTURES / "dna.seine", mates[0], says=["no markers", "seine build"])
    refused("profile", FIXTURES / "protein.seine", mates[0], says="only DNA")
    refused(
        "profile", world.index, write("p.fa", fasta([("p", residues(dice, 900))])), says="protein"
    )
    refused("profile", world.index, mates[0], "-o", mates[0], says="is also the input")
    refused("profile", world.index, mates[0], "--samples", "s.csv", says="no files", code=2)
    refused("profile", world.index, mates[0], "--min-ani", 0.95, says="80", code=2)
    write(mates[1], read(mates[1]).replace(b"@s.7/2", b"@t.7/2"))
    refused("profile", world.index, *mates, says=[" 8: mates are out of step: s.7/1 and t.7/2"])


def test_a_community_among_close_relatives():
    pytest.importorskip("numpy")
    make = [sys.executable, ROOT / "scripts/make_community.py", ".", "--genera", "10"]
    subprocess.run([*make, "--present", "20", "--bases", "300000", "--depth", "1.5"], check=True)
    seine("build", "--no-filter", "--short-names", "-o", "x.seine", "genomes")
    found = {
        row["genome"]: float(row["abundance"])
        for row in table(seine("profile", "x.seine", "R1.fq", "R2.fq").stdout)
    }
    truth = {row["genome"]: float(row["depth"]) for row in table(read("truth.tsv"))}
    assert len(set(found) - set(truth)) <= 1 and len(set(truth) - set(found)) <= 2
    total = sum(truth.values())
    assert (
        sum(abs(found.get(name, 0) - 100 * truth.get(name, 0) / total) for name in {*found, *truth})
        < 6
    )
