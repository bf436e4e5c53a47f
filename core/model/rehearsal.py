"""What `doctor --live` found out about a real service."""

from dataclasses import dataclass
from enum import StrEnum


class RehearsalResult(StrEnum):
    OK = "ok"
    FALSE = "FALSE"
    """sheetcast relies on it, and it is not so."""
    STOPPED = "STOPPED"
    """A fault ended the rehearsal of this service."""
    NOTED = "noted"
    """It is worth knowing, though any answer would do."""
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Observation:
    point: str
    result: RehearsalResult
    detail: str = ""


def relied_on(point: str, holds: object, otherwise: str, detail: str = "") -> Observation:
    """Return the observation on a point that sheetcast relies on. `otherwise` says what follows if it is false."""
    return (
        Observation(point, RehearsalResult.OK, detail)
        if holds
        else Observation(point, RehearsalResult.FALSE, otherwise)
    )
