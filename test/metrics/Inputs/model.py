"""Compares targetdart's loads for random traces with a model: model.py TRIALS."""

import random
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).with_name("workers.paje").read_text().split("3 0 n N")[0]
VALUES = ["a1", "a2", "b", "c"]
TICKS = 60


def make_worker(generator, name):
    """Returns its events by time, its states, and its lifetime, all in ticks."""
    start, end = generator.randrange(10), TICKS - generator.randrange(10)
    events, states, stack = [(start, f"3 {{}} {name} W n {name}")], [], []
    for time in sorted(generator.choices(range(start, end), k=generator.randrange(1, 25))):
        action = generator.choice("56678" if stack else "56")
        value = generator.choice(VALUES)
        for _ in range({"6": 0, "7": 1}.get(action, len(stack))):
            states.append((*stack.pop(), time))
        if action in "56":
            stack.append((value, time))
        tail = {"5": value, "6": f"{value} 0"}.get(action, "")
        events.append((time, f"{action} {{}} {name} WS {tail}"))
    events.append((end, f"4 {{}} W {name}"))
    return events, states + [(*state, end) for state in stack], range(start, end)


def is_load(worker, tick, keep, discard):
    _, states, lifetime = worker
    current = {value[0] for value, start, end in states if start <= tick < end}
    is_kept = current & set(keep) if keep else tick in lifetime and (discard or current)
    return bool(is_kept) and not current & set(discard)


def check(seed):
    generator = random.Random(seed)
    workers = {f"w{i}": make_worker(generator, f"w{i}") for i in range(generator.randint(1, 4))}
    keep, discard = (generator.sample("abc", generator.randrange(3)) for _ in range(2))
    step, origin = generator.randint(1, 25), generator.choice([0, 1000, 17 * 10**11])

    def text(ticks):
        return f"{(origin + ticks) // 1000}.{(origin + ticks) % 1000:03}0000"

    events = sorted((event for worker in workers.values() for event in worker[0]),
                    key=lambda event: event[0])
    paje = [HEADER, "3 0 n N 0 node", *(line.format(text(time)) for time, line in events)]
    rows = []
    for name, (_, states, life) in workers.items():
        rows.append(f"Container, node, W, {text(life.start)}, {text(life.stop)}, 0, {name}")
        rows += [f"State, {name}, S, {text(a)}, {text(b)}, {(b - a) / 1000}, 0, {value}"
                 for value, a, b in states]
    generator.shuffle(rows)

    first = min(worker[2].start for worker in workers.values())
    last = max(worker[2].stop for worker in workers.values())
    expected = [[sum(is_load(worker, tick, keep, discard) for tick in range(start, start + step))
                 for worker in workers.values()] for start in range(first, last, step)]
    command = ["targetdart", "metrics", "-", "--loads", f"--step={step / 1000}",
               *(f"--keep={letter}*" for letter in keep),
               *(f"--discard={letter}*" for letter in discard)]
    for lines in paje, rows:
        output = subprocess.run(command, input="\n".join(lines) + "\n", text=True,
                                capture_output=True, check=True).stdout
        loads = [[round(float(cell) * 1000, 4) for cell in row.split(",")[3:]]
                 for row in output.splitlines()[1:]]
        assert loads == expected, (seed, command, loads, expected)


for trial in range(int(sys.argv[1])):
    check(trial)
