"""What `doctor --live` found out about a real service."""

from dataclasses import dataclass
from enum import StrEnum


class Result(StrEnum):
    HELD = "held"
    FALSE = "FALSE"
    """sheetcast relies on it, and it is not so."""
    STOPPED = "STOPPED"
    """A fault ended the rehearsal of this service."""
    NOTED = "noted"
    """Worth knowing, though any answer would do."""
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Observation:
    point: str
    result: Result
    detail: str = ""


def relied_on(point: str, holds: object, otherwise: str, detail: str = "") -> Observation:
    return Observation(point, Result.HELD, detail) if holds else Observation(point, Result.FALSE, otherwise)
