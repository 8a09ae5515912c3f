"""The GPU path on the driver's double, with an H100's rates. Modelled, not measured on a GPU."""

import statistics

from harm import pair_count, summary
from launch import Launcher, Run
from report import Options, Report

TASKS, KERNEL_SECONDS = 100, 0.005
H100 = ["DOUBLE_MEMORY=80G", "DOUBLE_PINNED_RATE=55", "DOUBLE_PAGEABLE_RATE=12", "DOUBLE_LATENCY=5"]


def measure(names: list[str], options: Options, launcher: Launcher, report: Report) -> None:
    double = launcher.build / "double"
    program = launcher.compile("modelled", [f"@{double}/pose.flags"])

    def runs(arguments: list[str], setting: str) -> list[Run]:
        settings = [f"LD_LIBRARY_PATH={double}", "DOUBLE_GPUS=1", "DOUBLE_SEED=0", *H100, setting]
        return [launcher.run(["-n", "1", program, *arguments], settings)
                for _ in range(pair_count(options))]

    report.heading(
        "A modelled GPU",
        "**Modelled**: LLVM's CUDA device on the test double of the driver, with 55 GB/s from"
        " pinned memory, 12 from other memory and 5 µs for each operation to start. The double's"
        f" copies also take time on the two cores. {TASKS} `OFFLOAD` tasks have kernels of"
        f" {1000 * KERNEL_SECONDS:g} ms and data from `malloc`. For the blocking regions, a launch"
        f" does nothing. Median and range of {pair_count(options)} runs.",
    )
    report.table("Figure", "Median", "Range", "Goal")
    for size in (1, 8):
        tasks = runs(["tasks", str(TASKS), str(size)], f"DOUBLE_KERNEL_TIME={1e6 * KERNEL_SECONDS}")
        ratios = [run["offload"] / (TASKS * KERNEL_SECONDS) for run in tasks]
        report.row(f"Tasks with {size} MiB in and out, over their kernels' time",
                   *summary(ratios, 1.05, report))
    regions = runs(["blocking"], "DOUBLE_KERNELS=0")
    stock = statistics.median(run["stock"] for run in regions)
    report.row(f"Microseconds that a blocking region on resident data adds to LLVM's {stock:.2f}",
               *summary([run["offload"] - run["stock"] for run in regions], 1, report))
    report.row("Calls of the driver that it adds",
               *summary([run["offload_calls"] - run["stock_calls"] for run in regions], 0, report))
