"""Unmodified codes on two nodes, and on a CPU beside an accelerator."""

import re
import statistics

from harm import TWO_CORES, in_pairs, pair_count, ratios, summary
from launch import Launcher
from network import HOSTS
from report import Options, Report

LINKS = ("one machine", "TCP")
MEGABYTE = 1e6
SHAPES = {"slabs": 1.08, "stencil": 1.08, "lookups": 1.08, "light": 1.12, "sparse": 1.15,
          "particles": 1.15, "timed": 1.08}
STEPS = {"lookups": (1,), "sparse": (16, 100)}
VARIANTS = {"-DTIMED": "... of a fixed time", "-DBINS=1024": "... with a tally of 4 KiB"}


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

    def add(
        title: str, goal: float, program: str, uneven: list[object], base: list[object]
    ) -> None:
        if options.match not in f"{title} {link}":
            return
        times, sent = [], []
        for _ in range(pair_count(options)):
            times.append(1 / pair.seconds("off", program, *base))
            times[-1] *= pair.seconds("predictive", program, *uneven)
            sent.append(pair.megabytes())
        report.row(title, link, f"{statistics.median(sent):.0f}", *summary(times, goal, report))

    def add_shape(name: str, goal: float, flags: list[str], all_steps: tuple[int, ...]) -> None:
        program = launcher.compile(f"shapes/{name}", ["-lm", *flags], "".join(flags))
        title = VARIANTS[flags[0]] if flags else f"`{name}`"
        for steps in all_steps:
            add(f"{title}, {steps} x 40/8 over 24/24", goal, program, [40, 8, steps, 1],
                [24, 24, steps, 1])

    add_shape("patches", 1.08, [], (16,))
    add_shape("patches", 1.08, ["-DTIMED"], (16, 64))
    for name, goal in SHAPES.items() if link != "TCP" else [("stencil", 1.08)]:
        add_shape(name, goal, [], STEPS.get(name, (16,)))
        if name == "particles":
            add_shape(name, goal, ["-DBINS=1024"], (16,))
    light = launcher.compile("light", ["-O3"], "-O3")
    for steps in (20, 64):
        arguments: list[object] = ["resident", 4, steps]
        add(f"48/16 light patches, {steps} steps: over `off`", 0.75, light, arguments, arguments)
    amr = launcher.compile("../examples/amr", suffix="-example")
    add("`examples/amr.c`: over `off`", 0.85, amr, [], [])


def measure_accelerator(options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "A CPU beside an accelerator",
        "One rank has one CPU thread and an **emulated** accelerator of the same speed. Times are"
        f" over the CPU's alone. Median and range of {pair_count(options)} pairs of runs.",
    )
    report.table("Shape", "Median", "Range", "Goal")
    for name, steps in (("lookups", 1), ("stencil", 16), ("timed", 16)):
        program = launcher.compile(f"shapes/{name}", ["-lm"])
        command = ["-n", "1", program, "24", "24", str(steps), "1"]
        settings = ["OMP_NUM_THREADS=1", "TD_DEFAULT_DEVICE=any"]
        pairs = in_pairs(
            options,
            lambda has: launcher.run(command, [*settings, f"TD_EMULATE_ACCELERATORS={int(has)}"]),
        )
        report.row(f"`{name}`", *summary(ratios(pairs, "seconds"), 0.56, report))


def measure_nodes(options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "Two nodes",
        "`N x 40/8` is N steps of a program in `bench/shapes/`, over 24/24 with `TD_POLICY=off`."
        " Two ranks have a core each. Two nodes are **simulated** by `MPIR_CVAR_NOLOCAL=1`, or by"
        " network namespaces that talk over TCP. The times include moving the data once. A light"
        " patch is two arrays of 2 MiB with a task of about 1 ms. Median and range of"
        f" {pair_count(options)} pairs of runs.",
    )
    report.table("Figure", "Link", "MB sent", "Median", "Range", "Goal")
    for link in LINKS:
        measure_link(link, options, launcher, report)


GROUPS = {"nodes": measure_nodes, "beside": measure_accelerator}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    for name in names:
        GROUPS[name](options, launcher, report)
