"""The Python package gives what the commands give, from files and from memory."""

import copy
import gc
import inspect
import json
import logging
import pickle
import re
import sys
from pathlib import Path

import pytest
from python_support import as_lists, assert_same_table, import_package, page_examples, run_python
from seeded_kraken import GENOMES, TAXA, genome, reads_called_at
from sequences import bases, fasta, fastq, kmers, mutate, residues, wrap
from support import (
    BACKEND,
    QUICK,
    TINY_BUFFERS,
    contents,
    info,
    on_device,
    read,
    read_json,
    table,
    write,
)
from support import seine as command
from taxonomies import write_dump

seine = import_package()


@pytest.fixture(scope="module")
def index(refs):
    with seine.Index(refs.index, backend=BACKEND) as opened:
        yield opened


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    home = tmp_path_factory.mktemp("kraken")
    write_dump(home / "taxonomy", TAXA)
    library = write(home / "g.fa", fasta((f"kraken:taxid|{t}|g", genome(t)) for t in GENOMES))
    options = {"taxonomy": home / "taxonomy", "read_lengths": [100], "minimizer_spaces": 0}
    summary = seine.build_kraken(library, output=home / "db", backend=BACKEND, **options)
    assert summary["command"] == "build-kraken"
    words = ["--taxonomy", home / "taxonomy", "--read-lengths", 100, "--minimizer-spaces", 0]
    command("build-kraken", "-o", home / "same", *words, library)
    assert contents(home / "db") == contents(home / "same")
    return home / "db"


def test_every_option_of_every_command_is_a_keyword():
    index, database = seine.Index, seine.KrakenDatabase
    calls = {
        "build": [seine.build],
        "build-kraken": [seine.build_kraken],
        "merge": [seine.merge],
        "topo": [],
        "info": [database.taxa],
        "classify": [database.classify, database],
        **{
            name: [getattr(index, name)]
            for name in ("query", "filter", "profile", "search", "pairs", "cluster", "verify")
        },
    }
    listed = re.findall(r"^  ([a-z-]+) ", command("--help").stdout.decode(), re.MULTILINE)
    assert set(listed) - {"bench", "plot"} == set(calls)
    only_for_a_shell = {"help", "quiet", "json", "version", "genomes", "skip_counts"}
    without_effect = {"memory_mapping", "gzip_compressed", "bzip2_compressed"}
    known = {*seine.Settings.__annotations__, *only_for_a_shell, *without_effect}
    for name, functions in calls.items():
        help_text = command(name, "--help").stdout.decode()
        options = re.findall(r"^ {2,6}(?:-\w, )?--([a-z0-9-]+)", help_text, re.MULTILINE)
        keywords = {word for one in functions for word in inspect.signature(one).parameters}
        if name == "build":
            keywords |= set(seine._index.BuildOptions.__annotations__)
        missing = {option.replace("-", "_") for option in options} - keywords - known
        assert len(options) > 2 and missing <= {"only_classified_output"}, name


def test_build_merge_info_and_verify(refs, index):
    built = seine.build(
        refs.folder, output=Path("a.seine"), k=27, fpr=1e-3, short_names=True, backend=BACKEND
    )
    command("build", "-o", "b.seine", "-k", 27, *QUICK, "--short-names", refs.folder)
    assert read("a.seine") == read("b.seine") and built.summary["genomes"] == 5
    built.verify()
    facts = info("a.seine")
    assert {**built.info(), "genome_list": facts["genome_list"]} == facts
    assert_same_table(built.genomes(), command("info", "--genomes", "a.seine").stdout)
    plan = command("build", "--dry-run", "--preset", "ani", refs.folder).stdout.decode()
    assert seine.build([refs.folder], dry_run=True, preset="ani", backend=BACKEND)[:60] == plan[:60]

    seine.merge("a.seine", output="c.seine", remove=write("gone.txt", "g0\n"))
    command("merge", "a.seine", "-o", "d.seine", "--remove", "gone.txt")
    assert read("c.seine") == read("d.seine")
    assert seine.topo(backend=BACKEND, threads=3)["ranks"][0]["threads"] == 3
    assert f"seine {seine.__version__}\n" in command("--version").stdout.decode()


