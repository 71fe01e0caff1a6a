"""Keeping up a collection with `merge`."""

import os
import shutil

import pytest
from index_format import PORTABLE, Section, sections_of, with_sections
from sequences import bases, fasta
from support import FIXTURES, QUICK, info, read, refused, seine, write


@pytest.fixture
def genomes(dice):
    sizes = {"a.fa": 200000, "b c.fa": 3000, "=c.fa": 50000, "#d.fa": 9000}
    for name, size in sizes.items():
        write(name, fasta([("x", bases(dice, size)), ("y", bases(dice, 500))]))
    return list(sizes)


def sketched(index, *files):
    seine("build", "--no-filter", "-o", index, *files)
    return read(index)


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_part_may_be_replaced(genomes, ranks):
    sketched("all.seine", *genomes[:2])
    sketched("more.seine", *genomes[2:])
    done = seine("merge", "-o", "all.seine", "all.seine", "more.seine", ranks=ranks)
    assert "warning" not in done.stderr
    assert read("all.seine") == sketched("fresh.seine", *genomes)


def test_a_part_never_loses_its_filter(genomes):
    seine("build", *QUICK, "-o", "all.seine", *genomes[:2])
    sketched("more.seine", *genomes[2:])
    os.symlink("all.seine", "soft")
    os.link("all.seine", "hard")
    for name in ("all.seine", "./all.seine", "soft", "hard"):
        refused("merge", "-o", name, "more.seine", "all.seine", says=["filter", "lose its own"])
    remove = ["--remove", write("old.txt", "a.fa")]
    refused("merge", "-o", "all.seine", "soft", *remove, says="lose its own")
    assert "no filter" in seine("merge", "-o", "more.seine", "all.seine", "more.seine").stderr


@pytest.mark.parametrize(
    "text",
    [
        "b c.fa\n=c.fa\n",
        '\ufeff# old ones\r\n"b c.fa"\r\n\r\n\\x3dc.fa \r\nb c.fa',
        "=c.fa\t2\t50500\nb c.fa\t2\t3500\n",
    ],
)
def test_removing_equals_building_without(genomes, text):
    sketched("all.seine", *genomes)
    done = seine("merge", "-o", "all.seine", "all.seine", "--remove", write("old.txt", text))
    assert "removed 2 genomes" in done.stderr
    assert read("all.seine") == sketched("fresh.seine", genomes[0], genomes[3])


def test_what_cannot_be_removed(genomes):
    sketched("all.seine", *genomes)
    merge = ["merge", "-o", "all.seine", "all.seine", "--remove"]
    refused(*merge, write("slip.txt", "a.fa\nb.fa\n"), says=["slip.txt: line 2", "'b.fa'"])
    refused(*merge, write("all.txt", "\n".join(genomes)), says="no genome would be left")
    refused(*merge, "absent.txt", says="absent.txt")


def test_a_genome_that_is_there_twice_is_named(genomes, dice):
    sketched("all.seine", *genomes)
    shutil.copy("b c.fa", "copy.fa")
    write("#d.fa", fasta([("x", bases(dice, 9000))]))
    sketched("more.seine", "a.fa", "copy.fa", "#d.fa")
    said = seine("merge", "-q", "-o", "out.seine", "all.seine", "more.seine").stderr
    assert said.count("twice") == 3
    assert ": a.fa is there twice" in said
    assert "tells b c.fa from copy.fa" in said
    assert "the name \\x23d.fa is there twice" in said


def test_format_1_parts_keep_their_genomes():
    old = FIXTURES / "dna.seine"
    seine("merge", "-o", "new.seine", old)
    assert info("new.seine")["genome_list"] == info(old)["genome_list"]
    assert seine("pairs", "new.seine", "--all").stdout == seine("pairs", old, "--all").stdout


def test_unknown_sections_are_kept_only_where_they_stay_true(genomes):
    content = sketched("all.seine", *genomes)
    later = {"note": Section(PORTABLE, 0, b"n" * 70000), "per genome": Section(0, 0, b"abcd")}
    write("all.seine", with_sections(content, sections_of(content) | later))
    done = seine("merge", "-o", "less.seine", "all.seine", "--remove", write("old.txt", "a.fa"))
    assert "lacks the section 'per genome'" in done.stderr
    assert sections_of(read("less.seine"))["note"].content == later["note"].content
    assert "per genome" not in sections_of(read("less.seine"))
    seine("verify", "less.seine")
    assert "'note'" in seine("merge", "-o", "two.seine", "all.seine", "less.seine").stderr


def test_a_damaged_part_leaves_the_old_index(genomes):
    sketched("all.seine", genomes[0])
    content = bytearray(sketched("more.seine", genomes[1]))
    content[sections_of(content)["sketches"].offset + 100] ^= 1
    write("more.seine", content)
    refused("merge", "-o", "all.seine", "all.seine", "more.seine", says=["more.seine", "sketches"])
