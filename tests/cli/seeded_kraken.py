"""Small Kraken 2 databases from a seed, which the installed kraken2 builds, and reads for them."""

import functools
import os
import random
import re
import shutil
import tempfile
from pathlib import Path

from sequences import GENETIC_CODE, bases, fasta, mutate, piece, reverse_complement
from support import need, run, seine, write
from taxonomies import lineage_in, write_dump

# Taxid: parent, rank and name.
TAXA = {
    1: (1, "no rank", "root"),
    10: (1, "no rank", "cellular organisms"),
    2: (10, "superkingdom", "Bacteria"),
    20: (2, "phylum", "Seedota"),
    21: (20, "class", "Seedia"),
    22: (21, "order", "Seedales"),
    23: (22, "family", "Seedaceae"),
    100: (23, "genus", "Alpha"),
    110: (100, "species", "Alpha una"),
    111: (110, "strain", "Alpha una A"),
    112: (110, "strain", "Alpha una B"),
    120: (100, "species", "Alpha dua"),
    130: (100, "species", "Alpha tria"),
    200: (23, "genus", "Beta"),
    205: (200, "species group", "Beta group"),
    210: (205, "species", "Beta prima"),
    220: (200, "species", "Beta 'secunda' (sp. 2)"),
    9: (1, "superkingdom", "Viruses"),
    90: (9, "species", "Seed virus"),
}
GENOMES = [111, 112, 120, 130, 210, 220, 90]

# Each taxon has a segment that all genomes below it share, so a read from it is called there,
# or at the only child that has genomes.
SEGMENTS = {taxid: bases(random.Random(taxid), 900) for taxid in TAXA}


lineage = functools.partial(lineage_in, TAXA)


@functools.cache
def genome(taxid):
    """It ends in a gene that differs a little between genomes, so that reads hit several taxa."""
    gene = mutate(random.Random(taxid), bases(random.Random(0), 1500), 0.01)
    return "".join(SEGMENTS[above] for above in lineage(taxid)) + gene


def translate(sequence):
    digits = sequence.translate(str.maketrans("ACGT", "0123"))
    return "".join(GENETIC_CODE[int(digits[i : i + 3], 4)] for i in range(0, len(digits) - 2, 3))


@functools.cache
def home():
    return tempfile.TemporaryDirectory()


@functools.cache
def database(kind="dna"):
    """The folder of a "dna", "protein", "capped" or "old" database, which tests must not change."""
    need("kraken2", "kraken2-build")
    folder = Path(home().name) / kind
    if kind == "old":
        # The options of 2.0.7 end before the version of the reverse complement.
        shutil.copytree(database(), folder)
        os.truncate(folder / "opts.k2d", 48)
        return folder
    write_dump(folder / "taxonomy", TAXA)
    spell = translate if kind == "protein" else str
    library = write(
        folder / "genomes.fa", fasta((f"kraken:taxid|{t}|g", spell(genome(t))) for t in GENOMES)
    )
    build = ["kraken2-build", "--db", folder, *["--protein"] * (kind == "protein")]
    run(*build, "--add-to-library", library, "--no-masking")
    # Kraken's estimate of the minimizers in so small a library can be far too low.
    run(*build, "--build", "--load-factor", 0.3, *["--max-db-size", 60000] * (kind == "capped"))
    return folder


def reads_called_at(dice, counts, length=100):
    """That many reads for each taxid, where 0 stands for unclassified ones."""
    return [
        (f"t{taxid}_{i}", piece(dice, SEGMENTS[taxid], length) if taxid else bases(dice, length))
        for taxid, count in counts.items()
        for i in range(count)
    ]


def awkward_reads(dice, count=300):
    """With errors, N, lower case and chimeras, and from empty to longer than any genome."""
    found = []
    for i in range(count):
        length = dice.choice([1, 20, 34, 35, 36, 70, 100, 150, 151, 400])
        read = mutate(dice, piece(dice, genome(dice.choice(GENOMES)), length), 0.01)
        at = dice.randrange(length)
        found.append(
            [
                read,
                reverse_complement(read),
                read.lower(),
                read[:at] + "N" + read[at + 1 :],
                read[:at] + "NRU" * 5 + read[at:],
                read[:at] + piece(dice, genome(dice.choice(GENOMES)), 60),
                bases(dice, length),
            ][i % 7]
        )
    found[5:5] = ["", "N" * 80, genome(111) + genome(210)]
    return found


@functools.cache
def kraken_version():
    text = run("kraken2", "--version").stdout
    return tuple(int(part) for part in re.search(r"version ([\d.]+)", text)[1].split("."))


def comparable(report):
    """Debian's build of 2.1.2 loses the rank codes, so there they are left out."""
    if kraken_version() >= (2, 1, 3):
        return report
    return re.sub(rb"(?m)^( *[\d.]+(\t\d+)+\t)[^\t]*(\t\d+\t[^\t]*)$", rb"\1\3", report)


def classify(*arguments, db=None, **options):
    return seine("classify", "--db", db or database(), *arguments, **options)


def with_distributions(lengths=(100,)):
    """A copy of the DNA database, with made-up files of Bracken's that are easy to reckon with."""
    shutil.copytree(database(), "db")
    text = (
        "mapped_taxid\tgenome_taxids:kmers_mapped:total_genome_kmers\n"
        "111\t111:25:100 \n112\t112:50:100 \n120\t120:50:100 \n130\t130:50:100 \n"
        "110\t111:25:100 112:25:100 \n"
        "100\t111:25:100 112:25:100 120:25:100 130:50:100 \n"
        "210\t210:100:200 \n220\t220:100:200 \n200\t210:50:200 220:100:200 \n"
        "23\t111:25:100 120:25:100 210:50:200 777:1:100 \n"
        "90\t90:90:100 \n0\t90:10:100 \n"
    )
    for length in lengths:
        write(f"db/database{length}mers.kmer_distrib", text)
    return "db"
