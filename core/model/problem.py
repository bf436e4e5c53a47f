"""Why a row can't go ahead, as a value. It becomes a sentence only where it is shown."""

from dataclasses import dataclass
from enum import Enum, auto

from core.model.columns import Column, Names


class Code(Enum):
    MEND = auto()
    """Someone must correct something, and is told."""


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
