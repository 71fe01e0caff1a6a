"""Databases from build-kraken, against Kraken 2's own and against naive answers."""

import collections
import gzip
import itertools
import math
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from sequences import GENETIC_CODE, bases, fasta, mutate, residues, reverse_complement
from support import (
    BACKEND,
    TINY_BUFFERS,
    command,
    contents,
    need,
    on_device,
    read,
    read_json,
    refused,
    run,
    seine,
    wait_until,
    write,
)
from taxonomies import TAXA, Community, lineage_in, rows, write_dump

BUILD = ["build-kraken", "--backend", BACKEND]
LENGTHS = (50, 75, 100, 150, 200, 250, 300)


@pytest.fixture(scope="module")
def community(tmp_path_factory):
    return Community(tmp_path_factory.mktemp("community"))


def inputs(community):
    return ["--taxonomy", community.dump, "--taxids", community.taxids, community.genomes]


def kraken_builds(sequences, *options, suffix="fna"):
    need("kraken2-build", "kraken2")
    write_dump("theirs/taxonomy")
    write(f"theirs/library/all.{suffix}", fasta((name, letters) for name, letters, _ in sequences))
    write("theirs/seqid2taxid.map", rows((name, taxid) for name, _, taxid in sequences))
    run("kraken2-build", "--build", "--db", "theirs", "--threads", 1, *options)


def kraken_lines(database, reads):
    need("kraken2")
    write("reads.fa", fasta((f"r{i}", letters) for i, letters in enumerate(reads)))
    return [
        line.split("\t")
        for line in run("kraken2", "--db", database, "reads.fa").stdout.splitlines()
    ]


def share_alike(reads):
    ours, theirs = ([line[2] for line in kraken_lines(db, reads)] for db in ("db", "theirs"))
    assert len(set(ours)) > 3
    return sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(reads)


def reads_of(dice, sequences, count):
    reads = [bases(dice, 100) for _ in range(count // 10)]
    for _, letters, _ in dice.choices(sequences, [len(s[1]) for s in sequences], k=count):
        start = dice.randrange(max(1, len(letters) - 100))
        piece = mutate(dice, letters[start : start + 100].replace("N", "A"), 0.01)
        reads.append(reverse_complement(piece) if start % 2 else piece)
    return reads


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("", ""),
        ("--max-size 64K", "--max-db-size 65536"),
        ("-k 25 --minimizer-len 25 --minimizer-spaces 0 --load-factor 0.9", None),
        ("--kmer-len 110 --minimizer-len 21 --minimizer-spaces 3", None),
    ],
)
def test_kraken_calls_as_from_its_own(community, dice, ours, theirs):
    theirs = ours.replace("-k ", "--kmer-len ") if theirs is None else theirs
    kraken_builds(community.sequences, *theirs.split())
    seine(*BUILD, "-o", "db", "--no-masking", *ours.split(), *inputs(community))
    reads = reads_of(dice, community.sequences, 3000)
    if "110" in ours:
        reads = [a + b for a, b in itertools.pairwise(reads)]
        reads += [s[i : i + 300] for _, s, _ in community.sequences for i in range(0, len(s), 300)]
    assert share_alike(reads) >= 0.999
    assert read("db/taxo.k2d") == read("theirs/taxo.k2d")
    for part in (slice(0, 33), slice(40, 52)):
        assert read("db/opts.k2d")[part] == read("theirs/opts.k2d")[part]
    ours, theirs = (struct.unpack("4Q", read(f"{db}/hash.k2d")[:32]) for db in ("db", "theirs"))
    assert ours == pytest.approx(theirs, rel=0.002)


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
def test_proteins(community, dice, env):
    codons = dict(zip(GENETIC_CODE, map("".join, itertools.product("ACGT", repeat=3))))
    shared, genes, proteins = residues(dice, 200), [], []
    for number, taxid in enumerate([83333, 564, 1423, 10710] * 8):
        letters = residues(dice, dice.choice([14, 60, 300, 4000])) + shared * (number < 3)
        genes.append(("", "".join(codons[letter] for letter in letters + "*"), taxid))
        letters = letters[:40] + "XUB"[number % 3] * (number > 20) + letters[40:]
        proteins.append((f"kraken:taxid|{taxid}|p{number}", letters + "*" * (number % 2), taxid))
    kraken_builds(proteins, "--protein", suffix="faa")
    options = ["--protein", "--no-masking", "--taxonomy", community.dump, "theirs/library/all.faa"]
    seine(*BUILD, "-o", "db", *options, env=env)
    reads = reads_of(dice, genes, 500) + [gene[-90:] for _, gene, _ in genes]
    assert kraken_lines("db", reads) == kraken_lines("theirs", reads)
    assert share_alike(reads) == 1
    assert not list(Path("db").glob("*.kmer_distrib"))


