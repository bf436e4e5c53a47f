"""Google Drive links, read as the sheet's account."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

from core.media.files import require_within
from core.model.content import Progress
from core.model.failures import Invalid, NeedsPerson, Transient

if TYPE_CHECKING:
    import requests

    from core.remote.google import GoogleAccount

_HOSTS = ("drive.google.com", "drive.usercontent.google.com", "docs.google.com")
_ID = r"[A-Za-z0-9_-]+"
_FIELDS = "name,mimeType,size,md5Checksum,trashed,shortcutDetails"
_NATIVE = "application/vnd.google-apps."
_PASSING_REASONS = ("rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded", "downloadQuotaExceeded")


@dataclass(frozen=True, slots=True)
class DriveFile:
    id: str
    resource_key: str = ""


def is_drive_link(url: str) -> bool:
    return urlsplit(url).hostname in _HOSTS


def linked_file(url: str) -> DriveFile | None:
    parts = urlsplit(url)
    query = {name.lower(): values[0] for name, values in parse_qs(parts.query).items()}
    in_path = re.search(rf"/file(?:/u/\d+)?/d/({_ID})", parts.path)
    by_query = parts.path.rstrip("/").endswith(("/open", "/uc", "/download"))
    found = DriveFile(in_path[1] if in_path else query.get("id", "") if by_query else "", query.get("resourcekey", ""))
    return found if re.fullmatch(_ID, found.id) and re.fullmatch(f"({_ID})?", found.resource_key) else None


def link_problem(url: str) -> str | None:
    if re.search("/folders/|/folderview", urlsplit(url).path):
        return "is a link to a Drive folder, not to a file"
    return None if linked_file(url) else "is a Google link, but not to a file in Drive"


def version(account: GoogleAccount, file: DriveFile) -> str:
    file, facts = _uploaded_file(account, file)
    return f"{facts.get('md5Checksum') or file.id} {facts.get('size', '')}"


def download(account: GoogleAccount, file: DriveFile, into: Path, max_bytes: int, progress: Progress) -> Path:
    from core.media.download import new_file, save

    file, facts = _uploaded_file(account, file)
    require_within(int(facts.get("size", 0)), max_bytes)
    path = new_file(into, (facts.get("name", ""),), facts.get("mimeType", ""))
    with _get(account, file, {"alt": "media"}, stream=True) as response:
        save(response, path, max_bytes, progress, md5=facts.get("md5Checksum", ""))
    return path


def _uploaded_file(account: GoogleAccount, file: DriveFile) -> tuple[DriveFile, dict[str, Any]]:
    """The file itself or a shortcut's target, and what Drive says of it."""
    facts = _describe(account, file)
    if target := facts.get("shortcutDetails"):
        file = DriveFile(target["targetId"], target.get("targetResourceKey", ""))
        facts = _describe(account, file)
    if facts.get("trashed"):
        raise Invalid("The Drive file is in the trash.")
    if (kind := facts.get("mimeType", "")).startswith(_NATIVE):
        raise Invalid(f"The Drive link leads to a Google {kind.removeprefix(_NATIVE)}, not to an uploaded file.")
    return file, facts


def _describe(account: GoogleAccount, file: DriveFile) -> dict[str, Any]:
    try:
        return dict(_get(account, file, {"fields": _FIELDS}, stream=False).json())
    except (ValueError, TypeError) as error:
        raise Transient("Drive's answer was garbled.") from error


def _get(account: GoogleAccount, file: DriveFile, query: dict[str, str], *, stream: bool) -> requests.Response:
    from core.remote.google import reason_of
    from core.remote.http import is_passing

    response = account.request(
        "GET",
        f"https://www.googleapis.com/drive/v3/files/{file.id}",
        params=query | {"supportsAllDrives": "true"},
        headers={"X-Goog-Drive-Resource-Keys": f"{file.id}/{file.resource_key}"} if file.resource_key else {},
        stream=stream,
    )
    status = response.status_code
    if status == 200:
        return response
    with response:
        reason = reason_of(response)[0] or "no reason given"
    if is_passing(status) or reason in _PASSING_REASONS:
        raise Transient(f"Drive can't send the file just now (HTTP {status}, {reason}).")
    if reason == "accessNotConfigured":
        raise NeedsPerson(
            "Drive links can't be read: the Google Drive API is off. "
            "Enable it in the Google Cloud project of the sheet's credentials; the rows wait until then."
        )
    if status == 404:
        reader = account.robot_address or "the Google account that sheetcast is signed in to"
        raise Invalid(f"The Drive file doesn't exist or is not shared. Share it with {reader}.")
    raise Invalid(f"Drive refuses to send the file (HTTP {status}, {reason}). Check that viewers may download it.")
