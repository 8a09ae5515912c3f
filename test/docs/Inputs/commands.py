"""Runs the manual's shell blocks. docs/testing.md says how a block is marked."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from pages import Block, Page, finish, read_manual

HERE = Path(__file__).resolve().parent
NEEDS = {"cuda", "gpu", "perf", "slurm", "spack", "root", "minutes", "project"}
SHELLS = {"sh", "bash", "shell", "console"}


def parts_of(block: Block) -> tuple[str, list[str]]:
    """Returns its script, and the output that it shows."""
    if block.words[0] != "console":
        return "\n".join(block.lines), []
    script, output, goes_on = [], [], False
    for line in block.lines:
        if goes_on or line.startswith("$ "):
            script.append(line.removeprefix("$ "))
            goes_on = line.endswith("\\")
        else:
            output.append(line)
    return "\n".join(script), output


def pattern_of(line: str) -> str:
    wild = {"...": ".*", " ": " +"}
    return " *" + "".join(
        r"-?\d+(\.\d+)?" if part[-1].isdigit() else wild.get(part, re.escape(part))
        for part in re.findall(r"\.\.\.|-?\d+(?:\.\d+)?|.", " ".join(line.split()))
    ) + " *"


def bash(script: str, folder: Path, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["timeout", "--kill-after=5", "120", "bash", "-e", *options, "-c", script],
        cwd=folder,
        env=os.environ | {"HOME": str(folder), "PREFIX": str(folder / "build")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def check(block: Block, folder: Path, at_hand: set[str]) -> tuple[bool, str]:
    """Returns whether the block has run, and its fault."""
    marks = block.words[1:]
    needs = set(marks[1:]) if marks[:1] == ["needs"] else set()
    if marks not in ([], ["varies"]) and not (needs and needs <= NEEDS):
        return False, f"unknown words: {' '.join(marks)}"
    script, shown = parts_of(block)
    runs = needs <= at_hand
    result = bash(script, folder) if runs else bash(script, folder, "-n")
    if result.returncode != 0:
        return runs, f"status {result.returncode}:\n{result.stdout}"
    for line in shown if runs and marks != ["varies"] else []:
        if not re.search(f"^{pattern_of(line)}$", result.stdout, re.MULTILINE):
            return runs, f"it does not print: {line}\n{result.stdout}"
    return runs, ""


def make_template(folder: Path, root: Path, build: Path) -> None:
    """What each page starts with."""
    (folder / "build").mkdir(parents=True)
    for name in ("examples", "bench", "test"):
        (folder / name).symlink_to(root / name)
    for name in ("bin", "include", "lib", "bench", "test", "double"):
        (folder / "build" / name).symlink_to(build / name)
    for name in ("program.c", "Makefile"):
        shutil.copy(HERE / name, folder)
    subprocess.run(["targetdart-cc", "-O2", "-g", "program.c", "-o", "program"], cwd=folder,
                   check=True)
    (folder / "program.c").touch()  # so that `make` has something to do


def check_page(page: Page, folder: Path, at_hand: set[str]) -> list[tuple[bool, str]]:
    verdicts = []
    for block in page.blocks:
        if block.words and block.words[0] in SHELLS:
            has_run, fault = check(block, folder, at_hand)
        elif len(block.words) == 2:
            (folder / block.words[1]).write_text("\n".join(block.lines) + "\n", encoding="utf-8")
            continue
        elif not block.words and any(line.startswith("$ ") for line in block.lines):
            has_run, fault = False, "commands in a block that is not marked `console`"
        else:
            continue
        verdicts.append((has_run, fault and f"{page.path}:{block.line}: {fault}"))
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("root", "build", "scratch"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--have", action="append", default=[], choices=sorted(NEEDS))
    parser.add_argument("--mpiexec", nargs=argparse.REMAINDER, required=True)
    options = parser.parse_args()

    shutil.rmtree(options.scratch, ignore_errors=True)
    make_template(options.scratch / "template", options.root, options.build)
    launcher = options.scratch / "bin/mpiexec"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(options.mpiexec)} "$@"\n', encoding="utf-8")
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"

    verdicts = []
    for page in read_manual(options.root):
        folder = options.scratch / page.path.relative_to(options.root)
        shutil.copytree(options.scratch / "template", folder, symlinks=True)
        verdicts += check_page(page, folder, set(options.have))
    ran = sum(has_run for has_run, _ in verdicts)
    finish([fault for _, fault in verdicts if fault], f"{ran} of {len(verdicts)} blocks ran")


if __name__ == "__main__":
    main()
