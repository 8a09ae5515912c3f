"""The cost of an empty task, beside stock LLVM's and StarPU's."""

import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Optional

from launch import Launcher
from report import Options, Report

MICROSECOND = 1e-6


def compile_for_starpu(launcher: Launcher) -> Optional[str]:
    """Returns the program's path, or None without StarPU."""
    query = ["pkg-config", "--cflags", "--libs", "starpu-1.3"]
    if not shutil.which(query[0]) or subprocess.run(query, capture_output=True).returncode != 0:
        return None
    program = str(launcher.build / "bench/starpu")
    source = str(Path(__file__).with_name("starpu.c"))
    launcher.output_of(["cc", "-O2", source, "-o", program, *launcher.output_of(query).split()])
    return program


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    # Unbound, since stock LLVM's helper threads would take 200 us a region on one core.
    program, starpu = launcher.compile("overhead"), compile_for_starpu(launcher)
    home = ["STARPU_SILENT=1", f"STARPU_HOME={launcher.build / 'bench'}"]
    runs = []
    for _ in range(options.repeats):
        run = launcher.run(["-n", "1", program])
        runs.append(run | launcher.run(["-n", "1", starpu], home) if starpu else run)

    def add(title: str, values: list[float], goal: Optional[float] = None) -> None:
        median = statistics.median(values)
        verdict = "" if goal is None else report.goal(median, goal)
        report.row(title, f"{median:.3f}", f"{min(values):.3f} to {max(values):.3f}", verdict)

    report.heading(
        "Task cost",
        "One unbound rank creates 100,000 empty deferred regions and waits for them. A chain has"
        f" 20,000. Median and range of {options.repeats} runs.",
    )
    report.table("Figure", "Median", "Range", "Goal")
    add("Microseconds a region", [run["targetdart"] / MICROSECOND for run in runs])
    add("... over stock LLVM's", [run["targetdart"] / run["stock"] for run in runs], 1 / 4)
    if starpu:
        add("... over StarPU's empty task", [run["targetdart"] / run["starpu"] for run in runs])
    add("A million regions, over that", [run["million"] / run["targetdart"] for run in runs])
    for name, title, goal in (("mapped", "with one map clause", 1 / 4), ("link", "in a chain", 1)):
        add(f"Microseconds {title}", [run[name] / MICROSECOND for run in runs])
        add("... over stock LLVM's", [run[name] / run[f"stock_{name}"] for run in runs], goal)
    add("KiB for each queued task", [run["bytes_per_task"] / 1024 for run in runs], 1)
