"""Emptying the outbox. An alert is marked only after it is sent, so a crash may repeat one but never loses one."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from alerts.wording import Buttons, Message, messages
from core.ledger import Ledger
from core.model.alert import Alert, Kind
from core.model.failures import Invalid, NeedsPerson, Transient

log = logging.getLogger("sheetcast")
_LOCK = "alerts"

Preview = Callable[[Alert], AbstractContextManager[Path | str]]
"""For an approval: the video itself, or words that say where it is."""


class Channel(Protocol):
    def send(self, text: str, buttons: Buttons = (), video: Path | None = None) -> None: ...


class Console:
    def send(self, text: str, buttons: Buttons = (), video: Path | None = None) -> None:
        log.warning("ALERT %s%s", text.replace("\n", "\n    "), f"\n    {video}" if video else "")


def deliver(ledger: Ledger, channel: Callable[[], Channel], preview: Preview) -> bool:
    """Returns False if something is left for the next pass to send."""
    if not ledger.outbox.due():
        return True
    all_sent = True
    with ledger.leases.lock(_LOCK, patience=5) as held:
        for message in messages(ledger.outbox.due()) if held else ():
            ledger.leases.fence(_LOCK)
            try:
                _send(channel(), message, preview)
            except (Transient, NeedsPerson) as failure:
                log.warning("Alerts are kept for the next pass. %s", failure)
                return False
            except Invalid as refusal:  # It may be this message alone, which must not silence those behind it.
                log.warning("An alert is kept for the next pass. %s", refusal)
                all_sent = False
            else:
                ledger.outbox.mark_sent(message.alerts)
    return all_sent


def _send(channel: Channel, message: Message, preview: Preview) -> None:
    alert = message.alerts[0]
    with preview(alert) if alert.kind is Kind.APPROVAL and not alert.reminder else nullcontext("") as shown:
        if isinstance(shown, Path):
            try:
                channel.send(message.text, message.buttons, shown)
                return
            except (Transient, Invalid):  # A video that won't go must not hold up the alerts behind it.
                shown = "The video could not be attached."
        channel.send(f"{message.text}\n{shown}".strip(), message.buttons)
