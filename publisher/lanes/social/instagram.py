"""Instagram Reels, through Meta's own API: a container, its bytes, a wait, and then the call that publishes it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator

from core.adapters import AdapterContext
from core.clock import Clock
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Wait
from core.model.posted import Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from publisher.lanes.base import Finding, Item, Outcome, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import Lane, Removable
from publisher.lanes.social.api import Api
from publisher.lanes.social.body import video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import NOT_CHOSEN, AccountName, SocialSettings

_UPLOAD_HOST = "rupload.facebook.com"
_BAD_TOKEN, _DAILY_CAP, _NOT_READY, _NO_SUCH_OBJECT = 190, 9, 9007, (100, 33)
_LIMITS = (4, _DAILY_CAP, 17, 32, 613, 80002)
_NOT_ALLOWED = (10, 25, *range(200, 300))
_PASSING = (1, 2, _NOT_READY)


def _digits(account: str) -> str:
    if not (account.isdecimal() or account.startswith(NOT_CHOSEN)):
        raise ValueError("should be the account's id, which is a number; leave it out, and `sheetcast doctor` finds it")
    return account


class InstagramSettings(SocialSettings):
    service, account_key = "Instagram", "account"
    ai_labels: ClassVar = {"instagram": "is_ai_generated"}
    reserved = ("media_type", "upload_type", "caption", "video_url", "access_token")

    kind: Literal["instagram"]
    account: Annotated[AccountName, AfterValidator(_digits)]
    platform: Literal["instagram"] = "instagram"
    key_env: KeyVariable = "SHEETCAST_INSTAGRAM_TOKEN"
    url: ServiceUrl = "https://graph.facebook.com/v25.0"
    may_delete: bool = False

    @property
    def destination(self) -> str:
        return f"instagram:{self.account}"

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return InstagramLane(self, context.clock)


class _OutOfReach(NeedsPerson):
    """It doesn't exist, or this token may not see it."""


class _Api(Api):
    def refusal(self, status: int, reply: Reply, wait: timedelta) -> Failure:
        """Nearly all come as HTTP 400, so the code decides."""
        error = reply["error"]
        code, words = error["code"].count, error["error_user_msg"] or error["message"]
        if code is None:
            return super().refusal(status, reply, wait)
        if code == _BAD_TOKEN or code in _LIMITS:
            return super().refusal(401 if code == _BAD_TOKEN else 429, Reply({"message": words.text}), wait)
        said = f"Instagram says: {words.text[:400]}"
        if (code, error["error_subcode"].count) == _NO_SUCH_OBJECT:
            return _OutOfReach(said, raw=reply.raw)
        if code in _NOT_ALLOWED:
            return NeedsPerson(f"{said} Check the token's permissions, and the account in the app.", raw=reply.raw)
        is_passing = status >= 500 or code in _PASSING or error["is_transient"]
        return (Transient if is_passing else Invalid)(said, raw=reply.raw)

    def did_nothing(self, refusal: Failure, reply: Reply) -> bool:
        """Other errors, the rate limit among them, have been seen with the Reel live."""
        return reply["error"]["code"].count in (_BAD_TOKEN, _DAILY_CAP, _NOT_READY)


