"""The plain script's second half: upload every rendered topic whose time has come."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build_from_document
from googleapiclient.discovery_cache import get_static_doc
from googleapiclient.http import MediaFileUpload

from benchmarks.baselines.sheet import SETTINGS, open_topics, row_of

CHUNK = 64 << 20


def open_youtube() -> Any:
    """As `build` does it, whose own endpoint option would keep https for uploads."""
    user = json.loads(Path("youtube.json").read_text())
    keys = {name: user[name] for name in ("refresh_token", "token_uri", "client_id", "client_secret")}
    document = json.loads(get_static_doc("youtube", "v3")) | {"rootUrl": SETTINGS["endpoint"] + "/"}
    return build_from_document(document, credentials=Credentials(None, **keys))


def upload(youtube: Any, record: dict[str, Any]) -> str:
    snippet = {"title": record["topic"], "description": record["description"], "tags": record["tags"].split(",")}
    media = MediaFileUpload(f"{record['row_id']}.mp4", chunksize=CHUNK, resumable=True)
    body = {"snippet": snippet, "status": {"privacyStatus": "public"}}
    request, video = youtube.videos().insert(part="snippet,status", body=body, media_body=media), None
    while video is None:
        _, video = request.next_chunk()
    return f"https://youtu.be/{video['id']}"


if __name__ == "__main__":
    topics, now, youtube = open_topics(), datetime.now(UTC).isoformat(), None
    for record in topics.get_all_records():
        if record["status"] == "rendered" and str(record["publish_at"]) <= now:
            youtube = youtube or open_youtube()
            url = upload(youtube, record)
            row = row_of(topics, record["row_id"])
            topics.update([["used", url]], f"C{row}:D{row}")
