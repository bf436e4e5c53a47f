"""What a renderer is given, what it gives back, and the settings that all renderers share."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Protocol, Self, runtime_checkable

from pydantic import AfterValidator, Field, model_validator

from core.adapters import AdapterContext
from core.clock import Clock
from core.model.content import WORD_CELLS, Content, MadeFrom
from core.remote.deadline import Deadline
from core.settings import LocalPath, PositiveDuration, Section
from creator.pipeline import Job
from creator.writer.settings import WantedWords, WriterSettings

__all__ = ["CreatorSettings", "FontFile", "Job", "KeyedService", "Output", "Renderer", "RendererCheck"]

RendererCheck = tuple[str, Callable[[], str]]
"""A check's name, and a function that says what it found or raises what to fix."""


@dataclass(frozen=True)
class Output:
    """The media that a renderer made, with any words and attachments of its own."""

    file: Path
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    thumbnail: Path | None = None
    subtitles: Path | None = None
    credits: str = ""
    chapters: tuple[str, ...] = ()
    script: str = ""
    caption: str = ""


class Renderer(Protocol):
    def render(self, job: Job) -> Output:
        """Make the media for one row. This may be called from several threads at once.

        Raises `Transient` if another try may work, `Invalid` if this row can't be rendered as it is, and
        `NeedsPerson` or `Wait` if no row can.
        """


@runtime_checkable
class ChecksRowFirst(Protocol):
    """A renderer that can find a row's faults at no cost, before any words are written for it."""

    def check_row(self, job: Job) -> None: ...


class KeyedService(Protocol):
    """A table of settings for a service that may be sent a key."""

    @property
    def key_env(self) -> str: ...

    @property
    def key_goes_to(self) -> str:
        """The host that is sent the key, or a blank if none is."""

    @property
    def model_fields_set(self) -> set[str]:
        """The settings that the table has, as against the defaults."""


class CreatorSettings(Section):
    """The keys of `[creator]` that hold for every renderer. Each renderer adds its own."""

    timeout: PositiveDuration = timedelta(minutes=30)
    tries: int = Field(default=2, ge=1, le=10)
    buffer: int = Field(default=3, ge=1)
    workers: int = Field(default=1, ge=1, le=64)
    writer: WriterSettings | None = None
    write: WantedWords = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_writer(self) -> Self:
        if self.write and not self.writer:
            raise ValueError("`write` needs a model to do the writing. Add [creator.writer], with `url` and `model`")
        return self

    @abstractmethod
    def open(self, context: AdapterContext) -> Renderer: ...

    def deadline(self, clock: Clock) -> Deadline:
        """Start the `timeout` of one try."""
        return Deadline(clock, self.timeout, "The render")

    def makes_the_same_video(self, other: "CreatorSettings") -> bool:
        """Tell whether the two differ at most in how the work is done, which doesn't change a video."""
        own_keys = type(self).model_fields.keys() - {"timeout", "tries", "buffer", "workers"}
        return type(self) is type(other) and all(getattr(self, key) == getattr(other, key) for key in own_keys)

    def made_from(self) -> MadeFrom:
        """Name the cells that a render depends on, so that a later change to one is noticed."""
        return MadeFrom()

    def objection(self, content: Content, context: AdapterContext) -> str:
        """Say, in whole sentences, what an editor must correct before this row can be rendered.

        Every pass asks this of the waiting rows, so it is quick and uses no network.
        """
        return ""

    def takes_feedback(self, content: Content) -> bool:
        """Tell whether the text given with a redo reaches the render of this row."""
        return False

    def has_words_to_write(self, content: Content) -> bool:
        """Tell whether `[creator.write]` asks for anything that the editors have not typed themselves."""
        return not all(key in WORD_CELLS and getattr(content, key) for key in self.write)

    def is_changed_by_feedback(self, content: Content) -> bool:
        """Tell whether the text given with a redo reaches the writer of this row's words, or its render."""
        return self.has_words_to_write(content) or (not content.file and self.takes_feedback(content))

    def written_cells(self, content: Content) -> Collection[str]:
        """Name what will be written for this row, so that no lane objects beforehand to what stands in for it."""
        return self.write.keys()

    def services(self) -> dict[str, KeyedService]:
        """Return the services that this renderer calls, by the name of their table within `[creator]`."""
        return {"writer": self.writer} if self.writer else {}

    def secret_names(self) -> frozenset[str]:
        """Name the environment variables that hold this renderer's keys, which other programs should not inherit."""
        return frozenset(service.key_env for service in self.services().values())

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        """Yield the checks for `doctor`, none of which costs anything."""
        yield "renderer", lambda: str(getattr(self, "renderer", ""))


def _check_font_exists(font: Path) -> Path:
    if not font.is_file():
        raise ValueError(f"should be the path of a .ttf, .otf or .ttc file, and there is none at {font}")
    return font


FontFile = Annotated[LocalPath, AfterValidator(_check_font_exists)]
"""The setting `font`, for the renderers that draw words."""
