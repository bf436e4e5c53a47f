"""What each message and button in the chat is about, so that a reply or a press acts on what was shown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core.ledger import Ledger
from core.model.alert import ButtonAction, MessageId, Subject
from core.model.records import Topic

Buttons = Sequence[tuple[str, str]]
"""The label and the data of each button under a message."""


class Press(NamedTuple):
    """What a button carries: its action, its alert, and the ledger in which that alert's id means something."""

    action: ButtonAction
    alert_id: int
    ledger: str

    @property
    def data(self) -> str:
        return f"{self.action}:{self.alert_id}:{self.ledger}"


def read_press(data: str) -> Press | None:
    """Return what a button's data stands for, or None if it is not a button of ours."""
    found = re.fullmatch(r"([a-z?]+):(\d{1,9})(?::(\w*))?", data, re.ASCII)
    if found is None or found[1] not in list(ButtonAction):
        return None
    return Press(ButtonAction(found[1]), int(found[2]), found[3] or "")


def subject_now(row_id: str, topic: Topic | None) -> Subject:
    return Subject(row_id, topic.take, topic.redos) if topic else Subject(row_id)


def remember(ledger: Ledger, message: MessageId, subject: Subject) -> None:
    ledger.messages.record(ledger.memos.ledger_id(), message, subject)


def recall(ledger: Ledger, message: MessageId | None) -> Subject | None:
    return ledger.messages.subject_of(ledger.memos.ledger_id(), message) if message else None


def was_shown(ledger: Ledger, subject: Subject, before: MessageId) -> bool:
    """Say whether this take's preview had been sent when that message was written."""
    preview = ledger.messages.first_preview(subject)
    return preview is not None and (preview.chat != before.chat or preview.number < before.number)
