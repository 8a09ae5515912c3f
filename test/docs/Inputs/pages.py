"""The manual's pages, as lines of prose and fenced blocks."""

import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Block:
    line: int
    words: list[str]  # after the opening backticks
    lines: list[str] = field(default_factory=list)


@dataclass
class Page:
    path: Path
    prose: dict[int, str] = field(default_factory=dict)  # by line number
    blocks: list[Block] = field(default_factory=list)


def read_page(path: Path) -> Page:
    page = Page(path)
    indent = None  # of the open block
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        is_fence = line.lstrip().startswith("```")
        if is_fence and indent is None:
            indent = line.index("`")
            page.blocks.append(Block(number, line.strip(" `").split()))
        elif is_fence:
            indent = None
        elif indent is None:
            page.prose[number] = line
        else:
            page.blocks[-1].lines.append(line[indent:])
    return page


def read_manual(root: Path) -> list[Page]:
    return [read_page(path) for path in sorted([*root.glob("*.md"), *root.glob("docs/**/*.md")])]


def finish(faults: list[str], checked: str) -> None:
    print(*faults, f"{checked}, {len(faults)} faults", sep="\n")
    sys.exit(1 if faults else 0)
