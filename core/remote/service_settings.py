"""What every service with a key has in its settings: an address, and the variable that holds the key.

This module loads no HTTP library, so settings may import it.
"""

import ipaddress
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from core.model.failures import NeedsPerson


def _check_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s@?#${}\\]+(/[^\s?#]*)?", url) or not urlsplit(url).hostname:
        raise ValueError('should be the service\'s address with no password or query, such as "https://example.com"')
    return url.rstrip("/")


def _check_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("should be the name of an environment variable, in capitals, and not the key itself")
    return name


ServiceUrl = Annotated[str, AfterValidator(_check_address)]
KeyVariable = Annotated[str, AfterValidator(_check_variable)]


@dataclass(frozen=True)
class ServiceKey:
    """Where a service's key is kept, and how it is sent."""

    variable: str
    headers: Callable[[str], Mapping[str, str]]
    """A function that puts the key into the headers that carry it."""
    required: bool = True
    """Whether a blank key is a fault. A server on the user's own machine often needs none."""
    pattern: str = r"[!-~]+"
    """What a key may look like. Anything else is a slip in pasting, and might not be safe in a header."""

    def as_set(self) -> str:
        """Return whatever the variable holds, unchecked."""
        return os.environ.get(self.variable, "").strip()

    def read(self, service: str) -> str:
        """Return the key for the service of that name, or raise `NeedsPerson` if it is missing or malformed."""
        key = self.as_set()
        advice = f"Set the environment variable {self.variable} to the key for {service}"
        if not key and self.required:
            raise NeedsPerson(f"{advice}.")
        if key and not re.fullmatch(self.pattern, key):
            raise NeedsPerson(f"{advice}, and nothing else.")
        return key


def require_safe_for_a_key(url: str) -> None:
    """Raise `ValueError` if a key that is sent to this address would cross the internet unencrypted."""
    if url.startswith("http://") and not _is_on_own_network(urlsplit(url).hostname or ""):
        raise ValueError("`url` should start with https://, or the key would cross the internet unencrypted")


def _is_on_own_network(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".localhost"))
