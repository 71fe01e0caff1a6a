#!/usr/bin/env python3
"""Draws docs/performance.png from the ratios in docs/performance.md."""

from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
PANELS = (
    ("Whole commands", "Times the peer", "H100 host: times Deacon"),
    ("Kernels", "Times the peer", "H100 kernels: times cuSBF"),
    ("The CPU backend", "Times the peer", "2 CPU threads: times the peer"),
)


def ratios(section: str, column: str) -> dict[str, float]:
    """A column of the section's first table, by each row's first cell."""
    text = PAGE.read_text().split(f"\n## {section}\n")[1]
    table = next(part for part in text.split("\n\n") if part.startswith("|"))
    heading, _, *rows = (line.replace("`", "").split("|")[1:-1] for line in table.splitlines())
    at = heading.index(f" {column} ")
    return {row[0].strip(): float(row[at]) for row in rows if row[at].strip()}


def main() -> None:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    for axes, (section, column, title) in zip(figure.subplots(len(PANELS)), PANELS):
        values = ratios(section, column)
        axes.bar_label(axes.barh(list(values), list(values.values())), padding=3)
        axes.axvline(1, color="0.3", linestyle=":")
        axes.invert_yaxis()
        axes.margins(x=0.1)
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=90)


if __name__ == "__main__":
    main()
