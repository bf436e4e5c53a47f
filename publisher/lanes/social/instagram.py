"""Instagram Reels, through Meta's own API. A video goes into a container, is processed there, and is then published."""

import re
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
from publisher.lanes.social.api import LooseJson, SocialApi, video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.settings import NOT_CHOSEN, AccountName, SocialSettings

_UPLOAD_HOST = "rupload.facebook.com"

# Meta's error codes.
_BAD_TOKEN = 190
_DAILY_CAP = 9
_NOT_READY = 9007
_NO_SUCH_OBJECT = (100, 33)  # A code and its subcode.
_LIMIT_CODES = (4, _DAILY_CAP, 17, 32, 613, 80002)
_NOT_ALLOWED_CODES = (10, 25, *range(200, 300))
_PASSING_CODES = (-2, -1, 1, 2, _NOT_READY)
_PASSING_SUBCODES = frozenset(("2207001", "2207003", "2207020", "2207032", "2207053"))


def _check_digits(account: str) -> str:
    if not (account.isdecimal() or account.startswith(NOT_CHOSEN)):
        raise ValueError("should be the account's id, which is a number; leave it out, and `sheetcast doctor` finds it")
    return account


class InstagramSettings(SocialSettings):
    service = "Instagram"
    account_key = "account"
    ai_labels: ClassVar = {"instagram": "is_ai_generated"}
    reserved = ("media_type", "upload_type", "caption", "video_url", "access_token")

    kind: Literal["instagram"]
    account: Annotated[AccountName, AfterValidator(_check_digits)]
    platform: Literal["instagram"] = "instagram"
    key_env: KeyVariable = "SHEETCAST_INSTAGRAM_TOKEN"
    url: ServiceUrl = "https://graph.facebook.com/v25.0"  # Meta serves this version until 29 July 2028.
    may_delete: bool = False

    @property
    def destination(self) -> str:
        return f"instagram:{self.account}"

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return InstagramLane(self, context.clock)


class _OutOfReach(NeedsPerson):
    """The account, container or Reel doesn't exist, or this token may not see it."""


class _InstagramApi(SocialApi):
    def refusal(self, status: int, answer: LooseJson, wait: timedelta) -> Failure:
        """Class an error by Meta's code, since nearly all come as HTTP 400."""
        error = answer["error"]
        code = error["code"].number
        words = (error["error_user_msg"] or error["message"]).text
        if code is None:
            return super().refusal(status, answer, wait)
        if code == _BAD_TOKEN:
            return super().refusal(401, LooseJson({"message": words}), wait)
        if code in _LIMIT_CODES:
            return super().refusal(429, LooseJson({"message": words}), wait)
        said = f"Instagram says: {words[:400]}"
        if (code, error["error_subcode"].number) == _NO_SUCH_OBJECT:
            return _OutOfReach(said, raw=answer.raw)
        if code in _NOT_ALLOWED_CODES:
            return NeedsPerson(f"{said} Check the token's permissions, and the account in the app.", raw=answer.raw)
        if status >= 500 or code in _PASSING_CODES or error["is_transient"]:
            return Transient(said, raw=answer.raw)
        return Invalid(said, raw=answer.raw)

    def proves_nothing_went_out(self, refusal: Failure, answer: LooseJson) -> bool:
        # Other errors, the rate limit among them, have been seen with the Reel live.
        return answer["error"]["code"].number in (_BAD_TOKEN, _DAILY_CAP, _NOT_READY)


