"""One HTTP exchange: with a time-out, never repeated behind our back, its failure classed."""

from typing import Any
from urllib.parse import urlsplit

import requests

from core.model.failures import Transient

TIMEOUT = (10, 60)
"""Seconds to connect, and seconds of silence while reading."""


def send(session: requests.Session, method: str, url: str, **options: Any) -> requests.Response:
    """Any answer is returned. No answer raises `Transient`: the request may still have arrived."""
    options.setdefault("timeout", TIMEOUT)
    options.setdefault("allow_redirects", False)
    try:
        return session.request(method, url, **options)
    except requests.RequestException as error:
        # The exception's own text holds the whole URL, which may be a secret.
        raise Transient(f"{urlsplit(url).hostname} did not answer ({type(error).__name__})") from error


def is_passing(status: int) -> bool:
    return status in (408, 429) or status >= 500
