"""Unaligned BAM, in and out. samtools makes the inputs and judges the outputs."""

import gzip
import subprocess

import pytest
from compressed import bgzf
from sequences import bases, reverse_complement
from support import ROUTES, need, on_device, read, read_json, refused, seine, table, write

HEADER = "@HD\tVN:1.6\tSO:unknown\n@RG\tID:{0}\tSM:s\n@PG\tID:caller\tPN:caller\n"


@pytest.fixture(autouse=True)
def tools():
    need("samtools")


def samtools(*arguments, stdin=b""):
    words = ["samtools", *map(str, arguments)]
    return subprocess.run(words, input=stdin, capture_output=True, check=True).stdout


def line(name, letters, flag=4, group="g"):
    qualities = "".join(chr(35 + i % 40) for i in range(len(letters)))
    tags = f"RG:Z:{group}\tMM:Z:C+m,0;\tML:B:C,200"
    return f"{name}\t{flag}\t*\t0\t0\t*\t*\t0\t0\t{letters or '*'}\t{qualities or '*'}\t{tags}\n"


def bam(path, lines, header=None):
    text = (header or HEADER.format("g")) + "".join(lines)
    return write(path, samtools("view", "--no-PG", "-b", stdin=text.encode()))


@pytest.fixture
def singles(refs, dice):
    reads = [*refs.reads(dice, 300), ("out_long", bases(dice, 70001)), ("empty", "")]
    return [line(name.split()[0], letters) for name, letters in reads]


@pytest.fixture
def pairs(refs, dice):
    return [
        record
        for name, letters in refs.reads(dice, 200)
        for record in (
            line(name.split()[0], bases(dice, 99), 77),
            line(name.split()[0], letters, 141),
        )
    ]


def starting(lines, start):
    return "".join(one for one in lines if one.startswith(start))


@pytest.mark.parametrize("env", ROUTES)
@pytest.mark.parametrize("kind", ["singles", "pairs"])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_bam_is_read_as_samtools_spells_it(refs, request, kind, env, from_pipe):
    path = bam("r.bam", [one for one in request.getfixturevalue(kind) if "empty" not in one])
    text = write("r.fq", samtools("fastq", path))
    for command in (["filter", "-d"], ["query"]):
        mine = seine(*command, refs.index, "-" if from_pipe else path, stdin=read(path), env=env)
        assert mine.stdout == seine(*command, refs.index, text).stdout
        assert mine.stdout.count(b"out") > 20


@pytest.mark.parametrize("env", ROUTES)
def test_mates_go_to_their_files_in_either_order(refs, pairs, env):
    samtools("fastq", "-1", "1.fq", "-2", "2.fq", bam("r.bam", pairs))
    seine("filter", refs.index, "1.fq", "2.fq", "-o", "a1.fq", "-O", "a2.fq")
    swapped = [pairs[i ^ 1] for i in range(len(pairs))]
    seine("filter", refs.index, bam("r.bam", swapped), "-o", "b1.fq", "-O", "b2.fq", env=env)
    assert read("a1.fq") == read("b1.fq") != b""
    assert read("a2.fq") == read("b2.fq")


def test_a_reversed_record_is_turned_back(refs, dice):
    letters = bases(dice, 81) + "RYKMN"
    path = bam("r.bam", [line("r", letters, 20)])
    text = seine("filter", "-d", refs.index, path).stdout
    assert text == samtools("fastq", path)
    assert reverse_complement(letters[:81]).encode() in text


@pytest.mark.parametrize("env", ROUTES)
@pytest.mark.parametrize("kind", ["singles", "pairs"])
def test_kept_records_are_unchanged(refs, request, kind, env):
    lines = request.getfixturevalue(kind)
    seine(
        "filter", "-d", refs.index, bam("r.bam", lines), "-o", "k.bam", "--rest", "r.ubam", env=env
    )
    samtools("quickcheck", "-u", "k.bam", "r.ubam")
    assert samtools("view", "k.bam").decode() == starting(lines, "out")
    assert samtools("view", "r.ubam").decode() == starting(lines, ("in", "empty"))
    header = samtools("view", "-H", "--no-PG", "k.bam").decode()
    assert header.startswith(HEADER.format("g") + "@PG\tID:seine\tPN:seine\tPP:caller\tVN:")


@pytest.mark.parametrize("env", ROUTES[1:])
def test_mates_in_two_files_of_which_one_may_be_fastq(refs, pairs, env):
    first, second = bam("1.bam", pairs[::2]), bam("2.bam", pairs[1::2])
    seine("filter", refs.index, first, second, "-o", "k.bam", env=env)
    assert samtools("view", "k.bam").decode() == starting(pairs, "in")
    expected = seine("filter", refs.index, bam("r.bam", pairs)).stdout
    text = write("1.fq", samtools("fastq", "-N", first))
    assert seine("filter", refs.index, text, second, env=env).stdout == expected
    name = pairs[-1].split()[0]
    fewer = bam("fewer.bam", pairs[:-2:2])
    refused("filter", refs.index, fewer, second, "-o", "o.fq", says=[name, "no mate"], env=env)


