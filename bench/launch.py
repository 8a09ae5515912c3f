"""Compiles the benchmark programs and runs them under MPI."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

LIMIT_SECONDS = 120

# Most figures are about moving tasks, which ranks of one node would leave to lent cores.
LENDING = "TD_LEND_CORES=1"
os.environ["TD_LEND_CORES"] = "0"

# What a program printed, as "name value" lines.
Run = dict[str, float]


class BenchmarkError(Exception):
    pass


class Launcher:
    def __init__(self, build: Path, mpiexec: str, is_verbose: bool) -> None:
        self.build = build.resolve()
        self.mpiexec = mpiexec
        self.is_verbose = is_verbose
        self.compiled: set[str] = set()

    def compile(self, name: str, flags: Sequence[str] = (), suffix: str = "") -> str:
        """Returns the path of the program made from bench/NAME.c."""
        program = self.build / "bench" / (name.removeprefix("../") + suffix)
        if str(program) not in self.compiled:
            program.parent.mkdir(parents=True, exist_ok=True)
            source = Path(__file__).parent / f"{name}.c"
            compiler = self.build / "bin/targetdart-cc"
            self.output_of([str(compiler), "-O2", str(source), *flags, "-o", str(program)])
            self.compiled.add(str(program))
        return str(program)

    def compile_plain(self, name: str) -> str:
        """The same with OpenMP and MPI, but neither offloading nor the plugin."""
        program = self.build / "bench" / f"{name}-plain"
        wrapper = str(self.build / "bin/targetdart-cc")
        compiler, *flags = shlex.split(self.output_of([wrapper, "--showme"]))
        flags = [flag for flag in flags if re.match(r"-[IlL]|-idir|-Wl,-rpath|/.*libmpi", flag)]
        source = str(Path(__file__).with_name(f"{name}.c"))
        self.output_of([compiler, "-O2", "-fopenmp", source, "-o", str(program), *flags])
        return str(program)

    def run(self, arguments: Sequence[str], settings: Sequence[str] = ()) -> Run:
        """Runs mpiexec with the arguments. The settings are NAME=VALUE, for all ranks."""
        output = self.output_of(["env", *settings, self.mpiexec, *arguments])
        return {name: float(value) for name, value in map(str.split, output.splitlines())}

    def output_of(
        self, command: list[str], seconds: int = LIMIT_SECONDS, has_errors: bool = False
    ) -> str:
        text = shlex.join(command)
        try:
            errors = subprocess.STDOUT if has_errors else None
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        except OSError as error:
            raise BenchmarkError(f"{error.strerror}: {text}") from None
        with process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                process.terminate()  # which mpiexec passes on to the ranks
                raise BenchmarkError(f"no end after {seconds} s: {text}") from None
        if process.returncode != 0:
            raise BenchmarkError(f"exit status {process.returncode}: {text}")
        if self.is_verbose and output:
            print(f"$ {text}\n  {' '.join(output.split())}", file=sys.stderr)
        return output
