"""Screening reads: the rule, the layouts and the mates."""

import gzip
import subprocess

import pytest
from compressed import TOOLS, bgzf, need_codec
from sequences import bases, fasta, fastq, foreign, matching
from support import TINY_BUFFERS, in_chunks, read, read_json, refused, seine, shell, write


def interleave(first, second):
    return [record for pair in zip(first, second) for record in pair]


def names(output):
    return [line[1:].decode() for line in output.splitlines() if line[:1] == b">"]


@pytest.fixture
def pairs(refs, dice):
    """In matching pairs only one mate matches, and the mates differ in length."""
    first, second = refs.reads(dice, 300, suffix="/1"), refs.reads(dice, 300, 60, suffix="/2")
    for i in range(300):
        mates = first if i % 2 else second
        mates[i] = (mates[i][0], bases(dice, len(mates[i][1])))
    write("R1.fq", fastq(first))
    write("R2.fq.gz", gzip.compress(fastq(second).encode()))
    write("both.fq", fastq(interleave(first, second)))
    return first, second


@pytest.mark.parametrize("deplete", [False, True])
@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("inputs", [["R1.fq", "R2.fq.gz"], ["both.fq", "--interleaved"]])
def test_any_layout_to_any_layout(refs, pairs, inputs, split, deplete):
    outputs = ["-o", "out1", "--rest", "rest1"] + ["-O", "out2", "--rest2", "rest2"] * split
    seine(
        "filter", refs.index, *inputs, *outputs, *["-d"] * deplete, "-s", "s.json", env=TINY_BUFFERS
    )
    for name, side in zip(("out", "rest"), (foreign, matching) if deplete else (matching, foreign)):
        expected = [side(mates) for mates in pairs] if split else [side(interleave(*pairs))]
        for i, records in enumerate(expected):
            assert read(f"{name}{i + 1}").decode() == fastq(records)
    summary, n_out = read_json("s.json"), 100 if deplete else 200
    assert [summary[key] for key in ("seqs_in", "seqs_out", "seqs_removed")] == [
        600,
        2 * n_out,
        600 - 2 * n_out,
    ]
    assert [summary[key] for key in ("bp_in", "bp_out", "bp_removed")] == [
        48000,
        160 * n_out,
        160 * (300 - n_out),
    ]


def test_records_come_out_byte_for_byte(refs, dice):
    piece = refs.piece(dice, 80).lower()
    odd = f"@a\tb  c\r\n{piece[:50]}\r\n{piece[50:]}\r\n+a\tb  c\r\n@{'h' * 39}\r\n+{'h' * 39}\r\n"
    last = f"@z\n{piece}\n+\n{'I' * 80}"
    assert (
        seine("filter", refs.index, stdin=f"{odd}\n{last}".encode()).stdout.decode()
        == odd + last + "\n"
    )


def test_rename_leaves_no_name_anywhere(refs, dice):
    piece = refs.piece(dice, 50)
    write("1.fq", f"@x 1\nAC\n+\nII\n@patient 1\r\n{piece}\r\n+patient 1\r\n{'+' * 50}\r\n")
    write("2.fq", "@x 2\nGG\n+x 2\nII\n@patient 2\nT\n+\nI\n")
    done = seine("filter", refs.index, "1.fq", "2.fq", "--rename", "--rest", "rest")
    assert done.stdout.decode() == f"@2\r\n{piece}\r\n+\r\n{'+' * 50}\r\n@2\nT\n+\nI\n"
    assert read("rest") == b"@1\nAC\n+\nII\n@1\nGG\n+\nII\n"


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
@pytest.mark.parametrize("early_exit", [[], ["--no-early-exit"]])
def test_the_rule_at_its_edges(refs, dice, early_exit, env):
    def with_hits(n_hits, n_kmers):
        other = n_kmers - n_hits
        parts = [bases(dice, other + 30)] * (other > 0) + [refs.piece(dice, n_hits + 30)]
        return f"{n_hits}of{n_kmers}", "N".join(parts)

    cases = [
        (7, 100),
        (8, 100),
        (3, 3),
        (2, 3),
        (99, 20000),
        (100, 20000),
        (100, 20001),
        (5000, 5000),
    ]
    write(
        "reads.fa", fasta([with_hits(*case) for case in cases] + [("short", "ACGT"), ("empty", "")])
    )

    def kept(*options):
        return names(seine("filter", refs.index, "reads.fa", *early_exit, *options, env=env).stdout)

    assert kept("-r", 0.005) == ["8of100", "3of3", "100of20000", "5000of5000"]
    assert kept("-a", 100, "-r", 0) == ["100of20000", "100of20001", "5000of5000"]
    assert kept("-a", 1, "-r", 0.07) == ["7of100", "8of100", "3of3", "2of3", "5000of5000"]


def test_low_complexity_hits_do_not_count(dice):
    dull = "AT" * 40 + "N" + "A" * 60
    write("refs.fa", fasta([("g", bases(dice, 2000) + "N" + dull)]))
    write("reads.fa", fasta([("dull", dull)]))
    seine("build", "-o", "x.seine", "refs.fa")
    assert seine("query", "x.seine", "reads.fa").stdout.endswith(b"\t80\t80\n")
    assert names(seine("filter", "x.seine", "reads.fa").stdout) == []
    assert names(seine("filter", "x.seine", "reads.fa", "--count-low-complexity").stdout) == [
        "dull"
    ]


@pytest.mark.parametrize(
    "first,second",
    [("r/1", "r/2"), ("M1:2 1:N:0:AC", "M1:2 2:N:0:AC"), ("SRR1.7.1 x", "SRR1.7.2 x"), ("", "")],
)
def test_mate_names_that_agree(refs, first, second):
    text = fastq([(first, "ACGT"), (second, "AC")]).encode()
    assert (
        seine("filter", "-d", "--keep-short", refs.index, "--interleaved", stdin=text).stdout
        == text
    )


