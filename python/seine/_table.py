"""Tables as dicts of NumPy columns."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The owner, the number of rows, and each column's name, type and address.
NativeTable = tuple[object, int, list[tuple[str, str, int]]]

# A small table is copied. Each holds mappings of memory, and a process may have only some 65,000.
_LEAST_SHARED_ROWS = 1 << 14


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


def columns_of(native: NativeTable | None, wanted: Iterable[str] | None = None) -> dict[str, Any]:
    """The `wanted` columns, or all."""
    if native is None:
        return {}
    owner, n_rows, described = native
    known = {name: (i, dtype, address) for i, (name, dtype, address) in enumerate(described)}
    columns = {}
    for name in known if wanted is None else [wanted] if isinstance(wanted, str) else wanted:
        if name not in known:
            raise ValueError(f"there is no column {name!r}, only {', '.join(known)}")
        number, dtype, address = known[name]
        if dtype == "O":
            columns[name] = texts = numpy.empty(n_rows, object)
            _native.fill_texts(owner, number, texts.ctypes.data)
        else:
            numbers = numpy.asarray(_Numbers(owner, n_rows, dtype, address))
            columns[name] = numbers if n_rows >= _LEAST_SHARED_ROWS else numbers.copy()
    return columns
