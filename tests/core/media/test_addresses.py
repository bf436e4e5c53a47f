"""The address guard as pure functions: nothing here connects."""

import socket

import pytest

from core.media import addresses
from core.model.failures import Invalid, Transient

PRIVATE = ["127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"]
PRIVATE += [
    "::1",
    "::",
    "fe80::1",
    "fd00::1",
    "ff02::1",
    "::ffff:10.0.0.1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
    "::a00:1",
]


@pytest.mark.parametrize("address", PRIVATE)
def test_private_addresses(address):
    assert not addresses.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses(address):
    assert addresses.is_public(address)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("http://example.com/a.mp4", "https://"),
        ("s3://bucket/a.mp4", "https://"),
        ("https://localhost./a", "private"),
        ("https://127.1/a", "private"),
        ("https://2130706433/a", "private"),
        ("https://[::1]/a", "private"),
        ("https://me:pw@example.com/a", "password"),
        ("https://example.com:port/a", "not a valid"),
        ("https://[oops/a", "not a valid"),
        ("https://a..b/a", "not a valid"),
        ("https:///a", "not a valid"),
    ],
)
def test_what_a_url_alone_gives_away(url, words):
    assert words in addresses.url_problem(url)


def test_one_private_address_among_public_ones_is_enough(monkeypatch):
    monkeypatch.setattr(addresses, "resolve", lambda host: ["93.184.216.34", "10.0.0.1"])
    with pytest.raises(Invalid, match="private"):
        addresses.public_addresses("mixed.test")


def test_a_failed_look_up_may_pass(monkeypatch):
    def offline(host):
        raise socket.gaierror

    monkeypatch.setattr(addresses, "resolve", offline)
    with pytest.raises(Transient):
        addresses.public_addresses("cdn.test")
