#!/usr/bin/env python3
"""Writes the small simulated data set that the manual's commands use."""

import argparse
import gzip
import random
from pathlib import Path

dice = random.Random(1)


def random_bases(length: int) -> str:
    return "".join(dice.choices("ACGT", k=length))


def mutated(sequence: str, rate: float) -> str:
    return "".join(
        dice.choice("ACGT".replace(base, "")) if dice.random() < rate else base for base in sequence
    )


def write_fasta(path: Path, name: str, sequence: str) -> None:
    lines = [sequence[i : i + 80] for i in range(0, len(sequence), 80)]
    path.write_bytes(gzip.compress("\n".join([f">{name}", *lines, ""]).encode(), 1))


def write_fastq(path: Path, reads: list[tuple[str, str]]) -> None:
    text = "".join(f"@{name}\n{bases}\n+\n{'F' * len(bases)}\n" for name, bases in reads)
    path.write_bytes(gzip.compress(text.encode(), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    (folder / "genomes").mkdir(parents=True, exist_ok=True)

    sources = {"host": random_bases(300_000), "alpha": random_bases(100_000)}
    sources |= {"beta": mutated(sources["alpha"], 0.1), "gamma": random_bases(100_000)}
    write_fasta(folder / "host.fa.gz", "host", sources["host"])
    write_fasta(folder / "new_isolate.fa.gz", "isolate", mutated(sources["beta"], 0.005))
    for species in ("alpha", "beta", "gamma"):
        for strain in range(3):
            name = f"{species}_{strain + 1}"
            write_fasta(
                folder / f"genomes/{name}.fa.gz", name, mutated(sources[species], 0.01 * strain)
            )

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


if __name__ == "__main__":
    main()