@pytest.mark.parametrize("source", ["r.bam", "-"])
def test_reads_stay_on_the_device(refs, pairs, source):
    content = read(bam("r.bam", pairs * 30))
    outputs = ["-o", "k.bam", "--rest", "r.fq.gz", "-s", "s.json"]
    env = on_device(1000000)
    seine("filter", refs.index, source, *outputs, stdin=content, env=env)
    assert samtools("view", "k.bam").decode() == starting(pairs * 30, "in")
    total = read_json("s.json")["total"]
    assert total["host_text_bytes"] == 0
    assert total["downloaded_bytes"] - total["output_bytes"] < total["device_text_bytes"] / 5


@pytest.mark.parametrize("more", [{}, on_device(900000)])
@pytest.mark.parametrize("kind", ["singles", "pairs"])
def test_ranks_share_one_file(refs, request, kind, more):
    lines = request.getfixturevalue(kind) * 20
    how = {"env": {"SEINE_TILE_BYTES": "200000", **more}, "ranks": 2}
    seine("filter", "-d", refs.index, bam("r.bam", lines), "-o", "k.bam", "-s", "s.json", **how)
    assert samtools("view", "k.bam").decode() == starting(lines, "out")
    shares = [r["host_text_bytes"] + r["device_text_bytes"] for r in read_json("s.json")["ranks"]]
    assert min(shares) > max(shares) / 2


@pytest.mark.parametrize("env", ROUTES[::2])
def test_renaming_keeps_the_tags(refs, singles, env):
    seine("filter", "-R", refs.index, bam("r.bam", singles), "-o", "k.bam", env=env)
    numbered = [
        f"{i + 1}\t" + one.split("\t", 1)[1] for i, one in enumerate(singles) if one[:2] == "in"
    ]
    assert samtools("view", "k.bam").decode() == "".join(numbered)


@pytest.mark.parametrize("ranks", [0, 2])
def test_lanes_share_one_header(refs, singles, ranks):
    second = [one.replace("RG:Z:g", "RG:Z:h") for one in singles]
    bam("1.bam", singles), bam("2.bam", second, HEADER.format("h")), bam("3.bam", [])
    sheet = write("s.csv", "sample,fastq_1\ns,1.bam\ns,2.bam\ns,3.bam\n")
    seine("filter", refs.index, "--samples", sheet, "--suffix", ".bam", ranks=ranks, nccl=False)
    assert samtools("view", "s.bam").decode() == starting(singles + second, "in")
    header = samtools("view", "-H", "--no-PG", "s.bam").decode()
    assert [header.count(key) for key in ("@RG", "ID:h", "ID:caller", "ID:seine")] == [2, 1, 1, 1]


@pytest.mark.parametrize("env", ROUTES)
def test_a_long_header_and_no_records(refs, env):
    header = "".join(f"@SQ\tSN:contig{i}\tLN:9\n" for i in range(20000))
    path = bam("r.bam", [], header)
    seine("filter", refs.index, "-", "-o", "k.bam", stdin=read(path), env=env)
    assert samtools("view", "-h", "--no-PG", "k.bam").decode().startswith(header + "@PG")
    assert not table(seine("query", refs.index, path, env=env).stdout)


def test_mates_must_be_adjacent(refs, pairs):
    for lines in (pairs[::2] + pairs[1::2], pairs[:-1]):
        path = bam("r.bam", lines)
        refused("filter", refs.index, path, "-o", "o.fq", says=["r.bam", "samtools collate"])
    assert seine("filter", "--single", refs.index, path).stdout.count(b"/2\n") > 20


def test_other_kinds_of_bam_are_refused(refs, singles, pairs):
    mixed = bam("r.bam", singles + pairs)
    refused("filter", refs.index, mixed, "-o", "o.fq", says=["record 303", "samtools view -f 1"])
    aligned = bam("a.bam", ["r\t0\tc\t1\t9\t4M\t*\t0\t0\tACGT\tIIII\n"], "@SQ\tSN:c\tLN:9\n")
    refused("query", refs.index, aligned, "-o", "o.tsv", says=["aligned", "samtools"])
    text = write("r.fq", samtools("fastq", mixed))
    refused("filter", refs.index, text, "-o", "o.bam", says=["only from BAM", "samtools import"])
    refused("query", refs.index, mixed, "-o", "o.bam", says=["o.bam"], code=2)
    refused("build", "-o", "x.seine", mixed, says=["BAM"])