def test_tables_equal_the_commands(refs, index, dice):
    reads = write("reads.fq", fastq(refs.reads(dice, 3000)))
    lineages = write("lineages.tsv", "g0\td__Bacteria;p__P;c__C;o__O;f__F;g__G;s__G one\n")
    for found, words in [
        (index.query(reads, with_file=True), ["query", reads, "--with-file"]),
        (index.pairs(all=True, min_aligned=0), ["pairs", "--all", "--min-aligned", 0]),
        (index.search(refs.folder, top=2), ["search", refs.folder, "--top", 2]),
        (index.cluster(min_ani=90), ["cluster", "--min-ani", 90]),
        (index.profile(reads, taxonomy=lineages), ["profile", reads, "--taxonomy", lineages]),
    ]:
        done = command(words[0], refs.index, *words[1:], "-s", "summary.json")
        assert_same_table(found, done.stdout)
        varying = {"total", "ranks", "placement"}
        assert {key: value for key, value in found.summary.items() if key not in varying} == {
            key: value for key, value in read_json("summary.json").items() if key not in varying
        }
    written = index.pairs(output="pairs.tsv", format="matrix", no_refine=True, min_aligned=0)
    assert not written and written.summary["command"] == "pairs"
    assert table(read("pairs.tsv"))[0]["name"].endswith("g0.fa")


def test_filter(refs, index, dice, capfd):
    files = [write(f"R{m}.fq", fastq(refs.reads(dice, 90, suffix=f"/{m}"))) for m in (1, 2)]
    other = "other.seine"
    seine.build(sequences=bases(dice, 900), output=other, size="1M", backend=BACKEND)
    summary = index.filter(*files, deplete=True, output="a1.fq", output2="a2.fq", also=other)
    command("filter", "-d", refs.index, *files, "-o", "b1.fq", "-O", "b2.fq")
    assert (read("a1.fq"), read("a2.fq")) == (read("b1.fq"), read("b2.fq"))
    assert (summary["seqs_in"], summary["seqs_out"]) == (180, 60)
    assert index.filter(files[0])["seqs_out"] == 60 and not capfd.readouterr().out


def test_columns_outlive_their_table_and_suit_pandas(refs, dice):
    pandas = pytest.importorskip("pandas")
    with seine.Index(refs.index, backend=BACKEND) as index:
        found = index.query(sequences=[refs.piece(dice, 100)] * 50000)
    frame, hits = pandas.DataFrame(found), found["hits"][1:]
    assert not found["hits"].flags.owndata
    del found
    gc.collect()
    assert set(hits.tolist()) == {70} and frame["name"].iloc[-1] == "50000"
    assert (frame["hits"] - frame["length"]).max() == -30


@pytest.mark.parametrize(
    "names_of",
    [
        lambda found: found["name"],
        lambda found: found.get("name"),
        lambda found: found.pop("name"),
        lambda found: found.setdefault("name"),
        lambda found: next(iter(found.values())),
        lambda found: next(iter(found.items()))[1],
        lambda found: {**found}["name"],
        lambda found: found.copy()["name"],
        lambda found: ({} | found)["name"],
        lambda found: copy.deepcopy(found)["name"],
        lambda found: pickle.loads(pickle.dumps(found))["name"],
    ],
)
def test_a_large_table_makes_its_text_at_the_first_use(refs, index, names_of):
    reads = {f"é\udcff{i}": refs.genomes[0][:40] for i in range(20000)}
    before = sys.getallocatedblocks()
    found = index.query(sequences=reads)
    assert "name" in found and list(found) == ["name", "length", "kmers", "hits"]
    assert sys.getallocatedblocks() < before + len(reads) / 2
    assert names_of(found).tolist() == list(reads)


def test_small_results_hold_no_mappings(refs, index):
    before = read("/proc/self/maps").count(b"memfd:seine")
    kept = [index.query(sequences=refs.genomes[0][:50]) for _ in range(3)]
    assert read("/proc/self/maps").count(b"memfd:seine") <= before
    assert [one["hits"][0] for one in kept] == [20] * 3


