"""The Postiz relay. A draft has its id before anything is public, and its state then shows what became of it."""

import html
import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.adapters import AdapterContext
from core.media.covers import as_jpeg, middle_frame
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient
from core.model.posted import Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from publisher.lanes.base import Finding, Item, Outcome, Post, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Lane
from publisher.lanes.social.api import LooseJson, video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.platforms import FACEBOOK_PAGE_VIDEO, PLATFORMS, Platform, utf16_length, x_length
from publisher.lanes.social.relay import ON_YOUTUBE_THROUGH_ANY_RELAY, RelaySettings
from publisher.lanes.social.settings import AccountName

_DEFAULT_FIELDS: dict[str, dict[str, Any]] = {
    "tiktok": {
        "duet": True,
        "stitch": True,
        "comment": True,
        "brand_content_toggle": False,
        "brand_organic_toggle": False,
        "autoAddMusic": "no",
        "content_posting_method": "DIRECT_POST",
    },
    "instagram": {"post_type": "post"},
    "x": {"who_can_reply_post": "everyone"},
}
_LARGEST_FILE = 1 << 30
# Postiz lists posts by date alone, and dates them by its own clock.
_LISTING_MARGIN = timedelta(days=7)


def _length_on_x(text: str) -> int:
    """Count a text for X as Postiz does, for which a long link counts in full."""
    return max(x_length(text), utf16_length(text))


_LIMITS = PLATFORMS | {
    "tiktok": replace(PLATFORMS["tiktok"], longest_text=2000),
    "facebook": FACEBOOK_PAGE_VIDEO,
    "x": replace(PLATFORMS["x"], text_length=_length_on_x),
    "youtube": replace(PLATFORMS["youtube"], shortest_title=2),
}


class PostizSettings(RelaySettings):
    service = "Postiz"
    account_key = "integration"
    ai_labels: ClassVar = {"tiktok": "video_made_with_ai", "x": "made_with_ai"}
    reserved = ("content_posting_method", "__type")
    youtube_cells = (*ON_YOUTUBE_THROUGH_ANY_RELAY, Column.TAGS, Column.SYNTHETIC_MEDIA, Column.THUMBNAIL)
    board_field = "board"

    kind: Literal["postiz"]
    integration: AccountName
    key_env: KeyVariable = "SHEETCAST_POSTIZ_KEY"
    url: ServiceUrl = "https://api.postiz.com/public/v1"

    @property
    def destination(self) -> str:
        return f"postiz:{self.integration}:{self.board}" if self.board else f"postiz:{self.integration}"

    @property
    def cells(self) -> Collection[Column]:
        return (*super().cells, Column.THUMBNAIL) if self.platform == "pinterest" else super().cells

    @property
    def limits(self) -> Platform:
        return _LIMITS[self.platform].with_files_up_to(_LARGEST_FILE)

    def own_fields(self, post: Post) -> dict[str, Any]:
        if self.platform != "youtube":
            return {"title": post.title} if self.platform == "pinterest" else {}
        return {
            "title": post.title,
            "type": post.privacy,
            "selfDeclaredMadeForKids": "yes" if post.made_for_kids else "no",
            "tags": [{"value": tag, "label": tag} for tag in post.tags],
        }

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": key}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return PostizLane(self, context.clock)


