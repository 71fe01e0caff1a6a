"""Indexes, and the commands that make and use them."""

from __future__ import annotations

import builtins
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy

from ._arguments import (
    Genomes,
    Letters,
    Parameters,
    Path,
    Paths,
    Progress,
    Reads,
    Settings,
    as_genomes,
    as_reads,
    flatten,
    is_one,
    lasting,
)
from ._session import Opened, Session
from ._table import Table

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack


class Index(Opened):
    """An index, opened once for any number of calls.

    Arguments without a keyword are always paths. Sequences in memory go to `sequences`, as one
    `str` or `bytes`, an iterable of them, or a mapping from names to them. A method that gives a
    table writes it to `output` instead, if that is given. `progress(phase, done, total)` is called
    about ten times a second. The other keywords are the options of the command of the same name.
    """

    summary: dict[str, Any]
    """The summary of the `build` that made this index. It is empty for an index that was opened."""

    def __init__(self, path: Path, **settings: Unpack[Settings]) -> None:
        """Reads the parameters and the list of genomes. The rest is read at first use."""
        self.summary = {}
        self._session = Session(settings)
        self._session.run("open_index", {"path": lasting(path)})

    def info(self) -> dict[str, Any]:
        """Gives the parameters and sizes that `seine info` shows."""
        return dict(json.loads(self._call("describe_index", locals()).text))

    def genomes(self) -> Table:
        """Gives a row for each genome, as `seine info --genomes` does."""
        return self._table("genomes", locals())

    def verify(self, *, progress: Progress | None = None) -> None:
        """Checks every byte of the file, and raises ValueError if it is damaged."""
        self._call("verify", locals())

    def load(self, *, progress: Progress | None = None) -> None:
        """Reads the filter now, and not at its first use."""
        self._call("load_index", locals())

    def save(self, path: Path, *, progress: Progress | None = None) -> None:
        """Writes the index to a file."""
        self._call("save", locals())

    @overload
    def contains(self, sequences: Letters) -> NDArray[numpy.bool_]: ...  # type: ignore[overload-overlap, unused-ignore]
    @overload
    def contains(  # type: ignore[overload-overlap]
        self, sequences: Mapping[str, Letters]
    ) -> dict[str, NDArray[numpy.bool_]]: ...
    @overload
    def contains(self, sequences: Iterable[Letters]) -> builtins.list[NDArray[numpy.bool_]]: ...
    def contains(self, sequences: Reads) -> Any:
        """Tells for each k-mer of a sequence, in order, whether the index has it.

        A k-mer that spans N, or anything else outside the alphabet, is absent. Several sequences
        give a list of arrays, and a mapping gives a dict. This method takes no paths.
        """
        if is_one(sequences):
            found = self._session.run("contains", {"sequences": ((sequences,), None)}).items
            return numpy.frombuffer(found[0], bool)
        letters, names = as_reads(sequences) or ((), None)
        found = self._session.run("contains", {"sequences": (letters, None)}).items
        arrays = [numpy.frombuffer(hits, bool) for hits in found]
        return arrays if names is None else dict(zip(names, arrays))

    def query(
        self,
        *reads: Paths,
        sequences: Reads | None = None,
        list: Paths | None = None,
        output: Path | None = None,
        bed: Path | None = None,
        with_file: bool = False,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Table:
        """Counts each read's k-mers that are in the index: name, length, kmers and hits."""
        return self._table("query", locals(), reads=flatten(reads), sequences=as_reads(sequences))

    def filter(
        self,
        reads: Path | None = None,
        mates: Path | None = None,
        *,
        deplete: bool = False,
        output: Path | None = None,
        output2: Path | None = None,
        rest: Path | None = None,
        rest2: Path | None = None,
        also: Paths | None = None,
        bins: Path | None = None,
        interleaved: bool = False,
        single: bool = False,
        keep_short: bool = False,
        samples: Path | None = None,
        pool: bool = False,
        suffix: str | None = None,
        resume: bool = False,
        abs_threshold: int | None = None,
        rel_threshold: float | None = None,
        count_low_complexity: bool = False,
        rename: bool = False,
        no_name_check: bool = False,
        no_early_exit: bool = False,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """Writes the reads that match, or with `deplete` the others, and gives the summary.

        Without an output, the reads are only counted. `also` takes the paths of more indexes.
        """
        return dict(json.loads(self._call("filter", locals()).summary))

    def profile(
        self,
        *reads: Paths,
        list: Paths | None = None,
        samples: Path | None = None,
        output: Path | None = None,
        format: Literal["tsv", "kraken", "cami", "wide"] = "tsv",
        name: str | None = None,
        pool: bool = False,
        min_ani: float | None = None,
        all: bool = False,
        taxonomy: Path | None = None,
        taxids: Paths | None = None,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Table:
        """Tells which of the index's genomes a sample holds, and how much of each."""
        return self._table("profile", locals(), reads=flatten(reads))

    def search(
        self,
        *queries: Paths,
        sequences: Genomes | None = None,
        list: Paths | None = None,
        output: Path | None = None,
        format: Literal["tsv", "mash", "matrix"] = "tsv",
        top: int | None = None,
        min_ani: float | None = None,
        min_aligned: float | None = None,
        min_aligned_shorter: float | None = None,
        no_refine: bool = False,
        all: bool = False,
        exhaustive: bool = False,
        short_names: bool = False,
        per_record: bool = False,
        taxonomy: Path | None = None,
        taxids: Paths | None = None,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Table:
        """Finds the index's genomes that are like the queries, with their ANI.

        Each of `sequences` is one query. In a mapping, a name may have a list of contigs.
        """
        return self._table(
            "search", locals(), queries=flatten(queries), sequences=as_genomes(sequences)
        )

    def pairs(
        self,
        *,
        output: Path | None = None,
        format: Literal["tsv", "mash", "phylip", "matrix"] = "tsv",
        top: int | None = None,
        min_ani: float | None = None,
        min_aligned: float | None = None,
        min_aligned_shorter: float | None = None,
        no_refine: bool = False,
        all: bool = False,
        exhaustive: bool = False,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Table:
        """Compares the index's genomes with each other, and gives the ANI of the related pairs."""
        return self._table("pairs", locals())

    def cluster(
        self,
        *,
        output: Path | None = None,
        min_ani: float | None = None,
        min_aligned: float | None = None,
        min_aligned_shorter: float | None = None,
        priority: Path | None = None,
        min_completeness: float | None = None,
        max_contamination: float | None = None,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Table:
        """Chooses representative genomes, and gives each genome's representative."""
        return self._table("cluster", locals())


class BuildOptions(Parameters, Settings, total=False):
    sequences: Genomes
    list: Paths
    output: Path
    exclude: Paths
    blacklist: Paths
    skip_empty: bool
    short_names: bool
    summary: Path
    progress: Progress


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    taken = {name: options.pop(name, None) for name in names}
    return {name: value for name, value in taken.items() if value is not None}


@overload
def build(
    *references: Paths, dry_run: Literal[False] = False, **options: Unpack[BuildOptions]
) -> Index: ...
@overload
def build(*references: Paths, dry_run: Literal[True], **options: Unpack[BuildOptions]) -> str: ...
def build(*references: Paths, dry_run: bool = False, **options: Any) -> Index | str:
    """Builds an index of files and folders, or of `sequences` in memory, and gives it open.

    Without `output`, the index is only in memory. Each file or sequence is one genome, and in a
    mapping a name may have a list of contigs. The other keywords are `list`, `exclude`,
    `blacklist`, `skip_empty`, `short_names`, `summary` and `progress`, and those of `Parameters`
    and `Settings`. With `dry_run`, the result is the text of the plan.
    """
    settings: Any = _take(options, Settings.__annotations__)
    parameters = _take(options, Parameters.__annotations__)
    progress = options.pop("progress", None)
    options.update(
        references=flatten(references),
        sequences=as_genomes(options.get("sequences")),
        parameter_names=tuple(parameters),
        parameter_values=[
            os.fspath(value) if name == "config" else str(value)
            for name, value in parameters.items()
        ],
    )
    session = Session(settings)
    if dry_run:
        with closing(session):
            return session.run("plan", options).text
    index = Index.__new__(Index)
    index._session = session
    index.summary = json.loads(session.run("build", options, progress).summary)
    if options.get("output") is not None:
        session.run("open_index", {"path": lasting(options["output"])})
    return index


def merge(
    *indexes: Paths,
    output: Path,
    remove: Path | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> None:
    """Joins the genomes of index files into one file, which has no filter.

    `remove` is a file that names genomes to leave out, one on each line.
    """
    with closing(Session({"backend": "cpu", **settings})) as session:
        options = {"indexes": flatten(indexes), "output": output, "remove": remove}
        session.run("merge", options, progress)
