"""Runs seeded stress jobs, which check all of their results, and prints the tally."""

import argparse
import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

from job import Outcome, Runner, choose

SOURCES = Path(__file__).resolve().parent


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is below 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run stress", description=__doc__)
    parser.add_argument("--jobs", type=positive, default=200, metavar="N", help="default: 200")
    parser.add_argument("--seed", type=positive, default=1, metavar="S",
                        help="of the first job; the others count on from it")
    parser.add_argument("--parallel", type=positive, default=2 * len(os.sched_getaffinity(0)),
                        metavar="P", help="jobs at a time; default: two for each CPU")
    parser.add_argument("--limit", type=positive, default=60, metavar="SECONDS",
                        help="after which a job counts as hung; default: 60")
    parser.add_argument("--double", action="store_true",
                        help="use the test double of the CUDA driver, not emulated accelerators")
    for name in ("--build", "--folder", "--program"):
        parser.add_argument(name, type=lambda text: Path(text).resolve(), help=argparse.SUPPRESS)
    parser.add_argument("--mpiexec", help=argparse.SUPPRESS)
    return parser.parse_args()


def compile_program(build: Path, folder: Path, double: Optional[Path]) -> Path:
    program = folder / ("stress-on-double" if double else "stress")
    flags = [f"@{double}/pose.flags"] if double else []
    subprocess.run([build / "bin/targetdart-cc", "-O2", "-g", f"-I{SOURCES.parent}/Inputs",
                    *sorted(SOURCES.glob("*.c")), *flags, "-o", program], check=True)
    return program


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class Tally:
    def __init__(self, option: str) -> None:
        self.option = option  # that a repeat needs
        self.outcomes: list[Outcome] = []
        self.lock = threading.Lock()
        self.start, self.start_cpu = time.monotonic(), cpu_seconds()

    def faults(self) -> int:
        return sum(outcome.fault != "" for outcome in self.outcomes)

    def add(self, outcome: Outcome, folder: Path) -> None:
        with self.lock:
            self.outcomes.append(outcome)
            if outcome.fault:
                print(f"seed {outcome.plan.seed}: {outcome.fault}\n  output: {folder}\n"
                      f"  repeat: ./run stress --jobs 1 --seed {outcome.plan.seed}{self.option}",
                      flush=True)
            if len(self.outcomes) % 500 == 0:
                print(f"{len(self.outcomes)} jobs so far, {self.faults()} failed", flush=True)

    def print(self) -> None:
        jobs = len(self.outcomes)
        ranks = Counter(len(outcome.plan.accelerators) for outcome in self.outcomes)
        print("jobs by ranks:", *(f"{count}:{ranks[count]}" for count in sorted(ranks)))
        for policy in sorted({outcome.plan.settings["TD_POLICY"] for outcome in self.outcomes}):
            print(f"{policy}:", describe([outcome for outcome in self.outcomes
                                          if outcome.plan.settings["TD_POLICY"] == policy]))
        print(f"{time.monotonic() - self.start:.0f} s,",
              f"{(cpu_seconds() - self.start_cpu) / max(1, jobs):.2f} s of CPU a job")
        print(f"the summaries show {sum(outcome.slices for outcome in self.outcomes)} slices, and",
              f"lent cores in {sum(outcome.has_borrowed for outcome in self.outcomes)} jobs")
        print(f"total: {describe(self.outcomes)}; {self.faults()} failed")


def describe(outcomes: list[Outcome]) -> str:
    return (f"{len(outcomes)} jobs, {sum(outcome.tasks for outcome in outcomes)} tasks, "
            f"{sum(outcome.moved for outcome in outcomes)} moved in "
            f"{sum(outcome.moved > 0 for outcome in outcomes)} jobs")


def main() -> int:
    arguments = parse_arguments()
    results: Path = arguments.folder or arguments.build / "stress"
    results.mkdir(parents=True, exist_ok=True)
    # Only the seed decides on the settings.
    for name in [name for name in os.environ if name.startswith(("TD_", "SKIP_FINE_"))]:
        del os.environ[name]
    double = arguments.build / "double" if arguments.double else None
    runner = Runner(arguments.program or compile_program(arguments.build, results, double),
                    arguments.mpiexec, arguments.build / "bin/targetdart", arguments.limit, double)
    tally = Tally(" --double" if double else "")

    def run_job(seed: int) -> None:
        if not runner.is_interrupted:
            folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=results))
            with contextlib.suppress(InterruptedError):
                tally.add(runner.run(choose(seed), folder), folder)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: setattr(runner, "is_interrupted", True))
    with ThreadPoolExecutor(arguments.parallel) as pool:
        list(pool.map(run_job, range(arguments.seed, arguments.seed + arguments.jobs)))
    tally.print()
    if runner.is_interrupted:
        print("interrupted")
        return 130
    # One job may well keep its tasks, but so many would test nothing.
    if arguments.jobs >= 20 and not any(outcome.moved for outcome in tally.outcomes):
        print("no task moved in any job")
        return 1
    return 1 if tally.faults() else 0


if __name__ == "__main__":
    sys.exit(main())