class PostizLane(SocialLane[PostizSettings]):
    def check_account(self) -> str:
        channel = self._channel(self.settings.privacy)
        if self.settings.platform == "pinterest" and not self.settings.board:
            raise self.no_board(self.settings.board_field, self._boards())
        return f"posts to {self.platform} as {_name_of(channel)}, through Postiz"

    def _boards(self) -> LooseJson:
        path = f"/integration-trigger/{self.settings.integration}"
        try:
            return self.api.call("POST", path, json={"methodName": "boards", "data": {}})["output"]
        except Failure:  # The list only helps a person to choose.
            return LooseJson()

    def _channel(self, privacy: str) -> LooseJson:
        """Return the lane's channel, or raise `NeedsPerson` if it can't take a post with this privacy."""
        settings = self.settings
        # An identifier is the platform's name, at times with a suffix, as in linkedin-page.
        channels = {
            channel["id"].text: channel
            for channel in self.api.ask("/integrations")
            if channel["identifier"].text.partition("-")[0] == settings.platform
        }
        if settings.integration not in channels:
            raise self.not_connected({key: _name_of(channel) for key, channel in channels.items()})
        channel = channels[settings.integration]
        if channel["disabled"]:
            raise NeedsPerson(f"The {self.platform} channel is disabled in Postiz. Enable it there.")
        # A tiktok-business channel accepts a privacy and drops it. No other variant is known to keep it.
        if settings.limits_audience(privacy) and channel["identifier"].text != "tiktok":
            raise self.ignores_privacy("Connect the account in Postiz as TikTok and not as TikTok Business")
        return channel

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Upload the video and save a new draft. Sending any but a fresh draft could post twice."""
        if self.settings.limits_audience(item.post.privacy):
            # Asked again for each such post, since a reconnect can change a channel's kind and keep its id.
            self._channel(item.post.privacy)
        cover = _cover(item, file) if self.settings.platform == "pinterest" else None
        thumbnail = self.settings.thumbnail(item)
        with video_body(file, progress, "file") as body:
            attached: dict[str, Any] = {"image": [self._upload(data=body)]}
        if cover:
            attached["image"].append(self._upload_picture(cover))
        if thumbnail:
            attached["thumbnail"] = self._upload_picture(thumbnail)
        saved = self.api.call("POST", "/posts", json=self._request("draft", item, attached))
        post_id = _post_id(saved).text
        if not post_id:
            raise Transient("Postiz gave the draft no id.", raw=saved.raw)
        return json.dumps({"id": post_id, **attached})

    def _upload(self, **body: Any) -> dict[str, str]:
        media = self.api.call("POST", "/upload", **body)
        return {"id": media["id"].text, "path": media["path"].text}

    def _upload_picture(self, jpeg: bytes) -> dict[str, str]:
        return self._upload(files={"file": ("cover.jpg", jpeg, "image/jpeg")})

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        answer = self.api.publish("/posts", time_left, json=self._request("now", item, json.loads(handle)))
        return self.receipt(_post_id(answer), answer)

    def _request(self, kind: Literal["draft", "now"], item: Item, draft: Mapping[str, Any]) -> dict[str, Any]:
        settings = self.settings
        # Postiz reads the text as HTML, and gives it back whole only if it is in paragraphs.
        content = "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in item.post.description.splitlines())
        value = {**draft, "content": content}
        fields = settings.fields(item.post, _DEFAULT_FIELDS.get(settings.platform, {}))
        if "thumbnail" in value:
            fields["thumbnail"] = value.pop("thumbnail")
        post = {"integration": {"id": settings.integration}, "value": [value], "settings": fields}
        return {"type": kind, "date": self.clock.now().isoformat(), "shortLink": False, "tags": [], "posts": [post]}

    def _listed(self, post_id: str, sent_at: datetime | None) -> LooseJson:
        now = self.clock.now()
        start = (sent_at or now) - _LISTING_MARGIN
        end = now + _LISTING_MARGIN
        posts = self.api.ask("/posts", startDate=start.isoformat(), endDate=end.isoformat())["posts"]
        return posts.where("id", post_id)

    def find_post(self, trace: Trace) -> Finding:
        post = self._listed(json.loads(trace.handle)["id"], trace.sealed_at) if trace.handle else LooseJson()
        if post["state"].text == "DRAFT":
            return Finding(Outcome.NEVER_ARRIVED, "It is still a draft in Postiz.", post.raw)
        if post["state"].text:
            return Finding(Outcome.ARRIVED, "Postiz has it.", post.raw, Receipt(post["id"].text, "", post.raw))
        return Finding(Outcome.UNKNOWN, f"Postiz can't tell whether it went out. Look for it on {self.platform}.")

    def follow(self, ref: Ref) -> RemoteStatus:
        post = self._listed(ref.id, ref.sealed_at)
        state = post["state"].text
        if state == "QUEUE":  # Postiz never loses one: it posts it when its worker is back.
            return self.queued(ref, post, "Check that Postiz is running. To stop the post, delete it in Postiz.")
        if state == "ERROR":
            why = "Postiz reports an error, which its own page explains, and it may be out all the same."
            return self.doubtful(ref, post, why)
        if state != "PUBLISHED":
            return self.not_listed(ref, post)
        if self.settings.platform == "tiktok" and post["releaseId"].text == "missing":
            return self.in_inbox(ref, post)
        link = post["releaseURL"].link
        if not self.settings.limits.is_post(link):  # Postiz may give the profile's link.
            link = ""
        return RemoteStatus(ref.id, Stage.LIVE, raw=post.raw, url=link)

    def count(self, ref: Ref) -> Counts:
        if is_link(ref):
            return Counts()
        figures = self.api.ask(f"/analytics/post/{ref.id}", date="30")
        latest = {figure["label"].text: day["total"].count for figure in figures for day in figure["data"]}
        # The labels differ by platform.
        return Counts(
            views=latest.get("Views", latest.get("Impressions")),
            likes=latest.get("Likes", latest.get("Reactions")),
            comments=latest.get("Comments", latest.get("Replies")),
        )


def _cover(item: Item, video: Path) -> bytes:
    """Return the picture without which Postiz takes no video for Pinterest: the thumbnail, or else a frame."""
    try:
        thumbnail = item.files(Column.THUMBNAIL)
        return as_jpeg(thumbnail.read_bytes()) if thumbnail else middle_frame(video)
    except Invalid as why:
        raise Invalid(f"gives no cover for Pinterest. {why}", cell=Column.THUMBNAIL) from why


def _name_of(channel: LooseJson) -> str:
    return channel["profile"].text or channel["name"].text


def _post_id(saved: LooseJson) -> LooseJson:
    return next(iter(saved), LooseJson())["postId"]
