"""Each kind of lane with a fake of its platform. A new kind is one class here, listed in `KINDS`."""

import json
from dataclasses import replace
from pathlib import Path

from core.model.failures import Transient
from core.remote import service
from core.remote.google import GoogleAccount
from publisher.lanes import command, folder
from tests.publisher.lanes.store import LANE, Store, run_in_this_process
from tests.support.social import connect


class Kind:
    settings: dict
    """The lane's table, without `slots`."""
    calls: tuple
    """The `(owner, name)` of the functions that every call to the platform goes through."""
    proves_absence = True
    """After a break that sent nothing, the platform's word is enough to send again."""
    finds_lost_posts = True
    """After a break that sent it, the platform's word is enough to call it out."""

    def __init__(self, project, monkeypatch):
        self.project = project

    def out(self):
        """The title, or first line, of each post that people can see. One that went out twice is there twice."""
        raise NotImplementedError

    def sign_in(self, *, as_us):
        raise NotImplementedError

    def is_ours(self, *arguments, **options):
        """Whether this use of one of `calls` is the lane's."""
        return True

    def changes_something(self, *arguments, **options):
        """Whether this call of the lane's may change anything on the platform."""
        return True

    def lose(self, reply):
        """Raise or return what the lane gets when a reply is lost."""
        raise NotImplementedError


class YouTube(Kind):
    calls = ((GoogleAccount, "request"),)

    def __init__(self, project, monkeypatch):
        super().__init__(project, monkeypatch)
        self.settings = project.table["lanes"]["main"]
        project.cloud.youtube.channel("other")

    def out(self):
        return self.project.public()

    def sign_in(self, *, as_us):
        self.project.account = "main" if as_us else "other"

    def is_ours(self, account, method, url, **options):
        return "youtube/v3" in url

    def changes_something(self, account, method, url, **options):
        return method != "GET"

    def lose(self, reply):
        raise Transient("No answer")


class Folder(Kind):
    calls = ((Path, "rename"), (folder, "replace_file"), (folder, "flush"))

    def __init__(self, project, monkeypatch):
        super().__init__(project, monkeypatch)
        self.settings, self._path = {"kind": "folder", "path": "published"}, project.folder / "published"

    def out(self):
        return [json.loads(media.with_suffix(".json").read_bytes())["title"] for media in self._path.glob("*.mp4")]

    def sign_in(self, *, as_us):
        self._path.unlink() if as_us else self._path.write_text("a file in the way")

    def is_ours(self, path, *arguments):
        return self._path in path.parents or path == self._path

    def changes_something(self, path, *target_or_content):
        return bool(target_or_content)  # A flush has neither.

    def lose(self, reply):
        raise OSError(5, "Input/output error")


class Command(Kind):
    calls = ((command, "run_program"),)

    def __init__(self, project, monkeypatch):
        super().__init__(project, monkeypatch)
        self.settings, self._store = LANE, Store(project.folder)
        monkeypatch.setattr(command, "run_program", run_in_this_process)

    def out(self):
        titles = {request["key"]: request["title"] for request in self._store.asked("prepare")}
        return [titles[key] for key in self._store["submits"]]

    def sign_in(self, *, as_us):
        self._store.set(account="acme" if as_us else "other")

    def changes_something(self, argv, request, **options):
        return argv[-1] in ("prepare", "submit")

    def lose(self, reply):
        return replace(reply, stdout="")


class UploadPost(Kind):
    name, calls = "upload-post", ((service, "send"),)

    def __init__(self, project, monkeypatch):
        super().__init__(project, monkeypatch)
        self._service = connect(project, monkeypatch, self.name)
        self.settings = self._service.lane()

    def out(self):
        return [post.title for post in self._service.posts]

    def sign_in(self, *, as_us):
        self._service.account = "42" if as_us else "43"

    def is_ours(self, session, method, url, **options):
        return f"/{self.name}/" in url

    def changes_something(self, session, method, url, **options):
        return method != "GET"

    def lose(self, reply):
        raise Transient("No answer")


class Blotato(UploadPost):
    name, proves_absence = "blotato", False


class Postiz(UploadPost):
    name = "postiz"


class Instagram(UploadPost):
    name = "instagram"


KINDS = {"youtube": YouTube, "folder": Folder, "command": Command}
KINDS |= {kind.name: kind for kind in (UploadPost, Blotato, Postiz, Instagram)}
