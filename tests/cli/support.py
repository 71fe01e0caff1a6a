"""Running seine, making sequence, and naive answers to check it against."""

import bz2
import csv
import gzip
import json
import lzma
import os
import random
import re
import shutil
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SEINE_BUILD", ROOT / "build"))
PROGRAM = str(BUILD / "seine")
BACKEND = os.environ.get("SEINE_TEST_BACKEND", "cpu")
FIXTURES = ROOT / "tests/fixtures"
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
# The residue of each codon, from AAA to TTT.
GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"

PATIENCE = int(os.environ.get("SEINE_TEST_SECONDS", "60"))
VERSION = re.search(r"project\(seine VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]

# A loose rate needs few probes, which keeps a small build quick.
QUICK = ["--fpr", "1e-3"]
ON_HOST = ["--backend", "cpu"]
# These cut even a small input in many places.
TINY_BUFFERS = {"SEINE_BATCH_SYMBOLS": "960", "SEINE_TILE_BYTES": "3000"}

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "1",
    "OMPI_MCA_plm_rsh_agent": "false",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    # Open MPI keeps memory to the end; lone ranks are checked for leaks.
    "ASAN_OPTIONS": "detect_leaks=0",
}
if BACKEND == "cpu":
    # In a virtual machine, looking for devices is half of the work of starting ranks.
    MPI_SETTINGS["HWLOC_COMPONENTS"] = "-pci,-linuxio,-opencl,-gl"
MPIRUN = ["mpirun", "--oversubscribe"]
# Ranks that NCCL takes for different hosts may share one GPU.
AS_OWN_HOST = ["sh", "-c", 'NCCL_HOSTID="host$OMPI_COMM_WORLD_RANK" exec "$@"', "sh"]


def command(*arguments, ranks=0, nccl=True):
    words = [str(word) for word in arguments]
    on_backend = words and words[0] in (
        "build",
        "build-kraken",
        "classify",
        "query",
        "filter",
        "profile",
        "search",
        "pairs",
        "cluster",
        "topo",
        "bench",
    )
    if on_backend and "--backend" not in words:
        words[1:1] = ["--backend", BACKEND]
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    wrapper = AS_OWN_HOST if ranks and nccl and BACKEND == "cuda" else []
    return [*launcher, *wrapper, PROGRAM, *words]


def environment(env=None, mpi=False):
    return {**os.environ, **(MPI_SETTINGS if mpi else {}), **(env or {})}


def seine(*arguments, ranks=0, nccl=True, env=None, code=0, stdin=b"", **options):
    """Runs seine and checks its exit status. The result's stderr is text."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", PATIENCE)
    done = subprocess.run(
        command(*arguments, ranks=ranks, nccl=nccl),
        input=stdin,
        stderr=subprocess.PIPE,
        env=environment(env, ranks),
        **options,
    )
    done.stderr = done.stderr.decode()
    assert code is None or done.returncode == code, done.stderr
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def refused(*arguments, says, code=1, **options):
    """Checks that seine fails with one message that has these parts, and leaves nothing behind."""
    before = files_here()
    done = seine(*arguments, code=code, **options)
    assert done.stderr.count("seine: error:") == 1, done.stderr
    for part in [says] if isinstance(says, str) else says:
        assert part in done.stderr
    assert files_here() == before
    return done


def files_here():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def run(*words, code=0, **options):
    """Runs any other program, and checks its exit status. The result's stdout and stderr are text."""
    options.setdefault("timeout", 5 * PATIENCE)
    done = subprocess.run(
        [str(word) for word in words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        **options,
    )
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done


def multiqc(*arguments):
    """Gives the data behind the report."""
    need("multiqc")
    run("multiqc", "--cl-config", "no_version_check: true", *arguments)
    return json.loads(read("multiqc_data/multiqc_data.json"))


def shell(script, **options):
    """Runs bash with $seine set, for pipes and redirections."""
    env = environment({"seine": PROGRAM, "backend": f"--backend={BACKEND}"})
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        capture_output=True,
        env=env,
        timeout=120,
        **options,
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def is_sanitized():
    return b"san.so" in read(PROGRAM)


def table(text):
    text = text.decode() if isinstance(text, bytes) else text
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def info(index):
    return json.loads(seine("info", index, "--json").stdout)


def read_json(path):
    return json.loads(Path(path).read_text(), parse_constant=pytest.fail)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path):
    return Path(path).read_bytes()


def inflated(path):
    return gzip.decompress(read(path)).decode()


def contents(folder):
    paths = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): read(path) for path in paths if path.is_file()}


BASE_OF_BYTE = bytes(b"ACGT"[value % 4] for value in range(256))


def bases(dice, length):
    return dice.randbytes(length).translate(BASE_OF_BYTE).decode()


