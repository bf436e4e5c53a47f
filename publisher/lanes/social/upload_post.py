"""Upload-Post: one call uploads and publishes, under an id of ours that it can be asked about."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.adapters import AdapterContext
from core.clock import Clock
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient
from core.model.posted import TEXT, Cells, Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from core.settings import PositiveDuration
from publisher.lanes.base import Files, Finding, Item, Outcome, OwnTracks, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Lane, Removable, Searchable, last_attempt
from publisher.lanes.social.api import Api
from publisher.lanes.social.body import video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import AccountName, SocialSettings

_DEFAULTS: dict[str, dict[str, Any]] = {
    "tiktok": {"post_mode": "DIRECT_POST", "disable_inbox_fallback": True},
    "instagram": {"media_type": "REELS"},
}
_PAGE_FIELDS = {"facebook": "facebook_page_id", "linkedin": "target_linkedin_page_id"}
_EDITED_FIELDS = {"facebook": "message", "linkedin": "commentary"}
_CAN_DELETE = ("facebook", "x", "linkedin")
_KEY_LASTS = timedelta(hours=24)


class UploadPostSettings(SocialSettings):
    service, account_key = "Upload-Post", "profile"
    ai_labels: ClassVar = {
        "tiktok": "is_aigc",
        "instagram": "is_ai_generated",
        "facebook": "facebook_is_ai_generated",
        "x": "made_with_ai",
    }
    reserved = (
        *("user", "platform[]", "video", "title", "tiktok_title", "instagram_title", "x_title", "request_id"),
        *("async_upload", "scheduled_date", "add_to_queue", "post_mode", "tiktok_upload_to_draft", "video_state"),
    )

    kind: Literal["upload-post"]
    profile: AccountName
    key_env: KeyVariable = "SHEETCAST_UPLOAD_POST_KEY"
    url: ServiceUrl = "https://api.upload-post.com/api"
    timeout: PositiveDuration = timedelta(minutes=30)
    may_delete: bool = False

    @property
    def page(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name == _PAGE_FIELDS.get(self.platform)}

    @property
    def destination(self) -> str:
        return ":".join(["upload-post", self.profile, self.platform, *map(str, self.page.values())])

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": f"Apikey {key}"}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return UploadPostLane(self, context.clock)


class _NotFound(NeedsPerson):
    """Upload-Post's own word. Any other 404 may be a proxy's."""


class _Api(Api):
    def refusal(self, status: int, reply: Reply, wait: timedelta) -> Failure:
        failure = super().refusal(status, reply, wait)
        if status == 404 and reply["status"].text == "not_found":
            return _NotFound(str(failure), raw=reply.raw)
        if status == 400 and (reply["error_code"].text.startswith("account_") or reply["invalid_platforms"]):
            return NeedsPerson(f"{failure} Connect the account again in Upload-Post.", raw=reply.raw)
        return failure


class UploadPostLane(SocialLane[UploadPostSettings], Searchable, Removable):
    def __init__(self, settings: UploadPostSettings, clock: Clock) -> None:
        super().__init__(settings, clock, _Api)
        self._honours_privacy = False
        may_delete = settings.may_delete and settings.platform in _CAN_DELETE
        self.editable = TEXT * (settings.platform in _EDITED_FIELDS) + (Column.PRIVACY,) * may_delete

    def check_account(self) -> str:
        settings, profiles = self.settings, self.api.ask("/uploadposts/users")["profiles"]
        accounts = {each["username"].text: each["social_accounts"][settings.platform] for each in profiles}
        names = {name: a["handle"].text or a["display_name"].text or name for name, a in accounts.items() if a}
        if settings.profile not in names:
            raise self.not_connected(names)
        account = accounts[settings.profile]
        if account["reauth_required"]:
            raise NeedsPerson(f"The sign-in to {self.platform} has ended. Connect the account again in Upload-Post.")
        if settings.platform == "facebook" and not settings.page:
            raise NeedsPerson("Put the Facebook Page's id in the lane's `options`, as facebook_page_id.")
        self._honours_privacy = "video_privacy" in account["capabilities"].texts
        self._require_privacy(settings.privacy == "private" or "privacy_level" in settings.options)
        return f"posts to {self.platform} as {names[settings.profile]}, through Upload-Post"

    def _require_privacy(self, is_needed: bool) -> None:
        if is_needed and not self._honours_privacy:
            raise NeedsPerson(
                "This connection to TikTok can't post privately: it would go out public, so it is not sent. "
                "Connect the account again in Upload-Post, or make the privacy public."
            )

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        self._require_privacy(item.post.privacy == "private")
        return self._request_id(item.key)

    def _request_id(self, key: str) -> str:
        """Two lanes can share a key to Upload-Post, which would take one row's second post for a repeat."""
        return f"{key}-{hashlib.sha256(self.settings.destination.encode()).hexdigest()[:8]}"

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        settings, deadline = self.settings, self.clock.now() + time_left

        def keep_time(done: int, total: int) -> None:
            if self.clock.now() >= deadline:
                raise Transient("The upload took longer than the lane's `timeout`, and was broken off.")

        form = settings.fields(item.post, _DEFAULTS.get(settings.platform, {}), "privacy_level")
        form |= {"user": settings.profile, "platform[]": settings.platform, "title": item.post.description}
        with video_body(file, keep_time, "video", form | {"async_upload": True, "request_id": handle}) as body:
            reply = self.api.publish("/upload", time_left, data=body, headers={"Idempotency-Key": handle})
        return Receipt(reply["request_id"].text or handle, "", reply.raw)

    def _job(self, request_id: str) -> Reply | None:
        try:
            job = self.api.ask("/uploadposts/status", request_id=request_id)
        except _NotFound:
            return None
        if not job["status"].text:
            raise Transient("Upload-Post's answer has no status.", raw=job.raw)
        return None if job["status"].text == "not_found" else job

    def find_post(self, trace: Trace) -> Finding:
        if job := self._job(request_id := self._request_id(trace.key)):
            return Finding(Outcome.ARRIVED, "Upload-Post has it.", job.raw, Receipt(request_id, "", job.raw))
        # Nobody says how long a status is kept.
        if trace.sealed_at and self.clock.now() - trace.sealed_at < _KEY_LASTS:
            return Finding(Outcome.NEVER_ARRIVED, "Upload-Post never got it.")
        return Finding(Outcome.UNKNOWN, f"Upload-Post has no record of it by now. Look for it on {self.platform}.")

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        def look(key: str) -> RemoteStatus:
            ref = Ref(self._request_id(key))
            return self._status(ref, job) if (job := self._job(ref.id)) else RemoteStatus(ref.id, Stage.MISSING)

        return [status for marker in sought if (status := last_attempt(marker, look))]

    def follow(self, ref: Ref) -> RemoteStatus:
        return self._status(ref, self._job(ref.id) or Reply())

    def _status(self, ref: Ref, job: Reply) -> RemoteStatus:
        # A result says `success` while it is only queued, so the job's status comes first.
        if job["status"].text not in ("completed", "failed"):
            return self.working(ref, job)
        result = job["results"].where("platform", self.settings.platform)
        link = result["post_url"].link
        if result["success"].value is False:
            why = result["error_message"].text or result["error_code"].text or result["message"].text
            return RemoteStatus(ref.id, Stage.REJECTED, f"{self.platform} did not take it: {why[:400]}", job.raw)
        if result["fallback_to_inbox"] or (not link and "inbox" in result["post_url"].text.casefold()):
            return self.in_inbox(ref, job)
        if job["status"].text == "failed" or not result["success"]:
            return self.doubtful(ref, job, "Upload-Post lost track of it, and it may be out all the same.")
        status = RemoteStatus(ref.id, Stage.LIVE, raw=job.raw, url=link)
        if link or self.is_private(ref) or self.is_overdue(ref):
            return status
        return replace(
            status, stage=Stage.PROCESSING, detail=f"It is out, and {self.platform} has yet to give its link."
        )

    def count(self, ref: Ref) -> Counts:
        if is_link(ref):
            return Counts()
        reply = self.api.ask(f"/uploadposts/post-analytics/{ref.id}")
        metrics = reply["platforms"][self.settings.platform]["post_metrics"]
        return Counts(metrics["views"].count, metrics["likes"].count, metrics["comments"].count)

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        if Column.PRIVACY in was:
            super().edit(ref, item, was, files, tracks)
        else:
            self._change(ref, "edit", {_EDITED_FIELDS[self.settings.platform]: item.post.description})

    def take_down(self, ref: Ref) -> None:
        self._change(ref, "unpublish", {})

    def _change(self, ref: Ref, how: str, fields: Mapping[str, str]) -> None:
        settings, job = self.settings, None if is_link(ref) else self._job(ref.id)
        if not (post_id := (job or Reply())["results"].where("platform", settings.platform)["platform_post_id"].text):
            raise Invalid(f"Upload-Post doesn't know this post, so change it on {self.platform}.")
        post = {"platform": settings.platform, "user": settings.profile, "post_id": post_id, **settings.page}
        reply = self.api.call("POST", f"/uploadposts/posts/{how}", json={**post, **fields})
        if not reply["success"]:
            raise Invalid(f"Upload-Post says: {(reply['message'] or reply['error']).text[:400]}", raw=reply.raw)
