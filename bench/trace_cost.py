"""What TD_TRACE costs a job with tasks of 1 ms."""

import statistics

from launch import Launcher
from report import Options, Report

GOAL = 1.02
FIGURES = {
    "balanced": "1500/1500 tasks of 1 ms, traced over untraced",
    "balanced_cpu": "... in CPU time",
    "one_rank": "3000/0 tasks of 1 ms, traced over untraced",
    "one_rank_cpu": "... in CPU time",
}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    arguments = ["-bind-to", "core", "-n", "2", launcher.compile("tracing")]
    trace = launcher.build / "bench/tracing.paje"
    pairs = [
        (launcher.run(arguments, [f"TD_TRACE={trace}"]), launcher.run(arguments, ["TD_TRACE=off"]))
        for _ in range(options.repeats)
    ]
    report.heading(
        "Tracing",
        "Two ranks are bound to a core each. Each run's time is first divided by the CPU time in"
        f" its own kernels. Median and range of {options.repeats} pairs of runs.",
    )
    report.table("Figure", "Median", "Range", "Goal")
    for name, title in FIGURES.items():
        values = [traced[name] / untraced[name] for traced, untraced in pairs]
        median = statistics.median(values)
        spread = f"{min(values):.3f} to {max(values):.3f}"
        report.row(title, f"{median:.3f}", spread, report.goal(median, GOAL))