def distribution(path):
    lines = Path(path).read_text().splitlines()
    assert lines[0] == "mapped_taxid\tgenome_taxids:kmers_mapped:total_genome_kmers"
    found = {}
    for line in lines[1:]:
        called, items = line.split("\t")
        for source, count, total in (map(int, item.split(":")) for item in items.split()):
            found[int(called), source] = count, total
    return found


@pytest.mark.parametrize("options", [[], ["--max-size", "64K"]])
def test_distributions_count_every_window(community, options):
    seine(*BUILD, "-o", "db", "--no-masking", *options, *inputs(community))
    lines = kraken_lines("db", [letters for _, letters, _ in community.sequences])
    for length in (50, 150, 300):
        counts, totals = collections.Counter(), collections.Counter()
        for line, (_, _, source) in zip(lines, community.sequences, strict=True):
            lineage = [0, *lineage_in(TAXA, source)]
            runs = [item.replace("A", "0").split(":") for item in line[4].split()]
            depths = b"".join(bytes([lineage.index(int(taxid))]) * int(n) for taxid, n in runs)
            width = length - 34
            for start in range(len(depths) - width + 1):
                window = depths[start : start + width]
                deepest = next(d for d in reversed(range(len(lineage))) if d in window)
                counts[lineage[deepest], source] += 1
                totals[source] += 1
        assert distribution(f"db/database{length}mers.kmer_distrib") == {
            pair: (count, totals[pair[1]]) for pair, count in counts.items()
        }


def test_simple_repeats_are_not_classified(community, dice):
    repeats = [(unit * 150)[:150] for unit in ("A", "TG", "CAG", "GATA", "TTAGGG", "AACCTGT")]
    flanks = [bases(dice, 150) for _ in repeats]
    write("g.fa", fasta([("kraken:taxid|562", "".join(map(str.__add__, flanks, repeats)))]))
    for database, options, wanted in (("db", [], "0"), ("plain", ["--no-masking"], "562")):
        seine(*BUILD, "-o", database, *options, "--taxonomy", community.dump, "g.fa")
        lines = kraken_lines(database, flanks + repeats)
        assert [line[2] for line in lines[:6]] == ["562"] * 6
        assert {line[4] for line in lines[6:]} == {f"{wanted}:116"}


def with_repeats(dice, letters, count):
    units = [letters(dice, dice.randint(1, 7)) for _ in range(count)]
    repeats = [unit * dice.randrange(9) + letters(dice, 1) + unit * 3 for unit in units]
    return "".join(letters(dice, dice.randrange(150)) + repeat for repeat in repeats)


def test_masks_as_dustmasker_does(community, dice):
    need("dustmasker")
    write("g.fa", fasta([("kraken:taxid|562", with_repeats(dice, bases, 400))]))
    header, letters = run("dustmasker", "-in", "g.fa", "-outfmt", "fasta").stdout.split("\n", 1)
    write("masked.fa", header + "\n" + letters.translate(str.maketrans("acgt", "NNNN")))
    assert read("masked.fa").count(b"N") > 4000
    seine(*BUILD, "-o", "db", "--taxonomy", community.dump, "g.fa")
    seine(*BUILD, "-o", "theirs", "--no-masking", "--taxonomy", community.dump, "masked.fa")
    assert contents("db") == contents("theirs")


