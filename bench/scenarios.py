"""The scenarios of the thesis' sections 4.2 and 4.3.6, and some harder ones, for scenario.c."""

from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class Scenario:
    title: str
    ranks: int
    arguments: str
    is_balanced: bool = False  # so it is also compared with TD_POLICY=off
    has_goal: bool = True  # it has at least 50 tasks a rank
    slow_rank: Optional[int] = None
    accelerator_speed: Optional[float] = None


@dataclass(frozen=True)
class Family:
    title: str
    text: str
    scenarios: list[Scenario]


SLOWDOWN = 4

TABLE_4_1 = [
    (100, 100, 100, 100),
    (53, 250, 74, 23),
    (250, 142, 0, 8),
    (95, 165, 51, 89),
    (94, 31, 108, 167),
    (249, 112, 31, 8),
    (250, 123, 13, 14),
    (129, 40, 150, 81),
    (90, 250, 7, 53),
    (185, 80, 18, 117),
]


def split(
    *counts: int,
    title: str = "{}",
    microseconds: int = 5000,
    slow_rank: Optional[int] = None,
    accelerator_speed: Optional[float] = None,
) -> Scenario:
    """Rank r creates counts[r] equal tasks at the start. They replace {} in the title."""
    return Scenario(
        title.format("/".join(map(str, counts))),
        len(counts),
        " ".join(f"{rank}:{count}x{microseconds}" for rank, count in enumerate(counts)),
        is_balanced=len(set(counts)) == 1 and slow_rank is None and accelerator_speed is None,
        has_goal=sum(counts) >= 50 * len(counts),
        slow_rank=slow_rank,
        accelerator_speed=accelerator_speed,
    )


def late(first: int, second: int, milliseconds: int) -> Scenario:
    groups = [
        f"{rank}:{count // 2}x5000@{1000 * time}"
        for rank, count in enumerate((first, second))
        for time in (0, milliseconds)
    ]
    title = f"{first}/{second}, half after {milliseconds} ms"
    return Scenario(title, 2, " ".join(groups), is_balanced=first == second)


def static(first: int, second: int, order: str) -> Scenario:
    """Of 150/50 tasks, these many are local."""
    local = f"0:{first}x5000,local 1:{second}x5000,local"
    free = f"0:{150 - first}x5000 1:{50 - second}x5000"
    arguments = f"{local} {free}" if order == "first" else f"{free} {local}"
    return Scenario(f"{first}/{second} local, created {order}", 2, arguments)


RANDOM_LENGTHS = "0:150x1000-9000 1:50x1000-9000"

FAMILIES = {
    "shift": Family(
        "Load shift",
        "200 tasks on two ranks.",
        [split(100 + shift, 100 - shift) for shift in (0, 10, 25, 50, 100)],
    ),
    "distributions": Family(
        "Random distributions",
        "The ten distributions of the thesis' Table 4.1, on four ranks.",
        [split(*counts) for counts in TABLE_4_1],
    ),
    "ranks": Family(
        "Two to eight ranks",
        "Of n ranks, a hot one has 80 + 20n tasks and the others 100 each.",
        [split(80 + 20 * n, *[100] * (n - 1), title=f"{n} ranks, one hot") for n in range(2, 9)]
        + [
            split(*[100] * 8, title="8 ranks, 100 each"),
            split(400, *[0] * 7, title="8 ranks, 400 on one"),
        ],
    ),
    "size": Family(
        "Task size",
        "Two ranks.",
        [
            split(150, 50, title="{} of 1 ms", microseconds=1000),
            split(150, 50, title="{} of 2 ms", microseconds=2000),
            split(75, 25, title="{} of 15 ms", microseconds=15000),
        ],
    ),
    "mixed": Family(
        "Mixed sizes",
        "Two ranks. Long tasks take 7.5 ms and short ones 2.5 ms. A kernel gets its length as a"
        " scalar argument, except in the last scenario, where it reads it from mapped data.",
        [
            Scenario("100 long/100 short", 2, "0:100x7500 1:100x2500"),
            Scenario("100 long, 50 short/50 short", 2, "0:100x7500 0:50x2500 1:50x2500"),
            Scenario("150/50 of 1 to 9 ms", 2, RANDOM_LENGTHS),
            Scenario("150/50 of 1 to 9 ms, in data", 2, f"--length-in-data {RANDOM_LENGTHS}"),
        ],
    ),
    "late": Family(
        "Late creation",
        "Each of two ranks creates half of its tasks at the start.",
        [late(100, 100, 125), late(150, 50, 125), late(150, 50, 350)],
    ),
    "few": Family(
        "One to thirty tasks",
        "Two ranks. The goal does not apply to so few tasks.",
        [split(count, 0) for count in (1, 2, 3, 5, 10, 20, 30)],
    ),
    "static": Family(
        "Static shares",
        "Of 150/50 tasks, some are for `TARGETDART_ANY_LOCAL`.",
        [
            static(5, 5, "first"),
            static(50, 50, "first"),
            static(50, 50, "last"),
            static(120, 0, "last"),
        ],
    ),
    "slow": Family(
        "A slow rank",
        f"Any kernel takes {SLOWDOWN} times as long on the slow rank.",
        [
            split(50, 50, title="{}, rank 1 slow", slow_rank=1),
            split(100, 0, title="{}, rank 1 slow", slow_rank=1),
            split(50, 50, 50, 50, title="{}, rank 0 slow", slow_rank=0),
        ],
    ),
    "accelerator": Family(
        "CPU plus emulated accelerator",
        "Each of two ranks also has an **emulated** accelerator, at a share of its CPU's speed."
        " Stock LLVM uses only the CPU.",
        [
            split(150, 50, title=f"{{}}, speed {speed:g}", accelerator_speed=speed)
            for speed in (1, 0.25, 0.02)
        ],
    ),
}
