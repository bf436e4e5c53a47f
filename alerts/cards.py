"""Keeping each take's card true: sending it once, and editing it whenever its row's account reads otherwise.

Nothing tells a card what happened. It is laid out afresh from the account, and edited if its hash differs from the one
that was recorded after the last edit. So an edit that a crash or an outage interrupts is simply made again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from alerts import subjects
from alerts.card_layout import CardLayout, has_words_apart, joined_words, lay_out, list_of_releases, words_apart
from alerts.channel import CannotEdit, Channel
from alerts.subjects import Press
from core.clock import TRIES
from core.ledger import Ledger
from core.model.alert import Alert, ButtonAction, Kind, Subject
from core.model.card import Card, Span
from core.model.content import Content
from core.model.failures import Invalid, Transient
from core.model.records import Topic
from core.model.states import OPEN_TOPICS
from core.open_problems import approval_request
from core.queue.account import Prospects, RowAccount, account, prospects, words_going_out
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording import card as wording
from core.wording.card import CardStyle

MOST_ANNOUNCED_SINGLY = 10
# Telegram allows a group about 20 edits a minute. A card whose time has merely moved can wait for the next pass.
_MOST_MINOR_EDITS = 10

Step = Callable[[], None]
"""One piece of a delivery. If it fails, the others may still go through."""


class Attachment(NamedTuple):
    video: Path | None = None
    remark: str = ""


@dataclass(frozen=True)
class CardSources:
    """What cards are made from, besides the ledger."""

    style: CardStyle
    queue: Callable[[], Queue | None]
    """The queue as the sheet was last read. It gives None if the sheet could not be."""
    attachment: Callable[[Topic, bool], AbstractContextManager[Attachment]]
    """The topic's video. The second argument says whether one that is too large is worth a smaller copy."""
    has_chat: bool
    buttons_work: bool


class _Take(NamedTuple):
    """How a topic stands now."""

    topic: Topic
    row: RowAccount
    content: Content | None
    ahead: Prospects | None = None
    request: Alert | None = None


def card_of_request(ledger: Ledger, request: Alert) -> Card | None:
    """Return the card of the take that this request is for. A request that version 0.2.0 sent becomes its card."""
    row_id, take = request.row_id, request.facts["take"]
    with ledger.transaction():
        card = ledger.cards.get(row_id, take)
        if card is None and (message := ledger.messages.last_preview(Subject(row_id, take))):
            card = Card(row_id, take, message, has_video=True, request=request.id, has_buttons=True)
            ledger.cards.save(card)
    return card