def test_masks_proteins_by_entropy(community, dice):
    letters = with_repeats(dice, residues, 100)
    masked = list(letters)
    for start in range(len(letters) - 11):
        counts = collections.Counter(letters[start : start + 12]).values()
        if -sum(count / 12 * math.log2(count / 12) for count in counts) <= 2.2:
            masked[start : start + 12] = "X" * 12
    assert masked.count("X") > 500
    words = [*BUILD, "--protein", "--taxonomy", community.dump, "-"]
    for options, text in (("-o db", letters), ("-o wanted --no-masking", "".join(masked))):
        seine(*words, *options.split(), stdin=fasta([("kraken:taxid|562", text)]).encode())
    assert contents("db") == contents("wanted")


@pytest.mark.parametrize("options", ["", "--max-size 64K", "--protein", "-k 99 --load-factor 0.9"])
def test_small_blocks_and_other_backends_agree(community, dice, options):
    letters = residues if "protein" in options else bases
    shared = with_repeats(dice, letters, 300)
    records = [
        (f"kraken:taxid|{taxid}", shared[: dice.randrange(30000)] + with_repeats(dice, letters, 99))
        for taxid in TAXA
    ]
    words = [*options.split(), "--taxonomy", community.dump, write("g.fa", fasta(records))]
    seine("build-kraken", "--backend", "cpu", "-o", "wanted", *words)
    seine(*BUILD, "-o", "db", *words, env=TINY_BUFFERS)
    assert contents("db") == contents("wanted")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its table needs several passes in 4 MiB."""
    home = tmp_path_factory.mktemp("large")
    community = Community(home, size=600000)
    seine(*BUILD, "-o", home / "db", "-t", 1, *inputs(community))
    return community, contents(home / "db")


TIGHT = ["--memory", "4M"] if BACKEND == "cpu" else ["--memory", "64K", "--device-memory", "5M"]


@pytest.mark.parametrize(
    ("options", "ranks", "env"),
    [
        (["-t", 4], 0, {"SEINE_SIMD": "portable", "SEINE_BATCH_SYMBOLS": "9600"}),
        (["-t", 2], 0, on_device(200000)),
        (["-t", 1, "--backend", "cpu"], 0, {}),
        (["-t", 2, *TIGHT], 0, {"SEINE_BATCH_SYMBOLS": "96000", "SEINE_TILE_BYTES": "50000"}),
        (["-t", 1, *TIGHT], 3, {"SEINE_BATCH_SYMBOLS": "96000", "SEINE_TILE_BYTES": "50000"}),
    ],
)
def test_one_answer(large, options, ranks, env):
    community, wanted = large
    words = ["build-kraken"] if "--backend" in options else BUILD
    seine(*words, "-o", "db", "-s", "s.json", *options, *inputs(community), ranks=ranks, env=env)
    assert contents("db") == wanted
    if "--memory" in options and not ranks:
        assert read_json("s.json")["passes"] > 1


def test_seams_and_codecs_change_nothing(community):
    seine(*BUILD, "-o", "db", *inputs(community))
    for path in community.genomes.iterdir():
        write(f"packed/{path.name}.gz", gzip.compress(read(path).replace(b"\n", b"\r\n")))
    for env in (TINY_BUFFERS, on_device(2000000)):
        seine(*BUILD, "-o", "again", *inputs(community)[:-1], "packed", env=env)
        assert contents("again") == contents("db")


def test_the_folder(community):
    write("db/database99mers.kmer_distrib", "of an earlier database")
    seine(*BUILD, "-o", "db", *inputs(community))
    assert set(contents("db")) == {
        *("hash.k2d", "opts.k2d", "taxo.k2d", "seqid2taxid.map"),
        *("taxonomy/nodes.dmp", "taxonomy/names.dmp"),
        *(f"database{length}mers.kmer_distrib" for length in LENGTHS),
    }
    assert sorted(read("db/seqid2taxid.map").decode().splitlines()) == sorted(
        f"{name}\t{taxid}" for name, _, taxid in community.sequences
    )
    assert b"Homo" not in read("db/taxonomy/names.dmp")
    maps = ["--taxids", "db/seqid2taxid.map"]
    seine(*BUILD, "-o", "again", "--taxonomy", "db/taxonomy", *maps, community.genomes)
    assert contents("again") == contents("db")


def test_a_taxonomy_in_the_folder_stays(community):
    shutil.copytree(community.dump, "db/taxonomy")
    seine(*BUILD, "-o", "db", "--taxonomy", "db/taxonomy/", *inputs(community)[2:])
    assert contents("db/taxonomy") == contents(community.dump)


def test_unmapped_sequences(community, dice):
    extra = [("stray", bases(dice, 500)), ("kraken:taxid|77|x", bases(dice, 500))]
    words = [*BUILD, "-o", "db", *inputs(community), write("extra.fa", fasta(extra))]
    says = ["2 of 27 sequences have no taxon", "stray in extra.fa", "taxid 77 is not in the tax"]
    refused(*words, says=says)
    assert os.listdir() == ["extra.fa"]
    done = seine(*words, "--skip-unmapped")
    assert all(part in done.stderr for part in says)
    seine(*BUILD, "-o", "without", *inputs(community))
    assert contents("db") == contents("without")


def test_a_killed_build_leaves_no_folder(community):
    words = [*BUILD, "-o", "db/", *inputs(community)]
    with subprocess.Popen(command(*words, "-"), stdin=subprocess.PIPE) as first:
        wait_until(lambda: len(list(Path().glob(".db.partial/*.partial"))) == 11)
        refused(*words, says="another")
        first.kill()
    assert os.listdir() == [".db.partial"]
    seine(*words)
    assert os.listdir() == ["db"]
    assert len(contents("db")) == 13


def test_an_idle_rank(community):
    words = [*inputs(community)[:-1], community.genomes / "bin.1.fa"]
    seine(*BUILD, "-o", "db", *words, ranks=2)
    seine(*BUILD, "-o", "wanted", *words)
    assert contents("db") == contents("wanted")


def test_a_failure_leaves_the_old_database(community):
    seine(*BUILD, "-o", "db", *inputs(community))
    write("cut.fa.gz", gzip.compress(read(community.genomes / "bin.1.fa"))[:3000])
    refused(*BUILD, "-o", "db", *inputs(community), "cut.fa.gz", says="cut.fa.gz")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("-k 30", "--kmer-len must be"),
        ("--minimizer-len 32", "at most 31"),
        ("--minimizer-len 20", "--minimizer-spaces is 7"),
        ("--load-factor 1", "--load-factor"),
        ("--max-size 1K", "at least 64K"),
        ("--read-lengths 20", "from k"),
        ("--read-lengths 100;150", "such as 100,150"),
        ("--protein --read-lengths 100", "for DNA"),
    ],
)
def test_bad_options(community, options, says):
    refused(*BUILD, "-o", "db", *options.split(), *inputs(community), says=says, code=2)


def test_bad_references(community, dice):
    words = [*BUILD, "-o", "db", "--taxonomy", community.dump, "g.fa"]
    for letters, says in (("ACGT", "no k-mers"), (residues(dice, 900), "see --protein")):
        write("g.fa", fasta([("kraken:taxid|562", letters)]))
        refused(*words, says=says)


def test_a_lineage_too_deep_for_distributions(dice):
    write_dump("deep", {**TAXA, **{i: (i - 1, "clade", f"c{i}") for i in range(9607, 9700)}})
    write("g.fa", fasta([("kraken:taxid|9699", bases(dice, 500))]))
    words = [*BUILD, "-o", "db", "--taxonomy", "deep", "g.fa"]
    refused(*words, says="--read-lengths none")
    seine(*words, "--read-lengths", "none")
