"""The Python package of the build, and comparing its tables with the command's."""

import importlib
import math
import re
import sys

import pytest
from support import BACKEND, BUILD, ROOT, environment, is_sanitized, run, table

PACKAGES = BUILD / "python"


def import_package():
    pytest.importorskip("numpy")
    if not (PACKAGES / "seine/_native.abi3.so").exists():
        pytest.skip("this build has no Python package", allow_module_level=True)
    if is_sanitized():
        pytest.skip("a sanitized library needs a sanitized Python", allow_module_level=True)
    sys.path.insert(0, str(PACKAGES))
    return importlib.import_module("seine")


def run_python(script, *arguments, launcher=()):
    """Runs a script in a new interpreter, where BACKEND names the tests' backend."""
    words = [*launcher, sys.executable, "-c", f"BACKEND = {BACKEND!r}\n{script}", *arguments]
    return run(*words, env=environment({"PYTHONPATH": str(PACKAGES)}, mpi=bool(launcher)))


def page_examples():
    """Each block of Python in the manual's page, and the output that follows it."""
    text = (ROOT / "docs/python.md").read_text()
    return re.findall(r"^```python\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", text, re.M | re.S)


def as_lists(columns):
    return {
        name: [None if cell != cell else cell for cell in column.tolist()]
        for name, column in columns.items()
    }


def assert_same_table(columns, text):
    """The file rounds its reals."""
    rows = table(text)
    assert rows and list(columns) == list(rows[0])
    for name, column in as_lists(columns).items():
        assert len(column) == len(rows)
        for value, row in zip(column, rows):
            if isinstance(value, float):
                assert math.isclose(value, float(row[name]), rel_tol=6e-3, abs_tol=6e-5), name
            else:
                assert row[name] == ("NA" if value is None else str(value)), name