class InstagramLane(SocialLane[InstagramSettings], Removable):
    def __init__(self, settings: InstagramSettings, clock: Clock) -> None:
        super().__init__(settings, clock, _Api)
        self.editable = (Column.PRIVACY,) * settings.may_delete

    def check_account(self) -> str:
        with suppress(_OutOfReach):
            if self.settings.account.isdecimal():
                account = self.api.ask(f"/{self.settings.account}", fields="id,username")
                return f"posts Reels as {account['username'].text}"
        raise self.not_connected(self._reachable())

    def _reachable(self) -> dict[str, str]:
        """A person's token reaches their Pages, and a Page's token that Page."""
        pages: list[Reply] = []
        for path in ("/me/accounts", "/me"):
            with suppress(Transient, Wait, _OutOfReach):
                reply = self.api.ask(path, fields="instagram_business_account{id,username}")
                pages += [reply, *reply["data"]]
        accounts = (page["instagram_business_account"] for page in pages)
        return {account["id"].text: account["username"].text for account in accounts if account}

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        fields = self.settings.fields(item.post, {})
        fields |= {"media_type": "REELS", "upload_type": "resumable", "caption": item.post.description}
        container = self.api.call("POST", f"/{self.settings.account}/media", json=fields)
        address = container["uri"].text
        if not container["id"].text or urlsplit(address).netloc not in (
            _UPLOAD_HOST,
            urlsplit(self.settings.url).netloc,
        ):
            raise Transient("Instagram named no upload address of its own, so the token was not sent there.")
        with video_body(file, progress) as body:
            headers = {"Authorization": f"OAuth {self.api.key}", "offset": "0", "file_size": str(len(body))}
            self.api.upload("POST", address, body, headers)
        return container["id"].text

    def _container(self, handle: str) -> Reply:
        try:
            return self.api.ask(f"/{handle}", fields="status_code,status")
        except _OutOfReach:
            return Reply()

    def look_at_draft(self, handle: str) -> RemoteStatus:
        container = self._container(handle)
        match container["status_code"].text:
            case "FINISHED":
                return RemoteStatus(handle, Stage.READY)
            case "IN_PROGRESS":
                return RemoteStatus(handle, Stage.PROCESSING, "Instagram is processing the video.", container.raw)
            case "ERROR":
                why = f"Instagram did not take the video ({container['status'].text[:300]})."
                advice = "It takes H.264 or HEVC with AAC sound, at 23 to 60 frames a second."
                return RemoteStatus(handle, Stage.REJECTED, f"{why} {advice}", container.raw)
        return RemoteStatus(handle, Stage.MISSING)

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        reply = self.api.publish(f"/{self.settings.account}/media_publish", time_left, json={"creation_id": handle})
        return self.receipt(reply["id"], reply)

    def find_post(self, trace: Trace) -> Finding:
        container = self._container(trace.handle) if trace.handle else Reply()
        if trace.handle and container["status_code"].text == "PUBLISHED":
            receipt = Receipt(trace.handle, "", container.raw)
            return Finding(Outcome.ARRIVED, "Instagram has published it.", container.raw, receipt)
        if container["status_code"].text in ("FINISHED", "ERROR", "EXPIRED"):
            return Finding(Outcome.NEVER_ARRIVED, "Instagram has not published it.", container.raw)
        return Finding(Outcome.UNKNOWN, "Instagram can't tell whether it went out. Look for it there.", container.raw)

    def _is_media(self, ref: Ref) -> bool:
        """A published container doesn't name its Reel, and the newest with that caption may be someone else's."""
        return ref.id != ref.handle and not is_link(ref)

    def follow(self, ref: Ref) -> RemoteStatus:
        media = Reply()
        try:
            media = self.api.ask(f"/{ref.id}", fields="permalink") if self._is_media(ref) else media
        except _OutOfReach:
            if not self.is_overdue(ref):
                return RemoteStatus(ref.id, Stage.PROCESSING, "It is out, and Instagram has yet to give its link.")
        return RemoteStatus(ref.id, Stage.LIVE, raw=media.raw, url=media["permalink"].link)

    def count(self, ref: Ref) -> Counts:
        if not self._is_media(ref):
            return Counts()
        figures = self.api.ask(f"/{ref.id}/insights", metric="views,likes,comments")["data"]
        latest = {each["name"].text: day["value"].count for each in figures for day in each["values"]}
        return Counts(latest.get("views"), latest.get("likes"), latest.get("comments"))

    def take_down(self, ref: Ref) -> None:
        if not self._is_media(ref):
            raise Invalid("Instagram never said which Reel this is, so delete it in the app.")
        try:
            self.api.ask(f"/{ref.id}", fields="id")
        except _OutOfReach:  # The account is in reach, so the Reel is gone already.
            return
        self.api.call("DELETE", f"/{ref.id}")
