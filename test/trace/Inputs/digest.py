"""Reads a trace with pj_dump, checks what holds for every trace, and prints sorted counts."""

import collections
import subprocess
import sys


def require(condition, row):
    if not condition:
        sys.exit(f"{sys.argv[1]}: inconsistent: {row}")


def read(path):
    dump = subprocess.run(["pj_dump", "-u", "-l", "9", path], stdout=subprocess.PIPE, check=True)
    rows = collections.defaultdict(list)
    for line in dump.stdout.decode(errors="backslashreplace").splitlines():
        row = line.split(", ")
        rows[row[0], row[2]].append(row)
    return rows


def clock_error(rows):
    """By how much two ranks may disagree."""
    return 2 * max((float(row[6]) for row in rows["Event", "Clock"]), default=0)


def check_tasks(rows, is_whole):
    arrivals = {(row[7], row[1], row[10]): row for row in rows["Link", "Migration"]}
    finished, error = set(), clock_error(rows)
    for row in rows["State", "Kernel"]:
        rank, origin, serial = " ".join(row[1].split()[:2]), f"rank {row[8]}", row[9]
        require(float(row[10]) <= float(row[3]), row)
        if len(row) > 15 and float(row[15]) > 0:
            require((origin, serial) not in finished, row)
            finished.add((origin, serial))
        if origin != rank and is_whole:
            require(float(arrivals[origin, rank, serial][4]) <= float(row[3]) + error, row)
    return len(finished)


def count(rows):
    counts = collections.Counter()
    for (what, kind), own in rows.items():
        for row in own:
            if what == "Container" and kind != "0":
                counts[f"{kind} {' '.join(row[6:])}"] += 1
            elif kind == "Kernel":
                end = f"threads={row[14]}" if len(row) > 14 else "open"
                device = row[1].split(" executor")[0]
                counts[f"Kernel {device}: {row[7]} origin={row[8]} trips={row[11]} "
                       f"stay={row[12]} {end}"] += 1
            elif what == "State":
                counts[f"{kind} {row[1].split(' executor')[0]}: {row[7]} bytes={row[8]}"] += 1
            elif what == "Link":
                counts[f"{kind} {row[6]}: {row[7]} to {row[8]} bytes={row[11]}"] += 1
            elif kind in ("Setting", "Source", "Phase", "Resize", "Label"):
                counts[f"{kind} {row[1]}: {' '.join(row[4:])}"] += 1
    return counts


def main():
    rows = read(sys.argv[1])
    for (what, _), own in rows.items():
        for row in own:
            require(what == "Event" or 0 <= float(row[3]) <= float(row[4]), row)
    progress = {row[1]: row[4:] for row in rows["Event", "Progress"]}
    stays = {(row[1], row[4], row[5]): row for row in rows["Event", "Stay"]}
    lost = sum(int(last[-1]) for last in progress.values())
    with open(sys.argv[1], "rb") as file:
        is_complete = file.read().endswith(b" J j\n")
    finished = check_tasks(rows, is_complete and lost == 0)
    if is_complete and lost == 0:
        require(finished == sum(int(last[2]) for last in progress.values()), progress)

    lines = [f"{text} x{number}" for text, number in count(rows).items()]
    lines += [f"Progress {rank}: {' '.join(last)}" for rank, last in progress.items()]
    lines += [f"Stay {row[1]}: {' | '.join(row[4:])}" for row in stays.values()]
    print("complete" if is_complete else "incomplete", f"finished={finished} lost={lost}")
    print(*sorted(lines), sep="\n")


if __name__ == "__main__":
    main()
