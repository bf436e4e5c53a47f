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
    """Return a text that changes when the file does, or an empty one if that can't be told."""
    with suppress(Invalid, Transient, NeedsPerson, Wait):
        return fetcher.version(file) if file else ""
    return ""


def redo_if_replaced(verdict: Verdict, fetcher: Fetcher, store: MediaStore, ledger: Ledger, sheet: SheetSync) -> bool:
    """Type `redo` for a row whose file has been replaced, and return whether it has.

    It is a redo because whoever approved the old cut has not seen the new one. If the file has gone, our copy stands.
    """
    topic = verdict.topic
    # An old video goes to a further lane as it went out, whatever has that file's name by now.
    if not (topic and topic.render and verdict.content) or topic.back_catalogue:
        return False
    if (version := version_of(topic.file, fetcher)) in ("", topic.render.file_version):
        return False
    with suppress(Invalid, Transient, NeedsPerson, Wait, LeaseLost, OSError), store.scratch() as scratch:
        was_kept_by_an_editor = topic.render.file_version is None
        if was_kept_by_an_editor or fingerprint(fetcher.fetch(topic.file, scratch))[0] == topic.render.media.sha256:
            ledger.topics.amend_render(topic, file_version=version)
            return False

    def is_same_take(state: SheetState, row: Row) -> bool:
        current = state.queue.open.get(row.id)
        if current is None or current.topic is None or row.word is Status.KEEP:
            return False
        return current.content is not None and current.is_rendered and current.topic.take == topic.take

    log.info("The file of %s has been replaced, and is fetched again.", topic.row_id)
    sheet.type_status(topic.row_id, Status.REDO, is_same_take)
    return True