def residues(dice, length):
    return "".join(dice.choices(RESIDUES, k=length))


def reverse_complement(sequence):
    return sequence.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


def mutate(dice, sequence, rate):
    letters = list(sequence)
    for position in dice.sample(range(len(letters)), round(rate * len(letters))):
        letters[position] = dice.choice("ACGT".replace(letters[position], ""))
    return "".join(letters)


def piece(dice, sequence, length):
    start = dice.randrange(len(sequence) - length + 1)
    return sequence[start : start + length]


def incomplete(dice, genome, share, contig=5000):
    starts = range(0, len(genome), contig)
    return [genome[at : at + contig] for at in dice.sample(starts, round(share * len(starts)))]


def index_of_contigs(home, genomes, *options):
    """An index without a filter, of genomes that are each a list of contigs."""
    for name, contigs in genomes.items():
        write(home / name, fasta(enumerate(contigs)))
    seine("build", "--no-filter", "-o", "x.seine", *genomes, *options, cwd=home)
    return home / "x.seine"


def wrap(text, width):
    return "".join(text[i : i + width] + "\n" for i in range(0, len(text), width))


def fasta(records, width=70):
    return "".join(f">{name}\n{wrap(sequence, width)}" for name, sequence in records)


def fastq(records):
    return "".join(f"@{name}\n{sequence}\n+\n{'I' * len(sequence)}\n" for name, sequence in records)


def kmers(sequence, k, alphabet="dna", both_strands=True):
    """Yields (position in letters, k-mer) for each valid window."""
    sequence = sequence.upper()
    step = 3 if alphabet == "codon" else 1
    if alphabet != "protein":
        sequence = sequence.replace("U", "T")
    for at in range(0, len(sequence) - k * step + 1, step):
        word = sequence[at : at + k * step]
        if alphabet == "protein":
            if word.isalpha():
                yield at, word
        elif not word.strip("ACGT"):
            yield at, min(word, reverse_complement(word)) if both_strands else word


def bgzf(content, block=20000, end=True):
    pieces = [content[i : i + block] for i in range(0, len(content), block)] + [b""] * end
    blocks = []
    for piece in pieces:
        packer = zlib.compressobj(wbits=-15)
        body = packer.compress(piece) + packer.flush()
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
        blocks.append(header + body + struct.pack("<II", zlib.crc32(piece), len(piece)))
    return b"".join(blocks)


def small_blocks(text, strategy=zlib.Z_DEFAULT_STRATEGY):
    """One gzip stream with a block every few thousand bytes."""
    packer = zlib.compressobj(6, wbits=31, memLevel=3, strategy=strategy)
    return packer.compress(text) + packer.flush()


def zstd(content):
    return subprocess.run(["zstd", "-qc"], input=content, capture_output=True, check=True).stdout


CODECS = {"gz": gzip.compress, "bgz": bgzf, "zst": zstd, "xz": lzma.compress, "bz2": bz2.compress}
TOOLS = {"gz": "gzip", "bgz": "gzip", "zst": "zstd", "xz": "xz", "bz2": "bzip2"}


def need_codec(suffix):
    need(TOOLS[suffix])
    if f"codec {TOOLS[suffix]}: not built in" in seine("--version").stdout.decode():
        pytest.skip(f"this build has no {TOOLS[suffix]}")


class Collection:
    """Five genomes: two are kin, and all share a repeat that crowds its blocks."""

    def __init__(self, home):
        dice = random.Random(1)
        repeat = bases(dice, 300)
        self.genomes = [
            bases(dice, size) + "".join(mutate(dice, repeat, 0.05) for _ in range(30))
            for size in (90000, 40000, 20000, 5000)
        ]
        self.genomes.append(mutate(dice, self.genomes[1], 0.02))
        self.folder = home / "genomes"
        self.index = home / "refs.seine"
        for i, genome in enumerate(self.genomes):
            text = fasta([(f"g{i}", genome[:3000]), (f"g{i}_rest", genome[3000:])]).encode()
            write(self.folder / f"g{i}.fa{'.gz' * (i % 2)}", gzip.compress(text) if i % 2 else text)

    def piece(self, dice, length):
        start = dice.randrange(3000, 90000 - length)
        letters = self.genomes[0][start : start + length]
        return reverse_complement(letters) if dice.random() < 0.5 else letters

    def reads(self, dice, count, length=100, suffix=""):
        """Names starting with "in" match, and those starting with "out" do not."""
        return [
            (f"in{i}{suffix}", self.piece(dice, length))
            if i % 3
            else (f"out{i}{suffix}", bases(dice, length))
            for i in range(count)
        ]


def matching(records):
    return [record for record in records if record[0].startswith("in")]


def foreign(records):
    return [record for record in records if record[0].startswith("out")]
