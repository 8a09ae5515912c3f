"""Runs one scenario under several policies."""

import statistics
from collections.abc import Mapping

from launch import Launcher, Run
from scenarios import SLOWDOWN, Scenario


def emulation_of(scenario: Scenario) -> list[str]:
    speed = scenario.accelerator_speed
    return [
        f"TD_EMULATE_ACCELERATORS={int(speed is not None)}",
        f"TD_EMULATE_SPEED={speed or 1:g}",
        "BENCH_SLOWDOWN=1",
    ]


def arguments_of(
    scenario: Scenario, flags: list[str], launcher: Launcher, binds: bool
) -> list[str]:
    """For mpiexec."""
    program = [launcher.compile("scenario"), *scenario.arguments.split(), *flags]
    arguments = ["-bind-to", "core" if binds else "none"]
    if scenario.slow_rank is None:
        arguments += ["-n", str(scenario.ranks), *program]
    else:
        for rank in range(scenario.ranks):
            slow = ["env", f"BENCH_SLOWDOWN={SLOWDOWN}"] if rank == scenario.slow_rank else []
            arguments += [*([":"] if rank > 0 else []), "-n", "1", *slow, *program]
    return arguments


def run_once(scenario: Scenario, policy: str, launcher: Launcher, binds: bool) -> Run:
    is_stock = policy == "stock"
    settings = ["OMP_NUM_THREADS=1", f"TD_POLICY={'off' if is_stock else policy}"]
    arguments = arguments_of(scenario, ["--stock"] if is_stock else [], launcher, binds)
    run = launcher.run(arguments, settings + emulation_of(scenario))
    return {**run, "ratio": run["seconds"] / run["ideal"]}


def medians(
    scenario: Scenario, repeats: Mapping[str, int], launcher: Launcher, binds: bool = False
) -> dict[str, Run]:
    """Each policy's median of each value. Policies take turns, so a drift affects all alike."""
    runs: dict[str, list[Run]] = {policy: [] for policy in repeats}
    for turn in range(max(repeats.values())):
        for policy, count in repeats.items():
            if turn < count:
                runs[policy].append(run_once(scenario, policy, launcher, binds))
    return {
        policy: {name: statistics.median(run[name] for run in own) for name in own[0]}
        for policy, own in runs.items()
    }
