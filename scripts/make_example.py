#!/usr/bin/env python3
"""Writes the small simulated data set that the manual's commands use."""

import argparse
import gzip
import random
from pathlib import Path

dice = random.Random(1)

# The names are made up. The first two species are 90% alike.
GENERA = {"alpha": "Exemplum", "beta": "Exemplum", "gamma": "Fictum"}
# Each MAG's species and its completeness in percent. No reference genome is of species delta.
MAGS = {
    "lake_bin1": ("alpha", 95),
    "lake_bin2": ("delta", 75),
    "lake_bin3": ("gamma", 35),
    "river_bin1": ("alpha", 70),
    "river_bin2": ("delta", 90),
    "river_bin3": ("beta", 85),
}


def random_bases(length: int) -> str:
    return "".join(dice.choices("ACGT", k=length))


def mutated(sequence: str, rate: float) -> str:
    return "".join(
        dice.choice("ACGT".replace(base, "")) if dice.random() < rate else base for base in sequence
    )


def pieces(sequence: str, length: int) -> list[str]:
    return [sequence[i : i + length] for i in range(0, len(sequence), length)]


def write_fasta(path: Path, records: dict[str, str]) -> None:
    lines = [line for name, bases in records.items() for line in (f">{name}", *pieces(bases, 80))]
    path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), 1))


def write_fastq(path: Path, reads: list[tuple[str, str]]) -> None:
    text = "".join(f"@{name}\n{bases}\n+\n{'F' * len(bases)}\n" for name, bases in reads)
    path.write_bytes(gzip.compress(text.encode(), 1))


def write_references(folder: Path, sources: dict[str, str]) -> None:
    """Three strains of each species, and their lineages."""
    (folder / "genomes").mkdir(exist_ok=True)
    lineages = ""
    for species, genus in GENERA.items():
        for strain in range(3):
            name = f"{species}_{strain + 1}"
            genome = mutated(sources[species], 0.01 * strain)
            write_fasta(folder / f"genomes/{name}.fa.gz", {name: genome})
            lineages += f"{name}\td__Bacteria;g__{genus};s__{genus} {species}\n"
    (folder / "lineages.tsv").write_text(lineages)


def write_samples(folder: Path, sources: dict[str, str]) -> None:
    """Equally many pairs from each source, and a sheet."""
    mates: tuple[list[tuple[str, str]], ...] = ([], [])
    for number in range(2000):
        source = list(sources)[number % len(sources)]
        start = dice.randrange(len(sources[source]) - 400)
        fragment = mutated(sources[source][start : start + 400], 0.002)
        mates[0].append((f"{source}_{number}", fragment[:150]))
        mates[1].append(
            (f"{source}_{number}", fragment[:-151:-1].translate(str.maketrans("ACGT", "TGCA")))
        )
    write_fastq(folder / "R1.fq.gz", mates[0])
    write_fastq(folder / "R2.fq.gz", mates[1])
    write_fastq(folder / "reads.fq.gz", mates[0][:1000])
    (folder / "samples.csv").write_text(
        "sample,fastq_1,fastq_2\npaired,R1.fq.gz,R2.fq.gz\nsingle,reads.fq.gz,\n"
    )


def write_mags(folder: Path, sources: dict[str, str]) -> None:
    """Incomplete assemblies, and a report on them with the first columns of CheckM2's."""
    (folder / "mags").mkdir(exist_ok=True)
    report = "Name\tCompleteness\tContamination\n"
    for name, (species, completeness) in MAGS.items():
        contigs = pieces(sources[species], 5000)
        kept = dice.sample(contigs, len(contigs) * completeness // 100)
        write_fasta(
            folder / f"mags/{name}.fa.gz",
            {f"{name}_{number}": mutated(contig, 0.01) for number, contig in enumerate(kept, 1)},
        )
        report += f"{name}\t{completeness:.1f}\t0.0\n"
    (folder / "quality_report.tsv").write_text(report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    sources = {"host": random_bases(300_000), "alpha": random_bases(100_000)}
    sources |= {"beta": mutated(sources["alpha"], 0.1), "gamma": random_bases(100_000)}
    write_fasta(folder / "host.fa.gz", {"host": sources["host"]})
    write_fasta(folder / "new_isolate.fa.gz", {"isolate": mutated(sources["beta"], 0.005)})
    write_references(folder, sources)
    write_samples(folder, sources)
    write_mags(folder, sources | {"delta": random_bases(100_000)})


if __name__ == "__main__":
    main()
