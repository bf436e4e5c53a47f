"""The Blotato relay. A post carries no key of ours, so nothing can prove that a lost one did not go out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Transient
from core.model.posted import Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from publisher.lanes.base import Finding, Item, Outcome, Post, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Lane
from publisher.lanes.social.api import LooseJson, video_body
from publisher.lanes.social.lane import SocialLane
from publisher.lanes.social.platforms import MB, Platform
from publisher.lanes.social.relay import ON_YOUTUBE_THROUGH_ANY_RELAY, RelaySettings
from publisher.lanes.social.settings import AccountName

_DEFAULT_FIELDS: dict[str, dict[str, Any]] = {
    "tiktok": {
        "disabledComments": False,
        "disabledDuet": False,
        "disabledStitch": False,
        "isBrandedContent": False,
        "isYourBrand": False,
        "isAiGenerated": False,
    },
    "instagram": {"mediaType": "reel"},
    "facebook": {"mediaType": "reel"},
    "youtube": {"shouldNotifySubscribers": True},
}
_LARGEST_FILE = 1000 * MB  # The Starter plan takes 400 MB, but no call says which plan a key has.
_MOST_INSTAGRAM_HASHTAGS = 5
_MOST_PAGES = 10


class BlotatoSettings(RelaySettings):
    service = "Blotato"
    account_key = "account"
    ai_labels: ClassVar = {"tiktok": "isAiGenerated", "youtube": "containsSyntheticMedia"}
    privacy_field = "privacyLevel"
    reserved = ("targetType", "isDraft", "scheduledTime", "useNextFreeSlot")
    youtube_cells = (*ON_YOUTUBE_THROUGH_ANY_RELAY, Column.SYNTHETIC_MEDIA, Column.PLAYLIST)
    board_field = "boardId"

    kind: Literal["blotato"]
    account: AccountName
    key_env: KeyVariable = "SHEETCAST_BLOTATO_KEY"
    url: ServiceUrl = "https://backend.blotato.com/v2"

    @property
    def destination(self) -> str:
        page = self.board or self.options.get("pageId")
        return f"blotato:{self.account}:{page}" if page else f"blotato:{self.account}"

    @property
    def limits(self) -> Platform:
        limits = super().limits.with_files_up_to(_LARGEST_FILE)
        if self.platform == "instagram":
            return replace(limits, most_hashtags=_MOST_INSTAGRAM_HASHTAGS)
        return limits

    def own_fields(self, post: Post) -> dict[str, Any]:
        if self.platform == "youtube":
            return {"title": post.title, "privacyStatus": post.privacy, "isMadeForKids": post.made_for_kids}
        return {"title": post.title} if self.platform == "pinterest" else {}

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"blotato-api-key": key}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return BlotatoLane(self, context.clock)


class BlotatoLane(SocialLane[BlotatoSettings]):
    @property
    def _target(self) -> str:
        """Blotato's name for the lane's platform."""
        return "twitter" if self.settings.platform == "x" else self.settings.platform

    def check_account(self) -> str:
        names = {
            account["id"].text: account["username"].text or account["fullname"].text
            for account in self.api.ask("/users/me/accounts")["items"]
            if account["platform"].text == self._target
        }
        chosen = self.settings.account
        if chosen not in names:
            raise self.not_connected(names)
        if self._target == "facebook" and not self.settings.options.get("pageId"):
            pages = self.api.ask(f"/users/me/accounts/{chosen}/subaccounts")["items"]
            raise self.no_option("Page", "pageId", pages)
        if self._target == "pinterest" and not self.settings.board:
            raise self.no_board(self.settings.board_field, LooseJson())
        return f"posts to {self.platform} as {names[chosen]}, through Blotato"

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Upload the video and return its address, which no other post has."""
        place = self.api.call("POST", "/media/uploads", json={"filename": f"{item.key}.mp4"})
        if not place["publicUrl"].text:
            raise Transient("Blotato gave no place for the video.")
        with video_body(file, progress) as body:
            self.api.upload("PUT", place["presignedUrl"].text, body)
        return place["publicUrl"].text

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        fields = self.settings.fields(item.post, _DEFAULT_FIELDS.get(self.settings.platform, {}))
        if playlist_ids := self.settings.playlist_ids(item):
            fields["playlistIds"] = playlist_ids
        post = {
            "accountId": self.settings.account,
            "content": {"text": item.post.description, "mediaUrls": [handle], "platform": self._target},
            "target": {**fields, "targetType": self._target},
        }
        answer = self.api.publish("/posts", time_left, json={"post": post})
        return self.receipt(answer["postSubmissionId"], answer)

    def _posts_around(self, sent_at: datetime | None) -> Iterator[LooseJson]:
        if sent_at is None:
            return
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
        posts = self._posts_around(trace.sealed_at) if trace.handle else ()
        for post in posts:
            has_our_upload = trace.handle in post["mediaUrls"].texts
            link = post["state"]["postUrl"].link
            if has_our_upload and link and post["state"]["type"].text == "published":
                receipt = Receipt(link, link, post.raw)
                return Finding(Outcome.ARRIVED, "Blotato lists a post of this very upload.", post.raw, receipt)
        return Finding(Outcome.UNKNOWN, f"Blotato can't tell whether it went out. Look for it on {self.platform}.")

    def follow(self, ref: Ref) -> RemoteStatus:
        answer = self.api.ask(f"/posts/{ref.id}")
        status = answer["status"].text
        if status == "failed":
            why = answer["errorMessage"].text[:400]
            return self.doubtful(ref, answer, f"Blotato reports an error ({why}), and it may be out all the same.")
        if status == "scheduled":
            return self.queued(ref, answer, "To stop it, delete it in Blotato.")
        if status != "published":
            return self.in_progress(ref, answer)
        link = answer["publicUrl"].link
        # With no link, a public TikTok post can't be told from one that went to the app's inbox.
        if self._target == "tiktok" and not link and not self.is_private(ref):
            return self.doubtful(ref, answer, "Blotato gives no link to it, so it may be in the TikTok app's inbox.")
        return RemoteStatus(ref.id, Stage.LIVE, raw=answer.raw, url=link)

    def count(self, ref: Ref) -> Counts:
        if not ref.url or self._target == "linkedin":  # Blotato has no figures for LinkedIn.
            return Counts()
        # Figures are kept under the post's id in the list, which is not the id that sending it gave.
        for post in self._posts_around(ref.sealed_at):
            if post["state"]["postUrl"].text == ref.url:
                metrics = self.api.ask(f"/posts/{post['id'].text}/analytics")["metrics"]
                views = metrics["viewsCount"] or metrics["playsCount"]
                comments = metrics["commentsCount"] or metrics["repliesCount"]
                return Counts(views.count, metrics["likesCount"].count, comments.count)
        return Counts()
