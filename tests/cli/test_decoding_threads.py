"""One compressed stream that many threads decode gives what one thread gives."""

import gzip
import sys

import pytest
from compressed import CODECS, need_codec, small_blocks
from sequences import bases, fastq
from support import FIXTURES, QUICK, TINY_BUFFERS, on_device, read, refused, seine, shell, write

INDEX = FIXTURES / "dna.seine"
ROUTES = [TINY_BUFFERS, TINY_BUFFERS | on_device(200000)]


@pytest.fixture
def text(dice):
    return fastq([(f"r{i}", bases(dice, 100)) for i in range(2000)]).encode()


def test_pairs_pipes_and_references(text):
    packed = small_blocks(text)
    write("in.gz", packed)
    many = {"env": TINY_BUFFERS}
    mates = text.replace(b"A", b"C")
    write("2.gz", small_blocks(mates))
    seine("filter", "-d", "-t", 8, INDEX, "in.gz", "2.gz", "-o", "1", "-O", "2", **many)
    assert (read("1"), read("2")) == (text, mates)
    assert seine("filter", "-d", "-t", 8, INDEX, "-", stdin=packed, **many).stdout == text
    for threads in (1, 8):
        seine("build", *QUICK, "-t", threads, "-o", f"{threads}.seine", "in.gz", **many)
    assert read("1.seine") == read("8.seine")


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_many_members_whole_and_damaged(text, suffix):
    need_codec(suffix)
    packed = b"".join(CODECS[suffix](text[at : at + 20000]) for at in range(0, len(text), 20000))
    write("good", packed)
    write("cut", packed[: len(packed) // 2])
    write("junk", packed + b"junk" * 10)
    for env in ROUTES:
        assert seine("filter", "-d", "-t", 8, INDEX, "good", env=env).stdout == text
    for name in ("cut", "junk"):
        arguments = ["filter", "-q", INDEX, name, "-o", "out"]
        alone = refused(*arguments, "-t", 1, says=f"{name}: ").stderr
        for env in ROUTES:
            refused(*arguments, "-t", 8, env=env, says=alone.splitlines()[-1])


def test_a_wrong_crc_is_found(text):
    packed = bytearray(small_blocks(text))
    packed[-5] ^= 1
    write("bad.gz", bytes(packed) + gzip.compress(text))
    says = f"damaged after {len(text)} bytes of text: wrong CRC"
    refused("filter", "-t", 8, INDEX, "bad.gz", "-o", "out", env=TINY_BUFFERS, says=says)


def test_one_mate_may_pause_while_the_others_pipe_fills():
    write(
        "writer.py",
        """
with open("in1", "wb", 0) as short, open("in2", "wb", 0) as long:
    for _ in range(2):
        short.write(b">r\\nACGTACGTACGT\\n" * 1200)
        long.write((b">r\\n" + b"ACGTTGCAAC" * 2000 + b"\\n") * 1200)
""",
    )
    shell(f"""mkfifo in1 in2
        {sys.executable} writer.py &
        $seine filter $backend -d -t 2 {INDEX} in1 in2 -o out -O /dev/null
        wait $!""")
    assert read("out").count(b">") == 2400
