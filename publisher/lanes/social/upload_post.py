"""The Upload-Post relay. One call uploads and publishes, under an id of ours that it can be asked about later."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.adapters import AdapterContext
from core.clock import Clock
from core.model.columns import Column
from core.model.content import Progress, no_progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient
from core.model.posted import EXTRAS, TEXT, Cells, Counts
from core.remote.service_settings import KeyVariable, ServiceUrl
from core.settings import PositiveDuration
from publisher.lanes.base import (
    Files,
    Finding,
    Item,
    Outcome,
    OwnTracks,
    Post,
    Receipt,
    Ref,
    RemoteStatus,
    Stage,
    Trace,
)
from publisher.lanes.protocols import Lane, Removable, Searchable, last_attempt
from publisher.lanes.social.api import FormFile, LooseJson, SocialApi, video_body
from publisher.lanes.social.lane import SocialLane, is_link
from publisher.lanes.social.platforms import FACEBOOK_PAGE_VIDEO, MB, Platform
from publisher.lanes.social.relay import ON_YOUTUBE_THROUGH_ANY_RELAY, RelaySettings
from publisher.lanes.social.settings import AccountName

_DEFAULT_FIELDS: dict[str, dict[str, Any]] = {
    "tiktok": {"post_mode": "DIRECT_POST", "disable_inbox_fallback": True},
    "instagram": {"media_type": "REELS"},
}
_PAGE_FIELDS = {
    "facebook": "facebook_page_id",
    "linkedin": "target_linkedin_page_id",
    "pinterest": "pinterest_board_id",
}
# On these platforms `title` is only a title, and the post's text goes in `description`.
_LONGEST_TITLES = {"facebook": 255, "linkedin": 400}
_EDITED_FIELDS = {"facebook": "message", "linkedin": "commentary"}
_CAN_DELETE = ("facebook", "x", "linkedin")
_UNFINISHED_RESULTS = ("pending", "queued", "processing", "in_progress", "retryable")
_IDEMPOTENCY_KEY_LASTS = timedelta(hours=24)


class UploadPostSettings(RelaySettings):
    service = "Upload-Post"
    account_key = "profile"
    ai_labels: ClassVar = {
        "tiktok": "is_aigc",
        "instagram": "is_ai_generated",
        "facebook": "facebook_is_ai_generated",
        "x": "made_with_ai",
        "youtube": "containsSyntheticMedia",
    }
    reserved = (
        *("user", "platform[]", "video", "request_id", "async_upload"),
        *("title", "tiktok_title", "instagram_title", "x_title"),
        *("youtube_title", "threads_title", "bluesky_title", "pinterest_title"),
        *(
            "description",
            "facebook_description",
            "linkedin_description",
            "youtube_description",
            "pinterest_description",
        ),
        *("scheduled_date", "add_to_queue", "post_mode", "tiktok_upload_to_draft", "video_state"),
    )
    youtube_cells = (
        *ON_YOUTUBE_THROUGH_ANY_RELAY,
        Column.TAGS,
        Column.CATEGORY,
        Column.LANGUAGE,
        Column.SYNTHETIC_MEDIA,
        *EXTRAS,
    )
    board_field = _PAGE_FIELDS["pinterest"]

    kind: Literal["upload-post"]
    profile: AccountName
    key_env: KeyVariable = "SHEETCAST_UPLOAD_POST_KEY"
    url: ServiceUrl = "https://api.upload-post.com/api"
    timeout: PositiveDuration = timedelta(minutes=30)
    may_delete: bool = False

    @property
    def page(self) -> dict[str, Any]:
        """The option that names the Facebook or LinkedIn page, or the Pinterest board, if there is one."""
        return {name: value for name, value in self.options.items() if name == _PAGE_FIELDS.get(self.platform)}

    @property
    def destination(self) -> str:
        return ":".join(["upload-post", self.profile, self.platform, *map(str, self.page.values())])

    @property
    def limits(self) -> Platform:
        if self.platform == "facebook" and self.options.get("facebook_media_type") == "VIDEO":
            return FACEBOOK_PAGE_VIDEO
        if self.platform == "bluesky":
            return replace(super().limits, seconds=(0, 60), largest_file=50 * MB)
        return super().limits

    def own_fields(self, post: Post) -> dict[str, Any]:
        if self.platform != "youtube":
            return {}
        fields = {"privacyStatus": post.privacy, "selfDeclaredMadeForKids": post.made_for_kids, "tags[]": [*post.tags]}
        # Where these cells are blank, `options` may give the lane's own.
        from_cells = {"categoryId": post.category, "defaultLanguage": post.language}
        return fields | {name: value for name, value in from_cells.items() if value}

    def authorization(self, key: str) -> Mapping[str, str]:
        return {"Authorization": f"Apikey {key}"}

    def open(self, name: str, context: AdapterContext) -> Lane:
        return UploadPostLane(self, context.clock)


class _NoSuchJob(NeedsPerson):
    """Upload-Post itself says that it has no such job. Any other 404 may be a proxy's."""


