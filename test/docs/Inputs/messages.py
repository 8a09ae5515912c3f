"""messages.py ROOT SOURCES...: checks that the columns named "Message" quote the C sources."""

import re
import sys
from pathlib import Path

from pages import Page, finish, read_manual


def quotes_of(page: Page) -> list[tuple[int, str]]:
    quotes, is_in_table = [], False
    for number, line in page.prose.items():
        is_in_table = line.startswith("|" if is_in_table else "| Message |")
        if is_in_table:
            quotes += [(number, text) for _, text in re.findall(r"(`+)(.+?)\1", line.split("|")[1])]
    return quotes


def text_of(folders: list[Path]) -> str:
    """With adjacent string literals joined."""
    paths = [path for folder in folders for path in folder.glob("**/*.[ch]")]
    text = "".join(path.read_text(encoding="utf-8") for path in paths)
    return re.sub(r'"\s*\n\s*"', "", text).replace('\\"', '"')


def main(root: Path, sources: str) -> None:
    quotes = [(page.path, *quote) for page in read_manual(root) for quote in quotes_of(page)]
    faults = [
        f"{path}:{number}: no such message: {text}"
        for path, number, text in quotes
        if not all(part.strip() in sources for part in text.split("..."))
    ]
    finish(faults, f"{len(quotes)} messages")


if __name__ == "__main__":
    main(Path(sys.argv[1]), text_of([Path(name) for name in sys.argv[2:]]))
