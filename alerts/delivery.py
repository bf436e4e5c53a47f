"""Emptying the outbox. An alert is marked only after it is sent, so a crash may repeat one but never loses one."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from alerts import subjects
from alerts.subjects import Buttons
from alerts.wording import Message, Wording, messages
from core.clock import TRIES
from core.ledger import Ledger
from core.model.alert import Alert, Kind, MessageId
from core.model.failures import Invalid, NeedsPerson, Transient
from core.wording.alerts import NOT_ATTACHED

log = logging.getLogger("sheetcast")
_LOCK = "alerts"
_QUIET = (Kind.RELEASED, Kind.ROWS_ADDED, Kind.IDEAS, Kind.ITEMS_PASSED_OVER)


class Shown(NamedTuple):
    """What goes with a request for approval."""

    video: Path | None = None
    remark: str = ""


Preview = Callable[[Alert], AbstractContextManager[Shown]]


class Channel(Protocol):
    def send(
        self, text: str, buttons: Buttons = (), video: Path | None = None, *, quiet: bool = False
    ) -> MessageId | None: ...


class Console:
    """The channel where no chat is set up: alerts go to the log."""

    def send(self, text: str, buttons: Buttons = (), video: Path | None = None, *, quiet: bool = False) -> None:
        if not quiet:
            log.warning("ALERT %s%s", text.replace("\n", "\n    "), f"\n    {video}" if video else "")


def deliver(ledger: Ledger, channel: Callable[[], Channel], wording: Callable[[], Wording], preview: Preview) -> bool:
    """Send the alerts that are due. Return False if the chat would not take one, which is left for the next pass."""
    ledger.refresh_problems(None)
    if not ledger.outbox.due():
        return True
    all_sent = True
    with ledger.leases.lock(_LOCK, patience=5) as is_held:
        if not is_held:  # Another process is sending them.
            return True
        for message in messages(ledger.outbox.due(), wording()):
            ledger.leases.fence(_LOCK)
            try:
                _deliver(ledger, channel(), message, preview)
            except (Transient, NeedsPerson) as failure:
                log.warning("Alerts are kept for the next pass. %s", failure)
                return False
            except Invalid as refusal:  # It may be this message alone, which must not silence those behind it.
                log.warning("An alert is kept for the next pass. %s", refusal)
                all_sent = False
    return all_sent


def _deliver(ledger: Ledger, channel: Channel, message: Message, preview: Preview) -> None:
    alert, *others = message.alerts
    topic = ledger.topics.get(alert.row_id) if alert.row_id else None
    subject = subjects.subject_now(alert.row_id, topic, is_preview=message.is_preview)
    if message.is_preview:
        if not (topic and topic.render and topic.take == alert.facts["take"]):
            return  # A redo has overtaken it, and the next pass withdraws it.
        sent = _send_preview(ledger, channel, message, preview)
    elif alert.kind in _QUIET:
        sent = [channel.send(message.text, message.buttons, quiet=True)]
    else:
        sent = [channel.send(message.text, message.buttons)]
    with ledger.transaction():
        ledger.outbox.mark_sent(message.alerts)
        if alert.row_id and not others:
            for each in filter(None, sent):
                subjects.remember(ledger, each, subject)


def _send_preview(ledger: Ledger, channel: Channel, message: Message, preview: Preview) -> list[MessageId | None]:
    """Send a request for approval. A video that won't go is tried in a few passes, and then left out."""
    alert = message.alerts[0]
    with preview(alert) as (video, remark):
        sent = [channel.send(text) for text in message.before]
        try:
            return [*sent, channel.send(f"{message.text}\n{remark}".strip(), message.buttons, video)]
        except (Transient, Invalid) as failure:
            tries = ledger.outbox.count_video_try(alert)
            if video is None or (isinstance(failure, Transient) and tries < TRIES):
                raise
    return [*sent, channel.send(f"{message.text}\n{NOT_ATTACHED}", message.buttons)]
