"""Public format specimens get their verdicts."""

from support import FIXTURES, read, seine, table


def index_for(path):
    said = seine("query", FIXTURES / "dna.seine", path, code=None).stderr
    return FIXTURES / ("protein.seine" if "look like protein" in said else "dna.seine")


def test_every_specimen(shared):
    specimens = table(read(shared / "specimens/expected.tsv"))
    assert len(specimens) > 50
    for specimen in specimens:
        path, verdict = shared / "specimens" / specimen["file"], specimen["verdict"]
        index = index_for(path)
        queried, screened = (
            seine(*words, index, path, code=None)
            for words in (["query"], ["filter", "-d", "--keep-short", "-a", 9999])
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
        assert seine("query", index, stdin=screened.stdout).stdout == queried.stdout
