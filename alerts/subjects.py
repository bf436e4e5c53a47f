"""Which row each message in the chat is about, so that a reply needs no name and acts on what was shown."""

from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.records import Topic


class MessageId(NamedTuple):
    chat: int
    number: int
    """In one chat, a later message has a higher number."""


class Subject(NamedTuple):
    """A row, and its render at the time."""

    row_id: str
    take: int = 0
    redos: int = 0
    is_preview: bool = False


_SUBJECT = Memo[Subject | None]("message {}", None)
_PREVIEW = Memo[MessageId | None]("preview {}", None)


def subject_now(row_id: str, topic: Topic | None, *, is_preview: bool = False) -> Subject:
    return Subject(row_id, topic.take, topic.redos, is_preview) if topic else Subject(row_id)


def remember(ledger: Ledger, message: MessageId, subject: Subject) -> None:
    with ledger.transaction():
        ledger.memos.put(_SUBJECT, subject, _key(ledger, message))
        if subject.is_preview and not ledger.memos.get(_PREVIEW, _take(subject)):
            ledger.memos.put(_PREVIEW, message, _take(subject))


def recall(ledger: Ledger, message: MessageId | None) -> Subject | None:
    return ledger.memos.get(_SUBJECT, _key(ledger, message)) if message else None


def was_shown(ledger: Ledger, subject: Subject, before: MessageId) -> bool:
    """Whether this take's preview had been sent when that message was written."""
    preview = ledger.memos.get(_PREVIEW, _take(subject))
    return preview is not None and (preview.chat != before.chat or preview.number < before.number)


def _key(ledger: Ledger, message: MessageId) -> str:
    return f"{ledger.memos.ledger_id()} {message.chat} {message.number}"


def _take(subject: Subject) -> str:
    return f"{subject.take} {subject.row_id}"
