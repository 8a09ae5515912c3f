"""The time and memory that the commands need for a trace of ten million events."""

import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from launch import BenchmarkError, Launcher
from report import Options, Report

EVENTS = 10_000_000
RANKS = 1000
GOAL_SECONDS = 20
STORED = Path(__file__).resolve().parent.parent / "test/metrics/Inputs/format1.paje"


def own_trace() -> Iterator[str]:
    """Tasks of about 1 ms, of which every fourth comes from the next rank."""
    yield STORED.read_text().split("\n6 0.0")[0] + '\n6 0 j J 0 "targetDART" 1\n'
    for r in range(RANKS):
        yield f'7 0 r{r} R j "rank {r}" {r} "node"\n8 0 d{r} D r{r} "rank {r} cpu" cpu 1 1 "-"\n'
        yield f'5 0 e{r} E d{r} "rank {r} cpu executor 0"\n'
    generator = random.Random(1)
    for turn in range(EVENTS // RANKS * 2 // 5):
        start = f"{turn / 1000:.9f}"
        for r in range(RANKS):
            origin, held = (r + (turn % 4 == 0)) % RANKS, generator.uniform(5e-4, 1e-3)
            if origin != r:
                yield f"14 {start} M r{r} task r{origin} {turn}\n"
                yield f"15 {start} M r{r} task r{r} {turn} {turn} 4096\n"
            yield f'10 {start} K e{r} "solve:42" {origin} {turn} {start} 4096 - 1\n'
            yield f"11 {turn / 1000 + held:.9f} K e{r} 1 {held:.9f}\n"
    yield f"9 {turn / 1000 + 1e-3} J j\n"


def dump() -> Iterator[str]:
    """States that overlap, in random order."""
    generator = random.Random(1)
    for _ in range(EVENTS):
        start, r = generator.uniform(0, 10), generator.randrange(RANKS)
        yield f"State, rank{r}, STATE, {start:.6f}, {start + 1e-3:.6f}, 0.001000, 0.000000, work\n"


def cost_of(command: list[str], trace: Path) -> tuple[float, float]:
    """Returns the CPU seconds and the MiB of a command that reads the trace from a pipe."""
    with subprocess.Popen(["cat", trace], stdout=subprocess.PIPE) as source:
        process = subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchmarkError(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "Reading traces",
        f"Traces of {EVENTS:,} lines on {RANKS:,} resources, from a pipe, with the default step."
        " One run each.",
    )
    report.table("Trace", "Command", "CPU seconds", "MiB", "Goal")
    trace = launcher.build / "bench/large.trace"
    trace.parent.mkdir(exist_ok=True)
    try:
        for title, lines in ("targetDART's", own_trace()), ("A shuffled dump", dump()):
            choice = ["--keep", "work"] if "dump" in title else []
            with trace.open("w") as file:
                file.writelines(lines)
            for name in "metrics", "report", "export":
                more = [] if name == "export" else choice
                command = [str(launcher.build / "bin/targetdart"), name, "-", "-o", "-", *more]
                seconds, memory = cost_of(command, trace)
                goal = report.goal(seconds, GOAL_SECONDS)
                report.row(title, f"`{name}`", f"{seconds:.1f}", f"{memory:.0f}", goal)
    finally:
        trace.unlink(missing_ok=True)
