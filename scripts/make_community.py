#!/usr/bin/env python3
"""Simulates related genomes, and paired reads of a community drawn from them, to judge profiles.

Writes genomes/, R1.fq, R2.fq and truth.tsv. A genus has two species, 88 to 94% alike, of five
strains each. A strain has 0.02 to 1.5% of its species' bases changed, and up to 6% of it is new.
"""

import argparse
from pathlib import Path
from typing import TypeAlias

import numpy
from numpy.typing import NDArray

Bases: TypeAlias = NDArray[numpy.uint8]
LETTERS = numpy.frombuffer(b"ACGT", numpy.uint8)
STRAINS, READ, ERROR_RATE = 5, 150, 0.003


def mutated(dice: numpy.random.Generator, bases: Bases, rate: float) -> Bases:
    changed = bases.copy()
    places = dice.integers(0, bases.size, dice.binomial(bases.size, rate))
    changed.flat[places] = (changed.flat[places] + dice.integers(1, 4, places.size)) % 4
    return changed


def strain_of(dice: numpy.random.Generator, species: Bases) -> Bases:
    strain = mutated(dice, species, 0.0002 * 75 ** dice.random())
    length = strain.size // 100
    for start in dice.integers(0, strain.size - length, dice.integers(0, 7)):
        strain[start : start + length] = dice.integers(0, 4, length)
    return strain


def mates_of(dice: numpy.random.Generator, genome: Bases, depth: float) -> list[Bases]:
    count = round(depth * genome.size / (2 * READ))
    lengths = numpy.maximum(dice.normal(400, 40, count).astype(int), 2 * READ)
    starts = dice.integers(0, genome.size - lengths)
    windows = numpy.lib.stride_tricks.sliding_window_view(genome, READ)
    ahead, back = windows[starts], 3 - windows[starts + lengths - READ][:, ::-1]
    flipped = dice.random((count, 1)) < 0.5
    pair = numpy.where(flipped, back, ahead), numpy.where(flipped, ahead, back)
    return [mutated(dice, reads, ERROR_RATE) for reads in pair]


def fastq(name: str, mate: int, reads: Bases) -> bytes:
    return b"".join(
        b"@%s.%d/%d\n%s\n+\n%s\n" % (name.encode(), i, mate, read.tobytes(), b"F" * READ)
        for i, read in enumerate(LETTERS[reads])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--genera", type=int, default=200, help="of 10 genomes each")
    parser.add_argument("--present", type=int, default=200, help="genomes in the community")
    parser.add_argument("--bases", type=int, default=1_000_000, help="in a genome, on average")
    parser.add_argument("--depth", type=float, default=1, help="the median; log-normal, sigma 1.5")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    dice = numpy.random.default_rng(options.seed)
    present = set(dice.choice(options.genera * 2 * STRAINS, options.present, replace=False))
    (options.folder / "genomes").mkdir(parents=True, exist_ok=True)
    truth = ["genome\tdepth\n"]
    with (options.folder / "R1.fq").open("wb") as r1, (options.folder / "R2.fq").open("wb") as r2:
        for genus in range(options.genera):
            size = int(options.bases * dice.uniform(0.5, 1.5))
            ancestor = dice.integers(0, 4, size, numpy.uint8)
            for species in (2 * genus, 2 * genus + 1):
                bases = mutated(dice, ancestor, dice.uniform(0.03, 0.065))
                for strain in range(STRAINS):
                    name, genome = f"species{species}_strain{strain}", strain_of(dice, bases)
                    text = b">%s\n%s\n" % (name.encode(), LETTERS[genome].tobytes())
                    (options.folder / f"genomes/{name}.fa").write_bytes(text)
                    if species * STRAINS + strain not in present:
                        continue
                    depth = options.depth * dice.lognormal(0, 1.5)
                    first, second = mates_of(dice, genome, depth)
                    r1.write(fastq(name, 1, first))
                    r2.write(fastq(name, 2, second))
                    truth.append(f"{name}\t{depth:.5f}\n")
    (options.folder / "truth.tsv").write_text("".join(truth))


if __name__ == "__main__":
    main()
