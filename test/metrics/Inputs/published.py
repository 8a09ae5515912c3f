"""Compares targetdart's metrics with published ones: published.py FOLDER."""

import csv
import lzma
import statistics
import subprocess
import sys
from pathlib import Path

SEVERITY = ("percent_imbalance", "imbalance_percentage", "imbalance_time", "std")
SHAPE = ("skewness", "kurtosis")
# The figures' precision allows no closer match, and none for tiny or nearly equal loads.
TOLERANCE = {SEVERITY: 5e-5, SHAPE: 5e-3}
LEAST_LOAD, LEAST_DEVIATION = 0.01, 0.001


def rows_of(trace, *options):
    step = "2" if trace.name.startswith("cholesky-20") else "1"
    command = ["targetdart", "metrics", "-", "--step", step, "--state-type", "Load", "--keep",
               "busy", "--normalise", *options]
    output = subprocess.check_output(command, input=lzma.decompress(trace.read_bytes()))
    return list(csv.DictReader(output.decode().splitlines())), float(step)


errors = {SEVERITY: [], SHAPE: []}
for trace in Path(sys.argv[1]).glob("*.csv.xz"):
    with open(str(trace).replace(".csv.xz", ".published.csv")) as file:
        published = list(csv.DictReader(file))
    (ours, step), (loads, _) = rows_of(trace), rows_of(trace, "--loads")
    assert len(ours) == len(published), trace
    for theirs, mine, row in zip(published, ours, loads):
        _, start, end, *cells = map(float, row.values())
        cells = [cell * step / (end - start) for cell in cells]
        for names in errors:
            if max(cells) > LEAST_LOAD and (names is SEVERITY or
                                            statistics.pstdev(cells) >= LEAST_DEVIATION):
                errors[names] += [abs(float(mine[name]) - float(theirs[name]))
                                  for name in names if theirs[name]]
for names, values in errors.items():
    print(f"{len(values)} values of {', '.join(names)} differ by at most {max(values):.1e}")
    assert len(values) > 400 and all(value <= TOLERANCE[names] for value in values)
