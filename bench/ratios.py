"""Figures that are each formed within one run of a small program, such as imbalance.c."""

import statistics
from dataclasses import dataclass
from typing import Optional

from launch import Launcher
from report import Options, Report


@dataclass(frozen=True)
class Figure:
    title: str
    value: str
    over: Optional[str] = None
    goal: Optional[float] = None

    def of(self, run: dict[str, float]) -> float:
        return run[self.value] / (run[self.over] if self.over else 1)


BENCHMARKS = {
    "imbalance": [
        Figure("200/0 tasks of 5 ms, over 100/100", "one_rank", "balanced", 1.05),
        Figure("... with 1 MiB in and 1 MiB out each", "one_rank_data", "balanced_data", 1.07),
    ],
    "matmul": [
        Figure("Products of 10 ms, 100/100, over plain `parallel for`", "balanced", "plain", 1.05),
        Figure("Products of 10 ms, 200/0, over plain `parallel for`", "one_rank", "plain", 1.10),
    ],
    "waiting": [
        Figure("Share of a core used in `taskwait`", "taskwait", goal=0.05),
        Figure("... in `taskwait`, with three more threads at a barrier", "team", goal=0.05),
        Figure("... in `MPI_Barrier`", "barrier", goal=0.05),
        Figure("... in `MPI_Allreduce`", "allreduce", goal=0.05),
        Figure("... in `MPI_Bcast`", "bcast", goal=0.05),
        Figure("... in `MPI_Recv`", "recv", goal=0.05),
    ],
    "stream": [
        Figure("Stream kernels on resident arrays, over stock LLVM's", "targetdart", "stock", 1.03)
    ],
    "lookup": [
        Figure("Region among a million mapped ranges, over a thousand", "region_many", "region"),
        Figure("... on stock LLVM", "stock_region_many", "stock_region"),
        Figure("`omp_target_is_present`, likewise", "present_many", "present"),
        Figure("... on stock LLVM", "stock_present_many", "stock_present"),
    ],
    # n log n would give 1.3.
    "fragments": [
        Figure("An update among 20,000 remote ranges, over 2,000", "more_ranges", "ranges", 1.3),
        Figure("... in memory", "more_ranges_bytes", "ranges_bytes", 1.3),
        Figure("One of 20,000 updates of one range, over 2,000", "more_updates", "updates", 1.3),
        Figure("... in memory", "more_updates_bytes", "updates_bytes", 1.3),
    ],
}
SETTINGS = {"fragments": ["TD_POLICY=scatter"]}

# These compare with stock LLVM on one rank, whose teams take all cores.
UNBOUND = {"stream", "lookup"}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    report.heading("Single figures", f"Median and range of {options.repeats} runs.")
    report.table("Figure", "Median", "Range", "Goal")
    for name in names:
        program = launcher.compile(name)
        ranks = ["-n", "1"] if name in UNBOUND else ["-bind-to", "core", "-n", "2"]
        runs = [launcher.run([*ranks, program], SETTINGS.get(name, ()))
                for _ in range(options.repeats)]
        for figure in BENCHMARKS[name]:
            values = [figure.of(run) for run in runs]
            median = statistics.median(values)
            goal = "" if figure.goal is None else report.goal(median, figure.goal)
            spread = f"{min(values):.3f} to {max(values):.3f}"
            report.row(figure.title, f"{median:.3f}", spread, goal)
