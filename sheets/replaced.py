"""A `file` that has been replaced under the same name or link is fetched again."""

import logging
from contextlib import suppress

from core.ledger import Ledger
from core.media.fetch import Fetcher
from core.media.files import fingerprint
from core.media.store import MediaStore
from core.model.columns import Status
from core.model.failures import Invalid, LeaseLost, NeedsPerson, Transient, Wait
from core.queue.verdict import Verdict
from sheets.cells.rows import Row
from sheets.read import SheetState
from sheets.sync import SheetSync

log = logging.getLogger("sheetcast")


def version_of(file: str, fetcher: Fetcher) -> str:
    """Empty where it can't be told."""
    with suppress(Invalid, Transient, NeedsPerson, Wait):
        return fetcher.version(file) if file else ""
    return ""


def redo_if_replaced(verdict: Verdict, fetcher: Fetcher, store: MediaStore, ledger: Ledger, sheet: SheetSync) -> bool:
    """A redo, since whoever approved the old cut has not seen the new one. If the file has gone, our copy stands."""
    topic = verdict.topic
    if not (topic and topic.render and verdict.content):
        return False
    if (version := version_of(topic.file, fetcher)) in ("", topic.render.file_version):
        return False
    with suppress(Invalid, Transient, NeedsPerson, Wait, LeaseLost, OSError), store.scratch() as scratch:
        kept = topic.render.file_version is None
        if kept or fingerprint(fetcher.fetch(topic.file, scratch))[0] == topic.render.media.sha256:
            ledger.topics.amend_render(topic, file_version=version)
            return False

    def is_same_take(reading: SheetState, row: Row) -> bool:
        now = reading.queue.open.get(row.id)
        is_settled = now and now.content and now.is_rendered and row.word is not Status.KEEP
        return bool(is_settled and now and now.topic and now.topic.take == topic.take)

    log.info("The file of %s has been replaced, and is fetched again.", topic.row_id)
    sheet.type_status(topic.row_id, Status.REDO, is_same_take)
    return True
