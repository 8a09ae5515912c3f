"""Draws small SVG plots. The same figures always give the same bytes."""

import math
from collections.abc import Mapping
from html import escape
from typing import Optional

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 210, 670, 52, 46
BAR, GAP, LABEL = 9, 10, 24
TICKS = (1, 1.1, 1.25, 1.5, 2, 3, 4, 6, 8, 12, 16, 32, 64)

# Okabe and Ito's colours, which differ also for the colour-blind.
COLOURS = {
    "stock": "#999999",
    "off": "#cc79a7",
    "fine": "#e69f00",
    "coarse": "#56b4e9",
    "demand": "#009e73",
    "predictive": "#0072b2",
}


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}">'
        f"{escape(words)}</text>"
    )


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {y:.0f}h{width:.1f}v{height:.0f}H{x:.1f}z" fill="{colour}"/>'


def ratios(
    title: str, axis: str, rows: Mapping[str, Mapping[str, float]], goal: Optional[float]
) -> str:
    """For each row and series, a bar from 1 to its ratio, on a logarithmic axis."""
    series = list(next(iter(rows.values())))
    colours = [COLOURS.get(name, "#d55e00") for name in series]
    values = [value for row in rows.values() for value in row.values()]
    least, most = min(1, *values), max(1.25, goal or 1, *values)
    pitch = BAR * len(series) + GAP
    end = TOP + pitch * len(rows)

    def x_of(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(value / least) / math.log(most / least)

    parts = [box(0, 0, WIDTH, end + BOTTOM, "#fff"), text(10, 20, title, size=14)]
    step = min(100, (WIDTH - LEFT) // len(series))
    for index, (name, colour) in enumerate(zip(series, colours)):
        parts += [box(LEFT + step * index, 30, 10, 10, colour)]
        parts += [text(LEFT + step * index + 14, 39, name)]
    previous = -math.inf
    for tick in TICKS:
        if tick <= most and x_of(tick) - previous >= 30:
            previous = x_of(tick)
            parts += [box(previous - 0.5, TOP, 1, end - TOP, "#000" if tick == 1 else "#ddd")]
            parts += [text(previous, end + 14, f"{tick:g}", "middle")]
    if goal is not None:
        dashes = 'stroke="#c00" stroke-dasharray="3"'
        parts += [f'<path d="M{x_of(goal):.1f} {TOP}V{end}" {dashes}/>']
        parts += [f'<path d="M10 35h20" {dashes}/>', text(34, 39, f"goal, {goal:.2f}")]
    for index, (label, row) in enumerate(rows.items()):
        top = TOP + pitch * index + GAP / 2
        parts += [text(LEFT - 8, top + BAR * len(series) / 2 + 4, label, "end")]
        for place, (name, colour) in enumerate(zip(series, colours)):
            y, x = top + BAR * place, x_of(row[name])
            parts += [box(x_of(1), y, x - x_of(1), BAR - 1, colour)]
            left = max(x, x_of(1)) + 3
            if goal is not None and left - 2 < x_of(goal) < left + LABEL:
                left = x_of(goal) + 3
            parts += [text(left, y + BAR - 2, f"{row[name]:.2f}", size=9)]
    parts += [text((LEFT + RIGHT) / 2, end + 34, axis, "middle")]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{end + BOTTOM}"'
        f' viewBox="0 0 {WIDTH} {end + BOTTOM}" font-family="sans-serif">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
