"""The message in the chat that shows one take of a topic, and is edited as the take moves on."""

from dataclasses import dataclass
from typing import NamedTuple

from core.model.alert import ButtonAction, MessageId


class Span(NamedTuple):
    """A piece of a message. Its look travels beside the text, so a user's text needs no escaping."""

    text: str
    link: str = ""
    is_bold: bool = False


class Choice(NamedTuple):
    """What someone in the chat chose for a request for approval."""

    request: int
    action: ButtonAction
    person: str


@dataclass(frozen=True, slots=True)
class Card:
    row_id: str
    take: int
    message: MessageId | None = None
    """Where it is. None if it went to the log, or while only its words have been sent."""
    has_video: bool = False
    remark: str = ""
    """What it says of its video, such as that this is a smaller copy."""
    title: str = ""
    words: str = ""
    """The other words that go out. They are kept, since the row may change or go once the video is out."""
    words_message: MessageId | None = None
    """The message before it, if its words did not fit."""
    request: int | None = None
    """The id of the last request for approval that it showed. A card that only announces a release has none."""
    has_buttons: bool = False
    shown: str = ""
    """A hash of all that it last said."""
    news: str = ""
    """A hash of the part of that which is worth a new message, should this one be deleted."""
    choice: Choice | None = None

    def who_chose(self, action: ButtonAction) -> str:
        """Return the name of the person who answered its last request in this way, if anyone did."""
        choice = self.choice
        return choice.person if choice and (choice.request, choice.action) == (self.request, action) else ""
