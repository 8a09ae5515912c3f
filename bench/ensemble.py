"""Ensembles on the CPU: the paper's scaling, the time beside xargs, and balance across ranks."""

import os
import random
import shlex
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from launch import BenchmarkError, Launcher
from report import Options, Report

CPUS = len(os.sched_getaffinity(0))
COUNTS = (1, 2, 4, 8, 16, 32, 64)
THREAD_LIMITS = (32, 1024)
SAMPLES = {"lookup": 60_000, "compute": 120_000}

# The title, the program, its lines, and the goal for the ensemble's time over that of xargs.
RACES = [
    ("1,000 short instances, serial", "sleeper", ["0"] * 1000, 1 / 3),
    ("1,000 short instances, OpenMP", "instance", [f"compute {n} 50" for n in range(1000)], 1 / 3),
    ("4 long instances", "instance", [f"compute {n} 2000000" for n in range(4)], 1.05),
]

RANKS, AT_ONCE, BALANCE_GOAL = 4, 4, 1.10


def uneven_lengths() -> list[int]:
    generator = random.Random(1)
    return [round(generator.expovariate(1 / 40)) for _ in range(600)]


# In milliseconds.
LOADS = {
    "16 of 1 s": [1000] * 16,
    "600 of random length, 40 ms on average": uneven_lengths(),
    "4 of 1.5 s, then 900 of 20 ms": [1500] * 4 + [20] * 900,
    "500 of no length, then 48 of 0.5 s": [0] * 500 + [500] * 48,
}


class Programs:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.file = launcher.build / "bench/ensemble.txt"

    def ensemble(self, name: str, lines: Sequence[str]) -> list[str]:
        """Writes the argument file, and returns the command that runs it."""
        program = self.launcher.compile(name, ["--ensemble"], "-ensemble")
        self.file.write_text("".join(f"{line}\n" for line in lines))
        return [program, "-f", str(self.file)]

    def xargs(self, name: str) -> list[str]:
        """The command that runs the same file, with a plain build by the same clang."""
        output_of, build = self.launcher.output_of, self.launcher.build
        words = shlex.split(output_of([str(build / "bin/targetdart-cc"), "--showme"]))
        flags = [word for word in words if word.startswith(("-idirafter", "-L", "-Wl,-rpath"))]
        source, program = Path(__file__).with_name(f"{name}.c"), str(build / "bench" / name)
        openmp = ["-fopenmp"] if "pragma omp" in source.read_text() else []
        output_of([words[0], "-O2", *openmp, *flags, str(source), "-o", program])
        xargs = ["xargs", "-a", str(self.file), "-L", "1", "-P", str(CPUS)]
        return ["env", "OMP_NUM_THREADS=1", *xargs, program]

    def timed(self, command: list[str]) -> tuple[float, list[str]]:
        start = time.perf_counter()
        output = self.launcher.output_of(command)
        return time.perf_counter() - start, output.splitlines()


def add_figure(report: Report, title: str, values: list[float], goal: float) -> None:
    median = statistics.median(values)
    spread = f"{min(values):.3f} to {max(values):.3f}"
    report.row(title, f"{median:.3f}", spread, report.goal(median, goal))


def measure_scaling(programs: Programs, report: Report) -> None:
    report.heading(
        "Scaling on the CPU",
        f"The paper's T1·N/TN, where N instances run at once, on {CPUS} CPU cores and **no GPU**."
        " One instance already has a thread for each core, so a value near 1 means that running"
        " many at once loses nothing. Times leave out the start of the process. One run each, and"
        " the median of three for T1.",
        3,
    )
    report.table("Program", "Thread limit", "T1 in ms", *(f"N={count}" for count in COUNTS))

    def seconds(lines: list[str], limit: int) -> float:
        command = programs.ensemble("instance", lines)
        runs = range(3 if len(lines) == 1 else 1)
        flags = ["-n", str(len(lines)), "-t", str(limit)]
        return statistics.median(programs.timed(command + flags)[0] for _ in runs)

    for kind in SAMPLES:
        for limit in THREAD_LIMITS:
            start = seconds(["compute 0 0"], limit)
            times = [
                seconds([f"{kind} {seed} {SAMPLES[kind]}" for seed in range(count)], limit) - start
                for count in COUNTS
            ]
            ratios = (f"{times[0] * count / own:.2f}" for count, own in zip(COUNTS, times))
            report.row(f"`{kind}`", str(limit), f"{1000 * times[0]:.0f}", *ratios)


def measure_races(programs: Programs, options: Options, report: Report) -> None:
    report.heading(
        "Beside xargs",
        f"The whole time of an ensemble with default options, over that of `xargs -P {CPUS}` with"
        f" a plain build and one thread a process. Median and range of {options.repeats} runs.",
        3,
    )
    report.table("Instances", "Median", "Range", "Goal")
    for title, name, lines, goal in RACES:
        if options.match not in title:
            continue
        ensemble, xargs = programs.ensemble(name, lines), programs.xargs(name)
        ratios = []
        for _ in range(options.repeats):
            (own, output), (other, expected) = programs.timed(ensemble), programs.timed(xargs)
            is_timeless = name != "sleeper"
            if len(output) != len(lines) or (is_timeless and sorted(output) != sorted(expected)):
                raise BenchmarkError(f"the output differs from that of xargs: {title}")
            ratios.append(own / other)
        add_figure(report, title, ratios, goal)


def measure_balance(programs: Programs, options: Options, report: Report) -> None:
    report.heading(
        "Across ranks",
        f"**Sleeping** instances on {RANKS} ranks of one node, with `-n {AT_ONCE}`. The time from"
        " the first start to the last end, over that of an even division. Median and range of"
        f" {options.repeats} runs.",
        3,
    )
    report.table("Instances", "Median", "Range", "Goal")
    for title, lengths in LOADS.items():
        if options.match not in title:
            continue
        command = [programs.launcher.mpiexec, "-bind-to", "none", "-n", str(RANKS)]
        command += [*programs.ensemble("sleeper", list(map(str, lengths))), "-n", str(AT_ONCE)]
        ideal = max(sum(lengths) / (RANKS * AT_ONCE), max(lengths)) / 1000
        ratios = []
        for _ in range(options.repeats):
            times = [float(word) for line in programs.timed(command)[1] for word in line.split()]
            ratios.append((max(times) - min(times)) / ideal)
        add_figure(report, title, ratios, BALANCE_GOAL)


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    report.heading("Ensembles", "Of `bench/instance.c` and `bench/sleeper.c`.")
    programs = Programs(launcher)
    if options.match in "scaling":
        measure_scaling(programs, report)
    measure_races(programs, options, report)
    measure_balance(programs, options, report)
