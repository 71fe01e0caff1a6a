"""`classify` from memory into memory, by way of classify_tables.c."""

import pytest
from c_programs import run_c_program
from seeded_kraken import classify, reads_called_at, with_distributions
from sequences import fasta
from support import read, table, write


@pytest.mark.parametrize("ranks", [1, 2])
def test_tables_equal_the_files(dice, ranks):
    letters = [one for _, one in reads_called_at(dice, {111: 24, 120: 30, 100: 10, 0: 4})]
    letters[3], letters[4] = "", letters[4][:50] + "N" * 3 + letters[4][53:]
    files = [write(f"{m}.fa", fasta(enumerate(letters[m::2], 1))) for m in (0, 1)]
    outputs = ["--report", "report.txt", "--abundance", "a.tsv"]
    lines = classify("--paired", *files, *outputs, db=with_distributions()).stdout.decode()

    letters[4] = letters[4].replace("NNN", "\n-.* ")
    output = run_c_program("classify_tables", "db", *letters, ranks=ranks)
    calls, report, abundances, alone = map(table, output.split("\n\n")[:4])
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
