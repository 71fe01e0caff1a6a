"""Speed-up, efficiency and the time of each phase, from the report of `seine bench scaling`."""

import json
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Run = dict[str, Any]
TASKS = ("build", "query", "filter", "pairs")
LINES = {"replicated": "-", "sharded": "--"}


def series(runs: list[Run], task: str, scaling: str, placement: str) -> list[Run]:
    """Every series starts with the one run on one rank."""
    alone, *others = (run for run in runs if run["task"] == task)
    wanted = (scaling, placement)
    return [alone] + [
        run for run in others if (run["scaling"], run["placement"] or "replicated") == wanted
    ]


def draw_rates(speed_up: Axes, efficiency: Axes, runs: list[Run]) -> None:
    ranks = sorted({run["ranks"] for run in runs})
    for colour, task in enumerate(TASKS):
        for placement, line in LINES.items():
            strong, weak = (
                [one[0]["seconds"] / run["seconds"] for run in one]
                for one in (series(runs, task, kind, placement) for kind in ("strong", "weak"))
            )
            label = task if task == "pairs" else f"{task}, {placement}"
            if len(strong) == len(ranks):
                speed_up.plot(ranks, strong, f"C{colour}o{line}", label=label)
                shares = [gain / n for gain, n in zip(strong, ranks)]
                efficiency.plot(ranks, shares, f"C{colour}o{line}")
            if len(weak) == len(ranks):
                efficiency.plot(ranks, weak, f"C{colour}s{line}", markerfacecolor="none", alpha=0.5)
    speed_up.plot(ranks, ranks, ":", color="0.5", label="ideal")
    speed_up.legend(fontsize=8)
    grows = any(run["scaling"] == "weak" for run in runs)
    titles = ("Speed-up, fixed input", "Efficiency" + grows * " (squares: growing input)")
    for axes, title in zip((speed_up, efficiency), titles):
        axes.set_xticks(ranks)
        axes.set(title=title, xlabel="ranks", ylim=(0, None))


def draw_phases(axes: Axes, runs: list[Run]) -> None:
    most = max(run["ranks"] for run in runs)
    shown = [run for run in runs if (run["ranks"], run["scaling"]) == (most, "strong")]
    labels = [f"{run['task']}\n{run['placement'] or ''}" for run in shown]
    below = [0.0] * len(shown)
    axes.set_prop_cycle(color=[colormaps["tab20"](i) for i in range(20)])
    for phase in dict.fromkeys(phase for run in shown for phase in run["phase_seconds"]):
        seconds = [run["phase_seconds"].get(phase, 0) for run in shown]
        axes.bar(labels, seconds, bottom=below, label=phase)
        below = [a + b for a, b in zip(below, seconds)]
    axes.set(title=f"Slowest of {most} ranks, per phase", ylabel="seconds")
    axes.tick_params(axis="x", labelsize=8)
    axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def draw(report: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(15, 4.5), layout="constrained")
    speed_up, efficiency, phases = figure.subplots(1, 3, width_ratios=(2, 2, 3))
    draw_rates(speed_up, efficiency, report["runs"])
    draw_phases(phases, report["runs"])
    figure.suptitle(
        f"seine on {report['backend']} ({report['device']}), threads per rank: {report['threads']}",
        parse_math=False,
    )
    return figure


def plot(path: Path) -> Figure:
    try:
        return draw(json.loads(path.read_bytes()))
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError("not a report from `seine bench scaling`") from error
