"""Sending the alerts, with what they need from the sheet and the media store."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial

from alerts.delivery import Shown, deliver
from alerts.wording import Wording
from core.media.smaller import smaller_copy
from core.model.alert import Alert
from core.model.columns import Names, Status
from core.model.content import Media
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from core.queue.account import account, prospects
from core.queue.state import Queue
from core.wording.alerts import NOT_ATTACHED
from core.wording.rows import proposal
from sheetcast.wiring import App
from sheets.cells.columns import Words

log = logging.getLogger("sheetcast")
MAX_PREVIEW = 49_000_000  # Telegram takes 50 MB.


def deliver_alerts(app: App) -> bool:
    return deliver(app.ledger, app.channel, partial(wording, app), partial(_preview, app))


def wording(app: App) -> Wording:
    """From the last read, since an alert must go out when the sheet can't be read."""
    ledger_id, reading = app.ledger.memos.ledger_id(), app.last_reading()
    if reading is None:
        words = Words(app.settings.sheet.words)
        names = Names(app.settings.sheet.columns, {word: words.spelling(word) for word in Status})
        return Wording(ledger_id, names, proposal=lambda alert: None)
    queue = cache(lambda: app.sheet.judge_again().queue)
    return Wording(
        ledger_id,
        reading.queue.names,
        lambda row_id: row.at + 1 if (row := reading.row(row_id)) else None,
        lambda alert: _proposal(app, queue(), alert),
        buttons_work=bool(app.settings.telegram.chat and app.settings.telegram.operators),
    )


def _proposal(app: App, queue: Queue, alert: Alert) -> str | None:
    verdict = queue.open.get(alert.row_id)
    if verdict is None or verdict.content is None or not verdict.needs_approval:
        return None
    ahead = prospects(queue, verdict, app.clock.now())
    return proposal(account(verdict), verdict.content, ahead, queue.names, app.settings.timezone)


@contextmanager
def _preview(app: App, alert: Alert) -> Iterator[Shown]:
    topic = app.ledger.topics.get(alert.row_id)
    with ExitStack() as stack:
        shown = Shown()
        try:
            if topic and topic.render:
                shown = _playable(app, topic.render.media, stack)
                link = _original(app, topic.file, topic.render.media) if shown.remark else ""
                if link.startswith("http") and (shown.video is None or len(link) < 100):
                    shown = shown._replace(remark=f"{shown.remark} The original: {link}")
        except (Invalid, Transient, NeedsPerson, Misconfigured) as failure:
            log.warning("%s has no preview. %s", alert.row_id, failure)
            shown = Shown(remark=NOT_ATTACHED)
        yield shown


def _original(app: App, file: str, media: Media) -> str:
    with suppress(Transient):  # Not every bucket's credentials can sign a link.
        return file if "://" in file else app.store.link(media)
    return ""


def _playable(app: App, media: Media, stack: ExitStack) -> Shown:
    fits = media.size <= MAX_PREVIEW or not app.settings.telegram.chat
    if media.kind == "folder" or not (fits or media.kind == "video"):
        return Shown(remark="It is not a video, and can't be shown here.")
    file = stack.enter_context(app.store.checked(media))
    if fits and (file.suffix == ".mp4" or media.kind != "video" or not app.settings.telegram.chat):
        return Shown(file)
    copy = stack.enter_context(app.store.scratch()) / "preview.mp4"
    cut = smaller_copy(file, copy, MAX_PREVIEW)
    return Shown(copy, f"This is a smaller copy{f' of the first {cut // 60:.0f} minutes' if cut else ''}.")
