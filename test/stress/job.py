"""One stress job: the settings that its seed chooses, its run, and the verdict."""

import contextlib
import os
import random
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

# A rank costs more CPU time than its tasks do, so small jobs are common.
RANK_WEIGHTS = [70, 500, 230, 100, 30, 18, 12, 12, 4, 3, 3, 3, 3, 3, 3, 6]
POLICY_WEIGHTS = {"predictive": 8, "scatter": 6, "demand": 2, "fine": 2, "coarse": 2, "off": 1}
# MPI would otherwise spend most of its start-up looking for devices and clearing buffers.
QUICK_START = {
    "UCX_TLS": "self,posix",
    "UCX_MODULES": "^all",
    "UCX_POSIX_RX_BUFS_GROW": "16",
    "HWLOC_SYNTHETIC": f"core:{os.cpu_count()} pu:1",
    "HWLOC_THISSYSTEM": "1",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "CUDA_VISIBLE_DEVICES": "",
}
ON_DOUBLE = {"TD_EMULATE_ACCELERATORS": "DOUBLE_GPUS", "TD_EMULATE_MEMORY": "DOUBLE_MEMORY",
             "TD_EMULATE_SPEED": "DOUBLE_KERNEL_SPEED"}
EXPECTED_WARNINGS = re.compile(r"no accelerator")


@dataclass
class Plan:
    seed: int
    settings: dict[str, str]
    accelerators: list[int]  # of each rank
    freezes: bool


@dataclass
class Outcome:
    plan: Plan
    fault: str = ""
    tasks: int = 0
    moved: int = 0
    slices: int = 0
    has_borrowed: bool = False


def choose(seed: int) -> Plan:
    dice = random.Random(seed)
    ranks = dice.choices(range(1, 17), RANK_WEIGHTS)[0]
    settings = {
        "TD_POLICY": dice.choices(list(POLICY_WEIGHTS), list(POLICY_WEIGHTS.values()))[0],
        "TD_SCATTER_SEED": str(dice.randrange(1000)),
    }
    for name, chance, values in [
        ("TD_REMOTE_MEMORY", 0.3, ["0", "8K", "100K", "1M", "10M"]),
        ("TD_EMULATE_MEMORY", 0.4, [str(64 << 10), str(1 << 20), str(30 << 20)]),
        ("TD_EMULATE_SPEED", 0.2, ["0.5", "0.2"]),
        ("TD_EXECUTORS_PER_DEVICE", 0.3, ["1", "2", "5"]),
        ("TD_FINE_THRESHOLD", 0.5, ["1"]),
        ("SKIP_FINE_GRAINED_SCHEDULING", 0.03, ["1"]),
        ("TD_MPI_WAIT", 0.3 / ranks, ["spin"]),
        ("TD_LEND_CORES", 0.25, ["0"]),
        ("TD_TRACE", 0.15, ["trace.paje"]),
        ("TD_SUMMARY", 0.7, ["1"]),
        ("TD_SPECULATE", 0.25, ["1"]),
        ("OMP_NUM_THREADS", 0.2, ["1", "2", "3"]),
        ("KMP_BLOCKTIME", 0.5, ["0"]),
        # MPICH then takes the ranks for those of several nodes.
        ("MPIR_CVAR_NUM_CLIQUES", 0.25, ["2", str(ranks)]),
    ]:
        value = dice.choice(values)
        if dice.random() < chance:
            settings[name] = value
    counts = dice.choice([[0], [0], [0], [1], [0, 1], [0, 1, 2, 4]])
    freezes = dice.random() < (0.5 if "TD_SPECULATE" in settings else 0.05)
    return Plan(seed, settings, [dice.choice(counts) for _ in range(ranks)], freezes)


def descendants(pid: int) -> list[int]:
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def end(process: "subprocess.Popen[bytes]") -> None:
    for pid in [process.pid, *descendants(process.pid)]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


def save_stacks(launcher: int, folder: Path) -> None:
    if shutil.which("gdb"):
        with open(folder / "stacks", "w") as stacks:
            for pid in descendants(launcher):
                subprocess.run(["gdb", "-batch", "-p", str(pid), "-ex", "thread apply all bt"],
                               stdout=stacks, stderr=stacks)


def total(field: str, output: str) -> int:
    return sum(map(int, re.findall(rf" {field}=(\d+)", output)))


