"""Loopback web servers, and a pretend internet made of them."""

import datetime
import ipaddress
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from core.media import addresses
from tests.support.clock import FakeClock

PUBLIC, PRIVATE = "127.0.0.1", "::1"


class SlowLineClock(FakeClock):
    """A minute passes at each look, so that every block of an answer seems to take one."""

    def now(self):
        self.advance(minutes=1)
        return self.time


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


class Site:
    """Gives the answers set for a path in turn, and then the last one again."""

    def __init__(self):
        self.url, self.seen, self._answers = "", [], {}

    def answer(self, path, *answers):
        """Each is a body (bytes or JSON), or (status, body), or (status, body, headers); None hangs up."""
        self._answers[path] = list(answers)

    def next_answer(self, path):
        answers = self._answers.get(path) or self._answers.get(path.partition("?")[0]) or [(404, b"")]
        return answers.pop(0) if len(answers) > 1 else answers[0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.seen.append(Seen(self.command, self.path, self.headers, sent))
        if (answer := site.next_answer(self.path)) is None:
            return
        status, body, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):  # The reader may have given up.
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def serve(tls=None):
    with ThreadingHTTPServer((PUBLIC, 0), Handler) as server:
        server.site = Site()
        server.site.url = f"{'https://cdn.test' if tls else 'http://127.0.0.1'}:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


@contextmanager
def public_site(folder, monkeypatch):
    """An HTTPS site at cdn.test that counts as public. Every other name is private, and nothing leaves loopback."""
    real_lookup = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert ipaddress.ip_address(host).is_loopback, "only a checked address may be connected to"
        return real_lookup(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(addresses, "resolve", lambda host: [PUBLIC if host.endswith("cdn.test") else PRIVATE])
    monkeypatch.setattr(addresses, "is_public", lambda address: address == PUBLIC)
    pem = folder / "cdn.pem"
    pem.write_bytes(_key_and_certificate("cdn.test"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with serve(tls) as site:
        yield site


def _key_and_certificate(host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.sign(key, hashes.SHA256()).public_bytes(pem)
