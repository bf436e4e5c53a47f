"""Drive v3: reading one file, and listing a folder."""

import hashlib
import re
from dataclasses import dataclass, field

from tests.fakes.wire import Answer, Refusal, error_with_reasons, make_id, masked, parse_mask

NATIVE = "application/vnd.google-apps."


@dataclass
class File:
    id: str
    name: str
    content: bytes = field(repr=False)
    mime_type: str
    readable: bool
    trashed: bool = False
    in_shared_drive: bool = False
    resource_key: str | None = None
    target: "File | None" = None
    parent: "File | None" = None


class Drive:
    name = "drive"
    error = staticmethod(error_with_reasons)

    def __init__(self):
        self.files, self.enabled = {}, True
        self.routes = [("GET", "/drive/v3/files/([^/]+)", "files.get", False, self._get)]
        self.routes.append(("GET", "/drive/v3/files", "files.list", False, self._list))
        self.page_size = 100

    def add(self, name, content, mime_type="video/mp4", readable=True, **more):
        file = File(make_id("1f", len(self.files), 33), name, content, mime_type, readable, **more)
        self.files[file.id] = file
        return file

    def add_shortcut(self, target, **more):
        return self.add(target.name, b"", NATIVE + "shortcut", target=target, **more)

    def add_folder(self, name, **more):
        return self.add(name, b"", NATIVE + "folder", **more)

    def handle(self, handler, call, file_id=None):
        if not self.enabled:
            raise Refusal(
                403, "accessNotConfigured", "Google Drive API has not been used in project 1 or it is disabled."
            )
        if file_id is None:
            return handler(call)
        file = self.files.get(file_id)
        keys = call.headers.get("X-Goog-Drive-Resource-Keys", "").split(",")
        if (
            not (file and file.readable)
            or (file.in_shared_drive and not call.flag("supportsAllDrives"))
            or (file.resource_key and f"{file.id}/{file.resource_key}" not in keys)
        ):
            raise Refusal(404, "notFound", f"File not found: {file_id}.")
        return handler(call, file)

    def _get(self, call, file):
        if call.query.get("alt") == "media":
            return self._download(call, file)
        return masked(self._facts(file), parse_mask(call.query.get("fields", "kind,id,name,mimeType")))

    def _list(self, call):
        """As on Drive, a folder that can't be read lists as empty, and so does a shared drive's without both flags."""
        parent = self.files[re.match(r"'(.+)' in parents", call.query["q"])[1]]
        sees_shared_drives = call.flag("supportsAllDrives") and call.flag("includeItemsFromAllDrives")
        is_visible = parent.readable and (sees_shared_drives or not parent.in_shared_drive)
        inside = [file for file in self.files.values() if file.parent is parent and is_visible]
        listed = [self._facts(file) for file in inside if not (file.trashed and "trashed = false" in call.query["q"])]
        start = int(call.query.get("pageToken", 0))
        page = {"files": listed[start : start + self.page_size]}
        if start + self.page_size < len(listed):
            page["nextPageToken"] = str(start + self.page_size)
        return masked(page, parse_mask(call.query["fields"]))

    def _facts(self, file):
        facts = {"kind": "drive#file", "id": file.id, "name": file.name, "mimeType": file.mime_type}
        facts["trashed"] = file.trashed
        if file.target:
            facts["shortcutDetails"] = {"targetId": file.target.id, "targetMimeType": file.target.mime_type}
            if file.target.resource_key:
                facts["shortcutDetails"]["targetResourceKey"] = file.target.resource_key
        elif not file.mime_type.startswith(NATIVE):
            facts |= {"size": str(len(file.content)), "md5Checksum": hashlib.md5(file.content).hexdigest()}
        return facts

    def _download(self, call, file):
        if file.mime_type.startswith(NATIVE):
            raise Refusal(403, "fileNotDownloadable", "Only files with binary content can be downloaded.")
        headers = {"Content-Type": file.mime_type}
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", call.headers.get("Range", ""))):
            return Answer(200, file.content, headers)
        first = int(span[1])
        if not (part := file.content[first : int(span[2]) + 1 if span[2] else None]):
            return Answer(416, headers={"Content-Range": f"bytes */{len(file.content)}"})
        headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(file.content)}"
        return Answer(206, part, headers)
