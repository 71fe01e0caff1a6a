"""k-mer filters and genome sketches on GPUs and CPUs.

Open an `Index` or a `KrakenDatabase` once, and call its methods as often as you like. Every command
of the program is here, and its options are keywords: `--min-ani 95` is `min_ani=95`.
"""

from . import _native
from ._arguments import Parameters, Settings
from ._index import Index, build, merge
from ._kraken import Classification, KrakenDatabase, build_kraken
from ._session import SeineWarning, topo
from ._table import Table

__version__: str = _native.version

__all__ = [
    "Classification",
    "Index",
    "KrakenDatabase",
    "Parameters",
    "SeineWarning",
    "Settings",
    "Table",
    "build",
    "build_kraken",
    "merge",
    "topo",
]
