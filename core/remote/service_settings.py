"""Settings that every service with a key has: its address, and the variable that holds the key."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s@?#${}\\]+(/[^\s?#]*)?", url) or not urlsplit(url).hostname:
        raise ValueError('should be the service\'s address with no password or query, such as "https://example.com"')
    return url.rstrip("/")


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("should be the name of an environment variable, in capitals, and not the key itself")
    return name


ServiceUrl = Annotated[str, AfterValidator(_address)]
KeyVariable = Annotated[str, AfterValidator(_variable)]


def require_safe_for_a_key(url: str) -> None:
    if url.startswith("http://") and not _is_nearby(urlsplit(url).hostname or ""):
        raise ValueError("`url` should start with https://, or the key would cross the internet unencrypted")


def _is_nearby(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".localhost"))