class _UploadPostApi(SocialApi):
    def refusal(self, status: int, answer: LooseJson, wait: timedelta) -> Failure:
        failure = super().refusal(status, answer, wait)
        if status == 404 and answer["status"].text == "not_found":
            return _NoSuchJob(str(failure), raw=answer.raw)
        code = answer["error_code"].text
        is_about_the_account = code.startswith("account_") or answer["invalid_platforms"]
        if status == 400 and is_about_the_account:
            return NeedsPerson(f"{failure} Connect the account again in Upload-Post.", raw=answer.raw)
        if status == 400 and code == "tiktok_privacy_unavailable":
            return NeedsPerson(f"{failure} Change the row's privacy, or the account's in TikTok.", raw=answer.raw)
        return failure


class UploadPostLane(SocialLane[UploadPostSettings], Searchable, Removable):
    def __init__(self, settings: UploadPostSettings, clock: Clock) -> None:
        super().__init__(settings, clock, _UploadPostApi)
        editable: list[Column] = []
        if settings.platform in _EDITED_FIELDS:
            editable += TEXT
        if settings.may_delete and settings.platform in _CAN_DELETE:
            editable.append(Column.PRIVACY)
        self.editable = editable

    def check_account(self) -> str:
        account = self._account(self.settings.privacy)
        if self.settings.platform == "facebook" and not self.settings.page:
            raise self.no_option("Page", _PAGE_FIELDS["facebook"], LooseJson())
        if self.settings.platform == "pinterest" and not self.settings.board:
            raise self.no_board(self.settings.board_field, self._boards())
        return f"posts to {self.platform} as {_name_of(account, self.settings.profile)}, through Upload-Post"

    def _boards(self) -> LooseJson:
        try:
            return self.api.ask("/uploadposts/pinterest/boards", profile=self.settings.profile)["boards"]
        except Failure:  # The list only helps a person to choose.
            return LooseJson()

    def _account(self, privacy: str) -> LooseJson:
        """Return the lane's account, or raise `NeedsPerson` if it can't take a post with this privacy."""
        settings = self.settings
        accounts = {}
        for profile in self.api.ask("/uploadposts/users")["profiles"]:
            if connected := profile["social_accounts"][settings.platform]:
                accounts[profile["username"].text] = connected
        if settings.profile not in accounts:
            raise self.not_connected({name: _name_of(account, name) for name, account in accounts.items()})
        account = accounts[settings.profile]
        if account["reauth_required"]:
            raise NeedsPerson(f"The sign-in to {self.platform} has ended. Connect the account again in Upload-Post.")
        if settings.limits_audience(privacy) and "video_privacy" not in account["capabilities"].texts:
            raise self.ignores_privacy("Connect the account again in Upload-Post")
        return account

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Return the id that the post will have. Upload-Post has no drafts."""
        if self.settings.limits_audience(item.post.privacy):
            self._account(item.post.privacy)
        self._extras(item)  # A file that can't be used must show before the slot is taken.
        return self._request_id(item.key)

    def _request_id(self, key: str) -> str:
        # Two lanes can share an API key, and Upload-Post would take one row's second post for a repeat.
        destination = hashlib.sha256(self.settings.destination.encode()).hexdigest()[:8]
        return f"{key}-{destination}"

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        settings = self.settings
        form = {
            **settings.fields(item.post, _DEFAULT_FIELDS.get(settings.platform, {})),
            **self._text_fields(item.post),
            **self._extras(item),
            "user": settings.profile,
            "platform[]": settings.platform,
            "async_upload": True,
            "request_id": handle,
        }
        with video_body(file, no_progress, "video", form) as body:
            answer = self.api.publish("/upload", time_left, data=body, headers={"Idempotency-Key": handle})
        return Receipt(answer["request_id"].text or handle, "", answer.raw)

    def _extras(self, item: Item) -> dict[str, str | FormFile]:
        """Return the fields for the playlists, the thumbnail and the subtitles on YouTube."""
        settings = self.settings
        fields: dict[str, str | FormFile] = {}
        if playlist_ids := settings.playlist_ids(item):
            fields["youtube_playlist_id"] = ",".join(playlist_ids)
        if thumbnail := settings.thumbnail(item):
            fields["thumbnail"] = FormFile("thumbnail.jpg", thumbnail, "image/jpeg")
        if file := settings.subtitles(item):
            language = item.post.language or str(settings.options.get("defaultLanguage", "en"))
            name = f"subtitles{file.suffix or '.srt'}"
            fields["youtube_subtitle_file_0"] = FormFile(name, file.read_bytes(), "application/octet-stream")
            fields["youtube_subtitle_language_0"] = language
        return fields

    def _text_fields(self, post: Post) -> dict[str, str]:
        text = post.description
        if self.settings.limits.longest_title:
            return {"title": post.title, "description": text}
        longest_title = _LONGEST_TITLES.get(self.settings.platform)
        if longest_title is None:
            return {"title": text}
        # The first line is the row's title, unless a caption has taken its place. An emoji is reported to count
        # extra, so the line is measured in bytes.
        first_line = text.strip().partition("\n")[0]
        title = first_line.encode()[:longest_title].decode(errors="ignore")
        return {"title": title, "description": text}

    def _job(self, request_id: str) -> LooseJson:
        """Return Upload-Post's record of a request, which is empty if it says that it has none."""
        try:
            job = self.api.ask("/uploadposts/status", request_id=request_id)
        except _NoSuchJob:
            return LooseJson()
        if not job["status"].text:
            raise Transient("Upload-Post's answer has no status.", raw=job.raw)
        return LooseJson() if job["status"].text == "not_found" else job

    def find_post(self, trace: Trace) -> Finding:
        request_id = self._request_id(trace.key)
        if job := self._job(request_id):
            return Finding(Outcome.ARRIVED, "Upload-Post has it.", job.raw, Receipt(request_id, "", job.raw))
        # Nobody says how long a status is kept, so its absence is proof only while the key makes a repeat safe.
        if trace.sealed_at and self.clock.now() - trace.sealed_at < _IDEMPOTENCY_KEY_LASTS:
            return Finding(Outcome.NEVER_ARRIVED, "Upload-Post never got it.")
        return Finding(Outcome.UNKNOWN, f"Upload-Post has no record of it by now. Look for it on {self.platform}.")

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        def look(key: str) -> RemoteStatus:
            ref = Ref(self._request_id(key))
            job = self._job(ref.id)
            return self._status(ref, job) if job else RemoteStatus(ref.id, Stage.MISSING)

        found = (last_attempt(marker, look) for marker in sought)
        return [status for status in found if status]

    def follow(self, ref: Ref) -> RemoteStatus:
        job = self._job(ref.id)
        return self._status(ref, job) if job else self.not_listed(ref, job)

    def _status(self, ref: Ref, job: LooseJson) -> RemoteStatus:
        result = job["results"].where("platform", self.settings.platform)
        # A result says `success` while it is only queued, and a job says `failed` while a retry is still to come.
        if job["status"].text not in ("completed", "failed") or result["status"].text in _UNFINISHED_RESULTS:
            return self.in_progress(ref, job)
        why = (result["error_message"] or result["error_code"] or result["message"]).text[:400]
        if result["status"].text == "failed":
            return RemoteStatus(ref.id, Stage.REJECTED, f"{self.platform} did not take it: {why}", job.raw)
        if result["success"].value is False:
            return self.doubtful(ref, job, f"Upload-Post reports an error ({why}), and it may be out all the same.")
        link = result["post_url"].link
        names_the_inbox = not link and "inbox" in result["post_url"].text.casefold()
        if result["fallback_to_inbox"] or names_the_inbox:
            return self.in_inbox(ref, job)
        if job["status"].text == "failed" or not result["success"]:
            return self.doubtful(ref, job, "Upload-Post lost track of it, and it may be out all the same.")
        if link or self.is_private(ref) or self.is_overdue(ref):
            return RemoteStatus(ref.id, Stage.LIVE, raw=job.raw, url=link)
        detail = f"It is out, and {self.platform} has yet to give its link."
        return RemoteStatus(ref.id, Stage.PROCESSING, detail, job.raw)

    def count(self, ref: Ref) -> Counts:
        if is_link(ref):
            return Counts()
        answer = self.api.ask(f"/uploadposts/post-analytics/{ref.id}")
        metrics = answer["platforms"][self.settings.platform]["post_metrics"]
        return Counts(metrics["views"].count, metrics["likes"].count, metrics["comments"].count)

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        if Column.PRIVACY in was:
            super().edit(ref, item, was, files, tracks)
        else:
            self._change(ref, "edit", {_EDITED_FIELDS[self.settings.platform]: item.post.description})

    def take_down(self, ref: Ref) -> None:
        self._change(ref, "unpublish", {})

    def _change(self, ref: Ref, verb: str, fields: Mapping[str, str]) -> None:
        settings = self.settings
        job = LooseJson() if is_link(ref) else self._job(ref.id)
        post_id = job["results"].where("platform", settings.platform)["platform_post_id"].text
        if not post_id:
            raise Invalid(f"Upload-Post doesn't know this post, so change it on {self.platform}.")
        post = {"platform": settings.platform, "user": settings.profile, "post_id": post_id, **settings.page}
        answer = self.api.call("POST", f"/uploadposts/posts/{verb}", json={**post, **fields})
        if not answer["success"]:
            raise Invalid(f"Upload-Post says: {(answer['message'] or answer['error']).text[:400]}", raw=answer.raw)


def _name_of(account: LooseJson, profile: str) -> str:
    return account["handle"].text or account["display_name"].text or profile
