"""Telling the public internet from private networks, which a link in a cell must never reach."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from core.model.failures import Invalid, Transient

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Older Pythons call parts of the first two global. The last is Azure's host service, reachable only from inside.
_SPECIAL = tuple(map(ipaddress.ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")))
_PRIVATE = "points at a private network address"


def is_public(address: str) -> bool:
    """Tell whether an IP address is on the public internet."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if inner := _ipv4_inside(ip):
            return is_public(str(inner))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def _ipv4_inside(ip: ipaddress.IPv6Address) -> ipaddress.IPv4Address | None:
    """Return the IPv4 address that an IPv6 address stands for, if it is of a kind that carries one."""
    if ip in _NAT64:
        return ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour


def url_problem(url: str) -> str | None:
    """Return what is wrong with a link, as a phrase that follows its name. This uses no network."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").rstrip(".")
        _ = parts.port  # This raises if the port is no number, as the next line does for a host that is no name.
        host.encode("idna")
    except ValueError:
        return "is not a valid link"
    if parts.scheme != "https":
        return "is not an https:// link"
    if not host or any(character in host for character in " \\\0"):
        return "is not a valid link"
    if "@" in parts.netloc:
        return "has a user name or password in it"
    address = _as_address(host)
    is_this_machine = host == "localhost" or host.endswith(".localhost")
    if is_this_machine or (address and not is_public(address)):
        return _PRIVATE
    return None


def public_addresses(host: str) -> list[str]:
    """Return the host's addresses, or raise if any is private. Connect to these: a new look-up could give others."""
    try:
        found = resolve(host)
    except OSError as error:
        # A machine that is offline gives the same answer as a misspelt name.
        raise Transient(f"The address of {host} can't be found.") from error
    if not all(map(is_public, found)):
        raise Invalid(f"The link to {host} {_PRIVATE}.")
    return found


def resolve(host: str) -> list[str]:
    return list(dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def _as_address(host: str) -> str | None:
    """Return the IP address that a host spells out, or None if it is a name."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    # Resolvers also take forms such as 127.1 and 0x7f000001.
    with suppress(OSError, ValueError):
        return socket.inet_ntoa(socket.inet_aton(host))
    return None
