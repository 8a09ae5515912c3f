"""Resident patches on two nodes, where only the rows that the host updates should travel."""

import re
import statistics

from harm import TWO_CORES, pair_count, summary
from launch import Launcher
from network import HOSTS
from report import Options, Report

LINKS = ("one machine", "TCP")
MEGABYTE = 1e6


class Pair:
    """Two ranks that take each other for different nodes."""

    def __init__(self, launcher: Launcher, link: str) -> None:
        self.launcher = launcher
        self.start = (
            [HOSTS, "fast,fast", launcher.mpiexec, "-n", "2"]
            if link == "TCP"
            else ["MPIR_CVAR_NOLOCAL=1", launcher.mpiexec, *TWO_CORES]
        )
        self.output = ""

    def seconds(self, policy: str, program: str, *arguments: object) -> float:
        settings = ["TD_DEFAULT_DEVICE=any", "TD_SUMMARY=1", f"TD_POLICY={policy}"]
        command = ["env", *settings, *self.start, program, *map(str, arguments)]
        self.output = self.launcher.output_of(command, has_errors=True)
        return self.figure(r"^(?:seconds (?=\d)|(?=[\d.]+ s, serial))([\d.]+)")

    def figure(self, pattern: str) -> float:
        """From the last run."""
        return float(re.findall(pattern, self.output, re.MULTILINE)[0])

    def megabytes(self) -> float:
        return self.figure(r"rank 0: created.* bytes_sent=(\d+)") / MEGABYTE


def measure_link(link: str, options: Options, launcher: Launcher, report: Report) -> None:
    pair = Pair(launcher, link)

    def add(title: str, goal: float, program: str, uneven: list[object], base: list[object]) -> None:
        if options.match not in f"{title} {link}":
            return
        ratios, sent = [], []
        for _ in range(pair_count(options)):
            ratios.append(1 / pair.seconds("off", program, *base))
            ratios[-1] *= pair.seconds("predictive", program, *uneven)
            sent.append(pair.megabytes())
        report.row(title, link, f"{statistics.median(sent):.0f}", *summary(ratios, goal, report))

    for title, flags in (("`patches`", []), ("... of a fixed time", ["-DTIMED"])):
        program = launcher.compile("shapes/patches", ["-lm", *flags], "".join(flags))
        for steps in (16, 100):
            add(f"{title}, {steps} steps: 40/8 over 24/24", 1.08, program, [40, 8, steps, 1],
                [24, 24, steps, 1])
    light = launcher.compile("light", ["-O3"], "-O3")
    for steps in (20, 100):
        arguments: list[object] = ["resident", 4, steps]
        add(f"48/16 light patches, {steps} steps: over `off`", 0.75, light, arguments, arguments)
    amr = launcher.compile("../examples/amr", suffix="-example")
    add("`examples/amr.c`: over `off`", 0.75, amr, [], [])


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "Resident data on two nodes",
        "Two ranks have a core each. Two nodes are **simulated** by `MPIR_CVAR_NOLOCAL=1`, or by"
        " network namespaces that talk over TCP. The times include moving the patches once. A light"
        " patch is two arrays of 2 MiB with a task of about 1 ms. Median and range of"
        f" {pair_count(options)} pairs of runs.",
    )
    report.table("Figure", "Link", "MB sent", "Median", "Range", "Goal")
    for link in LINKS:
        measure_link(link, options, launcher, report)
