"""Reading YouTube's refusals: what each means for what happens next."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import requests

from core.model.columns import Column
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Wait
from core.remote.google import reason_of
from core.remote.http import is_passing

NO_CHANNEL_TEXT = "The signed-in account has no YouTube channel. Run `sheetcast login` and pick the channel."
_CELLS = {
    "invalidTitle": Column.TITLE,
    "invalidDescription": Column.DESCRIPTION,
    "invalidTags": Column.TAGS,
    "invalidCategoryId": Column.CATEGORY,
}


def classify(response: requests.Response, now: datetime, *, uploading: bool = False) -> Failure:
    status, (reason, message), raw = response.status_code, reason_of(response), response.text[:4000]
    said = f"{status} {reason}: {message}" if reason else f"HTTP {status}"
    if reason in ("quotaExceeded", "dailyLimitExceeded"):
        return Wait("YouTube's daily API quota is spent.", until=_quota_reset(now), raw=raw)
    if status == 429 and uploading and "per day" in message.casefold():
        return Wait(
            "YouTube's daily limit on API uploads is reached.", until=_quota_reset(now), uploads_only=True, raw=raw
        )
    if reason == "uploadLimitExceeded":
        until = now + timedelta(days=1)
        return Wait("The channel's own daily upload limit is reached.", until=until, uploads_only=True, raw=raw)
    if reason == "youtubeSignupRequired":
        return NeedsPerson(NO_CHANNEL_TEXT)
    if status == 401 or reason in ("insufficientPermissions", "accessNotConfigured"):
        return NeedsPerson(
            f"YouTube refused the sign-in ({said}). Enable the YouTube Data API, and run `sheetcast login`.", raw=raw
        )
    # A fresh id can be unknown for a while, so that is no refusal.
    passing = is_passing(status) or reason in ("videoNotFound", "rateLimitExceeded", "userRateLimitExceeded")
    passing = passing or status == 409
    if (passing and reason != "uploadRateLimitExceeded") or not reason:
        return Transient(f"YouTube is having trouble ({said}).", raw=raw)
    if reason in _CELLS:
        return Invalid(f"was refused by YouTube ({said}). Correct it.", cell=_CELLS[reason], raw=raw)
    return Invalid(f"YouTube refused it ({said}).", raw=raw)


def _quota_reset(now: datetime) -> datetime:
    pacific = ZoneInfo("America/Los_Angeles")
    return datetime.combine(now.astimezone(pacific).date() + timedelta(days=1), time(), pacific)