@pytest.mark.parametrize("env", ROUTES)
def test_cut_or_damaged_bam_fails(refs, singles, env):
    whole = read(bam("r.bam", singles))
    raw = gzip.decompress(whole)
    name_at = raw.index(b"out_long\0")
    cases = {
        "truncated": [whole[:-28], whole[: len(whole) // 2], bgzf(raw[:-9]), bgzf(raw[:30])],
        "damaged": [
            bgzf(raw[: name_at - 16] + b"\xff\xff\xff\x07" + raw[name_at - 12 :]),
            bgzf(raw[: name_at - 36] + b"\xff\xff\xff\xff" + raw[name_at - 32 :]),
            bgzf(raw.replace(b"out_long\0", b"out\nlong\0")),
        ],
    }
    for cause, contents in cases.items():
        for content in contents:
            path = write("bad.bam", content)
            refused("filter", refs.index, path, "-o", "o.fq", says=["bad.bam", cause], env=env)


@pytest.mark.parametrize("env", ROUTES)
@pytest.mark.parametrize("ranks", [0, 2])
def test_files_that_cat_has_joined_are_told_from_cut_ones(refs, pairs, env, ranks):
    joined = write("both.bam", read(bam("r.bam", pairs)) * 2)
    says = [f"both.bam: record {len(pairs) + 1}: another BAM file", "samtools cat"]
    refused("filter", refs.index, joined, "-o", "o.fq", says=says, env=env, ranks=ranks)


def header_lines(path, kind):
    text = samtools("view", "-H", "--no-PG", path).decode()
    return [one.split("\t")[1:] for one in text.splitlines() if one.startswith(kind)]


@pytest.mark.parametrize("ranks,env", [(0, {}), (3, {}), (0, ROUTES[2])])
@pytest.mark.parametrize("more", [[], ["-R"]])
def test_read_groups_of_one_id_keep_their_own_libraries(refs, dice, ranks, env, more):
    libraries = ["one", "two", "one", "three", "two"]
    for lane, library in enumerate(libraries):
        header = (
            f"@HD\tVN:1.6\tSO:queryname\tSS:queryname:natural\n@PG\tID:p\tCL:{library}\n"
            f"@PG\tID:q\tPP:p\n@RG\tID:A\tSM:s\tLB:{library}\tPG:q\n@CO\tof {library}\n"
        )
        record = line(f"{library}{lane}", bases(dice, 200), group="A").replace(
            "RG:Z:A", f"XB:B:s,1,2,3\tXI:i:70000\tXZ:Z:A\tRG:Z:A\tPG:Z:q\tXL:Z:{library}"
        )
        bam(f"lanes/L00{lane + 1}.bam", [record], header)
    seine("filter", "-d", *more, refs.index, "lanes", "-o", "k.bam", ranks=ranks, env=env)
    lines = {
        kind: {
            one[0][3:]: dict(f.split(":", 1) for f in one) for one in header_lines("k.bam", kind)
        }
        for kind in ("@RG", "@PG")
    }
    assert [group["LB"] for group in lines["@RG"].values()] == ["one", "two", "three"]
    records = samtools("view", "k.bam").decode().splitlines()
    assert len(records) == len(libraries)
    for record, library in zip(records, libraries):
        tags = {field[:2]: field[5:] for field in record.split("\t")[11:]}
        assert (tags["XL"], tags["XZ"], tags["XB"]) == (library, "A", "s,1,2,3")
        assert lines["@RG"][tags["RG"]]["LB"] == library
        assert lines["@RG"][tags["RG"]]["PG"] == tags["PG"]
        assert lines["@PG"][lines["@PG"][tags["PG"]]["PP"]]["CL"] == library
    assert header_lines("k.bam", "@CO") == [["of one"], ["of two"], ["of three"]]
    assert header_lines("k.bam", "@HD") == [["VN:1.6", "SO:unknown"]]


def test_missing_qualities_are_spelled_as_by_samtools(refs, dice):
    letters = bases(dice, 90)
    path = bam("r.bam", [f"r\t4\t*\t0\t0\t*\t*\t0\t0\t{letters}\t*\n"])
    assert seine("filter", "-d", refs.index, path).stdout == samtools("fastq", path)


@pytest.mark.parametrize("what", ["header", "record"])
def test_what_is_over_the_limit_is_not_called_damaged(refs, what):
    size = (300 << 20).to_bytes(4, "little")
    start = b"BAM\1" + (size if what == "header" else bytes(8) + size)
    said = seine("filter", refs.index, write("r.bam", bgzf(start + bytes(999))), code=1).stderr
    assert f"BAM {what} is longer than the limit of 256 MiB" in said
