"""What the plugin costs a program that gains nothing from it."""

import statistics
from collections.abc import Callable
from typing import Optional

from launch import LENDING, Launcher, Run
from report import Options, Report

MICROSECOND = 1e-6
TWO_CORES = ["-bind-to", "core", "-n", "2"]

# The name that the program prints, the title, and the goal of the ratio.
MESSAGES = [
    ("halo_0.2", "Halo exchange after 0.2 ms of work", 1.02),
    ("halo_1", "... after 1 ms", 1.02),
    ("halo_10", "... after 10 ms", 1.02),
    ("halo_50", "... after 50 ms", 1.02),
    ("large", "A message of 256 MiB", None),
    ("one_sided", "Fetch-and-add on a rank that waits", 1.2),
    ("one_sided_sparse", "... with 1 ms of work before each", 1.2),
]
LATENCIES = [("small", "A message of 8 bytes"), ("allreduce", "`MPI_Allreduce` of one number")]
MOST_ADDED_MICROSECONDS = 0.5

BLOCKING = [
    ("short", "`teams distribute parallel for` over 256 elements"),
    ("sum", "... with a reduction"),
    ("serial", "A region of one thread"),
    ("host", "400,000 elements, after a host loop over as many"),
    ("team", "64 short regions from a host `parallel for`"),
]

LIGHT = [
    ("resident", "48/16 resident patches of 2 MiB, with host updates", (1, 4, 12)),
    ("mapped", "48/16 tasks with 1 MiB in and out", (1, 4, 12)),
    ("busy", "48/0 tasks, while rank 1 has as much host work", (4,)),
]
LIGHT_GOAL = 1.02

Pairs = list[tuple[Run, Run]]


def in_pairs(options: Options, run: Callable[[bool], Run]) -> Pairs:
    """Runs with and without take turns, so a drift affects both alike."""
    return [(run(True), run(False)) for _ in range(pair_count(options))]


def pair_count(options: Options) -> int:
    return 2 * options.repeats + 1


def summary(values: list[float], goal: Optional[float], report: Report) -> list[str]:
    median = statistics.median(values)
    verdict = "" if goal is None else report.goal(median, goal)
    return [f"{median:.3f}", f"{min(values):.3f} to {max(values):.3f}", verdict]


def ratios(pairs: Pairs, name: str) -> list[float]:
    return [ours[name] / theirs[name] for ours, theirs in pairs]


def measure_messages(options: Options, launcher: Launcher, report: Report) -> None:
    programs = {True: launcher.compile("messages"), False: launcher.compile_plain("messages")}
    report.heading(
        "MPI calls",
        "Two ranks with a core each and no tasks, over the same program without the plugin. Two"
        f" nodes are **simulated** by `MPIR_CVAR_NOLOCAL=1`. Median and range of"
        f" {pair_count(options)} pairs of runs.",
    )
    report.table("Figure", "Nodes", "Median", "Range", "Goal")
    for nodes in (1, 2):
        settings = [LENDING, f"MPIR_CVAR_NOLOCAL={nodes - 1}"]
        pairs = in_pairs(options, lambda ours: launcher.run([*TWO_CORES, programs[ours]], settings))
        for name, title, goal in MESSAGES:
            report.row(title, str(nodes), *summary(ratios(pairs, name), goal, report))
        for name, title in LATENCIES:
            added = [(ours[name] - plain[name]) / MICROSECOND for ours, plain in pairs]
            cells = summary(added, MOST_ADDED_MICROSECONDS, report)
            report.row(f"{title}: µs more", str(nodes), *cells)


def measure_blocking(options: Options, launcher: Launcher, report: Report) -> None:
    program = launcher.compile("blocking")
    report.heading(
        "Blocking regions",
        "One rank on `TARGETDART_ANY`, over LLVM's host device, on resident data. The two take"
        f" turns within a run. Median and range of {pair_count(options)} runs.",
    )
    report.table("A step", "Cores", "LLVM, µs", "Median", "Range", "Goal")
    for cores, binding in ((2, "none"), (1, "core")):
        command = ["-bind-to", binding, "-n", "1", program]
        runs = [launcher.run(command) for _ in range(pair_count(options))]
        for name, title in BLOCKING:
            stock = statistics.median(run[f"{name}_stock"] for run in runs) / MICROSECOND
            cells = summary([run[name] for run in runs], 1, report)
            report.row(title, str(cores), f"{stock:.2f}", *cells)


def measure_light(options: Options, launcher: Launcher, report: Report) -> None:
    program = launcher.compile("light")
    report.heading(
        "Light tasks",
        "60 steps of computing tasks on two ranks with a core each, over `TD_POLICY=off`. One sweep"
        f" is bound by memory. Median and range of {pair_count(options)} pairs of runs.",
    )
    report.table("Tasks", "Sweeps", "`off`, ms a task", "Median", "Range", "Goal")
    for shape, title, all_sweeps in LIGHT:
        for sweeps in all_sweeps:
            command = [*TWO_CORES, program, shape, str(sweeps), "60"]
            pairs = in_pairs(
                options,
                lambda ours: launcher.run(command, [LENDING] if ours else ["TD_POLICY=off"]),
            )
            task = statistics.median(off["seconds"] for _, off in pairs) / 60 / 48 * 1000
            cells = summary(ratios(pairs, "seconds"), LIGHT_GOAL, report)
            report.row(title, str(sweeps), f"{task:.2f}", *cells)


GROUPS = {"messages": measure_messages, "blocking": measure_blocking, "light": measure_light}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    for name in names:
        GROUPS[name](options, launcher, report)
