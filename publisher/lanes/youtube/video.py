"""YouTube's record of a video: the fields that we send in it, and what we read from it. Nothing here does I/O."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any

from core.model.columns import Column
from publisher.lanes.base import Item, RemoteStatus, Stage
from publisher.lanes.youtube import rules

Json = dict[str, Any]

_FIELDS = {
    Column.PRIVACY: ("status", "privacyStatus"),
    Column.MADE_FOR_KIDS: ("status", "selfDeclaredMadeForKids"),
    Column.SYNTHETIC_MEDIA: ("status", "containsSyntheticMedia"),
}
"""The part and the field in which YouTube keeps each cell that goes out as it is."""
# An update replaces the whole part, so whatever may be written must be sent again.
_WRITABLE = {
    "snippet": ("title", "description", "tags", "categoryId", "defaultLanguage", "defaultAudioLanguage"),
    "status": ("privacyStatus", "license", "embeddable", "publicStatsViewable", "selfDeclaredMadeForKids"),
}


def snippet_of(item: Item, cells: Collection[Column]) -> Json:
    """Return the fields of a video's `snippet` that come from these cells."""
    post = item.post
    fields: list[tuple[Column, str, object]] = [
        (Column.TITLE, "title", post.title),
        (Column.DESCRIPTION, "description", post.description),
        (Column.TAGS, "tags", [*post.tags, item.marker]),
        (Column.CATEGORY, "categoryId", post.category),
    ]
    if post.language:
        fields.append((Column.LANGUAGE, "defaultLanguage", post.language))
        fields.append((Column.LANGUAGE, "defaultAudioLanguage", post.language))
    return {name: value for cell, name, value in fields if cell in cells}


def parts_of(item: Item, cells: Collection[Column]) -> dict[str, Json]:
    """Return the fields that come from these cells in the video's parts besides `snippet`, by part."""
    parts: dict[str, Json] = {}
    for cell, (part, name) in _FIELDS.items():
        if cell in cells:
            parts.setdefault(part, {})[name] = getattr(item.post, cell)
    return parts


def update_body(video: Json, part: str, changes: Json) -> Json:
    """Return the body of an update that makes these changes to one part, and keeps the rest of it."""
    kept = {name: video[part][name] for name in _WRITABLE.get(part, ()) if name in video[part]}
    return {"id": video["id"], part: kept | changes}


def would_change(snippet: Json, changes: Json) -> bool:
    """Tell whether these changes would leave the snippet any different, once YouTube has tidied them."""
    changed = snippet | changes
    return changed | _words(changed) != snippet | _words(snippet)


def remote_status(video: Json, wanted_privacy: str, *, just_published: bool) -> RemoteStatus:
    """Return a video's state. One that is meant to be private counts as out only when it is `just_published`."""
    stage, detail = _stage(video, wanted_privacy, just_published)
    snippet = video["snippet"]
    return RemoteStatus(
        video["id"],
        stage,
        detail,
        raw=json.dumps(video["status"]),
        url=rules.watch_url(video["id"]),
        at=datetime.fromisoformat(snippet["publishedAt"]),
        marker=rules.marker_in(snippet.get("tags", [])),
        metadata=_words(snippet) | {"privacy": privacy_of(video)},
    )


def _stage(video: Json, wanted_privacy: str, just_published: bool) -> tuple[Stage, str]:
    status = video["status"]
    upload = status.get("uploadStatus")
    if upload in ("failed", "rejected", "deleted"):
        why = status.get("rejectionReason") or status.get("failureReason") or "no reason given"
        return Stage.REJECTED, f"YouTube reports the video {video['id']} as {upload} ({why})."
    privacy = privacy_of(video)
    # Every upload starts out private, so that privacy alone doesn't show a release.
    is_out_as_wanted = privacy == wanted_privacy and (just_published or privacy != "private")
    if privacy == "public" or is_out_as_wanted:
        return Stage.LIVE, ""
    if upload == "processed":
        return Stage.READY, f"The video {video['id']} is still {privacy}."
    return Stage.PROCESSING, "YouTube is still processing it."


def privacy_of(video: Json) -> str:
    return str(video["status"]["privacyStatus"])


def is_whole(video: Json, size_sent: int | None) -> bool:
    """Tell whether all of a video arrived. An upload that is unfinished or was cut off may be listed too."""
    status = video["status"]
    stored = _stored_size(video)
    if status.get("failureReason") == "uploadAborted":
        return False
    if stored:
        return not size_sent or stored == size_sent
    return bool(status.get("uploadStatus") != "uploaded")


def _words(snippet: Json) -> Json:
    """Return the title, description and tags in the form in which YouTube gives them back."""
    return {
        "title": snippet.get("title", "").strip(),
        "description": snippet.get("description", "").strip(),
        "tags": rules.kept_tags(snippet.get("tags", [])),
    }


def _stored_size(video: Json) -> int | None:
    return int(video.get("fileDetails", {}).get("fileSize") or 0) or None
