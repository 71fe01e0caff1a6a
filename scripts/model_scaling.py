#!/usr/bin/env python3
"""Models a sharded build on many GPUs from the counts of `seine bench scaling`, as two tables,
or with --classify the classification of reads against a large Kraken 2 table, as one."""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Run = dict[str, Any]

BASES, DISTINCT_KMERS = 400e9, 100e9
# That many k-mers take a minimizer of 22 rather than the benchmark's 19, and so shorter runs.
MORE_RUNS = (31 - 19 + 2) / (31 - 22 + 2)
MARKER_BYTES_PER_BASE, FILTER_BYTES_PER_KMER, BASES_PER_ROUND = 0.1, 2.65, 17.7e6

# Measured with one GPU, in bases a second; docs/scaling.md says how.
READING, COUNTING, ROUTING, INSERTING, FINDING_CROWDED = 18.3e9, 1091e9, 63e9, 76e9, 169e9
WRITTEN_BYTES_PER_SECOND, START_SECONDS = 2.1e9, 1.2
# Assumed.
SENT_BYTES_PER_SECOND, ROUND_SECONDS = 25e9, 3e-4


RUN_BYTES, HASH_BYTES, ANSWER_BYTES = 16, 8, 2
# A build passes over its bases three times, and reduces two rows of 256 KiB to count k-mers.
PASSES, COUNTING_BYTES = 3, 1 << 20


@dataclass
class Counts:
    """What a build does for each base. It also looks up a fixed number of random k-mers."""

    runs: float
    hashes: float
    written: float
    probes: float


def counted(run: Run) -> Counts:
    bases = run["inserted_symbols"]
    probes = run["hashed_kmers"] - PASSES * bases
    return Counts(
        runs=run["served_runs"] / (bases + probes),
        hashes=run["served_hashes"] / bases,
        written=run["output_bytes"] / bases,
        probes=probes,
    )


def bytes_sent(counts: Counts, ranks: int, bases: float, distinct: float) -> float:
    """By one rank, which keeps its own share of what it routes."""
    routed = bases * (counts.runs * RUN_BYTES + counts.hashes * HASH_BYTES)
    routed += counts.probes * counts.runs * (RUN_BYTES + ANSWER_BYTES)
    crowded_map = distinct * FILTER_BYTES_PER_KMER / 256
    return (routed / ranks + 2 * crowded_map) * (1 - 1 / ranks) + COUNTING_BYTES


def print_check(small: Run, large: Run) -> None:
    ranks, bases, counts = large["ranks"], large["inserted_symbols"], counted(small)
    rows = {
        "MB sent by a rank": (
            bytes_sent(counts, ranks, bases, bases) / 1e6,
            large["exchanged_bytes"] / ranks / 1e6,
        ),
        "seconds": (small["seconds"] * small["ranks"] / ranks, large["seconds"]),
    }
    print(f"| On {ranks} ranks | Modelled from {small['ranks']} | Measured |\n|---|---|---|")
    for name, (model, real) in rows.items():
        print(f"| {name} | {model:.2f} | {real:.2f} |")


def gpu_seconds(run: Run, ranks: int, file_system_rate: float) -> dict[str, float]:
    """No step is taken to overlap another."""
    counts, bases = counted(run), BASES / ranks
    counts.runs *= MORE_RUNS
    routing = MORE_RUNS * (1 / ROUTING + 1 / INSERTING)
    sending = bytes_sent(counts, ranks, BASES, DISTINCT_KMERS) / SENT_BYTES_PER_SECOND
    written = DISTINCT_KMERS * counts.written + (BASES - DISTINCT_KMERS) * MARKER_BYTES_PER_BASE
    return {
        "Start": START_SECONDS,
        "Read": bases / READING,
        "Kernels": bases * (1 / COUNTING + routing + (PASSES - 1) / FINDING_CROWDED),
        "Exchange": sending + 2 * bases / BASES_PER_ROUND * ROUND_SECONDS,
        "Write": written / min(ranks * WRITTEN_BYTES_PER_SECOND, file_system_rate),
    }


