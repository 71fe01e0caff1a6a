"""The command line of `seine plot`. It needs only Python's own library until it draws."""

import argparse
import csv
import importlib
import io
import shlex
import sys
import zlib
from pathlib import Path
from typing import NoReturn

MOST_COLOURS = 18
FORMATS = ("png", "svg", "pdf")
# Each picture is a module with a function `plot`, which takes a path and these options.
PICTURES = {"ani": (), "profile": ("top",), "classify": ("top", "level"), "scaling": ()}

HELP = f"""Draw a heat map of ANI, the composition of samples, or scaling.

Usage: seine plot [OPTIONS] {"|".join(PICTURES)} FILE

ani draws a clustered heat map from the table or the matrix of `seine pairs`.
profile draws a stacked bar for each sample from the table of `seine profile`.
classify does the same from the counts or the abundances of `seine classify --samples`.
scaling draws speed-up, efficiency and phases from the report of `seine bench scaling`.
All need Python with matplotlib, and ani also needs SciPy.

  -o, --output FILE           a PNG, SVG or PDF file [ani.png, profile.png and so on]
      --top N                 how many genomes or taxa get a colour, up to {MOST_COLOURS} [12]
      --level RANK            for classify: a rank's code, such as G [S, or the table's only rank]
  -h, --help                  show this help

Example:
  seine plot classify taxa/samples.counts.tsv --level G -o genera.png
"""


class Parser(argparse.ArgumentParser):
    """Speaks as the other commands do."""

    def format_help(self) -> str:
        return HELP

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"seine: error: {message}\nSee `seine plot --help`.\n")


def fail(message: str) -> NoReturn:
    visible = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    sys.exit(f"seine: error: {visible}")


def main() -> None:
    parser = Parser()
    parser.add_argument("picture", choices=PICTURES)
    parser.add_argument("file", type=Path)
    parser.add_argument("-o", "--output", type=Path)
    parser.add_argument("--top", type=int)
    parser.add_argument("--level")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    picture, path = given.pop("picture"), given.pop("file")
    output = given.pop("output", Path(f"{picture}.png"))
    file_format = output.suffix[1:].lower()
    if file_format not in FORMATS:
        parser.error("the output's name must end in .png, .svg or .pdf")
    if not 1 <= given.get("top", 1) <= MOST_COLOURS:
        parser.error(f"--top must be from 1 to {MOST_COLOURS}")
    for name in given:
        if name not in PICTURES[picture]:
            parser.error(f"{picture} takes no --{name}")

    try:
        module = importlib.import_module(f"{__package__}.{picture}")
    except ModuleNotFoundError as error:
        fail(
            f"this picture needs {error.name}, which Python does not find. Install matplotlib and "
            "SciPy with your package manager, or with: "
            f"{shlex.quote(sys.executable)} -m pip install matplotlib scipy"
        )
    try:
        # Drawn in memory first, so that a failure leaves an earlier picture as it was.
        drawing = io.BytesIO()
        module.plot(path, **given).savefig(
            drawing, format=file_format, dpi=130, bbox_inches="tight"
        )
        output.write_bytes(drawing.getvalue())
    except OSError as error:
        fail(f"{error.filename or path}: {error.strerror or error}")
    except UnicodeError:
        fail(f"{path}: not text in UTF-8, plain or compressed with gzip")
    except (ValueError, EOFError, csv.Error, zlib.error) as error:
        fail(f"{path}: {error}")
