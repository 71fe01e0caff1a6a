"""The device's route gives what the host's gives. On the CPU backend it runs the same kernels."""

import gzip
import random
import re
import subprocess
import zlib
from pathlib import Path

import pytest
from compressed import CODECS, TOOLS, bgzf, need_codec, small_blocks
from sequences import bases, fasta, fastq, wrap
from support import (
    BACKEND,
    ON_HOST,
    QUICK,
    command,
    environment,
    in_chunks,
    need,
    on_device,
    read,
    read_json,
    seine,
    shell,
    write,
)

PACKERS = {
    "plain": bytes,
    "gzip": small_blocks,
    "bgzf": lambda text: bgzf(text, 5000),
    "members": lambda text: small_blocks(text[:30001]) + gzip.compress(text[30001:]),
    "fixed": lambda text: small_blocks(text, zlib.Z_FIXED),
}


def odd_fastq(reads):
    return "".join(
        f"\n@{name}\n{wrap(s, 31)}+\n{wrap('@' * len(s), 40)}"
        if i % 97 == 50
        else fastq([(name, s)])
        for i, (name, s) in enumerate(reads)
    )


LAYOUTS = {
    "fastq": fastq,
    "fasta": fasta,
    "crlf": lambda reads: fastq(reads).replace("\n", "\r\n"),
    "crlf fasta": lambda reads: fasta(reads).replace("\n", "\r\n"),
    "odd": odd_fastq,
    "blanks": lambda reads: "\ufeff" + fasta(reads).replace("GATC\n", "GATC \n\n")[:-1],
    "no last newline": lambda reads: fastq(reads)[:-1],
}


def screen(refs, *arguments, **how):
    outputs = ["-o", "out1.gz", "-O", "out2", "--rest", "rest.gz", "-s", "s.json"]
    seine("filter", "-d", refs.index, *arguments, *outputs, **how)
    counts = [read_json("s.json")[key] for key in ("seqs_in", "seqs_out", "bp_in", "bp_out")]
    return gzip.decompress(read("out1.gz")), read("out2"), gzip.decompress(read("rest.gz")), counts


@pytest.mark.parametrize(
    "packer,layout", sorted({(p, "fastq") for p in PACKERS} | {("gzip", one) for one in LAYOUTS})
)
def test_pairs(refs, dice, packer, layout):
    first, second = refs.reads(dice, 700, 120, "/1"), refs.reads(dice, 700, 45, "/2")
    both = [one for pair in zip(first, second) for one in pair]
    for name, reads in (("1", first), ("2", second), ("both", both)):
        write(name, PACKERS[packer](LAYOUTS[layout](reads).encode()))
    for inputs in (["1", "2"], ["both", "--rename"]):
        expected = screen(refs, *inputs, *ON_HOST)
        assert screen(refs, *inputs, env=on_device(dice.randrange(9000, 60000))) == expected
        total = read_json("s.json")["total"]
        assert total["device_text_bytes"] > 0
        assert (total["device_inflated_bytes"] > 0) == (packer != "plain") or packer == "fixed"


@pytest.mark.parametrize("suffix", ["zst", "xz", "bz2"])
def test_other_codecs_leave_the_rest_on_the_device(refs, dice, suffix):
    need_codec(suffix)
    for mate in "12":
        write(mate, CODECS[suffix](fastq(refs.reads(dice, 700, 90, f"/{mate}")).encode()))
    expected = seine("filter", refs.index, "1", "2", *ON_HOST).stdout
    env = on_device(60000) | in_chunks(7000)
    seine("filter", refs.index, "1", "2", "-o", f"out.{suffix}", "-s", "s.json", "-t", 3, env=env)
    assert subprocess.check_output([TOOLS[suffix], "-dc", f"out.{suffix}"]) == expected
    total = read_json("s.json")["total"]
    assert total["host_text_bytes"] == 0 < total["device_text_bytes"]
    assert total["host_inflated_bytes"] == len(read("1")) + len(read("2"))


@pytest.mark.parametrize("ranks", [0, 2])
def test_intervals_and_file_names_leave_the_reads_on_the_device(refs, dice, ranks):
    write("=reads", fastq(refs.reads(dice, 2000, 500)))
    write("long", fasta([("in_long", refs.genomes[0]), *refs.reads(dice, 5)]))
    querying = ["query", refs.index, "=reads", "long", "--with-file", "-s", "s.json"]
    expected = seine(*querying, "--bed", "bed", *ON_HOST).stdout
    env = on_device(400_000) | in_chunks(5000)
    seine(*querying, "-o", "out.gz", "--bed", "bed.gz", env=env, ranks=ranks)
    assert gzip.decompress(read("out.gz")) == expected
    assert gzip.decompress(read("bed.gz")) == read("bed")
    total = read_json("s.json")["total"]
    assert total["host_text_bytes"] == 0
    assert total["downloaded_bytes"] < total["device_text_bytes"] / 2


