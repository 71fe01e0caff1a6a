"""Each sample's genomes, from the table of `seine profile`."""

from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from . import bars
from .tables import find_columns, number, read_rows, short_labels


def plot(path: Path, top: int = bars.DEFAULT_TOP) -> Figure:
    rows = read_rows(path)
    columns = find_columns(next(rows, []), ("sample", "genome", "abundance"), "profile")
    samples: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        sample, genome, cell = (row[column] for column in columns)
        shares = samples[sample]
        # A sample in which nothing was found keeps its place, as an empty bar.
        if (genome, cell) == ("NA", "NA"):
            continue
        if cell == "NA":
            raise ValueError("a table made with --all has no abundances")
        shares[genome] = shares.get(genome, 0) + number(cell, "an abundance from 0 to 100")
    if not samples:
        raise ValueError("the table has no rows")
    genomes = list(dict.fromkeys(genome for shares in samples.values() for genome in shares))
    layers = [
        bars.Layer(label, [shares.get(genome, 0) for shares in samples.values()])
        for genome, label in zip(genomes, short_labels(genomes))
    ]
    return bars.draw(short_labels(list(samples)), layers, top, "Abundance (%)")
