"""How far the defaults are from what `targetdart tune` finds."""

import re

from launch import BenchmarkError, Launcher
from report import Options, Report
from scenarios import Scenario, late, split
from trials import arguments_of, emulation_of

BUDGET_SECONDS = 60
GOAL = 1.03

SLEEPING = [
    split(100, 100),
    split(150, 50),
    split(250, 142, 0, 8),
    late(150, 50, 200),
    split(150, 50, title="{}, rank 1 four times slower", slow_rank=1),
    split(150, 50, title="{}, with emulated accelerators", accelerator_speed=0.5),
]
COMPUTING = Scenario("150/50 computing, on bound ranks", 2, f"{SLEEPING[1].arguments} --compute")


def tune(scenario: Scenario, launcher: Launcher) -> tuple[float, str]:
    """Returns the defaults' time over the best one's, and the settings that are advised."""
    output = launcher.output_of(
        ["env", "OMP_NUM_THREADS=1", *emulation_of(scenario)]
        + [str(launcher.build / "bin/targetdart"), "tune", f"--budget={BUDGET_SECONDS}"]
        + ["--time-from=seconds", "--", launcher.mpiexec]
        + arguments_of(scenario, [], launcher, binds=scenario is COMPUTING)
    )
    gain = re.search(r"The defaults take (\S+)%", output)
    if "budget ended" in output:
        raise BenchmarkError(f"the tuner did not finish: {output}")
    advice = " ".join(f"`{item}`" for item in re.findall(r"^export (.*)", output, re.MULTILINE))
    return 1 + (float(gain[1]) / 100 if gain else 0), advice


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "Tuning",
        f"`targetdart tune` searches for up to {BUDGET_SECONDS} s, on tasks of 5 ms that sleep"
        " unless stated. The ratio is from its confirming runs, or 1 if no setting won.",
    )
    report.table("Scenario", "Defaults over the best", "Goal", "Advice")
    for scenario in [*SLEEPING, COMPUTING]:
        if options.match in scenario.title:
            ratio, advice = tune(scenario, launcher)
            report.row(scenario.title, f"{ratio:.3f}", report.goal(ratio, GOAL), advice or "none")
