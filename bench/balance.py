"""Each policy's time over the ideal, in the scenarios with sleeping kernels."""

import plots
from launch import Launcher, Run
from report import JUDGED, Options, Report
from scenarios import FAMILIES, Scenario
from trials import medians

GOAL = 1.05
BALANCED_GOAL = 1.01
HARMLESS_GOAL = 1.02
NOISY = 0.01

METHOD = f"""\
Ranks are **simulated by sleeping kernels** on one node, and each runs one kernel at a time. A task
takes 5 ms unless stated, with 4 KiB in and 4 KiB out. "150/50" means that rank 0 creates 150 tasks
and rank 1 creates 50. Each policy's column is its time between two barriers over the ideal: a lower
bound from the work, the speeds, whole tasks, local tasks and creation times, with the median
overshoot of that run's sleeps added to each task. `stock` runs blocking regions on LLVM's host
device and moves nothing. The moved tasks and the goals are those of `{JUDGED}`, which is
also compared with `TD_POLICY=off`. "Noisy" marks a row whose sleeps took over {NOISY:.0%} longer
than the ideal assumes."""


def judge(scenario: Scenario, results: dict[str, Run], report: Report) -> list[str]:
    if JUDGED not in results:
        return ["", "", ""]
    judged = results[JUDGED]
    goal = report.goal(judged["ratio"], GOAL) if scenario.has_goal else ""
    if judged["noise"] > NOISY:
        goal = f"{goal} (noisy: {judged['noise']:.0%})".strip()
    ratio = judged["seconds"] / results["off"]["seconds"]
    most = BALANCED_GOAL if scenario.is_balanced else HARMLESS_GOAL
    over_off = f"{ratio:.3f}, {report.goal(ratio, most)}"
    return [f"{judged['moved']:.0f}", goal, over_off]


def measure_family(name: str, options: Options, launcher: Launcher, report: Report) -> None:
    family = FAMILIES[name]
    scenarios = [scenario for scenario in family.scenarios if options.match in scenario.title]
    if not scenarios:
        return
    report.heading(family.title, family.text, level=3)
    report.table("Scenario", "Ideal, ms", *options.policies, "Moved", "Goal", "Over `off`")
    rows = {}
    for scenario in scenarios:
        repeats = {policy: options.repeats_of(policy) for policy in options.policies}
        if JUDGED in repeats:
            is_close = scenario.is_balanced or not scenario.has_goal
            repeats["off"] = options.repeats if is_close else options.other_repeats
        results = medians(scenario, repeats, launcher)
        ratios = {policy: results[policy]["ratio"] for policy in options.policies}
        ideal = results[options.policies[-1]]["ideal"]
        cells = [f"{ratio:.3f}" for ratio in ratios.values()]
        report.row(scenario.title, f"{1000 * ideal:.0f}", *cells, *judge(scenario, results, report))
        rows[scenario.title] = ratios
    goal = GOAL if any(scenario.has_goal for scenario in scenarios) else None
    axis = "Time over the ideal (ranks simulated by sleeping kernels)"
    report.plot(name, family.title, plots.ratios(family.title, axis, rows, goal))


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    runs = f"Medians of {options.repeats} for `{JUDGED}`, and {options.other_repeats} otherwise."
    report.heading("Balance", f"{METHOD} {runs}")
    for name in names:
        measure_family(name, options, launcher, report)
