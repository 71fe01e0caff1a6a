#!/usr/bin/env python3
"""Plots speed-up, efficiency and the phase breakdown from `seine bench scaling`."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Run = dict[str, Any]
TASKS = ("build", "query", "pairs")


def series(runs: list[Run], task: str, scaling: str) -> list[Run]:
    return [run for run in runs if (run["task"], run["scaling"]) == (task, scaling)]


def draw_rates(speed_up: Axes, efficiency: Axes, runs: list[Run]) -> None:
    ranks = sorted({run["ranks"] for run in runs})
    for colour, task in enumerate(TASKS):
        strong, weak = (
            [one[0]["seconds"] / run["seconds"] for run in one]
            for one in (series(runs, task, "strong"), series(runs, task, "weak"))
        )
        speed_up.plot(ranks, strong, f"C{colour}o-", label=task)
        efficiency.plot(
            ranks,
            [gain / n for gain, n in zip(strong, ranks)],
            f"C{colour}o-",
            label=f"{task}, strong",
        )
        efficiency.plot(ranks, weak, f"C{colour}s--", label=f"{task}, weak")
    speed_up.plot(ranks, ranks, ":", color="0.5", label="ideal")
    for axes, title in ((speed_up, "Speed-up, fixed input"), (efficiency, "Efficiency")):
        axes.set_xscale("log", base=2)
        axes.set_xticks(ranks, [str(n) for n in ranks])
        axes.set(title=title, xlabel="ranks", ylim=(0, None))
        axes.legend(fontsize=8)


def draw_phases(axes: Axes, runs: list[Run]) -> None:
    strong = [run for task in TASKS for run in series(runs, task, "strong")]
    labels = [f"{run['task']}\n{run['ranks']}" for run in strong]
    below = [0.0] * len(strong)
    axes.set_prop_cycle(color=[colormaps["tab20"](i) for i in range(20)])
    for phase in dict.fromkeys(phase for run in strong for phase in run["phase_seconds"]):
        seconds = [run["phase_seconds"].get(phase, 0) for run in strong]
        axes.bar(labels, seconds, bottom=below, label=phase)
        below = [a + b for a, b in zip(below, seconds)]
    axes.set(title="Slowest rank's time per phase, fixed input", ylabel="seconds")
    axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("scaling.png"))
    arguments = parser.parse_args()
    report = json.loads(arguments.report.read_text())
    figure = Figure(figsize=(15, 4.5), layout="constrained")
    speed_up, efficiency, phases = figure.subplots(1, 3, width_ratios=(2, 2, 3))
    draw_rates(speed_up, efficiency, report["runs"])
    draw_phases(phases, report["runs"])
    figure.suptitle(
        f"seine on {report['backend']} ({report['device']}), threads per rank: {report['threads']}"
    )
    figure.savefig(arguments.output, dpi=110)


if __name__ == "__main__":
    main()
