"""Emptying the outbox. An alert is marked only after it is sent, so a crash may repeat one but never loses one."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from alerts import subjects
from alerts.cards import CardKeeper, CardSources, Step
from alerts.channel import Channel
from alerts.wording import Message, Wording, messages
from core.ledger import Ledger
from core.model.alert import Alert, Kind
from core.model.failures import Invalid, NeedsPerson, Transient

log = logging.getLogger("sheetcast")
_LOCK = "alerts"
ABOUT_A_CARD = (Kind.APPROVAL, Kind.APPROVAL_DUE)
_QUIET = (Kind.ROWS_ADDED, Kind.IDEAS, Kind.ITEMS_PASSED_OVER)


def deliver(
    ledger: Ledger, channel: Callable[[], Channel], wording: Callable[[], Wording], cards: Callable[[], CardSources]
) -> bool:
    """Send the alerts that are due, and edit the cards. Return False if the chat would not take something."""
    ledger.refresh_problems(None)
    if not (ledger.outbox.due() or ledger.cards.followed()):
        return True
    return _take_steps(ledger, _steps(ledger, cache(channel), cache(wording), cards))


def edit_cards(ledger: Ledger, channel: Callable[[], Channel], cards: Callable[[], CardSources]) -> None:
    """Edit the cards at once, as someone who has pressed a button expects. What fails is left for the next pass."""

    def steps() -> Iterator[Step]:
        yield from CardKeeper(ledger, channel, cards()).edits()

    _take_steps(ledger, steps())


def _steps(
    ledger: Ledger, channel: Callable[[], Channel], wording: Callable[[], Wording], cards: Callable[[], CardSources]
) -> Iterator[Step]:
    """Yield the steps in order. A video is slow to prepare and send, so it keeps no other message waiting."""

    def plain_messages(alerts: Sequence[Alert]) -> Iterator[Step]:
        if alerts:
            yield from (partial(_send, ledger, channel, message) for message in messages(alerts, wording()))

    due = ledger.outbox.due()
    yield from plain_messages([alert for alert in due if alert.kind not in (*ABOUT_A_CARD, Kind.RELEASED)])
    keeper = CardKeeper(ledger, channel, cards())
    yield from keeper.edits()
    yield from keeper.requests(due)
    if any(alert.kind in ABOUT_A_CARD for alert in due):
        were_due = {alert.id for alert in due if alert.kind in ABOUT_A_CARD and alert.row_id not in keeper.unshown}
        reminders = [alert for alert in ledger.outbox.due() if alert.id in were_due]
        urgent = {alert.row_id for alert in reminders if alert.kind is Kind.APPROVAL_DUE}
        said_better = [alert for alert in reminders if alert.kind is Kind.APPROVAL and alert.row_id in urgent]
        yield from plain_messages([alert for alert in reminders if alert not in said_better])
        yield partial(ledger.outbox.mark_sent, said_better)
    yield from keeper.announcements(due)


def _take_steps(ledger: Ledger, steps: Iterable[Step]) -> bool:
    """Take the steps under the lease for alerts, and return whether all went through. They are made only then."""
    all_sent = True
    with ledger.leases.lock(_LOCK, patience=5) as is_held:
        if not is_held:  # Another process is sending them.
            return True
        for step in steps:
            ledger.leases.fence(_LOCK)
            try:
                step()
            except (Transient, NeedsPerson) as failure:
                log.warning("Alerts are kept for the next pass. %s", failure)
                return False
            except Invalid as refusal:  # It may be this message alone, which must not silence those behind it.
                log.warning("An alert is kept for the next pass. %s", refusal)
                all_sent = False
    return all_sent


def _send(ledger: Ledger, channel: Callable[[], Channel], message: Message) -> None:
    """Send one message. One about an approval replies to its card, so that a tap leads to the video and its buttons."""
    alert, *others = message.alerts
    topic = ledger.topics.get(alert.row_id) if alert.row_id else None
    card = ledger.cards.get(topic.row_id, topic.take) if topic and alert.kind in ABOUT_A_CARD else None
    reply_to = card.message if card else None
    sent = channel().send(message.text, message.buttons, quiet=alert.kind in _QUIET, reply_to=reply_to)
    for text in message.continued:
        channel().send(text, quiet=True)
    with ledger.transaction():
        ledger.outbox.mark_sent(message.alerts)
        if sent and alert.row_id and not others:
            subjects.remember(ledger, sent, subjects.subject_now(alert.row_id, topic))
