"""Reading the files and folders that Google Drive links point at, as the sheet's account."""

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
_LISTED_FIELDS = "nextPageToken,files(id,name,mimeType,size,createdTime,resourceKey,shortcutDetails)"
_FILES = "https://www.googleapis.com/drive/v3/files"
_GOOGLE_TYPE = "application/vnd.google-apps."
_PASSING_REASONS = ("rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded", "downloadQuotaExceeded")


@dataclass(frozen=True, slots=True)
class DriveFile:
    """A file in Drive. One that is shared by link may need that link's `resource_key`."""

    id: str
    resource_key: str = ""

    @property
    def link(self) -> str:
        link = f"https://drive.google.com/file/d/{self.id}/view"
        return f"{link}?resourcekey={self.resource_key}" if self.resource_key else link


@dataclass(frozen=True, slots=True)
class FolderEntry:
    """Something in a Drive folder. A shortcut has its own name, and the id and type of its target."""

    file: DriveFile
    name: str
    mime_type: str
    size: int | None
    created: str


def is_drive_link(url: str) -> bool:
    return urlsplit(url).hostname in _HOSTS


def linked_file(url: str) -> DriveFile | None:
    """Return the file that a Drive link names, in any of the forms that such a link takes."""
    parts = urlsplit(url)
    query = {name.lower(): values[0] for name, values in parse_qs(parts.query).items()}
    if in_path := re.search(rf"/file(?:/u/\d+)?/d/({_ID})", parts.path):
        file_id = in_path[1]
    elif parts.path.rstrip("/").endswith(("/open", "/uc", "/download")):
        file_id = query.get("id", "")
    else:
        return None
    resource_key = query.get("resourcekey", "")
    if re.fullmatch(_ID, file_id) and re.fullmatch(f"({_ID})?", resource_key):
        return DriveFile(file_id, resource_key)
    return None


def linked_folder(url: str) -> DriveFile | None:
    """Return the folder that a Drive link names, or None if the text is no such link."""
    if not is_drive_link(url):
        return None
    parts = urlsplit(url)
    query = {name.lower(): values[0] for name, values in parse_qs(parts.query).items()}
    in_path = re.search(rf"/folders/(?:{_ID}/)*({_ID})/?$", parts.path)
    folder_id, resource_key = in_path[1] if in_path else query.get("id", ""), query.get("resourcekey", "")
    if re.fullmatch(_ID, folder_id) and re.fullmatch(f"({_ID})?", resource_key):
        return DriveFile(folder_id, resource_key)
    return None


def link_problem(url: str) -> str | None:
    """Return why a Drive link can't be fetched, as a phrase that follows the column's name."""
    if re.search("/folders/|/folderview", urlsplit(url).path):
        return "is a link to a Drive folder, not to a file"
    return None if linked_file(url) else "is a Google link, but not to a file in Drive"


def version(account: GoogleAccount, file: DriveFile) -> str:
    """Return a text that changes when the file's bytes do."""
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


def list_folder(account: GoogleAccount, folder: DriveFile) -> list[FolderEntry]:
    """Return what is in a folder, without its trash and without the content of its subfolders."""
    # The folder itself is asked for first, since one that is not shared lists as empty.
    facts = _describe(account, folder, "folder")
    if target := _target_of(facts):
        folder, facts = target, _describe(account, target, "folder")
    if facts.get("trashed"):
        raise Invalid("The Drive folder is in the trash.")
    if facts.get("mimeType") != f"{_GOOGLE_TYPE}folder":
        raise Invalid("The Drive link leads to a file, not to a folder.")
    query = {
        "q": f"'{folder.id}' in parents and trashed = false",
        "fields": _LISTED_FIELDS,
        "pageSize": "1000",
        "includeItemsFromAllDrives": "true",
    }
    entries: list[FolderEntry] = []
    while True:
        page = _json_of(_get(account, folder, query, what="folder", url=_FILES))
        entries += map(_entry_of, page.get("files", ()))
        if not page.get("nextPageToken"):  # A short page need not be the last.
            return entries
        query["pageToken"] = page["nextPageToken"]


def _entry_of(facts: dict[str, Any]) -> FolderEntry:
    file = _target_of(facts) or DriveFile(facts["id"], facts.get("resourceKey", ""))
    mime_type = facts.get("shortcutDetails", {}).get("targetMimeType") or facts.get("mimeType", "")
    is_sized = "size" in facts and "shortcutDetails" not in facts
    size = int(facts["size"]) if is_sized else None
    return FolderEntry(file, facts.get("name", ""), mime_type, size, facts.get("createdTime", ""))


def _target_of(facts: dict[str, Any]) -> DriveFile | None:
    """Return what a shortcut leads to, or None for anything else."""
    target = facts.get("shortcutDetails")
    return DriveFile(target["targetId"], target.get("targetResourceKey", "")) if target else None


def _uploaded_file(account: GoogleAccount, file: DriveFile) -> tuple[DriveFile, dict[str, Any]]:
    """Return the file, or its target if it is a shortcut, together with Drive's facts about it."""
    facts = _describe(account, file)
    if target := _target_of(facts):
        file, facts = target, _describe(account, target)
    if facts.get("trashed"):
        raise Invalid("The Drive file is in the trash.")
    kind = facts.get("mimeType", "")
    if kind.startswith(_GOOGLE_TYPE):
        raise Invalid(f"The Drive link leads to a Google {kind.removeprefix(_GOOGLE_TYPE)}, not to an uploaded file.")
    return file, facts


def _describe(account: GoogleAccount, file: DriveFile, what: str = "file") -> dict[str, Any]:
    return _json_of(_get(account, file, {"fields": _FIELDS}, what=what))


def _json_of(response: requests.Response) -> dict[str, Any]:
    try:
        return dict(response.json())
    except (ValueError, TypeError) as error:
        raise Transient("Drive's answer was garbled.") from error


def _get(
    account: GoogleAccount,
    file: DriveFile,
    query: dict[str, str],
    *,
    stream: bool = False,
    what: str = "file",
    url: str = "",
) -> requests.Response:
    """Ask about a file or folder, at its own address unless `url` is given. Messages call it `what`."""
    from core.remote.google import reason_of
    from core.remote.http import is_passing

    response = account.request(
        "GET",
        url or f"{_FILES}/{file.id}",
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
        raise Transient(f"Drive can't send the {what} just now (HTTP {status}, {reason}).")
    if reason == "accessNotConfigured":
        raise NeedsPerson(
            "Drive links can't be read: the Google Drive API is off. "
            "Enable it in the Google Cloud project of the sheet's credentials; the rows wait until then."
        )
    if status == 404:
        reader = account.robot_address or "the Google account that sheetcast is signed in to"
        raise Invalid(f"The Drive {what} doesn't exist or is not shared. Share it with {reader}.")
    raise Invalid(f"Drive refuses to send the {what} (HTTP {status}, {reason}). Check that viewers may download it.")
