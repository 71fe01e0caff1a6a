"""A clustered heat map of ANI, from the table or the matrix of `seine pairs`."""

import sys
from pathlib import Path

import matplotlib
import numpy
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from .tables import find_columns, number, read_rows, short_labels

MOST_GENOMES = 5000
MOST_LABELS = 120

Matrix = list[list[float]]


def percent(cell: str) -> float:
    return float("nan") if cell == "NA" else number(cell, "an ANI from 0 to 100")


def from_pairs(rows: list[list[str]]) -> tuple[list[str], Matrix]:
    # Under --top, a query with no match has NA as its reference.
    rows = [[row[0], row[0], "100"] if row[1:] == ["NA", "NA"] else row for row in rows]
    names = list(dict.fromkeys(name for row in rows for name in row[:2]))
    check_count(len(names))
    pairs = {(row[0], row[1]): percent(row[2]) for row in rows}
    if len(pairs) < len(rows) or any(a == b and ani != 100 for (a, b), ani in pairs.items()):
        raise ValueError("some genomes share a name; use --format matrix, which keeps them apart")
    unknown = float("nan")
    return names, [
        [100 if a == b else pairs.get((a, b), pairs.get((b, a), unknown)) for b in names]
        for a in names
    ]


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_GENOMES:
        raise ValueError(f"a heat map takes 2 to {MOST_GENOMES} genomes, not {count}")


def read_ani(path: Path) -> tuple[list[str], Matrix]:
    rows = read_rows(path)
    header = next(rows, [""])
    if header[0].lower() != "name":
        columns = find_columns(header, ("query", "reference", "ani"), "pairs")
        return from_pairs([[row[column] for column in columns] for row in rows])
    check_count(len(header) - 1)
    named = [(row[0], [percent(cell) for cell in row[1:]]) for row in rows]
    if [name for name, _ in named] != header[1:]:
        raise ValueError("the matrix must have the same genomes, in order, as rows and columns")
    return header[1:], [row for _, row in named]


def draw(names: list[str], matrix: Matrix) -> Figure:
    """The matrix has NaN for a pair with no ANI."""
    ani = numpy.array(matrix)
    floor = min(99.0, numpy.floor(numpy.nanmin(ani)))
    distances = 100 - numpy.nan_to_num(ani, nan=floor - 5)
    tree = hierarchy.linkage(squareform(distances, checks=False), method="average")

    side = min(20, 5 + 0.14 * len(names))
    figure = Figure(figsize=(side + 2, side + 1.5))
    grid = figure.add_gridspec(
        2, 2, width_ratios=(30, 1), height_ratios=(1, 6), hspace=0.01, wspace=0.04
    )
    top, heat, scale = (figure.add_subplot(grid[cell]) for cell in ((0, 0), (1, 0), (1, 1)))
    sys.setrecursionlimit(4 * MOST_GENOMES)
    order = hierarchy.dendrogram(tree, ax=top, no_labels=True, link_color_func=lambda _: "0.3")[
        "leaves"
    ]
    top.set_axis_off()
    colours = matplotlib.colormaps["viridis"].with_extremes(bad="0.92")
    image = heat.imshow(
        ani[numpy.ix_(order, order)],
        cmap=colours,
        vmin=floor,
        vmax=100,
        aspect="auto",
        interpolation="nearest",
    )
    figure.colorbar(image, cax=scale, label="ANI (%); grey is no signal")
    labels = short_labels([names[i] for i in order]) if len(names) <= MOST_LABELS else []
    # Names are text, even with dollar signs in them.
    heat.set_xticks(range(len(labels)), labels, rotation=90, fontsize=8, parse_math=False)
    heat.set_yticks(range(len(labels)), labels, fontsize=8, parse_math=False)
    return figure


def plot(path: Path) -> Figure:
    return draw(*read_ani(path))