@pytest.mark.parametrize("alphabet", ["dna", "codon", "protein"])
def test_contains(dice, alphabet):
    letters = residues if alphabet == "protein" else bases
    known = letters(dice, 3000)
    index = seine.build(sequences=known, alphabet=alphabet, fpr=1e-3, backend=BACKEND)
    k, step = index.info()["k"], 3 if alphabet == "codon" else 1
    probe = known[300:600].lower() + "*\0-" + known[903:1200]
    valid = {at // step for at, _ in kmers(probe, k, alphabet)}
    expected = [at in valid for at in range(len(probe) // step - k + 1)]
    assert index.contains(probe).tolist() == index.contains(probe.encode()).tolist() == expected
    several = index.contains(iter([probe, "", letters(dice, 3000)]))
    assert several[0].tolist() == expected and not len(several[1]) and several[2].mean() < 0.05
    assert index.contains({"a": known})["a"].all() and index.contains([]) == []


def test_contains_takes_a_long_sequence_in_pieces(refs, index):
    one = index.contains(refs.genomes[0] + "N" * 31).tolist() + [False] * 30
    assert index.contains((refs.genomes[0] + "N" * 31) * 12).tolist() == (one * 12)[:-30]


@pytest.mark.parametrize("settings", [{}, TINY_BUFFERS, on_device(200000)])
def test_sequences_in_memory_are_as_a_file(refs, dice, monkeypatch, settings):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    index = seine.Index(refs.index, backend=BACKEND)
    reads = dict(refs.reads(dice, 300), empty="", long=refs.genomes[0], odd="ACGT-RYN*acgu" * 9)
    file = write("reads.fa", fasta(reads.items()))
    expected = as_lists(index.query(file, bed="a.bed"))
    assert as_lists(index.query(sequences=reads, bed="b.bed")) == expected
    assert read("a.bed") == read("b.bed")
    wrapped = [wrap(one, 60).replace("\n", "\r\n").encode() for one in reads.values()]
    assert as_lists(index.query(sequences=wrapped))["hits"] == expected["hits"]
    assert index.query(sequences=[])["hits"].shape == (0,)

    near = mutate(dice, refs.genomes[1], 0.01)
    genomes = {"draft": [near[:9000], near[9000:20000] + "N" * 200, near[20000:]], "whole": near}
    write("draft", fasta(enumerate(genomes["draft"])))
    write("whole", fasta([(0, near)]))
    assert as_lists(index.search(sequences=genomes)) == as_lists(index.search("draft", "whole"))
    assert set(index.search(sequences=[near, near])["query"]) == {"1", "2"}
    options = {
        "fpr": 1e-3,
        "blacklist": write("x.fa", fasta([(0, near[:900])])),
        "backend": BACKEND,
    }
    seine.build(sequences=genomes, **options).save("a.seine")
    seine.build("draft", "whole", output="b.seine", **options)
    assert read("a.seine") == read("b.seine")


def test_names_are_the_users_own(refs, database):
    names = ["=1+1", "#a", "C:\\x86", "a\\x09b", "é\x01", "\udcff", "NA"]
    genomes = dict.fromkeys([*names, "a\tb c\n"], refs.genomes[2])
    index = seine.build(sequences=genomes, fpr=1e-3, backend=BACKEND)
    assert index.genomes()["name"].tolist() == index.cluster()["genome"].tolist() == list(genomes)
    pairs = index.pairs()
    assert {*pairs["query"], *pairs["reference"]} == set(genomes)
    reads = dict.fromkeys(names, refs.genomes[2][:100])
    assert index.query(sequences=reads)["name"].tolist() == names
    opened = seine.KrakenDatabase(database, backend=BACKEND)
    assert opened.classify(sequences=reads)["name"].tolist() == names
    file = write("=reads.fa", fasta((i, refs.genomes[2][i : i + 100]) for i in range(0, 19000, 20)))
    assert index.query(file, with_file=True)["file"][0] == "=reads.fa"
    lineages = write("lineages.tsv", "=1+1\td__B;p__P;c__C;o__O;f__F;g__G;s__=x\n")
    with pytest.warns(seine.SeineWarning, match="lineage|taxon"):
        found = index.profile(file, all=True, taxonomy=lineages)
    assert set(found["sample"]) == {"=reads.fa"} and set(found["genome"]) == set(genomes)
    assert "d__B;p__P;c__C;o__O;f__F;g__G;s__=x" in found["lineage"].tolist()


@pytest.mark.parametrize(
    "placement, settings",
    [("auto", {}), ("turns", {}), ("auto", on_device(200000))],
)
def test_classify(database, dice, monkeypatch, placement, settings):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    reads = reads_called_at(dice, {111: 60, 120: 30, 100: 10, 0: 4})
    first, second = dict(reads[::2], empty=""), [one for _, one in reads[1::2]] + ["ACGTN" * 30]
    files = [write("R1.fa", fasta(first.items())), write("R2.fa", fasta(zip(first, second)))]
    outputs = ["--report", "report.txt", "--abundance", "a.tsv", "--classified-out", "c#.fa"]
    lines = command("classify", "--db", database, "--paired", *files, *outputs).stdout.decode()
    opened = seine.KrakenDatabase(database, backend=BACKEND, placement=placement)
    for calls in (
        opened.classify(*files, paired=True, abundance=True),
        opened.classify(sequences=first, mates=second, abundance=True, classified_out="m#.fa"),
    ):
        assert [
            [name, str(taxid), f"{length}|{mate_length}", hits]
            for name, taxid, length, mate_length, hits in zip(*calls.values())
        ] == [line.split("\t")[1:] for line in lines.splitlines()]
        assert calls.report["clade_reads"].tolist() == [
            int(line.split()[1]) for line in read("report.txt").splitlines()
        ]
        del calls.abundance["sample"]
        assert_same_table(calls.abundance, read("a.tsv"))
    assert (read("m_1.fa"), read("m_2.fa")) == (read("c_1.fa"), read("c_2.fa"))
    assert not opened.classify(files, paired=True, output="lines.txt")
    assert read("lines.txt").decode() == lines
    assert opened.classify(sequences=reads[0][1].encode())["taxid"].tolist() == [111]
    opened.classify(sequences=first, extract_except=[111, 0], classified_out="rest.fa")
    assert read("rest.fa").count(b">") == 20


def test_a_database_is_found_and_described(database, monkeypatch):
    monkeypatch.setenv("KRAKEN2_DB_PATH", str(database.parent))
    opened = seine.KrakenDatabase("db", backend=BACKEND)
    facts = json.loads(command("info", database, "--json").stdout)
    assert opened.taxa()["clade_cells"].tolist() == [
        row["clade_cells"] for row in facts.pop("taxa")
    ]
    assert opened.info() == facts
    write("a.fa", fasta([("r", genome(111)[-1700:-1600])]))
    calls = opened.classify(samples=write("s.csv", "sample,fastq_1\none,a.fa\n"), output="out")
    assert not calls and set(calls.report["sample"]) == {"one"} and read("out/one.kraken.txt")


def test_warnings_notes_and_progress(refs, dice, caplog):
    seen = []
    with (
        pytest.warns(seine.SeineWarning, match="skipped b") as caught,
        caplog.at_level(logging.INFO),
    ):
        seine.build(
            sequences={"a": bases(dice, 900), "b": []},
            skip_empty=True,
            no_filter=True,
            backend=BACKEND,
            progress=lambda *state: seen.append(state),
        )
    assert caught[0].filename == __file__ and "sketched 1 genome" in caplog.text
    assert seen[0] == ("read", 0, 900)


def test_the_page_shows_what_its_code_prints(example):
    pytest.importorskip("pandas")
    blocks = [block for block in page_examples() if "mpi4py" not in block[0]]
    printed = run_python("print('@@')\n".join(code for code, _ in blocks)).stdout.split("@@\n")
    assert len(blocks) > 4
    assert [one.split() for one in printed] == [output.split() for _, output in blocks]
