"""Two hosts on TCP, with a link on which moving a task may or may not pay."""

import statistics
from pathlib import Path

from launch import Launcher
from report import Options, Report

HOSTS = str(Path(__file__).resolve().parent.parent / "test/network/Inputs/hosts")
GOAL = 1.03
KIB = 1024

# The link, the steps, the tasks of a step, their bytes in and out, and whether results stay.
CASES = [
    ("20mbit", 10, 20, 256 * KIB, 8, False),
    ("20mbit", 10, 20, 8, 256 * KIB, False),
    ("20mbit", 1, 200, 256 * KIB, 256 * KIB, False),
    ("20mbit", 1, 200, 8, 256 * KIB, True),
    ("200mbit", 10, 20, 1024 * KIB, 1024 * KIB, False),
    ("20mbit", 10, 20, 8, 8, False),
    ("fast", 10, 20, 256 * KIB, 256 * KIB, False),
]


def size_text(size: int) -> str:
    return f"{size // KIB} KiB" if size >= KIB else f"{size} B"


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    def seconds(link: str, policy: str, arguments: list[str]) -> float:
        command = ["env", f"TD_POLICY={policy}", HOSTS, f"fast,{link}", launcher.mpiexec, "-n", "2"]
        output = launcher.output_of([*command, launcher.compile("network"), *arguments])
        return float(output.split()[-1])

    report.heading(
        "Slow links",
        "Two network namespaces with a core each talk over TCP, through a link that `tc` limits."
        " Rank 0 creates all tasks, of 5 ms, and the time includes finding out about the link."
        f" Median and range of {options.repeats} pairs of runs.",
    )
    report.table("Link", "Tasks", "In", "Out", "Over `TD_POLICY=off`", "Range", "Goal")
    for link, steps, tasks, bytes_in, bytes_out, is_resident in CASES:
        arguments = [str(int(value)) for value in (steps, tasks, bytes_in, bytes_out, is_resident)]
        ratios = [
            seconds(link, "predictive", arguments) / seconds(link, "off", arguments)
            for _ in range(options.repeats)
        ]
        median = statistics.median(ratios)
        report.row(
            link.replace("mbit", " Mbit/s").replace("fast", "unlimited"),
            f"{steps} x {tasks}",
            size_text(bytes_in),
            size_text(bytes_out) + (", resident" if is_resident else ""),
            f"{median:.3f}",
            f"{min(ratios):.3f} to {max(ratios):.3f}",
            report.goal(median, GOAL),
        )
