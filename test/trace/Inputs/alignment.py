"""Checks that phases which happened in turn on two ranks are in that order in the trace, as far as
the trace claims to know the clocks. Prints the range of the clock offsets, in whole seconds."""

import sys

from digest import clock_error, read, require

rows = read(sys.argv[1])
phases = sorted(rows["Event", "Phase"], key=lambda row: int(row[5]))
for earlier, later in zip(phases, phases[1:]):
    require(float(earlier[3]) <= float(later[3]) + clock_error(rows), (earlier, later))
offsets = {round(float(row[5])) for row in rows["Event", "Clock"]}
print(f"phases={len(phases)} offsets={sorted(offsets)}")
