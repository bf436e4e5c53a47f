"""Sending the alerts and the cards, with what they need from the sheet and the media store."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial

from alerts.cards import Attachment, CardSources
from alerts.delivery import deliver, edit_cards
from alerts.wording import Wording
from core.media.smaller import smaller_copy
from core.model.columns import Names, Status
from core.model.content import Media
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from core.model.records import Topic
from core.wording import card as card_wording
from core.wording.card import CardStyle
from core.wording.common import platform_names
from sheetcast.wiring import App
from sheets.cells.columns import Words

log = logging.getLogger("sheetcast")
MAX_PREVIEW = 49_000_000  # Telegram takes 50 MB.
_LONGEST_LINK_UNDER_A_VIDEO = 100


def deliver_alerts(app: App) -> bool:
    return deliver(app.ledger, app.channel, partial(wording, app), partial(_card_sources, app))


def update_cards(app: App) -> None:
    edit_cards(app.ledger, app.channel, partial(_card_sources, app))


def wording(app: App) -> Wording:
    """Go by the last read, since an alert must go out when the sheet can't be read."""
    reading = app.last_reading()

    def number_of(row_id: str) -> int | None:
        row = reading.row(row_id) if reading else None
        return row.at + 1 if row else None

    buttons_work, has_ideas = app.settings.telegram.takes_commands, app.settings.has_ideas
    return Wording(app.ledger.memos.ledger_id(), _names(app), number_of, buttons_work=buttons_work, has_ideas=has_ideas)


def platforms(app: App) -> dict[str, str]:
    """Return what messages call each lane, by its name."""
    destinations = {name: lane.destination for name, lane in app.routing.lanes.items()}
    return platform_names(app.headers.context.platforms, destinations)


def _names(app: App) -> Names:
    if reading := app.last_reading():
        return reading.queue.names
    words = Words(app.settings.sheet.words)
    return Names(app.settings.sheet.columns, {word: words.spelling(word) for word in Status})


def _card_sources(app: App) -> CardSources:
    return CardSources(
        CardStyle(_names(app), app.today(), platforms(app)),
        queue=cache(lambda: app.sheet.judge_again().queue if app.last_reading() else None),
        attachment=partial(_attachment, app),
        has_chat=bool(app.settings.telegram.chat),
        buttons_work=app.settings.telegram.takes_commands,
    )


@contextmanager
def _attachment(app: App, topic: Topic, is_for_approval: bool) -> Iterator[Attachment]:
    """Give the video for a card. One that is out can be watched by its link, so no smaller copy is made of that."""
    with ExitStack() as stack:
        shown = Attachment()
        try:
            if topic.render and is_for_approval:
                shown = _with_the_original(
                    app, topic.file, topic.render.media, _playable(app, topic.render.media, stack)
                )
            elif topic.render and topic.render.media.kind != "folder" and topic.render.media.size <= MAX_PREVIEW:
                shown = Attachment(stack.enter_context(app.store.checked(topic.render.media)))
        except (Invalid, Transient, NeedsPerson, Misconfigured) as failure:
            log.warning("%s has no preview. %s", topic.row_id, failure)
            shown = Attachment(remark=card_wording.NOT_ATTACHED)
        yield shown


def _with_the_original(app: App, file: str, media: Media, shown: Attachment) -> Attachment:
    """Add the link to the original, if what is attached is not that."""
    link = ""
    if shown.remark:
        with suppress(Transient):  # Not every bucket's credentials can sign a link.
            link = file if "://" in file else app.store.link(media)
    if link.startswith("http") and (shown.video is None or len(link) < _LONGEST_LINK_UNDER_A_VIDEO):
        return shown._replace(remark=card_wording.with_the_original(shown.remark, link))
    return shown


def _playable(app: App, media: Media, stack: ExitStack) -> Attachment:
    fits = media.size <= MAX_PREVIEW or not app.settings.telegram.chat
    if media.kind == "folder" or not (fits or media.kind == "video"):
        return Attachment(remark=card_wording.NOT_A_VIDEO)
    file = stack.enter_context(app.store.checked(media))
    if fits and (file.suffix == ".mp4" or media.kind != "video" or not app.settings.telegram.chat):
        return Attachment(file)
    copy = stack.enter_context(app.store.scratch()) / "preview.mp4"
    return Attachment(copy, card_wording.smaller_copy(smaller_copy(file, copy, MAX_PREVIEW)))
