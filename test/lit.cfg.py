# flake8: noqa: F821 (lit provides `config`)
import os

import lit.formats

config.name = "targetDART"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.td_source, "test")
config.test_exec_root = os.path.join(config.td_build, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.td_build, "bin"), config.td_llvm_bin, os.environ["PATH"]]
)

inputs = os.path.join(config.test_source_root, "Inputs")
flags = f"-O2 -g -Wall -Wextra -Werror -I'{inputs}'"
limit = "timeout --kill-after=5 120"  # a hang is a failure
config.substitutions += [
    ("%td-cc", f"targetdart-cc {flags}"),
    ("%td-cxx", f"targetdart-c++ {flags}"),
    ("%mpirun", f"{limit} '{config.td_mpiexec}'"),
    ("%alone", limit),
    ("%unit", f"'{config.test_exec_root}/unit'"),
    ("%source", f"'{config.td_source}'"),
    ("%build", f"'{config.td_build}'"),
    ("%cmake", f"'{config.td_cmake}'"),
]

if len(os.sched_getaffinity(0)) >= 2:
    config.available_features.add("two-cpus")
with open("/proc/meminfo") as meminfo:
    available = next(line for line in meminfo if line.startswith("MemAvailable:"))
if int(available.split()[1]) >= 10 << 20:
    config.available_features.add("ten-gib")
