"""The CPU backend maps a filter or a Kraken table, whatever happens to its file meanwhile."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from index_format import sections_of, with_sections
from seeded_kraken import awkward_reads, database
from sequences import fastq
from support import (
    FIXTURES,
    ON_HOST,
    PATIENCE,
    command,
    environment,
    read,
    read_json,
    refused,
    seine,
    wait_until,
    write,
)

MAPPED, COPIED = {"SEINE_MAP": "always"}, {"SEINE_MAP": "never"}


def mapped_bytes():
    return read_json("s.json")["total"]["mapped_bytes"]


@pytest.mark.parametrize("name", ["dna", "codon", "format2_dna", "format3_dna"])
def test_stored_indexes_are_mapped(name):
    asking = ["query", *ON_HOST, FIXTURES / f"{name}.seine", FIXTURES / "dna.fa", "-s", "s.json"]
    expected = seine(*asking, env=COPIED).stdout
    assert mapped_bytes() == 0
    assert seine(*asking, env=MAPPED).stdout == expected
    assert mapped_bytes() > 0


def test_tiers_that_lie_anywhere(refs, dice):
    write("r.fq", fastq(refs.reads(dice, 50)))
    content = read(refs.index)
    sections = sections_of(content)
    overflow_first = {"overflow tier": sections["overflow tier"], **sections}
    expected = seine("query", *ON_HOST, refs.index, "r.fq", env=COPIED).stdout
    for order in (overflow_first, {"names": sections["names"], **sections}):
        write("x.seine", with_sections(content, order))
        assert seine("query", *ON_HOST, "x.seine", "r.fq", env=MAPPED).stdout == expected


@pytest.mark.parametrize("tag,at", [("main tier", 0), ("main tier", -1), ("overflow tier", -1)])
def test_a_damaged_page_is_refused(refs, dice, tag, at):
    write("r.fq", fastq(refs.reads(dice, 5)))
    content = bytearray(read(refs.index))
    section = sections_of(content)[tag]
    content[section.offset + at % len(section.content)] ^= 1
    write("x.seine", content)
    refused("query", *ON_HOST, "x.seine", "r.fq", "-o", "out", env=MAPPED, says=["damaged", tag])


@pytest.mark.parametrize("page", [0, 1])
def test_ranks_that_share_a_mapping_check_all_its_pages(refs, dice, page):
    write("r.fq", fastq(refs.reads(dice, 5)))
    content = bytearray(read(refs.index))
    section = sections_of(content)["main tier"]
    assert len(section.content) > page << 16
    content[section.offset + (page << 16)] ^= 1
    write("x.seine", content)
    done = seine("query", *ON_HOST, "x.seine", "r.fq", "-o", "out", env=MAPPED, ranks=2, code=1)
    assert "damaged" in done.stderr and not Path("out").exists()


def test_ranks_share_a_filter_that_each_could_not_hold(refs, dice):
    write("r.fq", fastq(refs.reads(dice, 50)))
    seine("build", *ON_HOST, "--size", "6M", "-o", "x.seine", refs.folder)
    asking = ["query", *ON_HOST, "x.seine", "r.fq", "-s", "s.json", "-o"]
    job = {"SLURM_MEM_PER_NODE": "10"}
    seine(*asking, "shared", ranks=2, env=job)
    assert read_json("s.json")["placement"] == "replicated" and mapped_bytes() >= 12 << 20
    seine(*asking, "sharded", ranks=2, env=job | COPIED)
    assert read_json("s.json")["placement"] == "sharded"
    assert read("shared") == read("sharded")


@pytest.mark.parametrize("work", ["query", "classify"])
def test_ranks_of_one_host_share_a_mapping_instead_of_shards(refs, dice, work):
    if work == "query":
        words, reads = ["query", refs.index], refs.reads(dice, 50)
    else:
        words = ["classify", "--db", database()]
        reads = [(f"r{i}", one) for i, one in enumerate(awkward_reads(dice, 50)) if one]
    write("r.fq", fastq(reads))
    words += [*ON_HOST, "r.fq", "--placement", "sharded", "-s", "s.json", "-o"]
    seine(*words, "shared", ranks=2, env=MAPPED)
    assert read_json("s.json")["total"]["shard_rounds"] == 0 < mapped_bytes()
    assert read_json("s.json")["placement"] == "replicated"
    seine(*words, "sharded", "--device-memory", "1G", ranks=2, env=MAPPED)
    assert read_json("s.json")["total"]["shard_rounds"] > 0 == mapped_bytes()
    assert read("shared") == read("sharded")


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(path.stat().st_size - 4096))


def overwrite_and_keep_times(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


HARMFUL = {
    "cut": lambda path: os.truncate(path, 5000),
    "overwritten": overwrite,
    "copied over": lambda path: path.write_bytes(bytes(2 * path.stat().st_size)),
    "times kept": overwrite_and_keep_times,
}
HARMLESS = {
    "replaced": lambda path: (write("other", "other"), Path("other").replace(path)),
    "removed": Path.unlink,
    "chmod": lambda path: path.chmod(0o400),
}


def run_while_changing(words, path, change, reads):
    """The reads come through a pipe, which is fed on once the file is loaded and then changed."""
    process = subprocess.Popen(
        command(*words, *ON_HOST),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment(MAPPED),
    )
    # More than a pipe holds, and in blank lines, so nothing has been looked up yet.
    first, rest = fastq(reads[:1]).encode(), fastq(reads[1:]).encode()
    process.stdin.write(first + b"\n" * (3 << 20))
    process.stdin.flush()
    wait_until(lambda: str(path.resolve()) in Path(f"/proc/{process.pid}/maps").read_text())
    change(path)
    out, message = process.communicate(rest, timeout=PATIENCE)
    return process.returncode, out, message.decode()


def assert_failed_clearly(code, message, path):
    assert code == 1 and message.count("seine: error:") == 1, message
    assert f"{path}: the file was" in message and "while it was in use" in message


@pytest.mark.parametrize("change", [*HARMFUL, *HARMLESS])
def test_an_index_changes_under_a_job(refs, dice, change):
    reads, path = refs.reads(dice, 200), Path(shutil.copy(refs.index, "x.seine"))
    expected = seine("filter", "-d", *ON_HOST, path, "-", stdin=fastq(reads).encode()).stdout
    words = ["filter", "-d", path, "-", "--rest", "rest.fq"]
    code, out, message = run_while_changing(words, path, (HARMFUL | HARMLESS)[change], reads)
    if change in HARMLESS:
        assert (code, out) == (0, expected), message
    else:
        assert_failed_clearly(code, message, path)
        assert expected.startswith(out) and os.listdir() == ["x.seine"]


def test_no_sample_of_a_sheet_is_committed_after_a_change(refs, dice):
    path = Path(shutil.copy(refs.index, "x.seine"))
    write("sheet.csv", "sample,fastq_1\npiped,/dev/stdin\n")
    words = ["filter", "-d", path, "--samples", "sheet.csv", "-o", "out"]
    code, _, message = run_while_changing(words, path, overwrite, refs.reads(dice, 200))
    assert_failed_clearly(code, message, path)
    assert not list(Path().glob("out/piped*"))


@pytest.mark.parametrize("change", ["cut", "overwritten", "replaced"])
def test_a_kraken_table_changes_under_a_job(dice, change):
    shutil.copytree(database(), "db")
    reads = [(f"r{i}", one) for i, one in enumerate(awkward_reads(dice, 100)) if one]
    words, path = ["classify", "--db", "db", "-", "--output", "lines"], Path("db/hash.k2d")
    seine(*words, *ON_HOST, stdin=fastq(reads).encode(), env=COPIED)
    expected = Path("lines").replace("expected").read_bytes()
    code, _, message = run_while_changing(words, path, (HARMFUL | HARMLESS)[change], reads)
    if change in HARMLESS:
        assert (code, read("lines")) == (0, expected), message
    else:
        assert_failed_clearly(code, message, path)
        assert not Path("lines").exists()
