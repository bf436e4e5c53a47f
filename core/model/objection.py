"""What a cell's reader, a lane or a renderer has against a row, in its own words."""

from dataclasses import dataclass

from core.model.columns import Column, Names


@dataclass(frozen=True, slots=True)
class Objection:
    cell: Column | None
    text: str
    """With a cell, what follows "The ... cell", and otherwise whole sentences. Either way it ends with what to do."""

    def worded(self, names: Names | None = None) -> str:
        if self.cell is None:
            return self.text
        sentence = f"The {(names or Names())[self.cell]} cell {self.text}"
        if names and self.cell is Column.TITLE and Column.TITLE not in names.headers:
            topic = names[Column.TOPIC]
            return f"{sentence} The title is the {topic} cell, or the renderer's; a title column would replace it."
        return sentence


def unforeseen(error: Exception) -> Objection:
    """Describe an error that nobody foresaw. Its own words are left to the log, since they may hold a secret."""
    text = f"sheetcast met something that it did not foresee ({type(error).__name__}). Its log has the details."
    return Objection(None, text)
