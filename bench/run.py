"""Runs the benchmarks on two ranks, each bound to a core, and prints their figures.

Each figure is formed within one run of a program; the table gives its median over the runs.
"""

import argparse
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional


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
    "overhead": [Figure("Empty deferred region, over stock LLVM's", "targetdart", "stock")],
    "stream": [
        Figure("Stream kernels on resident arrays, over stock LLVM's", "targetdart", "stock", 1.03)
    ],
    "lookup": [
        Figure("Region among a million mapped ranges, over a thousand", "region_many", "region"),
        Figure("... on stock LLVM", "stock_region_many", "stock_region"),
        Figure("`omp_target_is_present`, likewise", "present_many", "present"),
        Figure("... on stock LLVM", "stock_present_many", "stock_present"),
    ],
}

# These compare with stock LLVM on one rank. Its helper threads would take 200 us a region on one
# core, and its teams take all cores.
UNBOUND = {"overhead", "stream", "lookup"}


def measure(name: str, options: argparse.Namespace) -> list[dict[str, float]]:
    program = options.build / "bench" / name
    program.parent.mkdir(exist_ok=True)
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run([options.build / "bin/targetdart-cc", "-O2", source, "-o", program], check=True)
    ranks = ["-n", "1"] if name in UNBOUND else ["-n", "2", "-bind-to", "core"]
    runs = []
    for _ in range(options.runs):
        output = subprocess.check_output([options.mpiexec, *ranks, program.resolve()], text=True)
        runs.append({key: float(value) for key, value in map(str.split, output.splitlines())})
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    options = parser.parse_args()
    if options.runs < 1 or not set(options.names) <= set(BENCHMARKS):
        parser.error(f"give at least one run, and names among: {', '.join(BENCHMARKS)}")

    print("| Figure | Median | Range | Goal |\n|---|---|---|---|")
    for name in options.names or BENCHMARKS:
        runs = measure(name, options)
        for figure in BENCHMARKS[name]:
            values = [figure.of(run) for run in runs]
            median = statistics.median(values)
            goal = ""
            if figure.goal is not None:
                goal = f"{figure.goal:.2f}" + (" (missed)" if median > figure.goal else "")
            spread = f"{min(values):.3f} to {max(values):.3f}"
            print(f"| {figure.title} | {median:.3f} | {spread} | {goal} |", flush=True)


if __name__ == "__main__":
    main()
