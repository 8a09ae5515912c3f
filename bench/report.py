"""What every group of figures is given: the options, and a report to add its results to."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

POLICIES = ("stock", "off", "fine", "coarse", "demand", "predictive")
DEFAULT_POLICIES = ("stock", "fine", "coarse", "predictive")
JUDGED = "predictive"


@dataclass(frozen=True)
class Options:
    policies: tuple[str, ...]
    repeats: int  # of whatever has a goal
    other_repeats: int
    match: str  # only the scenarios with this in their title

    def repeats_of(self, policy: str) -> int:
        return self.repeats if policy == JUDGED else self.other_repeats


class Report:
    """Prints Markdown as it arrives, and keeps it and the plots for `save`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.plots: dict[str, str] = {}
        self.goals = 0
        self.missed = 0

    def add(self, text: str) -> None:
        self.lines.append(text)
        print(text, flush=True)

    def paragraph(self, text: str) -> None:
        self.add("\n" + fill(text, 100, break_on_hyphens=False))

    def heading(self, title: str, text: str, level: int = 2) -> None:
        self.add(f"\n{'#' * level} {title}")
        self.paragraph(text)

    def table(self, *columns: str) -> None:
        self.add("")
        self.row(*columns)
        self.add("|---" * len(columns) + "|")

    def row(self, *cells: str) -> None:
        self.add(f"| {' | '.join(cells)} |")

    def verdict(self, is_met: bool) -> str:
        self.goals += 1
        self.missed += not is_met
        return "met" if is_met else "**missed**"

    def goal(self, value: float, most: float) -> str:
        return f"{most:.2f} {self.verdict(value <= most)}"

    def plot(self, name: str, title: str, svg: str) -> None:
        self.plots[f"{name}.svg"] = svg
        self.lines.append(f"\n![{title}]({name}.svg)")

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.md").write_text("\n".join(self.lines) + "\n", encoding="utf-8")
        for name, svg in self.plots.items():
            (folder / name).write_text(svg, encoding="utf-8")
