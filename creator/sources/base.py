"""What a source is given, and the settings that all sources share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from core.clock import Clock
from core.model.columns import Column
from core.model.failures import Transient
from core.model.items import Listing
from core.model.text import visible
from core.settings import Section
from core.wording.common import count
from creator.writer.settings import WriterSettings

if TYPE_CHECKING:
    from core.remote.google import GoogleAccount


@dataclass(frozen=True)
class SourceContext:
    clock: Clock
    inbox: Path
    drive: Callable[[], "GoogleAccount"] | None
    """A function that gives the account which reads Drive, or None if there are no Google credentials."""
    writer: WriterSettings | None


class SourceSettings(Section):
    """The keys of `[sources.NAME]` that hold for every kind."""

    fills: ClassVar[tuple[Column | str, ...]] = ()
    """The columns that this kind's items have text for, beside the topic."""
    needs_a_writer: ClassVar[bool] = False
    proposes_ideas: ClassVar[bool] = False
    """Whether `/ideas` asks it for more."""

    status: Literal["hold", "unused"] = "hold"
    lanes: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        default_factory=list
    )

    @property
    def columns(self) -> tuple[Column | str, ...]:
        """The columns that the sheet must have for this source's rows. A plain text is one of the editors' own."""
        return (*self.fills, Column.LANES) if self.lanes else self.fills

    @abstractmethod
    def check(self, context: SourceContext) -> str:
        """Say for `doctor` what the source holds, or raise what to fix. This costs nothing."""


class ListedSourceSettings(SourceSettings):
    """A source whose items are there to be listed: a folder or a feed."""

    keys_are_its_own: ClassVar[bool]
    """Whether another source could use the same key for another item, as feeds that number their entries do."""
    drops_old_items: ClassVar[bool]
    """Whether items leave by themselves. Otherwise someone has removed an item that is gone, and it gets no row."""

    existing: bool = False

    @property
    @abstractmethod
    def address(self) -> str:
        """What the source is known by, whatever its name in the settings. It may hold a secret."""

    @abstractmethod
    def read(self, context: SourceContext) -> Listing:
        """List the items. A source that can't be read raises a failure, and never passes for an empty one."""

    def check(self, context: SourceContext) -> str:
        listing = self.read(context)
        if listing.fault:
            raise Transient(listing.fault)
        return f"can be read, and holds {count(len(listing.items), 'item')}"


def one_line(text: str, longest: int) -> str:
    """Return a text as one line with no control characters, cut short if need be."""
    line = " ".join(visible(text).split())
    return line if len(line) <= longest else f"{line[: longest - 1].rstrip()}…"
