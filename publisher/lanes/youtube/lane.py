"""The YouTube lane."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from core.clock import TRIES, Clock
from core.model.content import Progress
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.remote.google import GoogleAccount
from publisher.lanes.base import METADATA, Finding, Item, Lane, Outcome, Receipt, RemoteStatus, Stage, Trace
from publisher.lanes.youtube import extras, rules
from publisher.lanes.youtube.api import Api, Json, resource
from publisher.lanes.youtube.rules import watch_url
from publisher.lanes.youtube.settings import YouTubeSettings
from publisher.lanes.youtube.upload import Uploader

# An update replaces the whole part, so whatever may be written must be sent again.
_WRITABLE = {
    "snippet": ("title", "description", "tags", "categoryId", "defaultLanguage", "defaultAudioLanguage"),
    "status": ("privacyStatus", "license", "embeddable", "publicStatsViewable", "selfDeclaredMadeForKids"),
}
# Clocks differ, and a resumed upload may be listed under the time when it began.
_LISTING_SLACK = timedelta(days=8)


class YouTubeLane(Lane):
    steps = (METADATA, "thumbnail", "subtitles", "playlist")

    def __init__(self, settings: YouTubeSettings, account: GoogleAccount, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._api = Api(account, clock)
        self._uploader = Uploader(self._api)
        self._uploads_playlist = ""

    def check_account(self) -> str:
        channel = self._api.own_channel()
        if channel is None:
            raise NeedsPerson(
                "The signed-in account has no YouTube channel. Run `sheetcast login` and pick the channel."
            )
        title = channel["snippet"]["title"]
        if channel["id"] != self._settings.channel:
            raise NeedsPerson(
                f"The sign-in belongs to the channel {channel['id']} ({title}), and the settings say "
                f"{self._settings.channel}. Run `sheetcast login` and pick the right one, or correct `channel`."
            )
        self._uploads_playlist = channel["contentDetails"]["relatedPlaylists"]["uploads"]
        return f"signed in to {title} ({channel['id']})"

    def prepare(self, item: Item, file: Path) -> str:
        settings = self._settings
        status = {"privacyStatus": "private", "selfDeclaredMadeForKids": settings.made_for_kids}
        body = {
            "snippet": {**_words(item), "categoryId": settings.category},
            "status": {**status, "containsSyntheticMedia": settings.synthetic_media},
        }
        return self._uploader.open(body, file, notify=settings.notify_subscribers)

    def submit(
        self, item: Item, file: Path, handle: str, checkpoint: Callable[[], None], progress: Progress, *, resume: bool
    ) -> Receipt:
        return self._uploader.send(handle, file, checkpoint, progress, resume)

    def inspect(self, trace: Trace) -> Finding:
        silence = None
        try:
            if trace.handle and (finding := self._uploader.ask(trace.handle, trace.size)):
                return finding
        except Transient as failure:
            silence = failure
        if trace.sealed_at is None and not silence:
            return Finding(
                Outcome.NEVER_ARRIVED, "The upload session expired before its last part was sent.", "HTTP 404"
            )
        if trace.sealed_at and (video := self._by_marker(trace)):
            receipt = Receipt(video["id"], watch_url(video["id"]), json.dumps(video))
            return Finding(Outcome.ARRIVED, "Found on the channel by its marker.", receipt.raw, receipt)
        if silence:
            raise silence
        reading = f"Its upload session is gone, and the channel lists no video with the tag {trace.marker} yet."
        return Finding(Outcome.UNKNOWN, reading, "HTTP 404" if trace.handle else "")

    def _by_marker(self, trace: Trace) -> Json | None:
        since = trace.sealed_at - _LISTING_SLACK if trace.sealed_at and not trace.thorough else None
        for video in self._api.uploads(self._uploads_playlist, since):
            ours = trace.marker in video["snippet"].get("tags", []) and video["id"] not in trace.earlier_ids
            if ours and _is_whole(video, trace.size):
                return video
        return None

    def look(self, key: str, remote_id: str, privacy: str) -> RemoteStatus:
        return self._standing(remote_id, self._video(remote_id), privacy)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        return [standing for standing in self.everything() if standing.marker in markers]

    def everything(self, also: Sequence[str] = ()) -> list[RemoteStatus]:
        """The channel's whole uploads, oldest first. The listing can miss videos, so `also` are asked for by id."""
        videos = {video["id"]: video for video in self._api.uploads(self._uploads_playlist)}
        videos |= {video["id"]: video for video in self._api.videos([key for key in also if key not in videos])}
        found = [self._standing(key, video, "") for key, video in reversed(videos.items()) if _is_whole(video, None)]
        return sorted(found, key=lambda standing: standing.at or self._clock.now())

    def do_step(self, step: str, item: Item, remote_id: str, file: Path | None) -> None:
        if step == METADATA:
            video = self._existing(remote_id)
            words = _words(item) if item.render else _words_over(item, video["snippet"])
            if _comparable(video["snippet"]) != _comparable(words):
                self._update(video, "snippet", words)
        elif step == "playlist":
            for playlist in item.content.playlists:
                extras.add_to_playlist(self._api, remote_id, rules.playlist_id(playlist) or "")
        elif file and step == "thumbnail":
            extras.set_thumbnail(self._api, remote_id, file)
        elif file:
            extras.set_subtitles(self._api, remote_id, file, self._settings.language)

    def release(self, item: Item, remote_id: str, checkpoint: Callable[[], None]) -> RemoteStatus:
        wanted, video = item.content.privacy or self._settings.privacy, self._existing(remote_id)
        if (before := self._standing(remote_id, video, wanted)).stage is not Stage.READY:
            return before
        checkpoint()
        if video["status"]["privacyStatus"] != wanted:
            # The disclosure is never read back, so it is sent again.
            disclosed = {"containsSyntheticMedia": True} if self._settings.synthetic_media else {}
            self._update(video, "status", {"privacyStatus": wanted, **disclosed})
            for pause in range(TRIES):
                self._clock.sleep(pause / 2)
                if (video := self._existing(remote_id))["status"]["privacyStatus"] == wanted:
                    break
        return self._standing(remote_id, video, wanted, switched=True)

    def hide(self, remote_id: str) -> None:
        self._update(self._existing(remote_id), "status", {"privacyStatus": "private"})

    def retitle(self, remote_id: str, title: str) -> None:
        self._update(self._existing(remote_id), "snippet", {"title": title})

    def parse_id(self, text: str) -> str:
        if video_id := rules.video_id(text):
            return video_id
        raise Misconfigured(f"{text[:80]!r} is neither a video's id nor its link.")

    def _video(self, remote_id: str) -> Json | None:
        return next(iter(self._api.videos([remote_id])), None)

    def _existing(self, remote_id: str) -> Json:
        if video := self._video(remote_id):
            return video
        raise Transient(f"YouTube doesn't list the video {remote_id}.")

    def _update(self, video: Json, part: str, changes: Json) -> None:
        kept = {name: video[part][name] for name in _WRITABLE[part] if name in video[part]}
        self._api.call(resource("videos").update(part=part, body={"id": video["id"], part: kept | changes}))

    def _standing(self, remote_id: str, video: Json | None, privacy: str, *, switched: bool = False) -> RemoteStatus:
        if video is None or video["snippet"].get("channelId", self._settings.channel) != self._settings.channel:
            return RemoteStatus(remote_id, Stage.MISSING, f"The channel doesn't list the video {remote_id}.")
        snippet, status, wanted = video["snippet"], video["status"], privacy or self._settings.privacy
        upload, actual = status.get("uploadStatus"), status["privacyStatus"]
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
        metadata = _comparable(snippet) | {"privacy": actual}
        raw = json.dumps(status)
        return RemoteStatus(remote_id, stage, detail, raw, watch_url(remote_id), at, marker, metadata, switched)


def _words(item: Item) -> Json:
    content = item.content
    tags = [*rules.own_tags(content.tags), item.marker]
    return {"title": content.title, "description": content.description, "tags": tags}


def _words_over(item: Item, snippet: Json) -> Json:
    """A rebuilt ledger has lost the renderer's words, so where a cell is blank the video keeps those that it has."""
    content = item.content
    standing_in = replace(
        content,
        title=snippet["title"] if content.title == " ".join(content.topic.split()) else content.title,
        description=content.description or snippet.get("description", ""),
        tags=content.tags or tuple(snippet.get("tags", ())),
    )
    return _words(replace(item, content=standing_in))


def _comparable(snippet: Json) -> Json:
    words = {name: snippet.get(name, "").strip() for name in ("title", "description")}
    return {**words, "tags": rules.kept_tags(snippet.get("tags", []))}


def _is_whole(video: Json, size: int | None) -> bool:
    """An unfinished or cut-off upload may be listed too, marker and all."""
    status, stored = video["status"], video.get("fileDetails", {}).get("fileSize")
    if status.get("failureReason") == "uploadAborted" or (size and stored and int(stored) != size):
        return False
    return bool(stored) or status.get("uploadStatus") != "uploaded"
