"""Checks that the memory of targetdart metrics does not grow with the number of states."""

import os
import subprocess


def peak_kib(states):
    rows = "{ i = %d - $1; print \"State, w\" i %% 2 \", S, \" i \", \" i + 3 \", 3, 0, work\" }"
    command = ["targetdart", "metrics", "-", "--keep=work", "--loads", "--step=1e7"]
    source = subprocess.Popen(f"seq {states} | awk '{rows % states}'", shell=True,
                              stdout=subprocess.PIPE)
    process = subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    assert output.endswith(f",{states + 1},{states + 1}\n"), output
    return os.wait4(process.pid, 0)[2].ru_maxrss


small, large = peak_kib(330_000), peak_kib(1_000_000)
assert large < small + 6000, (small, large)
