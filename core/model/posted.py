"""The cells that go out with a video, as text. An intent records them, and so knows which have changed since."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from core.model.cell_types import Items
from core.model.columns import COLUMNS, Column, SentWith, columns_sent_with
from core.model.content import Content, Render
from core.model.lanes import AUDIENCES
from core.model.records import MARKER_PREFIX, Intent

Cells = Mapping[Column, str]

TEXT = columns_sent_with(SentWith.TEXT)
DETAILS = columns_sent_with(SentWith.DETAILS)
EXTRAS = columns_sent_with(SentWith.EXTRAS)
_SENT = {column: COLUMNS[column] for group in SentWith for column in columns_sent_with(group)}


class Update(NamedTuple):
    """An update that an editor has asked for, and that has yet to be applied."""

    row_id: str
    destination: str
    cells: Cells
    """The cells as they read when the update was asked for."""


class Counts(NamedTuple):
    """How a video has done. None is a count that the platform doesn't give."""

    views: int | None = None
    likes: int | None = None
    comments: int | None = None


def cells_of(content: Content, render: Render | None) -> Cells:
    """Return the cells that go out, as the ledger records them. The renderer's words fill the blanks."""
    content = content.completed(render)
    cells = {column: spec.type.to_record(getattr(content, spec.fills)) for column, spec in _SENT.items()}
    # With no render on record the video may have a title that we never saw, which the topic must not replace.
    if render is None and content.title == " ".join(content.topic.split()):
        cells[Column.TITLE] = ""
    return cells


def content_of(topic: str, cells: Cells) -> Content:
    """Return the content that recorded cells stand for. A cell that is missing counts as blank."""
    values = {spec.fills: spec.type.from_record(cells.get(column, "")) for column, spec in _SENT.items()}
    return Content(topic, **values)


def stored_cells(stored: Mapping[str, str] | Cells) -> Cells:
    """Return the cells that the ledger holds. A column that was added since they were stored counts as blank."""
    return dict.fromkeys(_SENT, "") | {Column(cell): text for cell, text in stored.items()}


def items_of(text: str) -> tuple[str, ...]:
    """Return the items of a recorded list."""
    return Items().from_record(text)


def items_of_both(old: str, new: str) -> str:
    """Return a recorded list with the items of two others, as a platform may have while one replaces the other."""
    return Items().to_record(tuple(dict.fromkeys(items_of(old) + items_of(new))))


def on_platform(intent: Intent) -> Mapping[str, str]:
    """Return what the platform has for each cell that was sent, or may have where a change is under way."""
    return {**intent.cells_sent, **intent.cells_changing}


def has_record(intent: Intent) -> bool:
    """Say whether its cells were recorded. They weren't if it was adopted, rebuilt, or released by version 0.1."""
    return Column.TITLE in on_platform(intent)


def changed(intent: Intent, cells: Cells, among: Collection[Column]) -> Cells:
    """Return the columns whose cells may not be what the platform has, each with what was recorded for it."""
    if not has_record(intent):
        return {}
    if Column.CAPTION in among and cells[Column.CAPTION]:  # It is then the lane's whole text.
        among = [cell for cell in among if cell is Column.CAPTION or cell not in TEXT]
    known = on_platform(intent)
    recorded = {cell: known.get(cell, "") for cell in among}
    return {cell: text for cell, text in recorded.items() if text != cells[cell] or cell in intent.cells_changing}


def assumed(intent: Intent, cells: Cells) -> Cells:
    """Return a record for an intent that has none. A cell counts as sent only if the platform was seen to have it."""
    seen = intent.metadata_seen
    same = {cell for cell in cells if seen.get(cell) == cells[cell]}
    seen_tags = {tag for tag in seen.get(Column.TAGS, ()) if not tag.startswith(MARKER_PREFIX)}
    if seen_tags == set(items_of(cells[Column.TAGS])):
        same.add(Column.TAGS)
    if would_show_more(intent, cells):
        same.add(Column.PRIVACY)
    return {cell: text if cell in same else "" for cell, text in cells.items()}


def would_show_more(intent: Intent, cells: Cells) -> bool:
    """Say whether the privacy cell would open the video to more people than were last seen to have it."""
    seen, wanted = intent.metadata_seen.get(Column.PRIVACY), cells[Column.PRIVACY]
    return seen in AUDIENCES and wanted in AUDIENCES[AUDIENCES.index(seen) + 1 :]
