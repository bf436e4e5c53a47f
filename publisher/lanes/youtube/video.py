"""YouTube's record of a video: what we send in it, and what we read from it. Pure."""

import json
from collections.abc import Collection
from datetime import datetime

from core.model.columns import Column
from publisher.lanes.base import Item, RemoteStatus, Stage
from publisher.lanes.youtube import rules
from publisher.lanes.youtube.api import Json
from publisher.lanes.youtube.rules import watch_url

# An update replaces the whole part, so whatever may be written must be sent again.
_WRITABLE = {
    "snippet": ("title", "description", "tags", "categoryId", "defaultLanguage", "defaultAudioLanguage"),
    "status": ("privacyStatus", "license", "embeddable", "publicStatsViewable", "selfDeclaredMadeForKids"),
}


def snippet_of(item: Item, cells: Collection[Column]) -> Json:
    post = item.post
    fields: list[tuple[Column, str, object]] = [
        (Column.TITLE, "title", post.title),
        (Column.DESCRIPTION, "description", post.description),
        (Column.TAGS, "tags", [*post.tags, item.marker]),
        (Column.CATEGORY, "categoryId", post.category),
    ]
    if post.language:
        fields += [(Column.LANGUAGE, name, post.language) for name in ("defaultLanguage", "defaultAudioLanguage")]
    return {name: value for cell, name, value in fields if cell in cells}


def status_of(item: Item, cells: Collection[Column]) -> Json:
    fields = [
        (Column.PRIVACY, "privacyStatus", item.post.privacy),
        (Column.MADE_FOR_KIDS, "selfDeclaredMadeForKids", item.post.made_for_kids),
        (Column.SYNTHETIC_MEDIA, "containsSyntheticMedia", item.post.synthetic_media),
    ]
    return {name: value for cell, name, value in fields if cell in cells}


def updated(video: Json, part: str, changes: Json) -> Json:
    kept = {name: video[part][name] for name in _WRITABLE[part] if name in video[part]}
    return {"id": video["id"], part: kept | changes}


def remote_status(video: Json, wanted: str, *, switched: bool) -> RemoteStatus:
    """`wanted` is the privacy that it is to go out with. A private video counts as out only once `switched`."""
    remote_id, snippet, status = video["id"], video["snippet"], video["status"]
    upload, actual = status.get("uploadStatus"), privacy_of(video)
    if upload in ("failed", "rejected", "deleted"):
        why = status.get("rejectionReason") or status.get("failureReason") or "no reason given"
        stage, detail = Stage.REJECTED, f"YouTube reports the video {remote_id} as {upload} ({why})."
    elif actual == "public" or (actual == wanted and (switched or wanted != "private")):
        stage, detail = Stage.LIVE, ""
    elif upload == "processed":
        stage, detail = Stage.READY, f"The video {remote_id} is still {actual}."
    else:
        stage, detail = Stage.PROCESSING, "YouTube is still processing it."
    at, marker = datetime.fromisoformat(snippet["publishedAt"]), rules.marker_in(snippet.get("tags", []))
    metadata, url = _words(snippet) | {"privacy": actual}, watch_url(remote_id)
    return RemoteStatus(remote_id, stage, detail, json.dumps(status), url, at, marker, metadata, size=_size(video))


def privacy_of(video: Json) -> str:
    return str(video["status"]["privacyStatus"])


def _words(snippet: Json) -> Json:
    """As YouTube gives them back."""
    words = {name: snippet.get(name, "").strip() for name in ("title", "description")}
    return {**words, "tags": rules.kept_tags(snippet.get("tags", []))}


def comparable(snippet: Json) -> Json:
    return snippet | _words(snippet)


def is_whole(video: Json, size: int | None) -> bool:
    """An unfinished or cut-off upload may be listed too, marker and all."""
    status, stored = video["status"], _size(video)
    if status.get("failureReason") == "uploadAborted" or (size and stored and stored != size):
        return False
    return bool(stored) or status.get("uploadStatus") != "uploaded"


def _size(video: Json) -> int | None:
    return int(video.get("fileDetails", {}).get("fileSize") or 0) or None