def find_fault(outcome: Outcome, output: str) -> str:
    settings, ranks = outcome.plan.settings, len(outcome.plan.accelerators)
    counts = re.findall(r"checked (\d+) tasks, of which (\d+) moved", output)
    if len(counts) != ranks:
        return f"only {len(counts)} of {ranks} ranks came to their end"
    outcome.tasks, outcome.moved = (sum(map(int, column)) for column in zip(*counts))
    outcome.slices = total("slices", output)
    outcome.has_borrowed = any(map(float, re.findall(r" borrowed_seconds=([\d.]+)", output)))
    for line in output.splitlines():
        if re.search(r"warn|error", line, re.IGNORECASE) and not EXPECTED_WARNINGS.search(line):
            return line
    if settings["TD_POLICY"] == "off" and (outcome.moved > 0 or outcome.has_borrowed):
        return "tasks moved or cores were lent without a policy"
    if "TD_SPECULATE" in settings:  # any task may then also run at home
        return ""
    if "TD_SUMMARY" in settings:
        extra = total("shards", output) - total("split", output)
        moved = total("sent", output) if extra > 0 else outcome.moved
        for field, expected in [("created", outcome.tasks), ("run", outcome.tasks + extra),
                                ("sent", moved), ("received", moved)]:
            if total(field, output) != expected:
                return f"the summaries have {field}={total(field, output)}, not {expected}"
    must_move = settings["TD_POLICY"] == "scatter" and "TD_REMOTE_MEMORY" not in settings
    return "no task moved" if must_move and ranks > 1 and outcome.moved == 0 else ""


@dataclass
class Runner:
    program: Path
    mpiexec: str
    command: Path  # targetdart
    limit: float
    double: Optional[Path]  # its folder, if it stands in for the emulated accelerators
    is_interrupted: bool = False

    def assignment(self, name: str, value: object) -> str:
        return f"{ON_DOUBLE.get(name, name) if self.double else name}={value}"

    def command_line(self, plan: Plan) -> list[str]:
        line = [self.mpiexec]
        for count in plan.accelerators:
            line += ["-n", "1", "env", self.assignment("TD_EMULATE_ACCELERATORS", count),
                     str(self.program), str(plan.seed), *["freeze"] * plan.freezes, ":"]
        return line[:-1]

    def launch(self, plan: Plan, folder: Path) -> str:
        settings = {**QUICK_START, **plan.settings, "TMPDIR": str(folder / "tmp"),
                    "TD_WATCHDOG": str(max(1, int(self.limit / 2)))}
        if self.double:
            settings.update(LD_LIBRARY_PATH=str(self.double), DOUBLE_PRIVATE="1",
                            DOUBLE_SEED=str(plan.seed), DOUBLE_PEERS=str(plan.seed % 3))
        line = ["env", *(self.assignment(name, value) for name, value in settings.items()),
                *self.command_line(plan)]
        (folder / "command").write_text(shlex.join(line) + "\n")
        with open(folder / "output", "w") as output:
            # In a group of its own, it does not get the terminal's interrupt.
            process = subprocess.Popen(line, cwd=folder, stdin=subprocess.DEVNULL, stdout=output,
                                       stderr=output, process_group=0)
        with open(os.pidfd_open(process.pid)) as exit_event:
            deadline = time.monotonic() + self.limit
            while not select.select([exit_event], [], [], 0.5)[0]:
                if self.is_interrupted:
                    end(process)
                    raise InterruptedError
                if time.monotonic() > deadline:
                    save_stacks(process.pid, folder)
                    end(process)
                    return f"no end after {self.limit:g} s"
        return f"exit status {process.returncode}" if process.wait() != 0 else ""

    def check_files(self, plan: Plan, folder: Path) -> str:
        if left := os.listdir(folder / "tmp"):
            return f"{left[0]} was left in the temporary folder"
        if "TD_TRACE" not in plan.settings:
            return ""
        reader = subprocess.run([self.command, "metrics", plan.settings["TD_TRACE"]], cwd=folder,
                                capture_output=True, text=True, process_group=0)
        is_sound = reader.returncode == 0 and "warning" not in reader.stderr
        return "" if is_sound else f"the trace is damaged: {reader.stderr.strip()}"

    def run(self, plan: Plan, folder: Path) -> Outcome:
        """The folder remains only after a fault. Raises InterruptedError."""
        (folder / "tmp").mkdir()
        outcome = Outcome(plan)
        try:
            outcome.fault = (self.launch(plan, folder)
                             or find_fault(outcome, (folder / "output").read_text(errors="replace"))
                             or self.check_files(plan, folder))
        finally:
            if not outcome.fault:
                shutil.rmtree(folder)
        return outcome
