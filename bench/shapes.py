"""Seven shapes of ordinary offload codes, with uneven and even work on two one-core ranks."""

import statistics

from harm import MICROSECOND, TWO_CORES, pair_count, summary
from launch import LENDING, BenchmarkError, Launcher, Run
from report import Options, Report

SHAPES = ("patches", "slabs", "stencil", "light", "lookups", "particles", "sparse", "timed")
EVEN_GOAL = 1.02
RECALL_GOAL = 100


def measure_size(
    shape: str, is_short: bool, options: Options, launcher: Launcher, report: Report
) -> None:
    program = launcher.compile(f"shapes/{shape}", ["-lm"])
    steps, shrink = (300, 16) if is_short else (16, 1)
    if shape == "lookups":
        steps, shrink = (300, 512) if is_short else (1, 1)

    def run(units: tuple[int, int], policy: str) -> Run:
        arguments = [*TWO_CORES, program, *map(str, (*units, steps, shrink))]
        settings = [LENDING, "TD_DEFAULT_DEVICE=any", f"TD_POLICY={policy}"]
        return launcher.run(arguments, settings)

    unbalanced = run((40, 8), "off")
    # The run that the others are held against lies between them.
    rounds = [
        (run((40, 8), "predictive"), run((24, 24), "off"), run((24, 24), "predictive"))
        for _ in range(pair_count(options))
    ]
    if any(uneven["checksum"] != unbalanced["checksum"] for uneven, _, _ in rounds):
        raise BenchmarkError(f"the result of {shape} depends on the policy")
    base = statistics.median(off["seconds"] for _, off, _ in rounds)
    uneven_ratios = [uneven["seconds"] / off["seconds"] for uneven, off, _ in rounds]
    even_ratios = [even["seconds"] / off["seconds"] for _, off, even in rounds]
    report.row(
        shape,
        f"{1000 * base / steps:.1f}",
        f"{unbalanced['seconds'] / base:.2f}",
        *summary(uneven_ratios, 1.15 if is_short else 1.05, report),
        *summary(even_ratios, EVEN_GOAL, report),
    )


def measure_recall(options: Options, launcher: Launcher, report: Report) -> None:
    program = launcher.compile("recall")
    report.heading(
        "Taking a core back",
        "Rank 0 keeps rank 1's core busy. Rank 1 then needs it for 1 ms of work, 100 times a run."
        " The delay is how much later that work ends than if it had begun at once and run alone."
        f" Medians of {options.repeats} runs.",
    )
    report.table("The core runs", "Its owner", "Median delay, µs", "90th percentile",
                 "Median under `off`", "Goal for the difference")

    def runs_of(work: str, setting: str) -> list[Run]:
        command = [*TWO_CORES, program, work]
        return [launcher.run(command, [setting]) for _ in range(options.repeats)]

    def microseconds(runs: list[Run], name: str) -> float:
        return statistics.median(run[name] for run in runs) / MICROSECOND

    unlent = runs_of("tasks", "TD_POLICY=off")
    for work in ("slices", "tasks"):
        runs = runs_of(work, LENDING)
        for name, title in (("message", "gets a message"), ("timer", "wakes from a sleep")):
            median, base = (microseconds(each, f"{name}_median") for each in (runs, unlent))
            high = microseconds(runs, f"{name}_high")
            goal = f"{RECALL_GOAL} {report.verdict(median - base <= RECALL_GOAL)}"
            report.row(work, title, f"{median:.0f}", f"{high:.0f}", f"{base:.0f}", goal)


def measure_shapes(options: Options, launcher: Launcher, report: Report) -> None:
    report.heading(
        "Unmodified codes",
        "The programs in `bench/shapes/` on two ranks with a core each. Times are over that of"
        f" 24/24 units of work with `TD_POLICY=off`. Median and range of {pair_count(options)}"
        " rounds; one run of 40/8 with `off`. A ratio falls below 1 when the two cores differ in"
        " speed, which lending evens out too. In `timed`, an iteration takes a fixed time.",
    )
    report.table("Shape", "Step, ms", "40/8 `off`", "40/8", "Range", "Goal", "24/24", "Range",
                 "Goal")
    for is_short in (False, True):
        for shape in SHAPES:
            if options.match in shape:
                measure_size(shape, is_short, options, launcher, report)


GROUPS = {"shapes": measure_shapes, "recall": measure_recall}


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    for name in names:
        GROUPS[name](options, launcher, report)
