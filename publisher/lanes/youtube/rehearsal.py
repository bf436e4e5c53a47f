"""The rehearsal of `doctor --live`, which tries what we assume of YouTube on one tiny private video."""

import random
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.clock import retry
from core.model.columns import Column
from core.model.content import Content, no_progress
from core.model.failures import Invalid, Transient, Unknown
from core.model.posted import cells_of
from core.model.records import MARKER_LENGTH, MARKER_PREFIX
from core.model.rehearsal import Observation, RehearsalResult, relied_on
from publisher.lanes.base import Item, Outcome, OwnTracks, Post, Receipt, Ref, Trace
from publisher.lanes.protocols import StagedLane
from publisher.lanes.youtube.api import YouTubeApi
from publisher.lanes.youtube.rules import MAX_DESCRIPTION_BYTES, watch_url
from publisher.lanes.youtube.upload import Uploader
from publisher.lanes.youtube.video import Json

PLAN = (
    "upload one private video of two seconds, which stays on the channel for you to delete. "
    "That takes one of the day's uploads and about 650 of its 10,000 units of quota"
)
_TITLE = "sheetcast rehearsal"
_DESCRIPTION = "Uploaded by `sheetcast doctor --live`. It can be deleted."
_LOOKS = 10
_SECONDS_APART = 10


