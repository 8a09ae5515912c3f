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
    ("1,000 tiny instances", "sleeper", ["0"] * 1000, 0.5),
    ("1,000 tiny instances with OpenMP", "instance", [f"compute {n} 50" for n in range(1000)], 0.5),
    ("4 long instances with OpenMP", "instance", [f"compute {n} 2000000" for n in range(4)], 1.02),
    ("8 instances in malloc", "library", ["allocate 40000000"] * 8, 1.02),
    ("8 instances in getc", "library", ["read 300000000"] * 8, 1.02),
    ("24 instances that print 15 MB each", "library", ["print 2000000"] * 24, 1.02),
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


def openmp_flags(name: str) -> list[str]:
    return ["-fopenmp"] if "pragma omp" in Path(__file__).with_name(f"{name}.c").read_text() else []


class Programs:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.file = launcher.build / "bench/ensemble.txt"

    def ensemble(self, name: str, lines: Sequence[str]) -> list[str]:
        """Writes the argument file, and returns the command that runs it."""
        program = self.launcher.compile(name, ["--ensemble", *openmp_flags(name)], "-ensemble")
        self.file.write_text("".join(f"{line}\n" for line in lines))
        return [program, "-f", str(self.file)]

    def peers(self, name: str) -> list[list[str]]:
        """xargs and GNU parallel for the same file, with a plain build by the same clang."""
        output_of, build = self.launcher.output_of, self.launcher.build
        words = shlex.split(output_of([str(build / "bin/targetdart-cc"), "--showme"]))
        flags = [word for word in words if word.startswith(("-idirafter", "-L", "-Wl,-rpath"))]
        source, program = Path(__file__).with_name(f"{name}.c"), str(build / "bench" / name)
        output_of([words[0], "-O2", *openmp_flags(name), *flags, str(source), "-o", program])
        common = ["-a", str(self.file), "-P", str(CPUS)]
        return [
            ["env", "OMP_NUM_THREADS=1", *command, *common, program]
            for command in (["xargs", "-L", "1"], ["parallel", "--keep-order", "--colsep", " "])
        ]

    def timed(self, command: list[str]) -> tuple[float, list[str]]:
        start = time.perf_counter()
        output = self.launcher.output_of(command)
        return time.perf_counter() - start, output.splitlines()

    def race(self, command: list[str]) -> tuple[float, int, int]:
        """The time, and the checksum and size of the output, which goes through a pipe."""
        start = time.perf_counter()
        line = f"set -o pipefail; {shlex.join(command)} | cksum"
        checksum, size = self.launcher.output_of(["bash", "-c", line]).split()
        return time.perf_counter() - start, int(checksum), int(size)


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
        "Beside xargs and GNU parallel",
        f"The whole time of an ensemble with default options, over that of `xargs -P {CPUS}` and of"
        f" `parallel -P {CPUS} --keep-order`, with a plain build and one thread a process. All"
        f" write into a pipe. Medians of {options.repeats} runs.",
        3,
    )
    report.table("Instances", "Seconds", "Over xargs", "Range", "Goal", "Over GNU parallel")
    for title, name, lines, goal in RACES:
        if options.match not in title:
            continue
        commands = [programs.ensemble(name, lines), *programs.peers(name)]
        times = []
        for _ in range(options.repeats):
            seconds, checksums, sizes = zip(*map(programs.race, commands))
            if name != "sleeper" and (len(set(sizes)) > 1 or checksums[0] != checksums[2]):
                raise BenchmarkError(f"the output differs from that of separate runs: {title}")
            times.append(seconds)
        ratios = [own / xargs for own, xargs, _ in times]
        median = statistics.median(ratios)
        report.row(
            title,
            f"{statistics.median(own for own, _, _ in times):.2f}",
            f"{median:.3f}",
            f"{min(ratios):.3f} to {max(ratios):.3f}",
            report.goal(median, goal),
            f"{statistics.median(own / parallel for own, _, parallel in times):.3f}",
        )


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
    report.heading("Ensembles", "Of `instance.c`, `library.c` and `sleeper.c` in `bench/`.")
    programs = Programs(launcher)
    if options.match in "scaling":
        measure_scaling(programs, report)
    measure_races(programs, options, report)
    measure_balance(programs, options, report)
