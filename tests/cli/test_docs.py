"""The manual: its commands run on the example data and print what it shows, its links lead
somewhere, and its test vectors and models follow from their definitions."""

import re
import sys
from pathlib import Path

import pytest
from index_format import reference_code, sections_of
from support import BUILD, ROOT, environment, read, run, seine, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def examples(page):
    """Each block of commands, with the output that is shown for it or None."""
    found = []
    for kind, text in FENCED.findall(page.read_text()):
        if kind == "sh":
            found.append((text, None))
        elif kind == "output":
            assert found[-1][1] is None, f"{page.name} shows an output of no command"
            found[-1] = (found[-1][0], text)
    return found


def run_commands(commands):
    env = environment({"OMPI_MCA_rmaps_base_oversubscribe": "1", "LC_ALL": "C"}, mpi=True)
    env["PATH"] = f"{BUILD}:{Path(sys.executable).parent}:{env['PATH']}"
    return run("bash", "-eo", "pipefail", "-c", commands, env=env)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_commands_print_what_is_shown(page, example):
    for commands, shown in examples(page):
        if "seine plot" in commands:
            pytest.importorskip("matplotlib")
            pytest.importorskip("scipy")
        done = run_commands(commands)
        if shown is None:
            continue
        messages = [line for line in shown.splitlines() if line.startswith("seine: ")]
        assert set(messages) <= set(done.stderr.splitlines()), commands + done.stderr
        assert [line.split() for line in shown.splitlines() if line not in messages] == [
            line.split() for line in done.stdout.splitlines()
        ], commands


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_to_a_file_and_its_heading():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_links_every_page():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_scaling_page_shows_what_the_model_of_building_gives():
    model = [sys.executable, ROOT / "scripts/model_scaling.py", ROOT / "docs/scaling.json"]
    check, seconds = run(*model).stdout.split("\n\n")
    page = (ROOT / "docs/scaling.md").read_text()
    assert check in page and seconds in page


def test_the_scaling_page_shows_what_the_model_of_classifying_gives():
    rows = run(sys.executable, ROOT / "scripts/model_scaling.py", "--classify").stdout
    assert "8 of 139 GiB | sharded" in rows
    assert rows in (ROOT / "docs/scaling.md").read_text()


def test_the_test_vectors_and_the_reference_code_match_the_program():
    page, names = ROOT / "docs/index-format.md", reference_code()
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
