"""The manual: its `sh` blocks run on the example data, its links lead somewhere, and its test
vectors follow from its own definitions."""

import re
import subprocess
import sys

import pytest
from index_format import sections_of
from support import BUILD, ROOT, environment, read, seine, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_commands_shown(page, example):
    if "plot_" in "".join(blocks(page, "sh")):
        pytest.importorskip("matplotlib")
        pytest.importorskip("scipy")
    for source, index in (("genomes", "refs.seine"), ("host.fa.gz", "host.seine")):
        seine("build", "-o", index, source)
    env = environment({"OMPI_MCA_rmaps_base_oversubscribe": "1"}, mpi=True)
    env["PATH"] = f"{BUILD}:{ROOT / 'scripts'}:{sys.executable.rpartition('/')[0]}:{env['PATH']}"
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", "".join(blocks(page, "sh"))],
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_test_vectors_and_the_reference_code_match_the_program():
    page, names = ROOT / "docs/index-format.md", {}
    exec("".join(blocks(page, "python")), names)
    vectors = re.findall(
        r"^\| (\w+) \| (both|forward) \| `(\w+)` \| (\d+) \| `(.+?)` \| (\d+) \| `(\w+)` \| `(\w+)` \|$",
        page.read_text(),
        re.MULTILINE,
    )
    assert len(vectors) >= 4
    for alphabet, strands, kmer, block, bits, bucket, code, overflow in vectors:
        shape = names["Shape"](alphabet, strands == "both")
        k = len(kmer) // (3 if alphabet == "codon" else 1)
        assert names["main_entry"](shape, kmer, k - 2, k // 2, 4, 1000) == (
            int(block),
            [int(bit) for bit in bits.split()],
        )
        assert names["sketch_entry"](shape, kmer, 4096) == (int(bucket), int(code, 16))
        assert names["overflow_hash"](shape, kmer) == int(overflow, 16)

        seine(
            "build",
            "-o",
            "x.seine",
            write("kmer.fa", f">k\n{kmer}\n"),
            "--alphabet",
            alphabet,
            *["--forward"] * (strands != "both"),
            "-k",
            k,
            "--smer",
            k - 2,
            "--minimizer",
            k // 2,
            "--sketch-k",
            k,
            "--size",
            32000,
            "--no-overflow",
        )
        sections = sections_of(read("x.seine"))
        assert int.from_bytes(sections["main tier"].content, "little") == sum(
            1 << int(bit) for bit in bits.split()
        ) << 256 * int(block)
        assert int.from_bytes(sections["sketches"].content, "little") == int(code, 16) << 16 * int(
            bucket
        )
