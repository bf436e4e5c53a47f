"""A small store with no API, to try the lane against. It listens on loopback and forgets everything when it stops.

Like many real stores it protects nobody: references may repeat, and each Submit is a new submission.
"""

import argparse
import hashlib
import secrets
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

PASSWORD = "demo"
TITLE_LIMIT = 200

SIGN_IN = """<form id="signin" method="post" action="/signin" enctype="multipart/form-data">
<p><label>Account <input name="account" autofocus></label>
<p><label>Password <input name="password" type="password"></label>
<p><button>Sign in</button></form>"""

EDIT = """<form method="post" enctype="multipart/form-data">
<p><label>Reference <input name="reference"></label>
<p><label>Title <input name="title"></label>
<p><label>Description <textarea name="description"></textarea></label>
<p><label>File <input name="file" type="file"></label>
<p><button>Save draft</button></form>"""


@dataclass
class Draft:
    account: str
    reference: str = ""
    title: str = ""
    description: str = ""
    checksum: str = ""
    state: str = "draft"  # Then in-review, and live or rejected.
    reason: str = ""
    submissions: list[str] = field(default_factory=list)
    id: str = field(default_factory=lambda: f"D{secrets.token_hex(4)}")


class Portal(ThreadingHTTPServer):
    def __init__(self, port: int, pages: type["Pages"]) -> None:
        super().__init__(("127.0.0.1", port), pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sessions: dict[str, str] = {}
        self.drafts: dict[str, Draft] = {}


def facts(draft: Draft, *names: str) -> str:
    return "".join(f'<p>{name}: <span id="{name}">{escape(getattr(draft, name))}</span>' for name in names)


def button(label: str, action: str) -> str:
    return f'<form method="post" action="{action}"><button>{label}</button></form>'


class Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Portal

    @property
    def account(self) -> str:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        return self.server.sessions.get(cookie.value, "") if cookie else ""

    def do_GET(self) -> None:
        self.route({})

    def do_POST(self) -> None:
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = message_from_bytes(head + self.rfile.read(int(self.headers["Content-Length"])), policy=policy.HTTP)
        parts: list[Any] = list(form.walk())
        self.route(
            {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}
        )

    def route(self, form: dict[str, bytes]) -> None:
        url = urlsplit(self.path)
        own = {draft.id: draft for draft in list(self.server.drafts.values()) if draft.account == self.account}
        match self.command, *url.path.strip("/").split("/"):
            case "POST", "signin" if form.get("password") == PASSWORD.encode():
                self.sign_in(form["account"].decode())
            case _ if not self.account:
                self.reply(SIGN_IN)
            case "GET", "":
                self.listing(list(own.values()), dict(parse_qsl(url.query)).get("q", ""))
            case "GET", "new":
                self.reply(EDIT)
            case "POST", "new":
                self.save(Draft(self.account), form)
            case method, "drafts", draft_id, action if draft_id in own:
                self.route_draft(method, action, own[draft_id], form)
            case _:
                self.reply("No such page", 404)

    def route_draft(self, method: str, action: str, draft: Draft, form: dict[str, bytes]) -> None:
        match method, action:
            case "GET", "edit":
                self.reply(EDIT)
            case "POST", "edit":
                self.save(draft, form)
            case "GET", "review":
                summary = facts(draft, "id", "reference", "title", "description", "checksum")
                self.reply(summary + button("Submit", "submit"))
            case "POST", "submit":
                self.submit(draft)
            case "GET", "status":
                self.status(draft)
            case "POST", "live" | "rejected" if draft.submissions:
                draft.state = action
                self.redirect("status")
            case _:
                self.reply("No such page", 404)

    def sign_in(self, account: str) -> None:
        token = secrets.token_hex()
        self.server.sessions[token] = account
        self.reply("", 303, {"Location": "/", "Set-Cookie": f"session={token}; Path=/; HttpOnly; SameSite=Lax"})

    def listing(self, drafts: list[Draft], search: str) -> None:
        rows = "".join(
            f'<tr><td><a href="/drafts/{draft.id}/status">{draft.id}</a>'
            f"<td>{escape(draft.reference)}<td>{escape(draft.title)}<td>{draft.state}"
            for draft in drafts
            if search in draft.reference
        )
        self.reply(f'<a href="/new">New draft</a><table id="drafts">{rows}</table>')

    def save(self, draft: Draft, form: dict[str, bytes]) -> None:
        title = form["title"].decode()
        if not 0 < len(title) <= TITLE_LIMIT or not form["file"]:
            self.reply(f'<p role="alert">Not saved: give a file, and a title of 1 to {TITLE_LIMIT} characters.', 422)
            return
        draft.reference, draft.title = form["reference"].decode(), title
        draft.description = form["description"].decode()
        draft.checksum = hashlib.sha256(form["file"]).hexdigest()
        self.server.drafts[draft.id] = draft
        self.redirect(f"/drafts/{draft.id}/review")

    def submit(self, draft: Draft) -> None:
        draft.submissions.append(f"S{secrets.token_hex(4)}")
        draft.state = "in-review"
        self.redirect("status")

    def status(self, draft: Draft) -> None:
        # A submission is logged before it is answered, which makes "0" a proof.
        page = facts(draft, "id", "reference", "title", "state", "reason")
        page += f'<p>submissions received: <span id="received">{len(draft.submissions)}</span>'
        if draft.state == "in-review":
            page += "<p>Play the store's reviewer:" + button("Approve", "live") + button("Reject", "rejected")
        self.reply(page)

    def redirect(self, location: str) -> None:
        self.reply("", 303, {"Location": location})

    def reply(self, content: str, status: int = 200, headers: dict[str, str] | None = None) -> None:
        banner = f'<p>Signed in as <b id="account">{escape(self.account)}</b></p>' if self.account else ""
        body = f"<!doctype html><title>Demo store</title>{banner}{content}".encode()
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8765)
    with Portal(parser.parse_args().port, Pages) as portal:
        print(f"The store is at {portal.url}. Any account signs in with the password {PASSWORD!r}.", flush=True)
        portal.serve_forever()
