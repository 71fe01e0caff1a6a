"""Public format specimens get their verdicts."""

from support import FIXTURES, read, seine, table

INDEX = FIXTURES / "dna.seine"


def test_every_specimen(shared):
    specimens = table(read(shared / "specimens/expected.tsv"))
    assert len(specimens) > 50
    for specimen in specimens:
        path, verdict = shared / "specimens" / specimen["file"], specimen["verdict"]
        queried, screened = (
            seine(*words, INDEX, path, code=None)
            for words in (["query"], ["filter", "-d", "-a", 9999])
        )
        assert queried.returncode == screened.returncode
        if queried.returncode:
            assert verdict != "accept", queried.stderr
            assert f"{path}: record" in queried.stderr
            seine("build", "--alphabet", "protein", "-o", "x", path, code=1)
            continue
        rows = table(queried.stdout)
        assert verdict != "refuse", path
        assert (len(rows), sum(int(row["length"]) for row in rows)) == (
            int(specimen["records"]),
            int(specimen["bases"]),
        ), path
        assert seine("query", INDEX, stdin=screened.stdout).stdout == queried.stdout
