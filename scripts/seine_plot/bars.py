"""The composition of samples as stacked bars."""

from collections.abc import Sequence
from typing import NamedTuple

import matplotlib
import numpy
from matplotlib.figure import Figure

DEFAULT_TOP = 12
MOST_LABELS = 200
# Grey is kept for what has no colour of its own, from the bottom of a bar to its top.
GREYS = ("0.55", "0.75", "0.92")


class Layer(NamedTuple):
    label: str
    percentages: list[float]  # one for each sample


def draw(
    samples: list[str], layers: list[Layer], top: int, axis_label: str, rest: Sequence[Layer] = ()
) -> Figure:
    """The `top` largest layers get colours. Above them are the others as one, and then `rest`."""
    layers = sorted(layers, key=lambda layer: -sum(layer.percentages))
    # The strong colours come first.
    palette = matplotlib.colormaps["tab20"]
    colours = [palette(i) for i in (*range(0, 20, 2), *range(1, 20, 2)) if i not in (14, 15)]
    others = [layer.percentages for layer in layers[top:]]
    label = "1 other" if len(others) == 1 else f"{len(others)} others"
    grey = [Layer(label, [sum(shares) for shares in zip(*others)]), *rest]
    shown = [
        (layer, colour)
        for layer, colour in (*zip(layers[:top], colours), *zip(grey, GREYS))
        if any(layer.percentages)
    ]

    figure = Figure(figsize=(min(30, 2 + 0.3 * len(samples)), 5))
    axes = figure.add_subplot()
    bottoms, bars = numpy.zeros(len(samples)), []
    for layer, colour in shown:
        bars.append(axes.bar(range(len(samples)), layer.percentages, 0.85, bottoms, color=colour))
        bottoms = bottoms + layer.percentages
    names = samples if len(samples) <= MOST_LABELS else []
    # Names are text, even with dollar signs or a leading underscore in them.
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8, parse_math=False)
    axes.set(ylabel=axis_label, ylim=(0, 100), xlim=(-0.6, len(samples) - 0.4))
    legend = axes.legend(
        bars[::-1], ["layer"] * len(bars), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text, (layer, _) in zip(legend.get_texts(), shown[::-1]):
        text.set(text=layer.label, parse_math=False, fontsize=8)
    return figure
