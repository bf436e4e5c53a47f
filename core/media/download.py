"""Downloads from links that someone else chose: public hosts only, and under a size limit."""

import hashlib
import mimetypes
import os
import secrets
from collections.abc import Callable, Mapping
from email.message import Message
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import requests

from core.media import addresses
from core.media.backends import disk_failure
from core.media.files import require_within, safe_suffix
from core.model.content import Progress
from core.model.failures import Invalid, Transient
from core.remote.http import DeadlineAdapter, PlainSession, is_passing, send

MAX_REDIRECTS = 5
_TRIED_ADDRESSES = 4
_CHUNK_BYTES = 1 << 16

Get = Callable[[str], requests.Response]
"""One streamed GET that follows no redirect."""


class _PinnedAdapter(DeadlineAdapter):
    """Connects to one checked address, while the certificate is still verified against the host's name."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return {**host, "host": self._address}, {**pool, "server_hostname": host["host"]}

    def add_headers(self, request: Any, **kwargs: Any) -> None:
        request.headers["Host"] = urlsplit(request.url).netloc


def get_public(url: str) -> requests.Response:
    if problem := addresses.url_problem(url):
        raise Invalid(f"The link {problem}.")
    try:
        # The name as requests will send it: its IDNA rules differ from the resolver's.
        host = urlsplit(str(requests.Request("GET", url).prepare().url)).hostname or ""
    except requests.RequestException as error:
        raise Invalid("The link is not valid.") from error
    *others, last = addresses.public_addresses(host)[:_TRIED_ADDRESSES]
    for address in others:
        try:
            return _get_at(address, url)
        except Transient:
            continue
    return _get_at(last, url)


def _get_at(address: str, url: str) -> requests.Response:
    with PlainSession() as session:
        # No proxy: it would look the name up again, and from inside some other network.
        session.trust_env = False
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        session.adapters.clear()
        session.mount("https://", _PinnedAdapter(address))
        return send(session, "GET", url, stream=True, headers={"Accept-Encoding": "identity"})


def follow(url: str, get: Get = get_public) -> requests.Response:
    """The first answer that isn't a redirect. Every hop goes through `get`."""
    for _ in range(MAX_REDIRECTS + 1):
        response = get(url)
        if not response.is_redirect:
            return response
        response.close()
        try:
            url = urljoin(url, response.headers["Location"])
        except ValueError as error:
            raise Invalid("The link redirects to one that is not valid.") from error
    raise Invalid(f"The link redirects more than {MAX_REDIRECTS} times.")


def follow_from(service: str, session: PlainSession, link: str, key: Mapping[str, str] = {}) -> requests.Response:
    """For a link that a service gave. Beyond the service's own address, only public hosts are reached.

    The headers in `key` go with the first hop at most.
    """
    unsent = [key]

    def get(url: str) -> requests.Response:
        headers = unsent.pop() if unsent else {}
        is_its_own = url.startswith(urljoin(service, "/"))
        return send(session, "GET", url, headers=headers, stream=True) if is_its_own else get_public(url)

    return follow(link, get)


def save_link(response: requests.Response, into: Path, max_bytes: int, progress: Progress) -> Path:
    """Keep what `follow` found, if it is a file."""
    host, status = urlsplit(response.url).hostname, response.status_code
    with response:
        if status != 200:
            raise (Transient if is_passing(status) else Invalid)(f"{host} answered HTTP {status} for the file.")
        headers = Message()
        for name in ("Content-Type", "Content-Disposition"):
            headers[name] = response.headers.get(name, "")
        if headers.get_content_type() == "text/html":
            raise Invalid(f"The link to {host} opens a web page. Use a link that downloads the file itself.")
        names = (headers.get_filename(""), unquote(urlsplit(response.url).path))
        target = new_file(into, names, headers.get_content_type())
        save(response, target, max_bytes, progress)
    return target


def new_file(into: Path, names: tuple[str, ...], content_type: str) -> Path:
    """A name of our own, with the suffix that the sender's names or its content type suggest."""
    suffixes = [suffix for name in names if (suffix := safe_suffix(name))]
    typed = mimetypes.guess_extension(content_type) if content_type.startswith(("video/", "audio/", "image/")) else ""
    for suffix in suffixes:
        # Not the .php of a download script.
        if not typed or (mimetypes.guess_type(f"a{suffix}")[0] or "").startswith(("video/", "audio/", "image/")):
            return into / f"download-{secrets.token_hex(4)}{suffix}"
    return into / f"download-{secrets.token_hex(4)}{typed or ''}"


def save(response: requests.Response, target: Path, max_bytes: int, progress: Progress, md5: str = "") -> None:
    """Stream the body to `target`. Whatever goes wrong, no part of a file is left."""
    declared = response.headers.get("Content-Length", "")
    total = int(declared) if declared.isdecimal() and len(declared) < 20 else 0
    require_within(total, max_bytes)
    digest, size = hashlib.md5(usedforsecurity=False), 0
    try:
        try:
            with target.open("wb") as file:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    size += len(chunk)
                    require_within(size, max_bytes)
                    file.write(chunk)
                    if md5:
                        digest.update(chunk)
                    progress(size, max(size, total))
        except requests.RequestException as error:
            raise Transient(f"The download from {urlsplit(response.url).hostname} broke off.") from error
        except OSError as error:
            raise disk_failure(error, target.parent) from error
        if md5 and digest.hexdigest() != md5:
            raise Transient("The download doesn't match its checksum.")
    except BaseException:
        target.unlink(missing_ok=True)
        raise
