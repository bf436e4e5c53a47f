"""Finding the header and our columns by name, and reading status words."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from core.model.columns import Column, Word
from core.model.failures import Misconfigured

Grid = list[list[str]]
HEADER_WITHIN = 30
"""Title rows and blank rows may stand above the header."""


def plain_header(text: str) -> str:
    return re.sub(r"[\s_\-]+", "_", plain_word(text)).strip("_:*?") if text else ""


def plain_word(text: str) -> str:
    visible = re.sub("[\u200b-\u200d\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def cell_at(cells: Sequence[str], index: int | None) -> str:
    """Rows are ragged: what lies past the end is empty."""
    return cells[index] if index is not None and index < len(cells) else ""


class Words:
    def __init__(self, theirs: Mapping[Any, Sequence[str]]) -> None:
        self._written = {word: theirs.get(word, [word.value])[0] for word in Word}
        self._meanings = {"": Word.UNUSED} | {word.value: word for word in Word}
        self._meanings |= {plain_word(text): Word(ours) for ours, texts in theirs.items() for text in texts}
        self._seen: dict[str, Word] = {}

    def meaning(self, text: str) -> Word:
        if text not in self._seen:
            self._seen[text] = self._meanings.get(plain_word(text), Word.HOLD)
        return self._seen[text]

    def spelling(self, word: Word) -> str:
        return self._written[word]


@dataclass(frozen=True)
class Layout:
    header_row: int
    header: Sequence[str]
    at: Mapping[Column, int]

    def name(self, column: Column) -> str:
        """As the editors know it."""
        return self.header[self.at[column]].strip() if column in self.at else column.value


class Headers:
    """What each column is called in this sheet."""

    def __init__(self, theirs: Mapping[Column, str]) -> None:
        self.names = {column: theirs.get(column, column.value) for column in Column}
        self._columns = {column.value: column for column in Column if column not in theirs}
        self._columns |= {plain_header(name): column for column, name in theirs.items()}

    def score(self, cells: Sequence[str]) -> int:
        """How many columns this row names, or 0 if the topic is not among them."""
        named = {self._columns.get(plain_header(cell)) for cell in cells if len(cell) < 200} - {None}
        return len(named) if Column.TOPIC in named else 0

    def find_row(self, grid: Grid) -> int | None:
        scores = [self.score(cells) for cells in grid[:HEADER_WITHIN]]
        return scores.index(max(scores)) if any(scores) else None

    def layout(self, grid: Grid) -> Layout:
        row = self.find_row(grid)
        if row is None:
            raise Misconfigured(
                f"The sheet has no column headed {self.names[Column.TOPIC]!r} in its first {HEADER_WITHIN} rows. "
                "Put the header back, or run `sheetcast setup` to say which column holds the topics."
            )
        at: dict[Column, int] = {}
        for index, text in enumerate(grid[row]):
            if (column := self._columns.get(plain_header(text))) and at.setdefault(column, index) != index:
                raise Misconfigured(
                    f"Columns {letter(at[column])} and {letter(index)} are both headed {text.strip()!r}. "
                    "Rename one; nothing is written until then."
                )
        return Layout(row, grid[row], at)
