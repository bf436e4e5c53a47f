"""Where messages go: the chat, or without one the log."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from alerts.subjects import Buttons
from core.model.alert import MessageId
from core.model.card import Span

log = logging.getLogger("sheetcast")
Text = str | Sequence[Span]


class CannotEdit(Exception):
    """The message has been deleted, is in a chat that is no longer ours, or takes no edit."""


def plain(text: Text) -> str:
    return text if isinstance(text, str) else "".join(span.text for span in text)


class Channel(Protocol):
    def send(
        self,
        text: Text,
        buttons: Buttons = (),
        video: Path | None = None,
        *,
        quiet: bool = False,
        reply_to: MessageId | None = None,
    ) -> MessageId | None:
        """Send a message, and return where it is if it can be edited later."""

    def edit(self, message: MessageId, text: Text, buttons: Buttons = (), *, is_caption: bool = False) -> None:
        """Make a message read so, or raise `CannotEdit`. An edit that changes nothing succeeds."""

    def remove_buttons(self, message: MessageId) -> None:
        """Take the buttons from under a message, if that can be done now."""


class Console:
    """The channel where no chat is set up: alerts go to the log."""

    def send(
        self,
        text: Text,
        buttons: Buttons = (),
        video: Path | None = None,
        *,
        quiet: bool = False,
        reply_to: MessageId | None = None,
    ) -> None:
        if not quiet:
            log.warning("ALERT %s%s", plain(text).replace("\n", "\n    "), f"\n    {video}" if video else "")

    def edit(self, message: MessageId, text: Text, buttons: Buttons = (), *, is_caption: bool = False) -> None:
        raise CannotEdit

    def remove_buttons(self, message: MessageId) -> None:
        """Do nothing, since a log has no buttons."""
