"""What a pass shows while it works, and what it leaves for the exit code."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from core.model.content import Progress, no_progress

Meter = Callable[[str], AbstractContextManager[Progress]]
"""A function that opens a progress display with a label."""


@contextmanager
def no_meter(label: str) -> Iterator[Progress]:
    yield no_progress


@dataclass
class Report:
    done: int = 0
    trouble: bool = False
    """Whether something failed or needs a person."""
    under_way: bool = False
    """Whether something was left with another worker, or with a platform that is processing it."""
