"""Kraken 2 databases: building one, and classifying reads with it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ._arguments import Path, Paths, Progress, Reads, Settings, Size, as_reads, flatten, lasting
from ._session import Opened, Session
from ._table import Table, columns_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Classification(Table):
    """A row for each read or pair: name, taxid, length, mate_length and hits.

    Taxid 0 means unclassified. There are no columns after `output`, `no_read_lines` or `samples`.
    """

    report: Table
    """Kraken's report: a row for each taxon in each sample."""

    abundance: Table
    """Bracken's estimates. It has no columns unless `abundance` was given."""


class KrakenDatabase(Opened):
    """A Kraken 2 database, opened once for any number of calls.

    Paths, sequences, `output` and `progress` are given as to an `Index`.
    """

    def __init__(self, db: Path | None = None, **settings: Unpack[Settings]) -> None:
        """Reads the options and the taxonomy. The table is read at first use.

        As in kraken2, the default is $KRAKEN2_DEFAULT_DB, and a bare name is looked for in
        $KRAKEN2_DB_PATH.
        """
        self._session = Session(settings)
        folder = self._session.run("find_database", {"path": db}).text
        self._session.run("open_database", {"path": lasting(folder)})

    def info(self) -> dict[str, Any]:
        """Gives the options and sizes that `seine info --skip-counts` shows."""
        return dict(json.loads(self._call("describe_database", locals()).text))

    def taxa(
        self,
        *,
        output: Path | None = None,
        use_mpa_style: bool = False,
        report_zero_counts: bool = False,
        progress: Progress | None = None,
    ) -> Table:
        """Reads the whole table and counts its cells for each taxon, as `seine info` does."""
        return self._table("taxa", locals())

    def load(self, *, progress: Progress | None = None) -> None:
        """Reads the table now, and not at its first use."""
        self._call("load_database", locals())

    def classify(
        self,
        *reads: Paths,
        sequences: Reads | None = None,
        mates: Reads | None = None,
        samples: Path | None = None,
        paired: bool = False,
        interleaved: bool = False,
        single: bool = False,
        pool: bool = False,
        no_name_check: bool = False,
        confidence: float | None = None,
        minimum_hit_groups: int | None = None,
        minimum_base_quality: int | None = None,
        quick: bool = False,
        output: Path | None = None,
        no_read_lines: bool = False,
        use_names: bool = False,
        report: Path | None = None,
        use_mpa_style: bool = False,
        report_zero_counts: bool = False,
        report_minimizer_data: bool = False,
        classified_out: Path | None = None,
        unclassified_out: Path | None = None,
        extract: int | Iterable[int] | None = None,
        extract_except: int | Iterable[int] | None = None,
        abundance: bool | Path = False,
        abundance_report: Path | None = None,
        level: str | None = None,
        min_reads: int | None = None,
        read_length: int | None = None,
        suffix: str | None = None,
        resume: bool = False,
        summary: Path | None = None,
        progress: Progress | None = None,
    ) -> Classification:
        """Names the taxon of each read or pair, as Kraken 2 does, and counts each taxon's reads.

        `mates` are the second reads of `sequences`, in the same order. `abundance=True` adds
        Bracken's estimates to the result, and a path also writes them there.
        """
        result = self._call(
            "classify",
            locals(),
            reads=flatten(reads),
            sequences=as_reads(sequences),
            mates=as_reads(mates),
            abundance=None if isinstance(abundance, bool) else abundance,
            wants_abundances=bool(abundance),
            # As in kraken2, a dash asks for no lines.
            output=None if output == "-" else output,
            no_read_lines=no_read_lines or output == "-",
        )
        calls = Classification(columns_of(result.items[0]))
        calls.report, calls.abundance = (Table(columns_of(one)) for one in result.items[1:])
        calls._summary_text = result.summary
        return calls


def build_kraken(
    *references: Paths,
    output: Path,
    taxonomy: Path,
    taxids: Paths | None = None,
    list: Paths | None = None,
    skip_unmapped: bool = False,
    protein: bool = False,
    no_masking: bool = False,
    kmer_len: int | None = None,
    minimizer_len: int | None = None,
    minimizer_spaces: int | None = None,
    load_factor: float | None = None,
    max_size: Size | None = None,
    read_lengths: Iterable[int] | None = None,
    summary: Path | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> dict[str, Any]:
    """Builds a database for Kraken 2, Bracken and `classify` in a folder, and gives the summary.

    An empty `read_lengths` leaves out Bracken's distributions.
    """
    options = {**locals(), "references": flatten(references)}
    del options["settings"], options["progress"]
    with closing(Session(settings)) as session:
        return dict(json.loads(session.run("build_kraken", options, progress).summary))
