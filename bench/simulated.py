"""The predictive policy on large jobs, under SimGrid."""

from launch import Launcher
from report import Options, Report

RANKS = ("64", "512", "4096")
GOAL = 1.10
LIMIT_SECONDS = 1200

METHOD = """\
**Simulated**, with the policy's own code under SimGrid: links of 100 Gb/s and 2 µs, progress
threads that poll up to 2 ms apart, no earlier phase to learn from, and 64 KiB in and 16 KiB out for
each task. Control messages are those that a rank sends in a step without a task or a result. The
hot spot has 13 to 64 shards on each rank, and their data travels anew in each step."""


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    program = launcher.build / "bench/simulate"
    if not program.exists():
        report.heading("Simulation", "Skipped, because the build has not found SimGrid.")
        return
    report.heading("Simulation", METHOD)
    lines = launcher.output_of([str(program), *RANKS], LIMIT_SECONDS).splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    report.table(*header, "Goal")
    for row in rows:
        report.row(*row, report.goal(float(row[header.index("Time / ideal")]), GOAL))
