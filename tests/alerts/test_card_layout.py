"""What a card says, and that it fits."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from alerts.card_layout import has_words_apart, joined_words, lay_out
from alerts.channel import plain
from alerts.text import MAX_CAPTION, MAX_TEXT, units
from core.model.card import Card, Span
from core.model.columns import Names
from core.model.content import Content, LaneCaption
from core.wording.card import WORDS_ARE_ABOVE, WORDS_ARE_CUT, title_of, words_of
from core.wording.common import Today, platform_names

CARD = Card("t1", 1, has_video=True, title="Moss")
LINKS = [Span("Out Mon 4 Jan 20:00 · "), Span("YouTube", "https://youtu.be/" + "x" * 900)]


def test_the_words_have_each_text_once_and_the_topic_only_if_the_title_lacks_it():
    own = {"tiktok": LaneCaption("TikTok caption", "Just here")}
    content = Content("Moss", title="Green carpets", description="Soft", caption="Soft", lane_captions=own, tags=("a",))
    assert words_of(content, Names()) == [("", "Soft"), ("TikTok caption", "Just here"), ("tags", "a")]
    assert words_of(replace(content, caption="Wet"), Names())[:2] == [("", "Soft"), ("caption", "Wet")]
    assert title_of(content, Names()) == "Green carpets\ntopic: Moss"
    assert title_of(replace(content, title="Moss in May"), Names()) == "Moss in May"


@pytest.mark.parametrize("letter", ["x", "🌱"])
@pytest.mark.parametrize("length", [0, 320, 640, 660, 3000])
def test_whatever_its_words_a_card_has_room_for_the_name_and_the_links(letter, length):
    card = replace(CARD, words=joined_words("Moss", [("", letter * length)], may_be_apart=True))
    news, obstacles = [[Span("Approved by " + "🌱" * 40)], LINKS], [[Span("y" * 900)]] * 5
    layout = lay_out(card, news, obstacles, ())
    text = plain(layout.spans)
    assert units(text) <= MAX_CAPTION and LINKS[1] in layout.spans
    assert (WORDS_ARE_ABOVE if has_words_apart(card) else card.words) in text


def test_words_too_long_for_one_message_lose_the_end_of_the_longest_and_say_so():
    words = joined_words("Moss", [("", "🌱" * 5000), ("caption", "c" * 1500), ("tags", "green")], may_be_apart=True)
    assert units(f"Moss\n\n{words}") <= MAX_TEXT + 2
    assert "c" * 1500 in words and "tags: green" in words and words.endswith(WORDS_ARE_CUT)


def test_an_announcement_never_needs_a_second_message():
    words = joined_words("Moss", [("", "x" * 5000), ("caption", "y" * 900)], may_be_apart=False)
    assert not has_words_apart(replace(CARD, words=words))


def test_a_new_time_is_an_edit_but_no_news():
    first, moved = (lay_out(CARD, [LINKS], [[Span(time)]], ()) for time in ("Mon", "Tue"))
    assert first.shown != moved.shown and first.news == moved.news != lay_out(CARD, [], [[Span("Mon")]], ()).news


def test_a_lane_is_called_by_its_platform_unless_that_has_two_accounts():
    platforms = {"short": "youtube", "long": "youtube", "a": "tiktok", "b": "tiktok", "site": "folder"}
    names = platform_names(platforms, {"short": "y", "long": "y", "a": "a", "b": "b", "site": "s"})
    assert list(names.values()) == ["YouTube", "YouTube", "a", "b", "site"]


def test_a_time_has_its_year_only_when_it_is_far_off():
    today = Today(datetime(2026, 12, 31, tzinfo=UTC), UTC)
    assert today.time(datetime(2027, 1, 2, 18, tzinfo=UTC)) == "Sat 2 Jan 18:00"
    assert today.day(date(2028, 1, 2)) == "Sun 2 Jan 2028"
