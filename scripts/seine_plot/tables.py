"""Reading seine's tables, and making labels of the names in them."""

import csv
import gzip
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

LONGEST_LABEL = 60


def read_rows(path: Path) -> Iterator[list[str]]:
    """The header, and then rows of its width. Tables that were joined repeat their header."""
    header: list[str] = []
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        lines = csv.reader(file, delimiter="\t")
        for line in lines:
            row = [cell.strip() for cell in line]
            if not any(row) or row == header:
                continue
            while not header and not row[-1]:
                row.pop()
            header = header or row
            if len(row) < len(header) or any(row[len(header) :]):
                raise ValueError(
                    f"line {lines.line_num} has {len(row)} cells, and the header {len(header)}"
                )
            yield row[: len(header)]


def find_columns(header: list[str], names: Sequence[str], command: str) -> list[int]:
    columns = [cell.lower() for cell in header]
    if not set(names) <= set(columns):
        raise ValueError(
            f"not a table from `seine {command}`: the first line must name the columns "
            f"{', '.join(names[:-1])} and {names[-1]}, separated by tabs"
        )
    return [columns.index(name) for name in names]


def number(cell: str, meaning: str) -> float:
    try:
        if 0 <= float(cell) <= 100:
            return float(cell)
    except ValueError:
        pass
    raise ValueError(f"'{cell}' is not {meaning}")


def short_labels(paths: list[str]) -> list[str]:
    """Without the folder that all share."""
    folder = os.path.commonprefix(paths).rfind("/") + 1
    return [path[folder:][-LONGEST_LABEL:] for path in paths]