class CardKeeper:
    """One delivery's work on the cards. It runs under the lease for alerts."""

    def __init__(self, ledger: Ledger, channel: Callable[[], Channel], sources: CardSources) -> None:
        self._ledger, self._channel, self._sources = ledger, channel, sources
        self._minor_edits = 0
        self._requests = {alert.row_id: alert for alert in ledger.outbox.open_problems([Kind.APPROVAL])}
        self.unshown: set[str] = set()
        """The rows whose request for approval is on no card yet, so that there is nothing to remind anyone of."""

    def edits(self) -> Iterator[Step]:
        """Yield a step for each card in the chat that is not waiting to show a new request."""
        for card in self._ledger.cards.followed():
            request = self._requests.get(card.row_id)
            shows_no_new_request = request is None or request.facts["take"] != card.take or request.id == card.request
            if shows_no_new_request:
                yield partial(self._bring_up_to_date, card)

    def announcements(self, due: Sequence[Alert]) -> Iterator[Step]:
        """Yield the steps that tell of releases. A take that has a card needs none, since that gains the link."""
        releases: dict[str, list[Alert]] = {}
        for alert in due:
            if alert.kind is Kind.RELEASED:
                releases.setdefault(alert.row_id, []).append(alert)
        for topic in self._ledger.topics.among(list(releases)):
            card = self._ledger.cards.get(topic.row_id, topic.take)
            if card and card.message:
                self._ledger.outbox.mark_sent(releases.pop(topic.row_id))
        if len(releases) > MOST_ANNOUNCED_SINGLY:
            yield partial(self._list, releases)
        else:
            yield from (partial(self._announce, alerts) for alerts in releases.values())

    def requests(self, due: Sequence[Alert]) -> Iterator[Step]:
        """Yield a step for each take whose approval is about to be asked for, for the first time or again."""
        due_ids = {alert.id for alert in due}
        reminded = {alert.row_id for alert in due if alert.kind is Kind.APPROVAL_DUE}
        for request in self._requests.values():
            if request.id in due_ids or request.row_id in reminded:
                self.unshown.add(request.row_id)
                yield partial(self._ask, request)

    def _ask(self, request: Alert) -> None:
        """See to it that a card shows the request. The alert stays due only if people need a message besides."""
        take = self._take(request.row_id)
        if take is None or take.request is None:
            if request.reminder:  # It has been shown, so people can be reminded though the sheet can't be read.
                self.unshown.discard(request.row_id)
            return
        card = card_of_request(self._ledger, request)
        if card is None or card.message is None:
            if self._sources.has_chat or not request.reminder:
                self._send(card or Card(request.row_id, take.topic.take), take)
        else:
            is_wanted_again = card.request == request.id and not request.reminder
            was_brought_back = card.choice is not None and card.choice[:2] == (request.id, ButtonAction.UNHOLD)
            # Before a reminder too the card is edited, since only that shows whether it has been deleted.
            if is_wanted_again or not self._edit(card, take):
                self._send(card, take)
            elif (card.has_buttons or was_brought_back) and not request.reminder:
                # People know that it waits: only its words have changed, or the answer to /unhold has just said so.
                self._ledger.outbox.mark_sent([request])
        self.unshown.discard(request.row_id)

    def _announce(self, releases: Sequence[Alert]) -> None:
        row_id = releases[0].row_id
        take = self._take(row_id) or self._take_from_the_ledger(row_id)
        self._send(Card(row_id, take.topic.take), take, releases)

    def _list(self, releases: dict[str, list[Alert]]) -> None:
        rows = [self._take_from_the_ledger(row_id).row for row_id in releases]
        self._channel().send(list_of_releases(rows, self._sources.style), quiet=True)
        self._ledger.outbox.mark_sent([alert for alerts in releases.values() for alert in alerts])

    def _bring_up_to_date(self, card: Card) -> None:
        take = self._take(card.row_id)
        if take is None:
            return
        _, layout = self._lay_out(card, take)
        if layout.shown != card.shown:
            is_news = layout.news != card.news
            if not is_news:
                self._minor_edits += 1
                if self._minor_edits > _MOST_MINOR_EDITS:
                    return
            if not self._edit(card, take):
                self._tell_anew(card, take, layout)
        if wording.is_replaced(card, take.row) or take.topic.state not in OPEN_TOPICS:
            self._ledger.cards.stop_following(card, take.topic)

    def _tell_anew(self, card: Card, take: _Take, layout: CardLayout) -> None:
        """Send the news of a card that can't be edited. Anything less, or its mere end, is not worth a message."""
        if layout.news != card.news and not wording.is_replaced(card, take.row):
            self._send(card, take)
        else:
            self._ledger.cards.save(replace(card, shown=layout.shown))

    def _take(self, row_id: str) -> _Take | None:
        """Return how the topic stands, or None if only a newer read of the sheet can tell."""
        topic = self._ledger.topics.get(row_id)
        assert topic
        if topic.state not in OPEN_TOPICS:
            return self._take_from_the_ledger(row_id)
        queue = self._sources.queue()
        verdict = queue.open.get(row_id) if queue else None
        if queue is None or verdict is None or verdict.topic is None:
            return None
        # Buttons must stand under the very words that their request is for.
        request, as_read = self._requests.get(row_id), approval_request(verdict)
        if (request and request.about) != (as_read and as_read.about):
            return None
        ahead = prospects(queue, verdict, self._sources.style.today.now)
        return _Take(verdict.topic, account(verdict), words_going_out(verdict), ahead, request)

    def _take_from_the_ledger(self, row_id: str) -> _Take:
        topic = self._ledger.topics.get(row_id)
        assert topic
        verdict = Verdict(None, topic, self._ledger.intents.of([row_id]))
        return _Take(topic, account(verdict), words_going_out(verdict))

    def _lay_out(self, card: Card, take: _Take) -> tuple[Card, CardLayout]:
        """Return the card as it is to be recorded, and as it is to be shown."""
        style, is_current = self._sources.style, not wording.is_replaced(card, take.row)
        request = take.request if is_current else None
        card = replace(card, request=request.id if request else card.request, has_buttons=request is not None)
        is_out = any(lane.is_out for lane in take.row.lanes)
        if take.content and is_current and (request or not is_out or not card.title):
            title, fields = wording.title_of(take.content, style.names), wording.words_of(take.content, style.names)
            card = replace(card, title=title, words=joined_words(title, fields, may_be_apart=card.request is not None))
        card = replace(card, title=card.title or take.topic.topic[:100])
        to_come = wording.what_is_to_come(card, take.row, take.ahead, style)
        buttons = []
        if request:
            ledger_id = self._ledger.memos.ledger_id()
            buttons = [(label, Press(action, request.id, ledger_id).data) for label, action in wording.BUTTONS]
            if not self._sources.buttons_work:
                to_come.append([Span(wording.how_to_approve_without_buttons(card.row_id, style.names))])
        layout = lay_out(card, wording.news(card, take.row, style), to_come, buttons)
        return replace(card, shown=layout.shown, news=layout.news), layout

    def _edit(self, old: Card, take: _Take) -> bool:
        """Make the card read as it should, and return whether that could be done."""
        assert old.message
        card, layout = self._lay_out(old, take)
        try:
            if old.title and (card.title, card.words) != (old.title, old.words):
                self._edit_words(card)
            self._channel().edit(old.message, layout.spans, layout.buttons, is_caption=card.has_video)
        except CannotEdit:
            return False
        self._record(card, take, [])
        return True

    def _edit_words(self, card: Card) -> None:
        """Correct the message before the card. That comes first, so that no button stands under words that are old."""
        if card.words_message:
            self._channel().edit(card.words_message, words_apart(card))
        elif has_words_apart(card):
            raise CannotEdit

    def _send(self, old: Card, take: _Take, releases: Sequence[Alert] = ()) -> None:
        """Send the card as a new message. Only one that needs a person makes a sound."""
        alerts = [take.request, *releases] if take.request else releases
        if take.request or old.message is None:
            with self._sources.attachment(take.topic, take.request is not None) as attachment:
                card = self._send_with_video(self._send_words(old, take), take, attachment, alerts)
        else:
            card = self._send_card(old, take, Attachment())
        self._record(card, take, alerts)
        if old.message and old.has_buttons:
            self._channel().remove_buttons(old.message)

    def _send_words(self, old: Card, take: _Take) -> Card:
        """Send the words that don't fit a caption, and record that, so that a video which fails repeats nothing."""
        card, _ = self._lay_out(old, take)
        if not has_words_apart(card):
            return replace(card, words_message=None)
        if old.message is None and old.words_message and old.words == card.words:
            return card
        card = replace(card, message=None, words_message=self._channel().send(words_apart(card), quiet=True))
        if card.words_message:
            with self._ledger.transaction():
                self._ledger.cards.save(card)
                subjects.remember(self._ledger, card.words_message, self._subject(card, take))
                if take.request:  # Should the video fail, that is still owed.
                    self._ledger.outbox.ask_again(take.request)
        return card

    def _send_with_video(self, card: Card, take: _Take, attachment: Attachment, alerts: Sequence[Alert]) -> Card:
        """Send the card. A video that won't go is tried in a few passes, and then left out."""
        outbox, counted = self._ledger.outbox, alerts[0]
        try:
            return self._send_card(card, take, attachment)
        except (Transient, Invalid) as failure:
            if attachment.video is None or (isinstance(failure, Transient) and outbox.count_video_try(counted) < TRIES):
                raise
        try:
            return self._send_card(card, take, Attachment(remark=wording.NOT_ATTACHED))
        except Transient:  # So Telegram itself is down, and the video deserves its tries when it is back.
            outbox.forget_video_tries(counted)
            raise

    def _send_card(self, card: Card, take: _Take, attachment: Attachment) -> Card:
        card = replace(card, has_video=attachment.video is not None, remark=attachment.remark)
        card, layout = self._lay_out(card, take)
        message = self._channel().send(layout.spans, layout.buttons, attachment.video, quiet=take.request is None)
        return replace(card, message=message)

    def _record(self, card: Card, take: _Take, alerts: Sequence[Alert]) -> None:
        with self._ledger.transaction():
            self._ledger.outbox.mark_sent(alerts)
            self._ledger.cards.save(card)
            if card.message:
                subjects.remember(self._ledger, card.message, self._subject(card, take))

    def _subject(self, card: Card, take: _Take) -> Subject:
        """Return what a reply to the card is about. That stays as it was first recorded, whatever has come since."""
        recorded = subjects.recall(self._ledger, card.message)
        return recorded or Subject(card.row_id, card.take, take.topic.redos, is_preview=True)