def test_mates_out_of_step_are_named(refs, pairs):
    write("R2.fq", fastq(pairs[1][:200] + pairs[1][201:] + pairs[1][:1]))
    refused(
        "filter",
        refs.index,
        "R1.fq",
        "R2.fq",
        "-o",
        "out",
        env=TINY_BUFFERS,
        says=["record 201", "in200/1 and out201/2"],
    )
    seine("filter", refs.index, "R1.fq", "R2.fq", "--no-name-check")


def test_unequal_counts_and_orphans_are_named(refs, pairs):
    write("short.fq", fastq(pairs[1][:299]))
    write("odd.fq", fastq(interleave(*pairs)[:-1]))
    refused(
        "filter",
        refs.index,
        "R1.fq",
        "short.fq",
        "-o",
        "out",
        says=["R1.fq: record 300 (in299/1)", "short.fq ends"],
    )
    write("short.fq", fastq(pairs[0][:299]))
    refused(
        "filter",
        refs.index,
        "short.fq",
        "R2.fq.gz",
        "-o",
        "out",
        says=["R2.fq.gz: record 300", "short.fq ends"],
    )
    refused(
        "filter",
        refs.index,
        "odd.fq",
        "--interleaved",
        "-o",
        "out",
        says="record 599 (in299/1) has no mate",
    )
    refused("filter", refs.index, "R1.fq", "./R1.fq", "-o", "out", says="cannot be mates")


@pytest.mark.parametrize("pack", [bytes, bgzf])
def test_files_of_many_blocks_with_odd_records_among_them(refs, dice, pack):
    """Blocks are framed in parallel from a guessed start, which these qualities invite to go wrong."""

    def text(records):
        plain = "@{0}\n{1}\n+\n@{2}\n"
        decoy = "@{0}\n{1}\n+\n@d\nAC\n+\nII\n@d\nAC\n+\nII\n{3}\n"
        return "".join(
            (plain if int(name.strip("inout")) % 700 else decoy).format(
                name, s, "I" * (len(s) - 1), "I" * (len(s) - 14)
            )
            for name, s in records
        ).encode()

    first, second = refs.reads(dice, 20000, 100), refs.reads(dice, 20000, 45)
    write("1", pack(text(first)))
    write("2", pack(text(second)))
    seine("filter", refs.index, "1", "2", "-o", "out1", "-O", "out2", "-t", 6)
    assert (read("out1"), read("out2")) == (text(matching(first)), text(matching(second)))
    write("2", pack(text(second[:15001])))
    refused("filter", refs.index, "1", "2", "-o", "x", says="1: record 15002 (in15001) has no mate")


@pytest.mark.parametrize("env", [{}, TINY_BUFFERS])
@pytest.mark.parametrize("source", ["both.fq", "-"])
def test_an_interleaved_file_is_screened_as_pairs_without_being_told(refs, pairs, source, env):
    how = {"stdin": read("both.fq"), "env": env}
    done = seine("filter", "-d", refs.index, source, "-o", "1", "-O", "2", **how)
    assert "is interleaved" in done.stderr
    assert [read(name).decode() for name in "12"] == [fastq(foreign(mates)) for mates in pairs]
    alone = seine("filter", "-d", refs.index, source, "--single", **how).stdout
    assert alone.count(b"\n+\n") == 200 + 200


def test_numbered_single_reads_are_not_taken_for_pairs(refs, dice):
    reads = [(f"run.{i + 1}", letters) for i, (_, letters) in enumerate(refs.reads(dice, 30))]
    done = seine("filter", "-d", "-q", refs.index, stdin=fastq(reads).encode())
    assert (done.stdout.decode(), done.stderr) == (fastq(reads[::3]), "")


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_compressed_outputs_pass_their_own_tools(refs, dice, suffix):
    need_codec(suffix)
    reads = matching(refs.reads(dice, 2000))
    write("reads.fq", fastq(reads))
    seine(
        "filter",
        refs.index,
        "reads.fq",
        "-o",
        f"all.{suffix}",
        "--rest",
        f"none.{suffix}",
        env=in_chunks(100000),
    )
    for name, expected in ((f"all.{suffix}", fastq(reads)), (f"none.{suffix}", "")):
        subprocess.run([TOOLS[suffix], "-tq", name], check=True)
        assert shell(f"{TOOLS[suffix]} -dc {name}").decode() == expected
        assert seine("filter", refs.index, name).stdout.decode() == expected
    if suffix == "gz":
        assert read("all.gz")[12:14] == b"BC"


@pytest.mark.parametrize("layout", [fasta, fastq])
def test_records_too_long_to_hold_are_streamed(refs, dice, layout):
    reads = refs.reads(dice, 6)
    reads[2] = ("in2", bases(dice, 9_000_000) + refs.piece(dice, 100))
    reads[3] = ("out3", bases(dice, 8_500_000) + refs.piece(dice, 40))
    write("reads", layout(reads))
    seine("filter", refs.index, "reads", "-o", "out", "--rest", "rest")
    assert read("out").decode() == layout(matching(reads))
    assert read("rest").decode() == layout(foreign(reads))
    renamed = [(str(int(name[2:]) + 1), sequence) for name, sequence in matching(reads)]
    assert seine("filter", refs.index, "reads", "--rename").stdout.decode() == layout(renamed)
    refused(
        "filter",
        refs.index,
        "reads",
        "--interleaved",
        "--no-name-check",
        "-o",
        "x",
        says=["record 3", "limit of 8.0 MiB"],
    )