def peak_bytes(*arguments, env):
    """Of the GPU's memory. The CPU backend counts no buffers, so there it is the address space,
    which is read while seine waits for someone to take its output."""
    words = command(*arguments, "-o", "-", "-s", "s.json")
    env = environment({**env, "MALLOC_ARENA_MAX": "1"})
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=env) as running:
        running.stdout.read(1)
        status = Path(f"/proc/{running.pid}/status").read_text()
        running.stdout.read()
    assert running.returncode == 0
    if BACKEND == "cuda":
        return read_json("s.json")["total"]["device_peak_bytes"]
    return 1024 * int(re.search(r"VmPeak:\s*(\d+)", status)[1])


def test_memory_does_not_grow_with_the_number_of_bins(refs, dice):
    write("g.fa", fasta([("g", bases(dice, 500))]))
    seine("build", "g.fa", "-o", "small", *QUICK)
    others = [word for i in range(20) for word in ("--also", write(f"i{i}", read("small")))]
    for mate in "12":
        write(mate, fastq(refs.reads(dice, 3, 9000, f"/{mate}")) * 150)
    screening = ["filter", refs.index, *others, "1", "2", "-t", 1]
    env = on_device(80_000_000)
    with_bins = peak_bytes(*screening, "--bins", "bins", "--suffix", ".fq", env=env)
    assert len(list(Path("bins").iterdir())) > 40
    assert with_bins - peak_bytes(*screening, env=env) < 10 * len(read("1"))


@pytest.mark.parametrize("packer", ["plain", "gzip", "bgzf"])
def test_wrapped_fastq_is_framed_on_the_device(refs, dice, packer):
    reads = [("short", "ACGT"), *refs.reads(dice, 4000, 200), *refs.reads(dice, 9, 9000)]
    qualities = "".join(dice.choices("@+FFI5", k=10000))
    text = "".join(
        f"@{name}\n{wrap(s, 60)}+\n{wrap(qualities[i % 999 :][: len(s)], 60)}"
        for i, (name, s) in enumerate(reads)
    )
    write("reads", PACKERS[packer](text.encode()))
    expected = seine("query", refs.index, write("four", fastq(reads)), *ON_HOST).stdout
    found = seine("query", refs.index, "reads", "-s", "s.json", env=on_device(400_000)).stdout
    total = read_json("s.json")["total"]
    assert found == expected
    assert total["downloaded_bytes"] < total["device_text_bytes"] / 2


@pytest.mark.parametrize("layout", LAYOUTS)
def test_long_and_short_records(refs, dice, layout):
    reads = refs.reads(dice, 60) + [("in_long", refs.genomes[0]), ("empty", ""), ("=\x7f", "ACGT")]
    reads += [("out_long", bases(dice, 70000)), *refs.reads(dice, 9, 3000)]
    write("reads", small_blocks(LAYOUTS[layout](reads).encode()))
    env = on_device(dice.randrange(5000, 30000)) | in_chunks(2000)
    for words in (["query", refs.index], ["filter", refs.index], ["filter", "-dR", refs.index]):
        assert seine(*words, "reads", env=env).stdout == seine(*words, "reads", *ON_HOST).stdout
    for alphabet in ("dna", "codon"):
        building = ["build", "reads", "--alphabet", alphabet, *QUICK]
        seine(*building, "-o", "host", *ON_HOST)
        seine(*building, "-o", "device", env=env)
        assert read("device") == read("host")


def test_many_small_genomes_and_odd_ones_among_them(dice):
    for i in range(40):
        records = [(f"c{j}", bases(dice, dice.randrange(20, 4000))) for j in range(5)]
        text = LAYOUTS[{7: "blanks", 11: "fastq", 19: "crlf fasta"}.get(i, "fasta")](records)
        text = text.replace("AAA", "AA--A") if i == 23 else text[:-1] if i == 29 else text
        write(f"g/{i}.fa", gzip.compress(text.encode()) if i % 3 else text)
    write("g/empty.fa", "")
    write("g/large.fa", fasta([("large", bases(dice, 200000))]))
    building = ["build", "g", "--skip-empty", "-s", "s.json", *QUICK]
    seine(*building, "-o", "host", *ON_HOST)
    seine(*building, "-o", "device", env=on_device(1 << 20))
    assert read("device") == read("host")
    total = read_json("s.json")["total"]
    assert total["files"] == 42
    assert total["device_text_bytes"] > 40 * 5000
    found = seine("search", "host", "g/3.fa", "g/4.fa", env=on_device(1 << 20)).stdout
    assert found == seine("search", "host", "g/3.fa", "g/4.fa", *ON_HOST).stdout


