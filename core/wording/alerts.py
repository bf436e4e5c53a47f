"""The words of the alerts and of the weekly report."""

from collections.abc import Mapping

from core.model.columns import Column, Names
from core.wording.common import count, quoted

Sections = dict[str, list[str]]
"""The lines of a report, under the titles of their sections."""

STILL_PAUSED = "Still paused, until someone sends /resume"
DUPLICATES = "Duplicates on {lane}"
MISSING = "Released but missing on {lane}"
NOW_PRIVATE = "Released but now private on {lane}"
CHANGED = "Changed since release on {lane}"
NOT_OURS = "Not put there by sheetcast on {lane}"


def audit_failed(lane: str) -> str:
    return f"The audit of {lane} could not run"


def duplicate(title: str, extra_id: str, in_common: str, kept_id: str) -> str:
    return f"{title}: {extra_id} has {in_common} as {kept_id}"


def video(title: str, video_id: str, row_id: str, detail: str) -> str:
    ids = f"{video_id}, row id {row_id}" if row_id else video_id
    return f"{title} ({ids}) {detail}".strip()


def namesakes(lane: str, names: Names, *, is_out: bool) -> str:
    """Return the title over videos that someone else has put on a channel under the titles of rows."""
    url = names[Column.URL]
    if is_out:
        advice = f"Ours is out too. Delete the other one or, to keep both, paste its link after ours in the {url} cell"
    else:
        advice = (
            f"If it is that row's video, paste its link into the row's {url} cell, so that it doesn't go out twice. "
            "If it is another, give it another title there"
        )
    return (
        f"A video on {lane} has a row's title, and sheetcast did not put it there. "
        f"If another tool posts from this sheet, switch that off. {advice}"
    )


def unknown_statuses(rows_by_word: Mapping[str, int], names: Names) -> Sections:
    """Return the section that counts the rows under each status that sheetcast doesn't know, if there are any."""
    lines = [f"{quoted(word)}: {count(rows, 'row')}" for word, rows in rows_by_word.items()]
    return {f"Left alone, since sheetcast doesn't know the word in {names[Column.STATUS]}": lines} if lines else {}
