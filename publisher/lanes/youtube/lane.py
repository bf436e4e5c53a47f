"""The YouTube lane."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from core.clock import TRIES, Clock
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Invalid, Misconfigured, NeedsPerson, Transient
from core.model.posted import DETAILS, Cells, Counts, items_of
from core.model.rehearsal import Observation
from core.remote.google import GoogleAccount
from publisher.lanes.base import Files, Finding, Item, Outcome, OwnTracks, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Auditable, Countable, Rehearsable, Searchable, StagedLane
from publisher.lanes.youtube import rehearsal, rules
from publisher.lanes.youtube.api import Json, YouTubeApi, resource
from publisher.lanes.youtube.playlists import Playlists
from publisher.lanes.youtube.rules import watch_url
from publisher.lanes.youtube.settings import NO_CHANNEL, YouTubeSettings
from publisher.lanes.youtube.subtitles import Subtitles, check_tracks
from publisher.lanes.youtube.thumbnails import middle_frame, set_thumbnail
from publisher.lanes.youtube.upload import Uploader
from publisher.lanes.youtube.video import (
    comparable,
    is_whole,
    privacy_of,
    remote_status,
    snippet_of,
    status_of,
    updated,
)

# Clocks differ, and a resumed upload may be listed under the time when it began.
_LISTING_SLACK = timedelta(days=8)
_UNVERIFIED = {
    "eligible": "; verify it at youtube.com/verify, or thumbnails and videos over 15 minutes are refused",
    "disallowed": "; it can't be verified at present, so videos over 15 minutes are refused",
}


class YouTubeLane(StagedLane, Searchable, Auditable, Countable, Rehearsable):
    rehearsal_plan = rehearsal.PLAN
    editable = YouTubeSettings.cells

    def __init__(self, name: str, settings: YouTubeSettings, account: GoogleAccount, clock: Clock) -> None:
        self._name, self._settings, self._clock = name, settings, clock
        self._api = YouTubeApi(account, clock)
        self._uploader, self._playlists = Uploader(self._api), Playlists(self._api)
        self._channel: Json = {}

    def check_account(self) -> str:
        channel, wanted = self._api.own_channel(), self._settings.channel
        title, actual = channel["snippet"]["title"], channel["id"]
        if wanted.startswith(NO_CHANNEL):
            raise NeedsPerson(f'If {title} is the one, put this under [lanes.{self._name}]: channel = "{actual}"')
        if actual != wanted:
            raise NeedsPerson(
                f"The sign-in belongs to the channel {title} ({actual}), and the settings say {wanted}. "
                "Correct `channel`, or run `sheetcast login` and pick the right one."
            )
        self._channel = channel
        return f"signed in to {title} ({actual})"

    def diagnose(self) -> str:
        line = self.check_account() + "; its videos stay private" * (self._settings.privacy == "private")
        return line + _UNVERIFIED.get(self._channel.get("status", {}).get("longUploadsStatus"), "")

    def rehearse(self) -> Iterator[Observation]:
        return rehearsal.Rehearsal(self, self._api).run()

    def found_settings(self) -> Mapping[str, str]:
        return {"channel": self._api.own_channel()["id"]} if self._settings.channel.startswith(NO_CHANNEL) else {}

    def open_upload(self, item: Item, file: Path) -> str:
        snippet = snippet_of(item, self.editable)
        status = status_of(item, DETAILS) | {"privacyStatus": "private"}
        notify = self._settings.notify_subscribers
        return self._uploader.open({"snippet": snippet, "status": status}, file, notify=notify)

    def upload(self, handle: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        return self._uploader.send(handle, file, seal, progress, resume)

    def inspect(self, trace: Trace) -> Finding:
        silence = None
        try:
            if trace.handle and (finding := self._uploader.ask(trace.handle, trace.size)):
                return finding
        except Transient as failure:
            silence = failure
        if trace.sealed_at is None and not silence:
            return Finding(Outcome.NEVER_ARRIVED, "The upload expired before its last part was sent.", "HTTP 404")
        if trace.sealed_at and (video := self._by_marker(trace)):
            receipt = Receipt(video["id"], watch_url(video["id"]), json.dumps(video))
            return Finding(Outcome.ARRIVED, "It was found on the channel.", receipt.raw, receipt)
        if silence:
            raise silence
        why = "YouTube never confirmed the upload" if trace.handle else "sheetcast's records of it were lost"
        reading = f"{why}, and the channel doesn't list it so far. Look for it in YouTube Studio, under Content."
        return Finding(Outcome.UNKNOWN, reading, f"No upload has the tag {trace.marker}.")

    def _by_marker(self, trace: Trace) -> Json | None:
        since = trace.sealed_at - _LISTING_SLACK if trace.sealed_at and not trace.thorough else None
        for video in self._api.uploads(self._channel, since):
            ours = trace.marker in video["snippet"].get("tags", []) and video["id"] not in trace.earlier_ids
            if ours and is_whole(video, trace.size):
                return video
        return None

    def look(self, ref: Ref) -> RemoteStatus:
        return self._read(ref.id, self._video(ref.id), ref.privacy)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        return [status for status in self.everything() if status.marker in markers]

    def everything(self, also: Sequence[str] = ()) -> list[RemoteStatus]:
        videos = {video["id"]: video for video in self._api.uploads(self._channel)}
        videos |= {video["id"]: video for video in self._api.videos([key for key in also if key not in videos])}
        found = [self._read(key, video, "") for key, video in reversed(videos.items()) if is_whole(video, None)]
        return sorted(found, key=lambda status: status.at or self._clock.now())

    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        names, videos = ("viewCount", "likeCount", "commentCount"), self._api.videos([r.id for r in refs], "statistics")
        shown = {video["id"]: video.get("statistics", {}) for video in videos}
        return {key: Counts(*(int(it[name]) if name in it else None for name in names)) for key, it in shown.items()}

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        if Column.THUMBNAIL in was:
            if picture := files(Column.THUMBNAIL):
                set_thumbnail(self._api, ref.id, picture.read_bytes())
            elif media := files(Column.FILE):
                set_thumbnail(self._api, ref.id, middle_frame(media))
            else:
                raise Invalid("YouTube lets no program take a thumbnail off. Pick another in YouTube Studio.")
        elif Column.SUBTITLES in was:
            self._set_subtitles(ref, item, files, tracks)
        elif Column.PLAYLIST in was:
            self._playlists.set(ref.id, items_of(item.cells[Column.PLAYLIST]), items_of(was[Column.PLAYLIST]))
        else:
            video = self._existing(ref.id)
            if comparable(video["snippet"] | (snippet := snippet_of(item, was))) != comparable(video["snippet"]):
                self._update(video, "snippet", snippet)
            if status := status_of(item, was):
                self._update(video, "status", status)
            if Column.PRIVACY in was and (actual := privacy_of(self._read_back(ref, item))) != item.post.privacy:
                raise Transient(f"YouTube still has the video as {actual}.")

    def check_subtitles(self, ref: Ref) -> None:
        check_tracks(self._api, ref.id)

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
        return rules.language_code(language or self._settings.language or "en")

    def publish(self, ref: Ref, item: Item, may_go: Callable[[], None]) -> RemoteStatus:
        wanted, video = item.post.privacy, self._existing(ref.id)
        if (before := self._read(ref.id, video, wanted)).stage is not Stage.READY:
            return before
        may_go()
        if privacy_of(video) != wanted:
            # The disclosure is never read back, so it is sent again.
            disclosed = [Column.SYNTHETIC_MEDIA] * item.post.synthetic_media
            self._update(video, "status", status_of(item, [Column.PRIVACY, *disclosed]))
            video = self._read_back(ref, item)
        return self._read(ref.id, video, wanted, switched=True)

    def _read_back(self, ref: Ref, item: Item) -> Json:
        for pause in range(TRIES):
            self._clock.sleep(pause / 2)
            if privacy_of(video := self._existing(ref.id)) == item.post.privacy:
                break
        return video

    def hide(self, remote_id: str) -> None:
        self._update(self._existing(remote_id), "status", {"privacyStatus": "private"})

    def retitle(self, remote_id: str, title: str) -> None:
        self._update(self._existing(remote_id), "snippet", {"title": title[: rules.MAX_TITLE]})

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
        self._api.call(resource("videos").update(part=part, body=updated(video, part, changes)))

    def _read(self, remote_id: str, video: Json | None, privacy: str, *, switched: bool = False) -> RemoteStatus:
        if video is None or video["snippet"].get("channelId", self._settings.channel) != self._settings.channel:
            return RemoteStatus(remote_id, Stage.MISSING, f"The channel doesn't list the video {remote_id}.")
        return remote_status(video, privacy or self._settings.privacy, switched=switched)
