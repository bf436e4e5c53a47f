"""What the bot answers."""

from typing import NamedTuple

from alerts.buttons import Buttons
from alerts.subjects import Subject


class Answer(NamedTuple):
    text: str = ""
    buttons: Buttons = ()
    about: Subject | None = None
    """Set if a reply to it can act on one row."""


class NotUnderstood(Exception):
    """Nothing was done. Its text says what to send instead."""
