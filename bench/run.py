"""Runs the benchmarks, prints their tables, and writes them with plots into build/bench/."""

import argparse
import sys
from collections.abc import Callable, Collection
from pathlib import Path

import balance
import ensemble
import grain
import harm
import modelled
import network
import nodes
import ratios
import savings
import shapes
import simulated
import task_cost
import trace_cost
import trace_reading
import tuning
import ways
from launch import BenchmarkError, Launcher
from report import DEFAULT_POLICIES, JUDGED, POLICIES, Options, Report
from scenarios import FAMILIES

Measure = Callable[[list[str], Options, Launcher, Report], None]

# A group of figures is one row: the names that it answers to, and a function that measures the
# chosen ones and adds them to the report.
GROUPS: list[tuple[Collection[str], Measure]] = [
    (shapes.GROUPS, shapes.measure),
    (nodes.GROUPS, nodes.measure),
    (FAMILIES, balance.measure),
    (["grain"], grain.measure),
    (ratios.BENCHMARKS, ratios.measure),
    (["overhead"], task_cost.measure),
    (harm.GROUPS, harm.measure),
    (["modelled"], modelled.measure),
    (["network"], network.measure),
    (["tracing"], trace_cost.measure),
    (["savings"], savings.measure),
    (["ways"], ways.measure),
    (["reading"], trace_reading.measure),
    (["tuning"], tuning.measure),
    (["ensemble"], ensemble.measure),
    (["simulation"], simulated.measure),
]

NAMES = [name for names, _ in GROUPS for name in names]
ALIASES = {"balance": list(FAMILIES)}
DOCS = Path(__file__).resolve().parent.parent / "docs/bench"


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--mpiexec", default="mpiexec", help=argparse.SUPPRESS)
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; balance for all scenarios")
    add("--match", default="", metavar="TEXT", help="only scenarios with this in their title")
    add(
        "--policies",
        type=lambda text: text.split(","),
        default=DEFAULT_POLICIES,
        metavar="A,B",
        help=f"among {', '.join(POLICIES)} (default: {','.join(DEFAULT_POLICIES)})",
    )
    add("--repeats", type=int, default=3, metavar="N", help=f"of {JUDGED} and single figures (3)")
    add("--other-repeats", type=int, default=1, metavar="N", help="of the other policies (1)")
    add("--docs", action="store_true", help="also replace the results in docs/bench/")
    add("--verbose", action="store_true", help="show each command and its output")
    arguments = parser.parse_intermixed_args()
    if not set(arguments.names) <= {*NAMES, *ALIASES}:
        parser.error(f"give names among: {', '.join([*NAMES, *ALIASES])}")
    if not set(arguments.policies) <= set(POLICIES):
        parser.error(f"give policies among: {', '.join(POLICIES)}")
    if min(arguments.repeats, arguments.other_repeats) < 1:
        parser.error("give at least one repeat")
    return arguments


def main() -> None:
    arguments = read_arguments()
    wanted = {name for given in arguments.names or NAMES for name in ALIASES.get(given, [given])}
    policies = tuple(policy for policy in POLICIES if policy in arguments.policies)
    options = Options(policies, arguments.repeats, arguments.other_repeats, arguments.match)
    launcher = Launcher(arguments.build, arguments.mpiexec, arguments.verbose)
    report = Report()
    report.add("# Benchmark results")
    try:
        for names, measure in GROUPS:
            if chosen := [name for name in names if name in wanted]:
                measure(chosen, options, launcher, report)
        report.paragraph(f"{report.goals - report.missed} of {report.goals} goals are met.")
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
    finally:
        report.save(arguments.build / "bench")
    if arguments.docs:
        report.save(DOCS)


if __name__ == "__main__":
    main()
