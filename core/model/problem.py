"""Why a row can't go ahead, as a value. It becomes a sentence only where it is shown."""

from dataclasses import dataclass
from enum import Enum, auto

from core.model.columns import Column, Names


class Code(Enum):
    MEND = auto()
    """Someone must correct something, and is told."""
    CONFIRM = auto()
    """It may be an accident. All such rows are asked about together."""
    APPROVAL = auto()
    SERIES = auto()
    """An earlier part has yet to go out."""
    EDITED = auto()
    """It is out, and its cells are not as they went out."""
    WAIT = auto()
    """Worth a note, and no alert."""
    STOPPED = auto()
    """An editor wants it so, which needs no note."""


@dataclass(frozen=True, slots=True)
class Problem:
    cell: Column | None
    text: str
    """With a cell, what follows "The ... cell". Otherwise whole sentences. Either way it ends with what to do."""
    code: Code = Code.MEND

    def worded(self, names: Names | None = None) -> str:
        if self.cell is None:
            return self.text
        sentence = f"The {(names or Names())[self.cell]} cell {self.text}"
        if names and self.cell is Column.TITLE and Column.TITLE not in names.headers:
            topic = names[Column.TOPIC]
            return f"{sentence} The title is the {topic} cell, or the renderer's; a title column would replace it."
        return sentence


def unforeseen(error: Exception) -> Problem:
    """The error's own words are left to the log, since they may hold a secret."""
    text = f"sheetcast met something that it did not foresee ({type(error).__name__}). Its log has the details."
    return Problem(None, text)
