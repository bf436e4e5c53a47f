"""Postiz: a draft has its id before anything is public, and its state then shows what became of it."""

import html
import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.adapters import AdapterContext
from core.model.content import Progress
from core.model.failures import NeedsPerson, Transient
from core.model.posted import Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from publisher.lanes.base import Finding, Item, Outcome, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Lane
from publisher.lanes.social.body import video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.platforms import PLATFORMS, Platform
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import AccountName, SocialSettings

_DEFAULTS: dict[str, dict[str, Any]] = {
    "tiktok": dict.fromkeys(("duet", "stitch", "comment"), True)
    | dict.fromkeys(("brand_content_toggle", "brand_organic_toggle"), False)
    | {"autoAddMusic": "no", "content_posting_method": "DIRECT_POST"},
    "instagram": {"post_type": "post"},
    "x": {"who_can_reply_post": "everyone"},
}
_LARGEST_FILE, _TIKTOK_TEXT = 1 << 30, 2000
_AROUND = timedelta(days=7)


class PostizSettings(SocialSettings):
    service, account_key = "Postiz", "integration"
    ai_labels: ClassVar = {"tiktok": "video_made_with_ai"}
    reserved = ("content_posting_method", "__type")

    kind: Literal["postiz"]
    integration: AccountName
    key_env: KeyVariable = "SHEETCAST_POSTIZ_KEY"
    url: ServiceUrl = "https://api.postiz.com/public/v1"

    @property
    def destination(self) -> str:
        return f"postiz:{self.integration}"

    @property
    def limits(self) -> Platform:
        limits = PLATFORMS[self.platform]
        text = _TIKTOK_TEXT if self.platform == "tiktok" else limits.text
        return replace(limits, text=text, size=min(limits.size or _LARGEST_FILE, _LARGEST_FILE))

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": key}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return PostizLane(self, context.clock)


class PostizLane(SocialLane[PostizSettings]):
    def check_account(self) -> str:
        settings, every = self.settings, self.api.ask("/integrations")
        here = (each for each in every if each["identifier"].text.partition("-")[0] == settings.platform)
        names = {each["id"].text: each["profile"].text or each["name"].text for each in here}
        if settings.integration not in names:
            raise self.not_connected(names)
        if every.where("id", settings.integration)["disabled"]:
            raise NeedsPerson(f"The {self.platform} channel is disabled in Postiz. Enable it there.")
        return f"posts to {self.platform} as {names[settings.integration]}, through Postiz"

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Each try makes a new one, since sending any but a fresh draft could post twice."""
        with video_body(file, progress, "file") as body:
            media = self.api.call("POST", "/upload", data=body)
        value = {"image": [{"id": media["id"].text, "path": media["path"].text}]}
        saved = self.api.call("POST", "/posts", json=self._request("draft", item, value))
        if not (post_id := self._id_in(saved).text):
            raise Transient("Postiz gave the draft no id.", raw=saved.raw)
        return json.dumps({"id": post_id, **value})

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        reply = self.api.publish("/posts", time_left, json=self._request("now", item, json.loads(handle)))
        return self.receipt(self._id_in(reply), reply)

    def _request(self, kind: str, item: Item, value: Mapping[str, Any]) -> dict[str, Any]:
        settings = self.settings
        content = "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in item.post.description.splitlines())
        post = {
            "integration": {"id": settings.integration},
            "value": [{**value, "content": content}],
            "settings": settings.fields(item.post, _DEFAULTS.get(settings.platform, {}), "privacy_level"),
        }
        return {"type": kind, "date": self.clock.now().isoformat(), "shortLink": False, "tags": [], "posts": [post]}

    def _id_in(self, reply: Reply) -> Reply:
        return next(iter(reply), Reply())["postId"]

    def _listed(self, post_id: str, sent_at: datetime | None) -> Reply:
        now = self.clock.now()
        window = {"startDate": ((sent_at or now) - _AROUND).isoformat(), "endDate": (now + _AROUND).isoformat()}
        return self.api.ask("/posts", **window)["posts"].where("id", post_id)

    def find_post(self, trace: Trace) -> Finding:
        post = self._listed(json.loads(trace.handle)["id"], trace.sealed_at) if trace.handle else Reply()
        if post["state"].text == "DRAFT":
            return Finding(Outcome.NEVER_ARRIVED, "It is still a draft in Postiz.", post.raw)
        if post["state"].text:
            return Finding(Outcome.ARRIVED, "Postiz has it.", post.raw, Receipt(post["id"].text, "", post.raw))
        return Finding(Outcome.UNKNOWN, f"Postiz can't tell whether it went out. Look for it on {self.platform}.")

    def follow(self, ref: Ref) -> RemoteStatus:
        post = self._listed(ref.id, ref.sealed_at)
        if post["state"].text == "ERROR":
            why = "Postiz reports an error, which its own page explains, and it may be out all the same."
            return self.doubtful(ref, post, why)
        if post["state"].text != "PUBLISHED":
            return self.working(ref, post)
        if self.settings.platform == "tiktok" and post["releaseId"].text == "missing":
            return self.in_inbox(ref, post)
        # It may be the link to the profile.
        link = post["releaseURL"].link
        return RemoteStatus(ref.id, Stage.LIVE, raw=post.raw, url=link if self.settings.limits.is_post(link) else "")

    def count(self, ref: Ref) -> Counts:
        figures = Reply() if is_link(ref) else self.api.ask(f"/analytics/post/{ref.id}", date="30")
        latest = {each["label"].text: day["total"].count for each in figures for day in each["data"]}
        return Counts(latest.get("Views"), latest.get("Likes"), latest.get("Comments", latest.get("Replies")))
