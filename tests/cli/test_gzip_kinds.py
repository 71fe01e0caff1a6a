"""The endings that real gzip files have, and those that show a cut."""

import gzip
import struct
import subprocess
import zlib

import pytest
from compressed import CODECS, bgzf, need_codec
from sequences import bases, fasta, fastq
from support import FIXTURES, QUICK, need, refused, seine, write

INDEX = FIXTURES / "dna.seine"
BCL2FASTQ_BLOCK = 65494


@pytest.fixture
def text(dice):
    return fastq([(f"r{i:04}", bases(dice, 151)) for i in range(1000)]).encode()


def reads_as(packed, text):
    assert seine("filter", "-d", INDEX, write("in.gz", packed)).stdout == text
    assert seine("filter", "-d", INDEX, "-", stdin=packed).stdout == text
    seine("build", *QUICK, "-o", "out.seine", "in.gz")


def is_refused(packed, says):
    write("bad.gz", packed)
    for arguments in (["build", *QUICK], ["filter", INDEX]):
        refused(*arguments, "bad.gz", "-o", "out", says=["bad.gz: ", says])


def razf(text):
    packer = zlib.compressobj(wbits=-15)
    member = b"\x1f\x8b\x08\x04\0\0\0\0\0\x03\x07\0RAZF\x01\x80\0"
    cells = []
    for at in range(0, len(text), 1 << 15):
        member += packer.compress(text[at : at + (1 << 15)]) + packer.flush(zlib.Z_FULL_FLUSH)
        cells.append(len(member))
    member += packer.flush() + struct.pack("<II", zlib.crc32(text), len(text))
    return member, struct.pack(f">IQ{len(cells)}IQQ", len(cells), 0, *cells, len(text), len(member))


def test_bgzf_as_bcl2fastq_writes_it(text):
    packed = bgzf(text, BCL2FASTQ_BLOCK, end=False)
    reads_as(packed, text)
    reads_as(packed + packed + gzip.compress(text), text * 3)
    is_refused(packed + bytes(512), "end block")
    is_refused(bgzf(text[:-200], BCL2FASTQ_BLOCK, end=False), "truncated")


@pytest.mark.parametrize("block", [20000, 0xFF00, BCL2FASTQ_BLOCK])
def test_bgzf_cut_after_a_full_block(dice, block):
    text = fasta([("a", bases(dice, 2 * block))]).encode()[: 2 * block - 1] + b"\n"
    is_refused(bgzf(text, block, end=False), "end block")


def test_bgzip_cut_between_any_two_blocks(text):
    need("bgzip")
    packed = subprocess.run(["bgzip"], input=text, capture_output=True, check=True).stdout
    ends = [0]
    while ends[-1] < len(packed):
        ends.append(ends[-1] + struct.unpack_from("<H", packed, ends[-1] + 16)[0] + 1)
    assert len(ends) > 5
    for end in ends[1:-2]:
        is_refused(packed[:end], "truncated")


def test_razf(text):
    member, index = razf(text)
    reads_as(member + index, text)
    reads_as(member + index + member + index + gzip.compress(text), text * 3)
    reads_as(member, text)
    is_refused(member + index[:-1], "truncated")
    is_refused(member + index[:-1] + bytes([index[-1] ^ 1]), "not its index")
    is_refused(member + index + b"more", "damaged")
    is_refused(gzip.compress(text) + index, "damaged")


@pytest.mark.parametrize("pack", [gzip.compress, bgzf])
def test_zero_padding(text, pack):
    for size in (1, 300000):
        reads_as(pack(text) + bytes(size), text)
        is_refused(pack(text) + bytes(size) + pack(text), "damaged")
    is_refused(pack(text)[:-1000] + bytes(5000), "")


@pytest.mark.parametrize("suffix", ["gz", "bgz", "xz"])
def test_padding_has_a_limit(text, suffix):
    need_codec(suffix)
    padded = CODECS[suffix](text) + bytes(65 << 20)
    refused("filter", INDEX, "-", "-o", "out", stdin=padded, says="limit of 64 MiB")


def test_a_file_of_no_bytes_is_named(text):
    write("run/x_0.fq.gz", gzip.compress(text))
    write("run/x_1.fq.gz", gzip.compress(b""))
    write("sheet.csv", "sample,fastq_1\ns,run/x_0.fq.gz\ns,run/x_1.fq.gz\n")
    runs = [["query", "run"], ["filter", "run"], ["filter", "--samples", "sheet.csv"]]
    for is_cut in (False, True):
        for command, *inputs in runs:
            said = seine(command, INDEX, *inputs).stderr
            assert ("0 bytes, as after a failed download, such as run/x_1" in said) == is_cut
        write("run/x_1.fq.gz", b"")
