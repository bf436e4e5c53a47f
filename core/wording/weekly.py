"""The words of the weekly report, which can be forwarded as it is, and of the chores that come apart from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from core.model.columns import Column, Names
from core.wording.common import Today, count, quoted

Sections = dict[str, list[str]]
"""The lines of a message, under the titles of their sections."""


class Video(NamedTuple):
    """A video that went out, and how it has done."""

    topic: str
    at: datetime
    views: Mapping[str, int | None]
    """Its views on each platform that it is on. None is a count that the platform doesn't give."""


def view_totals(videos: Sequence[Video]) -> dict[str, int]:
    """Return the sum of the views on each platform that counts them."""
    totals = Counter[str]()
    for video in videos:
        for platform, views in video.views.items():
            if views is not None:
                totals[platform] += views
    return dict(totals)


def report(videos: Sequence[Video], last_week: Mapping[str, int], since: datetime, today: Today) -> str:
    """Return the totals of each platform beside last week's, and then a line for each video, the most watched first."""
    outcome = f"{count(len(videos), 'video')} went out." if videos else "No video went out."
    totals, posts = view_totals(videos), Counter(platform for video in videos for platform in video.views)
    by_platform = [
        _platform_line(platform, posts[platform], totals.get(platform), last_week.get(platform))
        for platform in dict.fromkeys([*posts, *last_week])
    ]
    best_first = sorted(videos, key=lambda video: (-sum(filter(None, video.views.values())), video.at))
    paragraphs = [
        [f"Weekly report: {today.day(since)} to {today.day(today.now)}", outcome],
        by_platform,
        [_video_line(video, today) for video in best_first],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _platform_line(platform: str, posts: int, views: int | None, last_week: int | None) -> str:
    line = f"{platform}: {count(posts, 'video')}"
    if views is not None:
        line += f", {count(views, 'view')}"
    return line if last_week is None else f"{line} (last week: {count(last_week, 'view')})"


def _video_line(video: Video, today: Today) -> str:
    parts = [" ".join(video.topic.split())[:80], today.day(video.at)]
    counted = [views for views in video.views.values() if views is not None]
    if counted:
        parts.append(count(sum(counted), "view"))
    return " · ".join(parts)


# The chores

NOTHING_AMISS = "Nothing is stuck or amiss."
DELETED = "Deleted from the sheet after the render, so not going out (said only once)"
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


def is_there_twice(title: str) -> str:
    return f"{title} is there twice. An operator can hide the copy with `sheetcast audit --fix`."


def video_by_its_title(title: str, detail: str) -> str:
    return f"{title}: {detail}" if detail else title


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
