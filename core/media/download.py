"""Downloading from a link that someone else chose. Only public hosts are reached, and a size limit holds."""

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
from core.media.files import disk_failure, require_within, safe_suffix
from core.model.content import Progress
from core.model.failures import Invalid, Transient
from core.remote.http import DeadlineAdapter, PlainSession, is_passing, send

MAX_REDIRECTS = 5
_TRIED_ADDRESSES = 4
_CHUNK_BYTES = 1 << 16

Get = Callable[[str], requests.Response]
"""A function that makes one streamed GET, and follows no redirect."""


class _PinnedAdapter(DeadlineAdapter):
    """An adapter that connects to one checked address, and still verifies the certificate by the host's name."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return {**host, "host": self._address}, {**pool, "server_hostname": host["host"]}

    def add_headers(self, request: Any, **kwargs: Any) -> None:
        request.headers["Host"] = urlsplit(request.url).netloc


def get_public(url: str) -> requests.Response:
    """Make one streamed GET to a public host, trying a few of its addresses in turn."""
    if problem := addresses.url_problem(url):
        raise Invalid(f"The link {problem}.")
    try:
        # The name is taken as requests will send it, since its IDNA rules differ from the resolver's.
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
        # No proxy is used, since it would look the name up again, and from inside some other network.
        session.trust_env = False
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        session.adapters.clear()
        session.mount("https://", _PinnedAdapter(address))
        return send(session, "GET", url, stream=True, headers={"Accept-Encoding": "identity"})


def follow(url: str, get: Get = get_public) -> requests.Response:
    """Follow a link, and return the first answer that isn't a redirect. Every hop goes through `get`."""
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
    """Follow a link that the service at the address `service` gave. Beyond that address, only public hosts are reached.

    The headers in `key` go with the first hop at most.
    """
    headers_to_send = key

    def get(url: str) -> requests.Response:
        nonlocal headers_to_send
        headers = headers_to_send
        headers_to_send = {}
        if url.startswith(urljoin(service, "/")):
            return send(session, "GET", url, headers=headers, stream=True)
        return get_public(url)

    return follow(link, get)


def save_link(response: requests.Response, into: Path, max_bytes: int, progress: Progress) -> Path:
    """Save the answer that `follow` returned as a new file in the folder `into`. Refuse a web page."""
    host = urlsplit(response.url).hostname
    with response:
        if response.status_code != 200:
            message = f"{host} answered HTTP {response.status_code} for the file."
            raise Transient(message) if is_passing(response.status_code) else Invalid(message)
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
    """Return a path with a name of our own, and the suffix that the sender's names or content type suggest."""
    return into / f"download-{secrets.token_hex(4)}{_suffix(names, content_type)}"


def _suffix(names: tuple[str, ...], content_type: str) -> str:
    suffix_of_type = mimetypes.guess_extension(content_type) if _is_media_type(content_type) else None
    for suffix in filter(None, map(safe_suffix, names)):
        # The content type wins over a name that is no media file's, such as that of a download script in PHP.
        if not suffix_of_type or _is_media_type(mimetypes.guess_type(f"file{suffix}")[0] or ""):
            return suffix
    return suffix_of_type or ""


def _is_media_type(content_type: str) -> bool:
    return content_type.startswith(("video/", "audio/", "image/"))


def save(response: requests.Response, target: Path, max_bytes: int, progress: Progress, md5: str = "") -> None:
    """Stream the body to `target`, and compare it with any `md5`. Whatever goes wrong, no part of a file is left."""
    try:
        _write_body(response, target, max_bytes, progress, md5)
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def _write_body(response: requests.Response, target: Path, max_bytes: int, progress: Progress, md5: str) -> None:
    declared = response.headers.get("Content-Length", "")
    expected_size = int(declared) if declared.isdecimal() and len(declared) < 20 else 0
    require_within(expected_size, max_bytes)
    digest = hashlib.md5(usedforsecurity=False)
    size = 0
    try:
        with target.open("wb") as file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                size += len(chunk)
                require_within(size, max_bytes)
                file.write(chunk)
                if md5:
                    digest.update(chunk)
                progress(size, max(size, expected_size))
    except requests.RequestException as error:
        raise Transient(f"The download from {urlsplit(response.url).hostname} broke off.") from error
    except OSError as error:
        raise disk_failure(error, target.parent) from error
    if md5 and digest.hexdigest() != md5:
        raise Transient("The download doesn't match its checksum.")
