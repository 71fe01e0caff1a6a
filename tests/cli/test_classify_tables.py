"""`classify` from memory into memory, by way of classify_tables.c."""

import subprocess

import pytest
from seeded_kraken import classify, reads_called_at, with_distributions
from support import (
    AS_OWN_HOST,
    BACKEND,
    BUILD,
    MPIRUN,
    PATIENCE,
    ROOT,
    environment,
    fasta,
    need,
    read,
    table,
    write,
)


@pytest.mark.parametrize("ranks", [1, 2])
def test_tables_equal_the_files(dice, ranks):
    need("mpicc")
    if b"san.so" in (BUILD / "libseine.so").read_bytes():
        pytest.skip("a sanitized library needs a sanitized program")
    letters = [one for _, one in reads_called_at(dice, {111: 24, 120: 30, 100: 10, 0: 4})]
    letters[3], letters[4] = "", letters[4][:50] + "N" * 3 + letters[4][53:]
    files = [write(f"{m}.fa", fasta(enumerate(letters[m::2], 1))) for m in (0, 1)]
    outputs = ["--report", "report.txt", "--abundance", "a.tsv"]
    lines = classify("--paired", *files, *outputs, db=with_distributions()).stdout.decode()

    letters[4] = letters[4].replace("NNN", "\n-.* ")
    flags = [f"-I{ROOT}/src/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lseine"]
    subprocess.run(
        ["mpicc", ROOT / "tests/cli/classify_tables.c", "-o", "tables", *flags], check=True
    )
    wrapper = AS_OWN_HOST if BACKEND == "cuda" else []
    done = subprocess.run(
        [*MPIRUN, "-n", str(ranks), *wrapper, "./tables", BACKEND, "db", *letters],
        env=environment(mpi=True),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    calls, report, abundances, alone = map(table, done.stdout.split("\n\n")[:4])
    assert [
        [row["name"], row["taxid"], f"{row['length']}|{row['mate_length']}", row["hits"]]
        for row in calls
    ] == [line.split("\t")[1:] for line in lines.splitlines()]
    assert [list(row.values())[2:] for row in report] == [
        [cell.strip() for cell in line.split("\t")[1:]]
        for line in read("report.txt").decode().splitlines()
    ]
    assert abundances == [{"sample": "reads", **row} for row in table(read("a.tsv"))]
    assert [list(row.values()) for row in alone] == [["first", "111", "100", "0", "111:66"]]
