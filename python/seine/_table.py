"""Tables as dicts of NumPy columns."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Table(dict[str, "NDArray[Any]"]):
    """A command's table, as a dict of NumPy columns that `pandas.DataFrame` takes.

    Numbers are int64 or float64, and text is `str` in an array of objects. Where the command writes
    NA, text is None and a float is NaN. A table that went to a file has no columns.
    """

    _summary_text: str | None = None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the command writes for `--summary`."""
        return dict(json.loads(self._summary_text or "{}"))


class _Numbers:
    """Shows NumPy a column in the library's memory, which lasts as long as any array of it."""

    def __init__(self, owner: object, n_rows: int, dtype: str, address: int) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "shape": (n_rows,),
            "typestr": "=" + dtype,
            "data": (address, False),
        }


def columns_of(native: tuple[object, int, list[tuple[str, str, int]]] | None) -> dict[str, Any]:
    if native is None:
        return {}
    owner, n_rows, described = native
    columns = {}
    for number, (name, dtype, address) in enumerate(described):
        if dtype == "O":
            columns[name] = texts = numpy.empty(n_rows, object)
            _native.fill_texts(owner, number, texts.ctypes.data)
        else:
            columns[name] = numpy.asarray(_Numbers(owner, n_rows, dtype, address))
    return columns


def table_of(native: Any, summary: str | None) -> Table:
    table = Table(columns_of(native))
    table._summary_text = summary
    return table
