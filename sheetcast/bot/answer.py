"""What a command or a press of a button ends in: an answer, or a refusal."""

from datetime import timedelta
from typing import NamedTuple

from alerts.subjects import Buttons
from core.model.alert import Subject

LAPSE_HOURS = 3
LAPSES_AFTER = timedelta(hours=LAPSE_HOURS)
"""A command or press that lets a video out is refused after this long. One that keeps a video back never is."""


class Answer(NamedTuple):
    """A message back to the sender. With no text, nothing is sent."""

    text: str = ""
    buttons: Buttons = ()
    about: Subject | None = None
    """The row that a reply to this answer would act on."""
    toast: str = ""
    """What to show above the chat after a press, where no message is needed."""
    changes_a_card: bool = False


class NotCarriedOut(Exception):
    """Nothing was done. The text says why, and what to send instead."""
