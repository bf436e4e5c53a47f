"""What a renderer is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from pydantic import Field

from core.model.content import Content, MadeFrom, Progress
from core.settings import PositiveDuration, Section


class CreatorSettings(Section):
    """The keys of `[creator]` that hold for every renderer. Each renderer adds its own."""

    timeout: PositiveDuration = timedelta(minutes=30)
    tries: int = Field(default=2, ge=1, le=10)
    buffer: int = Field(default=3, ge=1)
    workers: int = Field(default=1, ge=1, le=64)

    def made_from(self) -> MadeFrom:
        return MadeFrom()


@dataclass(frozen=True)
class Job:
    row_id: str
    content: Content
    """With the title filled in."""
    output: Path
    """Ends in `.mp4`, in an empty folder that is the job's own and is removed afterwards."""
    remote_id: str | None
    """A remote render of this content that is already paid for."""
    checkpoint: Callable[[str | None], None]
    """Commits a remote render's id (None forgets it). Raises `LeaseLost` if the topic is no longer ours."""
    progress: Progress


@dataclass(frozen=True)
class Output:
    file: Path
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    thumbnail: Path | None = None
    subtitles: Path | None = None


class Renderer(Protocol):
    def render(self, job: Job) -> Output:
        """Called from several threads at once.

        Raises `Transient` if another try may work, `Invalid` if this row can't be rendered as it is, and
        `NeedsPerson` or `Wait` if no row can.
        """
