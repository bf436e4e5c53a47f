"""An RSS feed, newest entry first, that can be served on loopback."""

import threading
from contextlib import contextmanager, suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Feed:
    def __init__(self):
        self.entries, self.asked, self.site = [], [], "https://news.example"
        self.answer = None
        """A status, a body and headers to send in place of the feed."""

    def add(self, title, **parts):
        """`parts` replace the entry's `guid`, `link` or `description`, and None leaves one out."""
        number = len(self.entries) + 1
        entry = {"title": title, "guid": str(number), "link": f"https://news.example/{number}", "description": "Brief."}
        self.entries.insert(0, entry | parts)
        return self.entries[0]

    def xml(self):
        def element(entry):
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in entry.items() if text is not None)

        items = "".join(f"<item>{element(entry)}</item>" for entry in self.entries)
        return f'<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{items}</channel></rss>'.encode()

    def source(self, path="/feed", **more):
        return {"kind": "feed", "url": self.site + path} | more


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        feed = self.server.feed
        feed.asked.append(self.path)
        status, body, headers = feed.answer or (200, feed.xml(), {})
        self.send_response(status)
        for name, value in ({"Content-Type": "application/rss+xml"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.feed = feed = Feed()
        feed.site = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield feed
        finally:
            server.shutdown()
