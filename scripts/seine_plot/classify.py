"""Each sample's taxa at one rank, from either table of `seine classify --samples`."""

from __future__ import annotations

from pathlib import Path

import numpy
from matplotlib.figure import Figure

from . import bars
from .tables import LONGEST_LABEL, find_columns, read_rows

UNCLASSIFIED, ROOT = "U", "R"


def count(cell: str, sample: str) -> int:
    # pandas adds this to the counts of tables that it has joined.
    digits = cell.removesuffix(".0")
    if not digits.isdecimal():
        raise ValueError(
            f"'{cell}' is not a count of reads, in the column of the sample '{sample}'"
        )
    return int(digits)


def plot(path: Path, top: int = bars.DEFAULT_TOP, level: str | None = None) -> Figure:
    rows = read_rows(path)
    header = next(rows, [])
    taxid, rank, name = find_columns(header, ("taxid", "rank", "name"), "classify --samples")
    samples = [column for column in range(len(header)) if column not in (taxid, rank, name)]
    taxa = {}
    for row in rows:
        if row[taxid] in taxa:
            raise ValueError(f"taxid {row[taxid]} has two rows")
        reads = numpy.array([count(row[sample], header[sample]) for sample in samples], float)
        taxa[row[taxid]] = row[rank].upper(), row[name][:LONGEST_LABEL], reads
    if not taxa or not samples:
        raise ValueError("the table has no taxa or no samples")

    reads_at = {code: numpy.zeros(len(samples)) for code, _, _ in taxa.values()}
    for code, _, reads in taxa.values():
        reads_at[code] += reads
    ranks = [code for code in reads_at if code != UNCLASSIFIED]
    level = level.upper() if level else ranks[0] if len(ranks) == 1 else "S"
    if level not in ranks:
        raise ValueError(
            f"no taxon has the rank {level}; the ranks for --level are: {' '.join(ranks) or 'none'}"
        )

    # The counts of clades have a root. The abundances have only the reads at their one rank.
    classified = reads_at.get(ROOT, reads_at[level])
    unclassified = reads_at.get(UNCLASSIFIED, 0 * classified)
    if (reads_at[level] > classified).any():
        raise ValueError(f"the taxa of rank {level} have more reads than the root")
    total = numpy.maximum(classified + unclassified, 1)
    layers = [
        bars.Layer(label, list(100 * reads / total))
        for code, label, reads in taxa.values()
        if code == level and reads.any()
    ]
    rest = [
        bars.Layer("classified at other ranks", list(100 * (classified - reads_at[level]) / total)),
        bars.Layer("unclassified", list(100 * unclassified / total)),
    ]
    axis_label = "Reads (%)" if ROOT in reads_at else f"Reads at rank {level} (%)"
    return bars.draw([header[sample] for sample in samples], layers, top, axis_label, rest)