class Rehearsal:
    """One rehearsal. It goes through the lane's own methods, so it tries the very code that the passes use."""

    def __init__(self, lane: StagedLane, api: YouTubeApi, hide: Callable[[str], None]) -> None:
        self._lane = lane
        self._api = api
        self._hide = hide
        self._clock = api.clock
        # It has a marker and a title of its own, so that an audit doesn't take two rehearsals for duplicates.
        marker = (MARKER_PREFIX + secrets.token_hex(MARKER_LENGTH))[:MARKER_LENGTH]
        post = Post(f"{_TITLE} {marker}", _DESCRIPTION, privacy="private", category="22")
        self._item = Item("rehearsal", marker, marker, post, cells_of(Content(post.title), None), None)

    def run(self) -> Iterator[Observation]:
        retry(self._lane.check_account, self._clock)
        yield from self._earlier_videos()
        with tempfile.TemporaryDirectory() as folder:
            yield from self._try_with_video(_write_noise(Path(folder, "rehearsal.mp4")))
        yield Observation("going public notifies subscribers", RehearsalResult.SKIPPED, "It would need a public video.")

    def _earlier_videos(self) -> Iterator[Observation]:
        """Name the videos of earlier rehearsals, since one that was killed could not name its own."""
        for video in self._api.uploads(self._api.own_channel(), since=self._clock.now()):
            if video["snippet"]["title"].startswith(f"{_TITLE} {MARKER_PREFIX}"):
                yield Observation("an earlier rehearsal left a video", RehearsalResult.NOTED, watch_url(video["id"]))

    def _try_with_video(self, file: Path) -> Iterator[Observation]:
        item = self._item
        size = file.stat().st_size
        handle = self._lane.open_upload(item, file)
        trace = Trace(item.key, item.marker, handle, None, size, ())
        self._break_off(handle, file)
        finding = retry(lambda: self._lane.inspect(trace), self._clock)
        unfinished = finding.outcome is Outcome.UNFINISHED
        yield relied_on("an upload that broke off says how far it got", unfinished, finding.reading, finding.reading)
        try:
            receipt = self._lane.upload(handle, file, lambda: None, no_progress, resume=True)
        except Unknown as failure:
            raise Unknown(f"{failure} If YouTube Studio shows {item.post.title}, it can be deleted.") from failure
        finished = self._clock.now()
        yield Observation("the private video that is left", RehearsalResult.NOTED, f"{receipt.url} ({item.post.title})")
        yield relied_on(
            "a finished upload gives its video when asked again",
            self._still_answers(handle, size, receipt),
            "After a lost answer, an upload would be found only in the channel's listing.",
        )
        video = retry(lambda: self._read(receipt.id), self._clock, tries=6, wait=2)
        yield self._check_private(video)
        yield self._check_listed(replace(trace, handle=None, sealed_at=finished), receipt)
        yield self._check_file_size(video, self._read(receipt.id), size)
        yield from self._check_description_limit(Ref(receipt.id))
        yield self._check_unnamed_subtitles(Ref(receipt.id), file.with_suffix(".srt"))
        bound = "At least" if self._still_answers(handle, size, receipt) else "Less than"
        lasted = f"{bound} {(self._clock.now() - finished).total_seconds():.0f} s."
        yield Observation("how long a finished upload answers", RehearsalResult.NOTED, lasted)

    def _break_off(self, handle: str, file: Path) -> None:
        def cut(sent: int, size: int) -> None:
            if sent >= size // 3:
                raise Transient("Broken off on purpose.")

        with suppress(Unknown):
            self._lane.upload(handle, file, lambda: None, cut, resume=False)
        self._clock.sleep(2)  # YouTube needs a moment to notice.

    def _still_answers(self, handle: str, size: int, receipt: Receipt) -> bool:
        finding = retry(lambda: Uploader(self._api).ask(handle, size), self._clock)
        return bool(finding and finding.receipt and finding.receipt.id == receipt.id)

    def _read(self, video_id: str) -> Json:
        if found := self._api.videos([video_id], "snippet,status,fileDetails"):
            return found[0]
        raise Transient(f"YouTube doesn't list the video {video_id}.")

    def _check_private(self, video: Json) -> Observation:
        privacy = video["status"]["privacyStatus"]
        if privacy != "private":
            self._hide(video["id"])
        otherwise = f"It was {privacy}, and has been set to private. Videos would go out before their time."
        return relied_on("an upload is private until it is released", privacy == "private", otherwise)

    def _check_listed(self, trace: Trace, receipt: Receipt) -> Observation:
        point = "an upload is found on the channel by its marker"
        for look in range(_LOOKS):
            self._clock.sleep(_SECONDS_APART if look else 0)
            found = retry(lambda: self._lane.inspect(trace), self._clock).receipt
            if found and found.id == receipt.id:
                return Observation(point, RehearsalResult.OK, f"After about {look * _SECONDS_APART} s.")
        waited = (_LOOKS - 1) * _SECONDS_APART
        return Observation(
            point, RehearsalResult.FALSE, f"Not within {waited} s. An uncertain upload may wait for a person."
        )

    def _check_file_size(self, at_first: Json, later: Json, size: int) -> Observation:
        point = "a resumed upload is listed with its file's size"
        early = at_first.get("fileDetails", {}).get("fileSize")
        stored = later.get("fileDetails", {}).get("fileSize")
        if not stored:
            return Observation(
                point, RehearsalResult.NOTED, "Not so far. An upload then counts as whole once it is processed."
            )
        otherwise = f"{size:,} bytes were sent, and it lists {int(stored):,}."
        return relied_on(point, int(stored) == size, otherwise, "At once." if early else "Not at once.")

    def _check_description_limit(self, ref: Ref) -> Iterator[Observation]:
        def refusal_of(text: str) -> str:
            return self._try_edit(ref, replace(self._item.post, description=text), Column.DESCRIPTION, None)

        refusal = refusal_of("a" * MAX_DESCRIPTION_BYTES)
        yield relied_on(f"a description may have {MAX_DESCRIPTION_BYTES:,} bytes", not refusal, refusal)
        if not refusal:
            unit = "Bytes." if refusal_of("é" * MAX_DESCRIPTION_BYTES) else "Characters. sheetcast still counts bytes."
            yield Observation("what the description's limit counts", RehearsalResult.NOTED, unit)
            refusal_of(_DESCRIPTION)

    def _check_unnamed_subtitles(self, ref: Ref, file: Path) -> Observation:
        file.write_text("1\n00:00:00,000 --> 00:00:01,000\nRehearsal\n")
        refusal = self._try_edit(ref, self._item.post, Column.SUBTITLES, file)
        return relied_on("a subtitle track may have an empty name", not refusal, refusal)

    def _try_edit(self, ref: Ref, post: Post, cell: Column, file: Path | None) -> str:
        """Make an edit, and return YouTube's reason for refusing it, or a blank if it is taken."""
        item = replace(self._item, post=post)
        try:
            retry(lambda: self._lane.edit(ref, item, {cell: ""}, lambda _: file, OwnTracks()), self._clock)
        except Invalid as refusal:
            return str(refusal)
        return ""


def _write_noise(path: Path) -> Path:
    """Write two seconds of video that don't compress, so that there are about 3 MB to break off in."""
    import av

    noise = random.Random(0).randbytes
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=12, options={"qp": "10", "preset": "ultrafast"})
        stream.width, stream.height = 320, 240
        for _ in range(24):
            frame = av.VideoFrame(320, 240, "yuv420p")
            for plane in frame.planes:
                plane.update(noise(plane.buffer_size))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