class InstagramLane(SocialLane[InstagramSettings], Removable):
    def __init__(self, settings: InstagramSettings, clock: Clock) -> None:
        super().__init__(settings, clock, _InstagramApi)
        if settings.may_delete:
            self.editable = (Column.PRIVACY,)

    def check_account(self) -> str:
        with suppress(_OutOfReach):
            if self.settings.account.isdecimal():
                account = self.api.ask(f"/{self.settings.account}", fields="id,username")
                return f"posts Reels as {account['username'].text}"
        raise self.not_connected(self._reachable_accounts())

    def _reachable_accounts(self) -> dict[str, str]:
        """Return the accounts' names by id. A person's token reaches their Pages, and a Page's token that Page."""
        pages: list[LooseJson] = []
        for path in ("/me/accounts", "/me"):
            with suppress(Transient, Wait, _OutOfReach):
                answer = self.api.ask(path, fields="instagram_business_account{id,username}")
                pages += [answer, *answer["data"]]
        accounts = (page["instagram_business_account"] for page in pages)
        return {account["id"].text: account["username"].text for account in accounts if account}

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Make a container, upload the video into it, and return its id."""
        fields = self.settings.fields(item.post, {})
        fields |= {"media_type": "REELS", "upload_type": "resumable", "caption": item.post.description}
        container = self.api.call("POST", f"/{self.settings.account}/media", json=fields)
        address = container["uri"].text
        own_hosts = (_UPLOAD_HOST, urlsplit(self.settings.url).netloc)
        if not container["id"].text or urlsplit(address).netloc not in own_hosts:
            raise Transient("Instagram named no upload address of its own, so the token was not sent there.")
        with video_body(file, progress) as body:
            headers = {"Authorization": f"OAuth {self.api.key}", "offset": "0", "file_size": str(len(body))}
            self.api.upload("POST", address, body, headers)
        return container["id"].text

    def _container(self, handle: str) -> LooseJson:
        try:
            return self.api.ask(f"/{handle}", fields="status_code,status")
        except _OutOfReach:
            return LooseJson()

    def look_at_draft(self, handle: str) -> RemoteStatus:
        container = self._container(handle)
        state = container["status_code"].text
        if state == "FINISHED":
            return RemoteStatus(handle, Stage.READY)
        if state == "IN_PROGRESS":
            return RemoteStatus(handle, Stage.PROCESSING, "Instagram is processing the video.", container.raw)
        if state != "ERROR":
            return RemoteStatus(handle, Stage.MISSING)
        reason = container["status"].text[:300]
        if _PASSING_SUBCODES.intersection(re.findall(r"\d+", reason)):  # Meta's advice is to make a new container.
            return RemoteStatus(handle, Stage.MISSING, f"Instagram is having trouble ({reason}).", container.raw)
        advice = "It takes H.264 or HEVC with AAC sound."
        detail = f"Instagram did not take the video ({reason}). {advice}"
        return RemoteStatus(handle, Stage.REJECTED, detail, container.raw)

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        answer = self.api.publish(f"/{self.settings.account}/media_publish", time_left, json={"creation_id": handle})
        return self.receipt(answer["id"], answer)

    def find_post(self, trace: Trace) -> Finding:
        container = self._container(trace.handle) if trace.handle else LooseJson()
        if trace.handle and container["status_code"].text == "PUBLISHED":
            receipt = Receipt(trace.handle, "", container.raw)
            return Finding(Outcome.ARRIVED, "Instagram has published it.", container.raw, receipt)
        if container["status_code"].text in ("FINISHED", "ERROR", "EXPIRED"):
            return Finding(Outcome.NEVER_ARRIVED, "Instagram has not published it.", container.raw)
        return Finding(Outcome.UNKNOWN, "Instagram can't tell whether it went out. Look for it there.", container.raw)

    def follow(self, ref: Ref) -> RemoteStatus:
        if not _names_the_reel(ref):
            return RemoteStatus(ref.id, Stage.LIVE)
        try:
            reel = self.api.ask(f"/{ref.id}", fields="permalink")
        except _OutOfReach:
            if self.is_overdue(ref):
                return RemoteStatus(ref.id, Stage.LIVE)
            return RemoteStatus(ref.id, Stage.PROCESSING, "It is out, and Instagram has yet to give its link.")
        return RemoteStatus(ref.id, Stage.LIVE, raw=reel.raw, url=reel["permalink"].link)

    def count(self, ref: Ref) -> Counts:
        if not _names_the_reel(ref):
            return Counts()
        figures = self.api.ask(f"/{ref.id}/insights", metric="views,likes,comments")["data"]
        latest = {figure["name"].text: day["value"].count for figure in figures for day in figure["values"]}
        return Counts(latest.get("views"), latest.get("likes"), latest.get("comments"))

    def take_down(self, ref: Ref) -> None:
        if not _names_the_reel(ref):
            raise Invalid("Instagram never said which Reel this is, so delete it in the app.")
        try:
            self.api.ask(f"/{ref.id}", fields="id")
        except _OutOfReach:  # The account is in reach, so the Reel is gone already.
            return
        self.api.call("DELETE", f"/{ref.id}")


def _names_the_reel(ref: Ref) -> bool:
    """Tell whether the id is the Reel's own, and not a person's link or the container's id.

    After a lost reply only the container is known. It doesn't name its Reel, and the newest Reel with the same caption
    may be someone else's.
    """
    return ref.id != ref.handle and not is_link(ref)
