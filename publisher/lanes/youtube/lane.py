"""The calls that the Publisher makes of a YouTube channel."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from core.clock import TRIES, Clock
from core.media.covers import as_jpeg, middle_frame
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from core.model.posted import DETAILS, Cells, Counts, items_of
from core.model.rehearsal import Observation
from core.remote.google import GoogleAccount
from publisher.lanes.base import Files, Finding, Item, Outcome, OwnTracks, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Auditable, Countable, Rehearsable, Searchable, StagedLane
from publisher.lanes.youtube import rehearsal, rules
from publisher.lanes.youtube.api import YouTubeApi, media_body, resource
from publisher.lanes.youtube.playlists import ChannelPlaylists
from publisher.lanes.youtube.subtitles import Subtitles, check_tracks
from publisher.lanes.youtube.upload import Uploader
from publisher.lanes.youtube.video import (
    Json,
    is_whole,
    parts_of,
    privacy_of,
    remote_status,
    snippet_of,
    update_body,
    would_change,
)

# Clocks differ, and a resumed upload may be listed under the time when it began.
_LISTING_SLACK = timedelta(days=8)
_WARNINGS_BY_LONG_UPLOADS_STATUS = {
    "eligible": "verify it at youtube.com/verify, or thumbnails and videos over 15 minutes are refused",
    "disallowed": "it can't be verified at present, so videos over 15 minutes are refused",
}
_TYPES_BY_FIRST_BYTES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png"}


@dataclass(frozen=True)
class ChannelOptions:
    """The settings that a YouTube lane needs besides those that reach it in each `Post`."""

    channel_id: str | None
    """The channel that must be signed in, or None before `login` has filled it in."""
    privacy: str
    language: str
    notify_subscribers: bool
    cells: Collection[Column]


class YouTubeLane(StagedLane, Searchable, Auditable, Countable, Rehearsable):
    rehearsal_plan = rehearsal.PLAN

    def __init__(self, name: str, options: ChannelOptions, account: GoogleAccount, clock: Clock) -> None:
        self.editable = options.cells
        self._name = name
        self._options = options
        self._clock = clock
        self._api = YouTubeApi(account, clock)
        self._uploader = Uploader(self._api)
        self._playlists = ChannelPlaylists(self._api)
        self._channel: Json = {}

    # The account

    def check_account(self) -> str:
        channel = self._api.own_channel()
        title = channel["snippet"]["title"]
        actual = channel["id"]
        wanted = self._options.channel_id
        if wanted is None:
            raise NeedsPerson(f'If {title} is the one, put this under [lanes.{self._name}]: channel = "{actual}"')
        if actual != wanted:
            raise NeedsPerson(
                f"The sign-in belongs to the channel {title} ({actual}), and the settings say {wanted}. "
                "Correct `channel`, or run `sheetcast login` and pick the right one."
            )
        self._channel = channel
        return f"signed in to {title} ({actual})"

    def diagnose(self) -> str:
        remarks = [self.check_account()]
        if self._options.privacy == "private":
            remarks.append("its videos stay private")
        long_uploads = self._channel.get("status", {}).get("longUploadsStatus")
        if long_uploads in _WARNINGS_BY_LONG_UPLOADS_STATUS:
            remarks.append(_WARNINGS_BY_LONG_UPLOADS_STATUS[long_uploads])
        return "; ".join(remarks)

    def rehearse(self) -> Iterator[Observation]:
        return rehearsal.Rehearsal(self, self._api, self.hide).run()

    def found_settings(self) -> Mapping[str, str]:
        if self._options.channel_id is None:
            return {"channel": self._api.own_channel()["id"]}
        return {}

    # Uploading and releasing

    def open_upload(self, item: Item, file: Path) -> str:
        video = {"snippet": snippet_of(item, self.editable), **parts_of(item, DETAILS)}
        video["status"]["privacyStatus"] = "private"
        return self._uploader.open(video, file, notify=self._options.notify_subscribers)

    def upload(self, handle: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        return self._uploader.send(handle, file, seal, progress, resume=resume)

    def inspect(self, trace: Trace) -> Finding:
        """Ask the upload's session. If that has expired or is silent, look for the marker on the channel."""
        try:
            finding = self._uploader.ask(trace.handle, trace.size) if trace.handle else None
        except Transient:
            if found := self._find_on_channel(trace):
                return found
            raise
        if finding:
            return finding
        if trace.sealed_at is None:
            return Finding(Outcome.NEVER_ARRIVED, "The upload expired before its last part was sent.", "HTTP 404")
        if found := self._find_on_channel(trace):
            return found
        why = "YouTube never confirmed the upload" if trace.handle else "sheetcast's records of it were lost"
        reading = f"{why}, and the channel doesn't list it so far. Look for it in YouTube Studio, under Content."
        return Finding(Outcome.UNKNOWN, reading, f"No upload has the tag {trace.marker}.")

    def _find_on_channel(self, trace: Trace) -> Finding | None:
        if trace.sealed_at is None:  # Its last part was never sent, so it can't be there.
            return None
        since = None if trace.thorough else trace.sealed_at - _LISTING_SLACK
        for video in self._api.uploads(self._channel, since):
            is_ours = trace.marker in video["snippet"].get("tags", []) and video["id"] not in trace.earlier_ids
            if is_ours and is_whole(video, trace.size):
                receipt = Receipt(video["id"], rules.watch_url(video["id"]), json.dumps(video))
                return Finding(Outcome.ARRIVED, "It was found on the channel.", receipt.raw, receipt)
        return None

    def publish(self, ref: Ref, item: Item, may_go: Callable[[], None]) -> RemoteStatus:
        wanted = item.post.privacy
        video = self._existing_video(ref.id)
        before = self._status(ref.id, video, wanted)
        if before.stage is not Stage.READY:
            return before
        may_go()
        if privacy_of(video) != wanted:
            cells = [Column.PRIVACY]
            if item.post.synthetic_media:  # YouTube never shows this declaration, so it is sent again to be sure.
                cells.append(Column.SYNTHETIC_MEDIA)
            self._update(video, "status", parts_of(item, cells)["status"])
            video = self._wait_for_privacy(ref.id, wanted)
        return self._status(ref.id, video, wanted, just_published=True)

    # Editing

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        if Column.THUMBNAIL in was:
            self._set_thumbnail(ref, files)
        elif Column.SUBTITLES in was:
            self._set_subtitles(ref, item, files, tracks)
        elif Column.PLAYLIST in was:
            self._playlists.set(ref.id, items_of(item.cells[Column.PLAYLIST]), items_of(was[Column.PLAYLIST]))
        else:
            self._set_fields(ref, item, was)

    def _set_thumbnail(self, ref: Ref, files: Files) -> None:
        if picture := files(Column.THUMBNAIL):
            _send_thumbnail(self._api, ref.id, picture.read_bytes())
        elif media := files(Column.FILE):
            # YouTube can't take a thumbnail off, so a frame replaces one that was cleared.
            _send_thumbnail(self._api, ref.id, middle_frame(media))
        else:
            raise Invalid("YouTube lets no program take a thumbnail off. Pick another in YouTube Studio.")

    def _set_subtitles(self, ref: Ref, item: Item, files: Files, tracks: OwnTracks) -> None:
        # A track from before ids were kept is listed under the row's cell as it was typed, which may be blank.
        ids = {self._subtitle_language(language): track_id for language, track_id in tracks.ids.items()}
        subtitles = Subtitles(self._api, ref.id, OwnTracks(ids, tracks.record))
        if file := files(Column.SUBTITLES):
            shown_name = item.cells[Column.SUBTITLES][:120] or "the renderer's file"
            subtitles.set(self._subtitle_language(item.post.language), file, shown_name)
        else:
            subtitles.remove()

    def _subtitle_language(self, language: str) -> str:
        return rules.language_code(language or self._options.language or "en")

    def _set_fields(self, ref: Ref, item: Item, cells: Collection[Column]) -> None:
        video = self._existing_video(ref.id)
        snippet = snippet_of(item, cells)
        if would_change(video["snippet"], snippet):
            self._update(video, "snippet", snippet)
        for part, fields in parts_of(item, cells).items():
            self._update(video, part, fields)
        if Column.PRIVACY in cells:
            privacy = privacy_of(self._wait_for_privacy(ref.id, item.post.privacy))
            if privacy != item.post.privacy:
                raise Transient(f"YouTube still has the video as {privacy}.")

    def check_subtitles(self, ref: Ref) -> None:
        check_tracks(self._api, ref.id)

    def hide(self, remote_id: str) -> None:
        self._update(self._existing_video(remote_id), "status", {"privacyStatus": "private"})

    def retitle(self, remote_id: str, title: str) -> None:
        self._update(self._existing_video(remote_id), "snippet", {"title": title[: rules.MAX_TITLE]})

    def _update(self, video: Json, part: str, changes: Json) -> None:
        self._api.call(resource("videos").update(part=part, body=update_body(video, part, changes)))

    # Reading

    def parse_id(self, text: str) -> str:
        if video_id := rules.video_id(text):
            return video_id
        raise Misconfigured(f"{text[:80]!r} is neither a video's id nor its link.")

    def look(self, ref: Ref) -> RemoteStatus:
        return self._status(ref.id, self._video(ref.id), ref.privacy)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        return [status for status in self.everything() if status.marker in markers]

    def everything(self, also: Sequence[str] = ()) -> list[RemoteStatus]:
        videos = {video["id"]: video for video in self._api.uploads(self._channel)}
        unlisted_ids = [video_id for video_id in also if video_id not in videos]
        videos |= {video["id"]: video for video in self._api.videos(unlisted_ids)}
        found = [self._status(video["id"], video, "") for video in reversed(videos.values()) if is_whole(video, None)]
        return sorted(found, key=lambda status: status.at or self._clock.now())

    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        videos = self._api.videos([ref.id for ref in refs], "statistics")
        return {video["id"]: _counts(video.get("statistics", {})) for video in videos}

    def _video(self, remote_id: str) -> Json | None:
        return next(iter(self._api.videos([remote_id])), None)

    def _existing_video(self, remote_id: str) -> Json:
        if video := self._video(remote_id):
            return video
        raise Transient(f"YouTube doesn't list the video {remote_id}.")

    def _wait_for_privacy(self, remote_id: str, wanted: str) -> Json:
        """Read the video until it shows this privacy, a few times at most, and return the last reading."""
        for tries_made in range(TRIES):
            self._clock.sleep(tries_made / 2)
            video = self._existing_video(remote_id)
            if privacy_of(video) == wanted:
                break
        return video

    def _status(
        self, remote_id: str, video: Json | None, wanted_privacy: str, *, just_published: bool = False
    ) -> RemoteStatus:
        own_channel = self._options.channel_id
        if video is None or video["snippet"].get("channelId", own_channel) != own_channel:
            return RemoteStatus(remote_id, Stage.MISSING, f"The channel doesn't list the video {remote_id}.")
        return remote_status(video, wanted_privacy or self._options.privacy, just_published=just_published)


def _counts(statistics: Json) -> Counts:
    """Read a video's counts. They come as text, and one is absent where likes are hidden or comments are off."""
    names = ("viewCount", "likeCount", "commentCount")
    return Counts(*(int(statistics[name]) if name in statistics else None for name in names))


def _send_thumbnail(api: YouTubeApi, video_id: str, data: bytes) -> None:
    """Send the picture as it is. If YouTube doesn't take its type or its size, send it as a small JPEG."""
    thumbnails = resource("thumbnails")
    mime_type = next((name for start, name in _TYPES_BY_FIRST_BYTES.items() if data.startswith(start)), None)
    if mime_type:
        response = api.send(thumbnails.set(videoId=video_id, media_body=media_body(data, mime_type)))
        if response.status_code not in (400, 413):
            api.json_of(response)
            return
    api.call(thumbnails.set(videoId=video_id, media_body=media_body(as_jpeg(data), "image/jpeg")))
