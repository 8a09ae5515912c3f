"""The same programs with the plugin linked, and loaded by the patched plugin manager."""

import statistics

from launch import BenchmarkError, Launcher, Run
from report import Options, Report

PAIR = ["-bind-to", "core", "-n", "2"]

# The program, its ranks, and for each figure its title, its name in the output and a factor.
PROGRAMS = [
    ("overhead", ["-n", "1"], [("Microseconds an empty region", "targetdart", 1e6)]),
    (
        "imbalance",
        PAIR,
        [
            ("Seconds for 200/0 tasks of 5 ms", "one_rank", 1.0),
            ("... with 1 MiB in and out", "one_rank_data", 1.0),
        ],
    ),
    (
        "waiting",
        PAIR,
        [
            ("Percent of a core used in `taskwait`", "taskwait", 100.0),
            ("... in `MPI_Barrier`", "barrier", 100.0),
            ("... in `MPI_Recv`", "recv", 100.0),
        ],
    ),
]


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    prefix = launcher.build / "llvm"
    if not (prefix / "lib/libomptarget.so").exists():
        raise BenchmarkError(f"the patched runtimes are missing; run llvm-patches/build {prefix}")
    plugin = launcher.build / "lib/libomptarget.rtl.targetdart.so"
    report.heading(
        "The two ways of loading",
        "Each program is linked to the plugin on stock LLVM, and loaded by the patched plugin"
        f" manager. Medians of {options.repeats} alternating runs.",
    )
    report.table("Figure", "Linked", "Plugin manager", "Ratio")
    for name, ranks, figures in PROGRAMS:
        linked = launcher.compile(name)
        managed = launcher.compile(name, [f"--plugin-manager={prefix}"], "-managed")
        pairs: list[tuple[Run, Run]] = [
            (
                launcher.run([*ranks, linked]),
                launcher.run([*ranks, managed], [f"LIBOMPTARGET_EXTERNAL_PLUGINS={plugin}"]),
            )
            for _ in range(options.repeats)
        ]
        for title, key, factor in figures:
            first, second = (statistics.median(pair[way][key] for pair in pairs) for way in (0, 1))
            report.row(
                title, f"{factor * first:.3f}", f"{factor * second:.3f}", f"{second / first:.2f}"
            )
