"""Giving a platform the cells that have changed, before the release or after it. Each call is recorded on its own."""

from contextlib import ExitStack
from functools import cache
from pathlib import Path

from core.clock import retry
from core.model.columns import Column
from core.model.failures import Invalid, NeedsPerson
from core.model.posted import DETAILS, TEXT, Cells, either
from core.model.records import Intent
from publisher.context import PublisherContext
from publisher.lanes.base import Item, Ref
from publisher.lanes.protocols import Editable

_MAX_ATTACHMENT = 50 << 20


class CannotFetch(NeedsPerson):
    """It says nothing of the file or the platform, so the extra is waited for and not left out."""


def in_calls(was: Cells) -> list[Cells]:
    """The words go together, and every other cell alone, so that one that is refused stops no other."""
    words: Cells = {cell: text for cell, text in was.items() if cell in (*TEXT, *DETAILS)}
    alone: list[Cells] = [{cell: text} for cell, text in was.items() if cell not in words]
    return [words, *alone] if words else alone


def apply(context: PublisherContext, adapter: Editable, intent: Intent, ref: Ref, item: Item, was: Cells) -> None:
    """The caller records the outcome. Until then the platform may have either value, so the intent has both."""
    both = {cell: either(was[cell], item.cells[cell]) for cell in was}
    with ExitStack() as stack:

        @cache
        def files(cell: Column) -> Path | None:
            """The cell's, else what the renderer made."""
            if source := item.cells.get(cell):
                try:
                    scratch = stack.enter_context(context.store.scratch())
                    path = context.fetcher.fetch(source, scratch, max_bytes=_MAX_ATTACHMENT)
                except NeedsPerson as failure:
                    raise CannotFetch(str(failure), raw=failure.raw) from failure
                if path.is_dir():
                    raise Invalid("names a folder. Name a file.", cell=cell)
                return path
            made = getattr(item.render, "media" if cell is Column.FILE else cell, None)
            return stack.enter_context(context.store.checked(made)) if made else None

        def attempt() -> None:
            context.ledger.intents.record_cells(intent, both)
            adapter.edit(ref, item, was, files)

        retry(attempt, context.clock)
