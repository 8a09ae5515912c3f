"""links.py ROOT: checks the manual's links and anchors, and that each page is linked to."""

import re
import sys
from pathlib import Path

from pages import Page, finish, read_manual


def anchors_of(page: Page) -> set[str]:
    """As GitHub makes them."""
    anchors: set[str] = set()
    for line in page.prose.values():
        if heading := re.fullmatch(r"#+ +(.*)", line):
            name = re.sub(r"[^\w -]", "", heading[1].lower()).replace(" ", "-")
            names = [name, *(f"{name}-{number}" for number in range(1, len(anchors) + 1))]
            anchors.add(next(name for name in names if name not in anchors))
    return anchors


def links_of(page: Page) -> list[tuple[int, str]]:
    return [
        (number, link)
        for number, line in page.prose.items()
        for link in re.findall(r"\]\(([^)]*)\)", re.sub(r"(`+).*?\1", "", line))
        if "://" not in link
    ]


def main(root: Path) -> None:
    pages = read_manual(root)
    anchors = {page.path: anchors_of(page) for page in pages}
    unlinked = set(anchors) - {root / "README.md"}
    faults, count = [], 0
    for page in pages:
        for number, link in links_of(page):
            count += 1
            name, _, anchor = link.partition("#")
            target = (page.path.parent / name).resolve() if name else page.path
            if not target.exists():
                faults.append(f"{page.path}:{number}: no such file: {link}")
            elif anchor and anchor not in anchors.get(target, ()):
                faults.append(f"{page.path}:{number}: no such heading: {link}")
            unlinked -= {target} - {page.path}
    faults += [f"{path}: no page links to it" for path in sorted(unlinked)]
    finish(faults, f"{count} links")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
