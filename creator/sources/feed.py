"""An RSS or Atom feed. Its text is a stranger's: it only ever becomes plain text, and its links are not followed."""

import re
from contextlib import suppress
from datetime import timedelta
from html.parser import HTMLParser
from io import BytesIO
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from core.media.files import size_in_words
from core.model.columns import Column
from core.model.failures import NeedsPerson, Transient
from core.model.items import LONGEST_TOPIC, SOURCE_HEADER, Listing, SourceItem
from core.remote.deadline import Deadline
from core.wording import sources as wording
from creator.sources.base import ListedSourceSettings, SourceContext, one_line

LARGEST_FEED_BYTES = 5 << 20
LONGEST_SUMMARY = 2000
_LONGEST_LINK = 1000
_LONGEST_MARKUP = 100_000
_TIME_TO_DOWNLOAD = timedelta(seconds=60)
_HEADERS = {
    "User-Agent": "sheetcast",
    "Accept": "application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.5",
}
_END_OF_FEED = re.compile(rb"</(?:\w+:)?(?:rss|feed|rdf)\s*>", re.IGNORECASE)
_END_OF_ENTRY = re.compile(rb"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)
_ENTITY = re.compile(rb"<!ENTITY[^<>]*>")
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,32};)", re.DOTALL)
_INLINE_TAGS = ("a", "abbr", "b", "code", "em", "i", "mark", "span", "strong", "sub", "sup", "u")


def _check_url(url: str) -> str:
    with suppress(ValueError):  # That error would quote the address, which may hold a secret.
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return parts._replace(path=parts.path or "/", fragment="").geturl()
    raise ValueError("should be the address of an RSS or Atom feed, starting with https:// and with no password")


class FeedSettings(ListedSourceSettings):
    fills: ClassVar[tuple[Column | str, ...]] = (SOURCE_HEADER,)
    keys_are_its_own: ClassVar[bool] = True
    drops_old_items: ClassVar[bool] = True

    kind: Literal["feed"]
    url: Annotated[str, AfterValidator(_check_url)] = Field(description="the address of an RSS or Atom feed")

    @property
    def address(self) -> str:
        return self.url

    def read(self, context: SourceContext) -> Listing:
        host = urlsplit(self.url).hostname or ""
        with Deadline(context.clock, _TIME_TO_DOWNLOAD, "Reading the feed"):
            body, content_type = _download(self.url, host)
        return parse(body, content_type, host)


def _download(url: str, host: str) -> tuple[bytes, str]:
    """Return the feed's bytes and their content type. A redirect may lead only within its site or to a public one."""
    import requests

    from core.media.download import follow_from
    from core.remote.http import PlainSession, is_passing

    with PlainSession() as session:
        session.headers.update(_HEADERS)
        with follow_from(url, session, url) as reply:
            if reply.status_code != 200:
                failure = Transient if is_passing(reply.status_code) else NeedsPerson
                raise failure(wording.feed_answered(host, reply.status_code))
            body = bytearray()
            try:
                for chunk in reply.iter_content(1 << 16):
                    body += chunk
                    if len(body) > LARGEST_FEED_BYTES:
                        raise NeedsPerson(wording.feed_is_too_large(host, size_in_words(LARGEST_FEED_BYTES)))
            except requests.RequestException as error:
                raise Transient(wording.feed_broke_off(host)) from error
            return bytes(body), reply.headers.get("Content-Type", "")


def parse(body: bytes, content_type: str, host: str) -> Listing:
    """Return the entries of a feed. Of one that is cut off, return those that are whole."""
    import feedparser

    # Entities that a feed defines for itself could make a small download take any amount of memory.
    body = _ENTITY.sub(b"", body)
    markup = body.replace(b"\0", b"")  # UTF-16 then reads as ASCII does.
    if b"<!ENTITY" in markup:
        raise NeedsPerson(wording.no_feed(host))
    # feedparser would read AT&T as "AT&T;". In an encoding with NUL or ESC, that byte may be half of another character.
    if b"\0" not in body and b"\x1b" not in body:
        body = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body)
    # Given bytes, feedparser would open a file of that name. Given the feed's address, it would put that into the ids.
    feed = feedparser.parse(
        BytesIO(body), response_headers={"content-type": content_type}, resolve_relative_uris=False, sanitize_html=False
    )
    if not feed.get("version"):
        raise NeedsPerson(wording.no_feed(host))
    entries, fault = feed.entries, ""
    if feed.bozo and not _END_OF_FEED.search(markup):
        entries, fault = entries[: len(_END_OF_ENTRY.findall(markup))], wording.feed_broke_off(host)
    return Listing([item for item in map(_item_of, _oldest_first(entries)) if item.key], fault)


def _oldest_first(entries: list[Any]) -> list[Any]:
    entries = entries[::-1]  # Most feeds begin with the newest.
    if all(entry.get("published_parsed") for entry in entries):
        entries.sort(key=lambda entry: entry.published_parsed)
    return entries


def _item_of(entry: Any) -> SourceItem:
    title, link = _text_of(entry, "title", LONGEST_TOPIC), entry.get("link", "").strip()
    is_web_link = re.fullmatch(r"https?://[^\s\x00-\x1f]+", link) and len(link) <= _LONGEST_LINK
    lines = [link if is_web_link else "", _text_of(entry, "summary", LONGEST_SUMMARY)]
    key = entry.get("id", "").strip() or link or title
    return SourceItem(key, title, source_text="\n".join(filter(None, lines)), is_usable=bool(title))


def _text_of(entry: Any, part: str, longest: int) -> str:
    text = entry.get(part, "")[:_LONGEST_MARKUP]
    # A summary that feedparser took from the entry's content has no type of its own.
    is_html = "html" in entry.get(f"{part}_detail", {}).get("type", "text/html")
    if is_html or re.search(r"</\w+>", text):
        reader = _VisibleText()
        reader.feed(text)
        reader.close()
        text = "".join(reader.pieces)
    return one_line(text, longest)


class _VisibleText(HTMLParser):
    """Collects the words that a browser would show of some HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_in_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._is_in_code = False
        if tag not in _INLINE_TAGS:
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._is_in_code:
            self.pieces.append(data)
