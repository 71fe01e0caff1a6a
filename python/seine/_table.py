"""Tables as dicts of NumPy columns."""

from __future__ import annotations

import json
from collections.abc import Iterator, MutableMapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The owner, the number of rows, and each column's name, type and address.
NativeTable = tuple[object, int, list[tuple[str, str, int]]]

# A smaller table is copied. Each holds mappings of memory, and a process may have only some 65,000.
_LEAST_SHARED_ROWS = 1 << 14

if TYPE_CHECKING:
    _LazyDict = dict
else:

    class _LazyDict(MutableMapping, dict):
        """A dict in which a `partial` is called at its first use, and replaced by the result.

        pandas takes only a real dict. MutableMapping comes first because its methods, unlike those
        of dict, get each value through __getitem__.
        """

        __setitem__, __delitem__, clear = dict.__setitem__, dict.__delitem__, dict.clear
        __contains__, __len__ = dict.__contains__, dict.__len__
        __reversed__, keys = dict.__reversed__, dict.keys

        def __getitem__(self, key: str) -> Any:
            value = dict.__getitem__(self, key)
            if isinstance(value, partial):
                value = self[key] = value()
            return value

        # With dict's own __iter__, `dict(self)` and `self.copy()` would bypass __getitem__.
        def __iter__(self) -> Iterator[str]:
            return dict.__iter__(self)

        def __repr__(self) -> str:
            return repr(dict(self))


class Table(_LazyDict[str, "NDArray[Any]"]):
    """A command's table, as a dict of NumPy columns that `pandas.DataFrame` takes.

    Numbers are int64 or float64, and text is `str` in an array of objects. Where the command writes
    NA, text is None and a float is NaN. A table that went to a file has no columns. A large table
    makes a column of text only when it is first used.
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


def _texts(owner: object, n_rows: int, column: int) -> NDArray[Any]:
    texts = numpy.empty(n_rows, object)
    _native.fill_texts(owner, column, texts.ctypes.data)
    return texts


def columns_of(native: NativeTable | None) -> dict[str, Any]:
    """What a Table holds: arrays, or in a large table functions that make those of text."""
    owner, n_rows, described = native or (None, 0, [])
    is_shared = n_rows >= _LEAST_SHARED_ROWS
    columns: dict[str, Any] = {}
    for column, (name, dtype, address) in enumerate(described):
        if dtype == "O":
            make = partial(_texts, owner, n_rows, column)
            columns[name] = make if is_shared else make()
        else:
            numbers = numpy.asarray(_Numbers(owner, n_rows, dtype, address))
            columns[name] = numbers if is_shared else numbers.copy()
    return columns
