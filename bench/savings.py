"""Holds the saving that a report claims against real runs under TD_POLICY=off."""

import json
import statistics

from harm import TWO_CORES, pair_count
from launch import LENDING, Launcher
from report import Options, Report
from scenarios import FAMILIES, split
from shapes import SHAPES
from trials import arguments_of, emulation_of

GOAL = 0.05
SCENARIOS = {"shift": 3, "distributions": 2, "mixed": 2, "late": 2, "static": 3, "slow": 1,
             "accelerator": 1}
NODES = {"one node": [LENDING], "two nodes": ["MPIR_CVAR_NOLOCAL=1"]}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    trace = launcher.build / "bench/savings.paje"

    def figures(arguments: list[str], settings: list[str]) -> dict[str, float]:
        launcher.run(arguments, [*settings, f"TD_TRACE={trace}"])
        command = [str(launcher.build / "bin/targetdart"), "report", str(trace), "--json"]
        return dict(json.loads(launcher.output_of(command)))

    def add(title: str, arguments: list[str], settings: list[str]) -> None:
        if options.match not in title:
            return
        pairs = [
            (figures(arguments, settings), figures(arguments, [*settings, "TD_POLICY=off"]))
            for _ in range(pair_count(options))
        ]
        offs = [off["elapsed_seconds"] for _, off in pairs]
        seconds = statistics.median(on["seconds"] for on, _ in pairs)
        claimed = statistics.median(on["saved_seconds"] for on, _ in pairs)
        balanced = statistics.median(on["elapsed_seconds"] for on, _ in pairs)
        real = statistics.median(offs) - balanced
        error = (claimed - real) / seconds
        report.row(title, f"{seconds:.3f}", f"{claimed:.3f}", f"{real:.3f}", f"{error:+.1%}",
                   f"{(max(offs) - min(offs)) / seconds:.0%}",
                   f"{GOAL:.0%} {report.verdict(abs(error) <= GOAL)}")

    report.heading(
        "Claimed savings",
        "The report's `saved_seconds`, and the difference to traced runs under `TD_POLICY=off`."
        f" Medians of {pair_count(options)} pairs of runs. The error and the range of the runs"
        " under `off` are shares of the balanced job's time. The scenarios' kernels sleep, and"
        " those of `timed` take a fixed time; the others vary with the speed of the cores.",
    )
    report.table("Job", "Time, s", "Claimed, s", "Real, s", "Error", "Range of `off`", "Goal")
    for family, index in SCENARIOS.items():
        scenario = FAMILIES[family].scenarios[index]
        add(f"Scenario {family}: {scenario.title}", arguments_of(scenario, [], launcher, False),
            ["OMP_NUM_THREADS=1", *emulation_of(scenario)])
    add("Scenario under `scatter`: 20/100 tasks of 5 ms, rank 0 slow",
        arguments_of(split(20, 100, slow_rank=0), [], launcher, False),
        ["OMP_NUM_THREADS=1", "TD_POLICY=scatter"])
    for shape in SHAPES:
        for nodes, settings in NODES.items():
            program = launcher.compile(f"shapes/{shape}", ["-lm"])
            steps = "1" if shape == "lookups" else "16"
            add(f"`{shape}` 40/8, {nodes}", [*TWO_CORES, program, "40", "8", steps, "1"],
                ["TD_DEFAULT_DEVICE=any", *settings])
