"""The table of columns, and what the ledger records of each cell."""

from dataclasses import fields

from core.model.columns import COLUMNS, Column
from core.model.content import Content
from core.model.posted import DETAILS, cells_of, content_of

FILLED = Content(
    "Moss",
    title="Soft moss",
    description="One\ntwo",
    caption="Soft",
    tags=("moss", "shade plants"),
    thumbnail="a.png",
    subtitles="a.srt",
    playlists=("Spring", "PLx"),
    privacy="unlisted",
    category="27",
    language="pt-BR",
    made_for_kids=False,
    synthetic_media=True,
)


def test_every_column_is_declared_and_fills_a_field_that_exists():
    assert list(COLUMNS) == list(Column)
    assert {spec.fills for spec in COLUMNS.values() if spec.fills} <= {field.name for field in fields(Content)}
    assert all(spec.fills for spec in COLUMNS.values() if spec.sent_with)


def test_cells_are_recorded_as_released_ledgers_hold_them():
    recorded = {column: text for column, text in cells_of(FILLED, None).items() if text}
    assert recorded == {
        "title": "Soft moss",
        "description": "One\ntwo",
        "caption": "Soft",
        "tags": "moss\nshade plants",
        "category": "27",
        "language": "pt-BR",
        "made_for_kids": "no",
        "synthetic_media": "yes",
        "thumbnail": "a.png",
        "subtitles": "a.srt",
        "playlist": "Spring\nPLx",
        "privacy": "unlisted",
    }
    assert DETAILS[:4] == ("category", "language", "made_for_kids", "synthetic_media")


def test_recorded_cells_give_the_content_back():
    assert content_of("Moss", cells_of(FILLED, None)) == FILLED
    assert not any(cells_of(Content("Moss"), None).values())
    assert content_of("Moss", {}) == Content("Moss")
