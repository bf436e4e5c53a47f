"""The types of cell. Each says how it is read from the sheet, and how its value is recorded in the ledger."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol


class TypedCell(Protocol):
    """One cell as an editor typed it, with the readings that need the word lists. `sheets/cells/` provides it.

    A reading raises `Invalid` if the cell can't be understood.
    """

    def text(self) -> str:
        """Return the text that shows."""

    def is_nothing(self) -> bool:
        """Return whether the cell is blank, or says so with a dash or `n/a`."""

    def as_answer(self) -> bool: ...
    def as_lanes(self) -> tuple[str, ...]: ...
    def as_language(self) -> str: ...
    def as_media(self, *, may_say_nothing: bool) -> str: ...
    def as_playlists(self) -> tuple[str, ...]: ...
    def as_privacy(self) -> str: ...
    def as_tags(self) -> tuple[str, ...]: ...


class CellType:
    """The base of all types. By itself it reads and records the text that shows."""

    hides_details: ClassVar[bool] = False
    """Whether such a cell can hold a link, a tick or a date that its text doesn't show."""

    def read(self, cell: TypedCell) -> Any:
        """Return the value that the cell stands for."""
        return cell.text()

    def to_record(self, value: Any) -> str:
        """Return a value as the ledger records it. Released ledgers hold these texts, so they must not change."""
        return str(value)

    def from_record(self, text: str) -> Any:
        """Return the value that `to_record` gave this text for."""
        return text


@dataclass(frozen=True)
class Text(CellType):
    one_line: bool = False
    may_say_nothing: bool = False
    """Whether a dash or `n/a` counts as a blank cell."""

    def read(self, cell: TypedCell) -> str:
        if self.may_say_nothing and cell.is_nothing():
            return ""
        return " ".join(cell.text().split()) if self.one_line else cell.text()


class Tick(CellType):
    """A checkbox, or yes or no. A blank cell is None, which leaves the choice to the lane's settings."""

    hides_details = True

    def read(self, cell: TypedCell) -> bool | None:
        return None if cell.is_nothing() else cell.as_answer()

    def to_record(self, value: bool | None) -> str:
        return {None: "", True: "yes", False: "no"}[value]

    def from_record(self, text: str) -> bool | None:
        return {"": None, "yes": True, "no": False}[text]


@dataclass(frozen=True)
class Link(CellType):
    """A file's name or a web address, which may lie behind a label, a chip or a formula."""

    hides_details = True
    may_say_nothing: bool = True

    def read(self, cell: TypedCell) -> str:
        return cell.as_media(may_say_nothing=self.may_say_nothing)


class DateOrTime(CellType):
    """A date, a time of day or both. The columns of this type are read together, as one moment."""

    hides_details = True


class Privacy(CellType):
    def read(self, cell: TypedCell) -> str:
        return "" if cell.is_nothing() else cell.as_privacy()


class Language(CellType):
    def read(self, cell: TypedCell) -> str:
        return "" if cell.is_nothing() else cell.as_language()


class Items(CellType):
    """A list, which is recorded with one item on each line."""

    def to_record(self, value: tuple[str, ...]) -> str:
        return "\n".join(value)

    def from_record(self, text: str) -> tuple[str, ...]:
        return tuple(filter(None, text.split("\n")))


class Tags(Items):
    def read(self, cell: TypedCell) -> tuple[str, ...]:
        return cell.as_tags()


class Playlists(Items):
    hides_details = True

    def read(self, cell: TypedCell) -> tuple[str, ...]:
        return () if cell.is_nothing() else cell.as_playlists()


class LaneNames(Items):
    def read(self, cell: TypedCell) -> tuple[str, ...]:
        return cell.as_lanes()
