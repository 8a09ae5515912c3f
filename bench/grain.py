"""The smallest computing task that still balances on two ranks."""

from typing import Optional

import plots
from launch import Launcher
from report import JUDGED, Options, Report
from scenarios import Scenario
from trials import medians

SIZES = (10, 20, 50, 100, 200, 500)  # microseconds
WORK = 600_000  # microseconds, on both ranks together
EFFICIENCY = 0.9
GOAL = 50

TITLE = "Smallest task that balances"
METHOD = f"""\
Two ranks are bound to a core each. Rank 0 creates {WORK / 1e6:g} s of computing tasks, with 64
bytes in and 64 out, and rank 1 none. Each policy's column is its efficiency: the time of the same
work as a plain, evenly split loop in the same run, over its own. The moved tasks are those of
`{JUDGED}`."""


def smallest(efficiencies: dict[int, float]) -> Optional[int]:
    """The least size from which on all are efficient."""
    failed = max((size for size, value in efficiencies.items() if value < EFFICIENCY), default=0)
    return min((size for size in efficiencies if size > failed), default=None)


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    sizes = [size for size in SIZES if options.match in f"{size} µs"]
    if not sizes:
        return
    report.heading(TITLE, METHOD)
    report.table("Task", "Tasks", *options.policies, "Moved")
    repeats = {policy: options.repeats_of(policy) for policy in options.policies}
    rows = {}
    for size in sizes:
        scenario = Scenario(f"{size} µs", 2, f"--compute --bytes=64 0:{WORK // size}x{size}")
        results = medians(scenario, repeats, launcher, binds=True)
        rows[scenario.title] = {policy: run["ratio"] for policy, run in results.items()}
        cells = [f"{1 / run['ratio']:.1%}" for run in results.values()]
        moved = f"{results[JUDGED]['moved']:.0f}" if JUDGED in results else ""
        report.row(scenario.title, str(WORK // size), *cells, moved)
    if JUDGED in repeats and len(sizes) == len(SIZES):
        least = smallest({size: 1 / rows[f"{size} µs"][JUDGED] for size in sizes})
        found = "none of these" if least is None else f"{least} µs"
        report.paragraph(
            f"The smallest task that `{JUDGED}` balances at {EFFICIENCY:.0%} efficiency: {found}."
            f" The goal of {GOAL} µs is {report.verdict(least is not None and least <= GOAL)}."
        )
    axis = f"Time over a plain, balanced loop (the goal is {EFFICIENCY:.0%} efficiency)"
    report.plot("grain", TITLE, plots.ratios(TITLE, axis, rows, 1 / EFFICIENCY))
