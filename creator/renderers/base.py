"""What a renderer is given, and what it gives back."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from pydantic import Field

from core.adapters import AdapterContext
from core.model.content import Content, MadeFrom
from core.settings import PositiveDuration, Section
from creator.pipeline import Job

__all__ = ["CreatorSettings", "Job", "Output", "Renderer"]


@dataclass(frozen=True)
class Output:
    file: Path
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    thumbnail: Path | None = None
    subtitles: Path | None = None
    credits: str = ""


class Renderer(Protocol):
    def render(self, job: Job) -> Output:
        """Called from several threads at once.

        Raises `Transient` if another try may work, `Invalid` if this row can't be rendered as it is, and
        `NeedsPerson` or `Wait` if no row can.
        """


class CreatorSettings(Section):
    """The keys of `[creator]` that hold for every renderer. Each renderer adds its own."""

    timeout: PositiveDuration = timedelta(minutes=30)
    tries: int = Field(default=2, ge=1, le=10)
    buffer: int = Field(default=3, ge=1)
    workers: int = Field(default=1, ge=1, le=64)

    @abstractmethod
    def open(self, context: AdapterContext) -> Renderer: ...

    def made_from(self) -> MadeFrom:
        return MadeFrom()

    def takes_feedback(self, content: Content) -> bool:
        """Whether the text given with a redo reaches the render of this row."""
        return False

    def secret_names(self) -> frozenset[str]:
        """The environment variables that hold this renderer's keys, which other programs should not inherit."""
        return frozenset()

    def checks(self, context: AdapterContext) -> Iterator[tuple[str, Callable[[], str]]]:
        """For `doctor`: named checks that cost nothing. Each says what it found, or raises what to fix."""
        yield "renderer", lambda: str(getattr(self, "renderer", ""))
