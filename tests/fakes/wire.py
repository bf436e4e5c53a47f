"""What every fake service shares: a call, its answer, and the faults a test can put between them."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

BLOCK = 256 * 1024


@dataclass(eq=False, slots=True)
class Call:
    service: str
    name: str
    mutates: bool
    query: dict
    body: Any = field(default=None, repr=False)
    headers: Mapping = field(default_factory=dict, repr=False)
    stream: Iterator | None = field(default=None, repr=False)
    account: str | None = None
    status: int | None = None
    """The answer's status; None until there is one, and for a dropped call."""

    def flag(self, name):
        return self.query.get(name, "").lower() == "true"

    @property
    def is_last_chunk(self):
        span = re.fullmatch(r"bytes \d+-(\d+)/(\d+)", self.headers.get("Content-Range", ""))
        return self.name == "upload.chunk" and (not span or int(span[1]) + 1 == int(span[2]))


@dataclass(frozen=True)
class Drop:
    """The connection closes with no answer."""


@dataclass(frozen=True)
class Reply:
    """An error, which each service renders in its own shape."""

    status: int
    reason: str | None = None
    message: str = ""
    retry_after: int | None = None


class Refusal(Exception):
    def __init__(self, status, reason=None, message=""):
        super().__init__(message)
        self.reply = Reply(status, reason, message)


@dataclass(slots=True)
class Answer:
    status: int
    content: bytes = b""
    headers: dict = field(default_factory=dict)

    @classmethod
    def of(cls, document, status=200):
        return cls(status, json.dumps(document).encode(), {"Content-Type": "application/json; charset=UTF-8"})


def error_with_reasons(reply):
    """The error body of YouTube and Drive."""
    reason = reply.reason or {401: "authError", 403: "forbidden", 404: "notFound"}.get(reply.status, "backendError")
    message = reply.message or reason
    errors = [{"message": message, "domain": "global", "reason": reason}]
    return {"error": {"code": reply.status, "message": message, "errors": errors}}


def make_id(prefix, seed, length):
    """Looks random, but is the same on every run, so that a seeded history can be replayed."""
    digest = hashlib.sha512(f"{prefix}{seed}".encode()).digest()
    return (prefix + base64.urlsafe_b64encode(digest).decode())[:length]


def timestamp(moment):
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def multipart(content_type, body):
    """Each part's header text and content. Clients differ in how they end a line."""
    boundary = b"--" + re.search(r'boundary="?([^";]+)', content_type)[1].encode()
    newline = b"\r\n" if boundary + b"\r\n" in body else b"\n"
    parts = (part.partition(newline * 2) for part in body.split(boundary)[1:-1])
    return [(head.decode(), content.removesuffix(newline)) for head, _, content in parts]


def parse_mask(text):
    """`a.b(c,d)` as nested dicts, where an empty dict means everything below."""
    root = {}
    scopes, node = [root], root
    for token in re.findall(r"[\w*]+|[(),]", text):
        if token == "(":
            scopes.append(node)
        elif token == ")":
            scopes.pop()
        elif token == ",":
            node = scopes[-1]
        elif token != "*":
            node = node.setdefault(token, {})
    return root


def masked(value, mask):
    if not mask:
        return value
    if isinstance(value, list):
        return [masked(item, mask) for item in value]
    return {key: masked(item, mask[key]) for key, item in value.items() if key in mask}