def print_model(run: Run, slow_rate: float) -> None:
    names = [*gpu_seconds(run, 8, slow_rate), "Total", f"If writes total {slow_rate / 1e9:g} GB/s"]
    print(f"| GPUs | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for ranks in (8, 16, 32, 64):
        steps = list(gpu_seconds(run, ranks, float("inf")).values())
        cells = [*steps, sum(steps), sum(gpu_seconds(run, ranks, slow_rate).values())]
        print(f"| {ranks} | {' | '.join(f'{cell:.1f}' for cell in cells)} |")


GIB = 1 << 30
TABLE_BYTES, READ_BASES = 644 * GIB, 300e9
# Measured with one GPU, in bytes or bases a second; docs/scaling.md says how.
LOADING, CLASSIFYING = 39e9, 11.2e9
# For pairs of 150 bases.
LOOK_UPS_PER_BASE, LINE_BYTES_PER_BASE = 0.26, 114 / 300
# As src/classify has them: a look-up with its answer, and one that waits for its turn.
EXCHANGED_BYTES, LOOK_UPS_PER_ROUND = 8 + 4, 1 << 23
WAITING_BYTES, WAITING_SHARE = 9, 1 - 1 / 16 - 1 / 5


def sweeps_of(ranks: int, gpu_bytes: int) -> int:
    """How often each rank reads the whole table; 0 if the ranks can hold it between them."""
    if TABLE_BYTES / ranks <= gpu_bytes:
        return 0
    waiting = READ_BASES / ranks * LOOK_UPS_PER_BASE * WAITING_BYTES
    return math.ceil(waiting / (WAITING_SHARE * gpu_bytes))


def classify_seconds(ranks: int, sweeps: int, file_system_rate: float) -> dict[str, float]:
    """No step is taken to overlap another."""
    bases = READ_BASES / ranks
    look_ups = bases * LOOK_UPS_PER_BASE
    sending = look_ups * EXCHANGED_BYTES * (1 - 1 / ranks) / SENT_BYTES_PER_SECOND
    lines = READ_BASES * LINE_BYTES_PER_BASE
    return {
        "Start": START_SECONDS,
        "Table": TABLE_BYTES * max(sweeps * ranks, 1) / min(ranks * LOADING, file_system_rate),
        "Classify": bases / CLASSIFYING,
        "Exchange": 0 if sweeps else sending + look_ups / LOOK_UPS_PER_ROUND * ROUND_SECONDS,
        "Write": lines / min(ranks * WRITTEN_BYTES_PER_SECOND, file_system_rate),
    }


def print_classify_model(slow_rate: float) -> None:
    steps = classify_seconds(8, 0, slow_rate)
    names = ["GPUs", "Placement", *steps, "Total", f"If files give {slow_rate / 1e9:g} GB/s"]
    print(f"| {' | '.join(names)} |\n{'|---' * len(names)}|")
    for ranks, gib in ((8, 139), (16, 78), (8, 78), (1, 139)):
        sweeps = sweeps_of(ranks, gib * GIB)
        fast = list(classify_seconds(ranks, sweeps, float("inf")).values())
        cells = [*fast, sum(fast), sum(classify_seconds(ranks, sweeps, slow_rate).values())]
        placement = f"turns, {sweeps} sweeps" if sweeps else "sharded"
        print(f"| {ranks} of {gib} GiB | {placement} | {' | '.join(f'{c:.1f}' for c in cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("report", type=Path, nargs="?")
    what.add_argument("--classify", action="store_true")
    parser.add_argument("--file-system", type=float, default=20, metavar="GB_PER_SECOND")
    arguments = parser.parse_args()
    if arguments.classify:
        print_classify_model(arguments.file_system * 1e9)
        return
    runs = [
        run
        for run in json.loads(arguments.report.read_text())["runs"]
        if (run["task"], run["scaling"], run["placement"]) == ("build", "strong", "sharded")
    ]
    if not runs:
        parser.error("the report has no sharded build; run the benchmark on several ranks")
    print_check(runs[0], runs[-1])
    print()
    print_model(runs[-1], arguments.file_system * 1e9)


if __name__ == "__main__":
    main()
