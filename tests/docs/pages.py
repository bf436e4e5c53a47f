"""The manual's pages, read as far as the tests need: headings and tables."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def sections(page):
    """The text under each heading, by the anchor that GitHub gives it."""
    _, *parts = re.split(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    anchors = (re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in parts[::2])
    return dict(zip(anchors, parts[1::2], strict=True))


def table_rows(place):
    """Of every table at `page.md#anchor`, each by header. An empty first cell repeats the one above."""
    name, anchor = place.split("#")
    for table in re.findall(r"(?:^\|.*\n)+", sections(ROOT / "docs" / name)[anchor], flags=re.MULTILINE):
        header, _, *lines = ([cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in table.splitlines())
        above = ""
        for first, *rest in lines:
            above = first or above
            yield dict(zip(header, [above, *rest], strict=True))


def names(cell):
    """The first word of each piece of code in a cell."""
    return {code.split()[0] for code in re.findall(r"`([^`]+)`", cell)}


def listed(place, header):
    return {name for row in table_rows(place) for name in names(row.get(header, ""))}


def outputs(page):
    """The page's blocks of plain text, which show what sheetcast says."""
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    return [text.strip() for language, text in blocks if language == "text"]
