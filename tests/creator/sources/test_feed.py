"""Reading a stranger's feed."""

import gzip
from pathlib import Path

import pytest

from core.clock import Clock
from core.model.failures import Invalid, NeedsPerson
from creator.sources.base import SourceContext
from creator.sources.feed import LARGEST_FEED_BYTES, LONGEST_SUMMARY, FeedSettings, parse
from tests.fakes import feed as fake_feed


def rss(*entries, before=""):
    items = "".join(f"<item>{entry}</item>" for entry in entries)
    return f'<?xml version="1.0"?>{before}<rss version="2.0"><channel>{items}</channel></rss>'.encode()


def items(body, content_type=""):
    return parse(body, content_type, "news.example").items


def test_an_entry_is_known_by_its_id_else_its_link_else_its_title():
    body = rss("<title>C</title>", "<title>B</title><link>https://b</link>", "<title>A</title><guid>7</guid>", "")
    assert [(item.key, item.source_text) for item in items(body)] == [("7", ""), ("https://b", "https://b"), ("C", "")]


@pytest.mark.parametrize(
    ("title", "topic"),
    [
        ("Moss & ivy", "Moss & ivy"),
        ("Moss &amp;amp; <![CDATA[<b>i</b>vy<script>x()</script>]]>", "Moss & ivy"),
        ("AT&T and <![CDATA[R&D]]>", "AT&T and R&D"),
        ("1 &lt; 2", "1 < 2"),
        ("Two\n  lines\x1b[31m", "Two lines"),
        ("苔の庭", "苔の庭"),
    ],
)
def test_a_title_becomes_one_plain_line(title, topic):
    assert [item.topic for item in items(rss(f"<title>{title}</title>"))] == [topic]


def test_atom_is_read_oldest_first_and_its_content_is_cut_short():
    entry = "<entry><id>{0}</id><title>{0}</title><published>{0}-01-01T00:00:00Z</published>{1}</entry>"
    long = f'<content type="html">&lt;p&gt;{"Spores. " * 1000}&lt;/p&gt;</content>'
    body = f'<feed xmlns="http://www.w3.org/2005/Atom">{entry.format(2020, long)}{entry.format(2021, "")}</feed>'
    first, second = items(body.encode())
    assert (first.topic, second.topic) == ("2020", "2021")
    assert first.source_text.startswith("Spores.") and len(first.source_text) <= LONGEST_SUMMARY


def test_of_a_feed_that_is_cut_off_only_whole_entries_count():
    listing = parse(rss("<title>Moss</title>", "<title>Ferns</title><guid>22</guid>").partition(b"22")[0], "", "host")
    assert [item.topic for item in listing.items] == ["Moss"] and listing.fault


def test_a_feeds_own_entities_are_not_expanded():
    (item,) = items(rss("<title>Moss &big;</title>", before='<!DOCTYPE rss [<!ENTITY big "ferns">]>'))
    assert "ferns" not in item.topic


def test_a_body_that_names_a_file_is_no_feed(tmp_path):
    (tmp_path / "feed.xml").write_bytes(rss("<title>Moss</title>"))
    for body in (b"", bytes(tmp_path / "feed.xml")):
        with pytest.raises(NeedsPerson, match="no RSS or Atom feed"):
            items(body)


def test_the_download_is_limited_after_unpacking_and_is_not_led_to_another_local_server():
    with fake_feed.serve() as feed, fake_feed.serve() as other:
        source, context = FeedSettings(**feed.source()), SourceContext(Clock(), Path(), None, None)
        feed.answer = (200, gzip.compress(b" " * (LARGEST_FEED_BYTES + 1), 1), {"Content-Encoding": "gzip"})
        with pytest.raises(NeedsPerson, match="larger than the limit"):
            source.read(context)
        feed.answer = (302, b"", {"Location": f"{other.site}/feed"})
        with pytest.raises(Invalid):
            source.read(context)
        assert other.asked == []
