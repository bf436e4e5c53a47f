"""Blotato: a signed upload, then a post with no key of ours. Nothing proves that a lost post did not go out."""

from collections.abc import Iterator, Mapping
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
from publisher.lanes.social.lane import SocialLane
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import AccountName, SocialSettings

_TIKTOK_SWITCHES = ("disabledComments", "disabledDuet", "disabledStitch", "isBrandedContent", "isYourBrand")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "tiktok": dict.fromkeys((*_TIKTOK_SWITCHES, "isAiGenerated"), False),
    "instagram": {"mediaType": "reel"},
    "facebook": {"mediaType": "reel"},
}
_MOST_PAGES = 10


class BlotatoSettings(SocialSettings):
    service, account_key = "Blotato", "account"
    ai_labels: ClassVar = {"tiktok": "isAiGenerated"}
    reserved = ("targetType", "isDraft", "scheduledTime", "useNextFreeSlot")

    kind: Literal["blotato"]
    account: AccountName
    key_env: KeyVariable = "SHEETCAST_BLOTATO_KEY"
    url: ServiceUrl = "https://backend.blotato.com/v2"

    @property
    def destination(self) -> str:
        page = self.options.get("pageId")
        return f"blotato:{self.account}:{page}" if page else f"blotato:{self.account}"

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"blotato-api-key": key}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return BlotatoLane(self, context.clock)


class BlotatoLane(SocialLane[BlotatoSettings]):
    @property
    def _target(self) -> str:
        return "twitter" if self.settings.platform == "x" else self.settings.platform

    def check_account(self) -> str:
        account, items = self.settings.account, self.api.ask("/users/me/accounts")["items"]
        here = (each for each in items if each["platform"].text == self._target)
        names = {each["id"].text: each["username"].text or each["fullname"].text for each in here}
        if account not in names:
            raise self.not_connected(names)
        if self._target == "facebook" and not self.settings.options.get("pageId"):
            pages = self.api.ask(f"/users/me/accounts/{account}/subaccounts")["items"]
            choices = ", or ".join(f'pageId = "{page["id"].text}" ({page["name"].text})' for page in pages)
            raise NeedsPerson(f"Put the Facebook Page in the lane's `options`: {choices or 'pageId'}.")
        return f"posts to {self.platform} as {names[account]}, through Blotato"

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """The handle is the video's address, which no other post has."""
        place = self.api.call("POST", "/media/uploads", json={"filename": f"{item.key}.mp4"})
        if not place["publicUrl"].text:
            raise Transient("Blotato gave no place for the video.")
        with video_body(file, progress) as body:
            self.api.upload("PUT", place["presignedUrl"].text, body)
        return place["publicUrl"].text

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        settings = self.settings
        target = settings.fields(item.post, _DEFAULTS.get(settings.platform, {}), "privacyLevel")
        content = {"text": item.post.description, "mediaUrls": [handle], "platform": self._target}
        post = {"accountId": settings.account, "content": content, "target": target | {"targetType": self._target}}
        reply = self.api.publish("/posts", time_left, json={"post": post})
        return self.receipt(reply["postSubmissionId"], reply)

    def _listed(self, sent_at: datetime) -> Iterator[Reply]:
        query = {
            "since": (sent_at - timedelta(hours=1)).isoformat(),
            "until": (sent_at + timedelta(days=2)).isoformat(),
        }
        for _ in range(_MOST_PAGES):
            page = self.api.ask("/posts", **query)
            yield from page["items"]
            if not page["cursor"]:
                return
            query["cursor"] = page["cursor"].text

    def find_post(self, trace: Trace) -> Finding:
        for post in self._listed(trace.sealed_at) if trace.handle and trace.sealed_at else ():
            state = post["state"]
            if trace.handle in post["mediaUrls"].texts and state["type"].text == "published" and state["postUrl"].link:
                receipt = Receipt(state["postUrl"].link, state["postUrl"].link, post.raw)
                return Finding(Outcome.ARRIVED, "Blotato lists a post of this very upload.", post.raw, receipt)
        return Finding(Outcome.UNKNOWN, f"Blotato can't tell whether it went out. Look for it on {self.platform}.")

    def follow(self, ref: Ref) -> RemoteStatus:
        reply = self.api.ask(f"/posts/{ref.id}")
        status, link = reply["status"].text, reply["publicUrl"].link
        if status == "failed":
            why = reply["errorMessage"].text[:400]
            return self.doubtful(ref, reply, f"Blotato reports an error ({why}), and it may be out all the same.")
        # With no link, a public TikTok post can't be told from one that went to the app's inbox.
        if status == "published" and (link or self._target != "tiktok" or self.is_private(ref)):
            return RemoteStatus(ref.id, Stage.LIVE, raw=reply.raw, url=link)
        if status == "published":
            return self.doubtful(ref, reply, "Blotato gives no link to it, so it may be in the TikTok app's inbox.")
        return self.working(ref, reply)

    def count(self, ref: Ref) -> Counts:
        """Figures are kept under the id in the list, which is not the submission's."""
        listed = self._listed(ref.sealed_at) if ref.sealed_at and ref.url else ()
        if not (post := next((post for post in listed if post["state"]["postUrl"].text == ref.url), None)):
            return Counts()
        metrics = self.api.ask(f"/posts/{post['id'].text}/analytics")["metrics"]
        views, comments = metrics["viewsCount"] or metrics["playsCount"], metrics["commentsCount"]
        return Counts(views.count, metrics["likesCount"].count, (comments or metrics["repliesCount"]).count)
