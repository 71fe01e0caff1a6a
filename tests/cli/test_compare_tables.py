"""`search`, `pairs` and `cluster` into memory, by way of compare_tables.c."""

import pytest
from c_programs import run_c_program
from sequences import bases, fasta, mutate
from support import seine, write


@pytest.mark.parametrize("ranks", [1, 3])
def test_tables_equal_the_files(dice, ranks):
    roots = [bases(dice, 5000) for _ in range(10)]
    write("x.fa", fasta((f"g{i}", mutate(dice, roots[i % 10], 0.01)) for i in range(40)))
    seine("build", "--no-filter", "--per-record", "-o", "x.seine", "x.fa")
    counts = run_c_program("compare_tables", "x.seine", ranks=ranks)
    assert counts.split() == ["780", "40", "160", "40"]