@pytest.mark.parametrize("memory", ["1G", "500K"])
def test_large_batches_of_references(dice, memory):
    """Their markers are kept where they lie, after those of a short start and within --memory."""
    long = bases(dice, 4_000_000)
    write("g/parts.fa", fasta([("short", long[:9000]), ("gaps", "N" * 99_000), ("long", long * 2)]))
    for i in range(24):
        write(f"g/{i}.fa", fasta([("a", long[i::15]), ("tiny", "ACGT"), ("b", long[i + 1 :: 17])]))
    building = ["build", "g", "--memory", memory, "-s", "s.json", "--no-filter"]
    seine(*building, "-o", "host", *ON_HOST)
    seine(*building, "-o", "device", env=on_device(16_000_000))
    assert read("device") == read("host")
    summary = read_json("s.json")
    assert summary["records_without_kmers"] == 25
    assert (summary["total"]["scratch_bytes"] > 0) == (memory == "500K")


@pytest.mark.parametrize("ranks", [0, 3])
def test_packed_references_make_way_for_the_filter(dice, ranks):
    write("g.fa", fasta([("g", bases(dice, 100_000) * 40)]))
    building = ["build", "g.fa", "-t", 1, "--memory", "64K", "--no-markers", "-s", "s.json"]
    # On a GPU the cap counts buffers too, and must leave room for those of the reading.
    sizing, tight = (QUICK, 1) if BACKEND == "cpu" else (["--size", "100M"], 151 if ranks else 118)
    building += [*sizing, "--placement", "replicated"]
    seine(*building, "-o", "host", *ON_HOST)
    spilled = []
    for cap in (400, tight):
        how = {"env": on_device(500_000), "ranks": ranks}
        seine(*building, "--device-memory", f"{cap}M", "-o", "device", **how)
        assert read("device") == read("host")
        root = read_json("s.json")["ranks"][0]
        assert root["device_peak_bytes"] <= cap << 20
        spilled.append(root["scratch_bytes"])
    assert (spilled[0] > 0) == (ranks > 0)
    assert ranks or spilled[1] > 300_000


def test_a_sheet_and_outputs_that_other_programs_accept(refs, dice):
    need("bgzip")
    rows = ["sample,fastq_1,fastq_2"]
    for i in range(6):
        for mate in "12":
            write(f"{i}_{mate}.gz", small_blocks(fastq(refs.reads(dice, 500)).encode()))
        rows.append(f"s{i // 2},{i}_1.gz,{i}_2.gz")
    write("sheet", "\n".join(rows))
    seine("filter", refs.index, "--samples", "sheet", "-o", "host", *ON_HOST)
    seine("filter", refs.index, "--samples", "sheet", "-o", "device", env=on_device(70000))
    for name in (f"s{i}_R{mate}.fastq.gz" for i in range(3) for mate in "12"):
        assert gzip.decompress(read(f"device/{name}")) == gzip.decompress(read(f"host/{name}"))
        for program in ("gzip", "bgzip"):
            subprocess.run([program, "-t", f"device/{name}"], check=True)


def test_pipes_in_and_out(refs, dice):
    first, second = refs.reads(dice, 300, 35, "/1"), refs.reads(dice, 300, 250, "/2")
    write("both.fq", "".join(fastq(pair) for pair in zip(first, second)) * 30)
    rows = shell(f"""mkfifo in1 in2 out1 out2
        awk '{{ print >(int((NR - 1) / 4) % 2 ? "in2" : "in1") }}' both.fq &
        SEINE_DEVICE_TEXT_BYTES=4000000 $seine filter $backend {refs.index} in1 in2 -o out1 -O out2 &
        paste out2 out1 | wc -l
        wait $!""")
    assert int(rows) == 4 * 30 * 200


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
@pytest.mark.parametrize("packer", ["plain", "gzip", "bgzf"])
def test_ranks(refs, dice, packer, placement):
    for name, length in (("1", 120), ("2", 70)):
        write(name, PACKERS[packer](fastq(refs.reads(dice, 2500, length)).encode()))
    expected = screen(refs, "1", "2", "-R", *ON_HOST)
    how = {"env": on_device(40000) | in_chunks(9000), "ranks": 3}
    assert screen(refs, "1", "2", "-R", "--placement", placement, **how) == expected
    busy = [rank["device_text_bytes"] > 0 for rank in read_json("s.json")["ranks"]]
    assert busy == [True, packer != "gzip", packer != "gzip"]


@pytest.mark.parametrize("packer", ["plain", "gzip", "bgzf"])
def test_damage_gets_the_hosts_message(refs, packer):
    dice = random.Random(packer)
    packed = PACKERS[packer](fastq(refs.reads(dice, 600)).encode())
    n_failed = 0
    for trial in range(4 if BACKEND == "cuda" else 16):
        at = dice.randrange(len(packed))
        flipped = packed[:at] + bytes([packed[at] ^ 1 << dice.randrange(8)]) + packed[at + 1 :]
        write("bad", flipped if trial % 2 else packed[:at])
        host, device = (
            seine("query", refs.index, "bad", "-q", "-o", "/dev/null", *more, env=env, code=None)
            for more, env in ((ON_HOST, {}), ([], on_device(30000)))
        )
        assert (device.returncode, device.stderr) == (host.returncode, host.stderr)
        n_failed += host.returncode
    assert n_failed
