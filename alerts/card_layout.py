"""Fitting a card into a caption, and many releases into one list."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from alerts.subjects import Buttons
from alerts.text import MAX_CAPTION, MAX_TEXT, clipped, units
from core.model.card import Card, Span
from core.queue.account import RowAccount
from core.wording import card as wording
from core.wording.card import CardStyle, Fields, Line

# The rest of a caption is kept for the time, the name of whoever approves, and the links.
_ROOM_FOR_WORDS = MAX_CAPTION - 350
_LONGEST_LINE = 300
# Telegram drops the links of a message past its hundredth.
_MOST_LINKS = 99


class CardLayout(NamedTuple):
    """A card as it is to be shown."""

    spans: Sequence[Span]
    buttons: Buttons
    shown: str
    news: str
    """This and `shown` are the hashes that a `Card` keeps."""


def joined_words(title: str, fields: Fields, *, may_be_apart: bool) -> str:
    """Return the words as one text, for a message of their own or else for the caption. The longest are cut first."""
    room = (MAX_TEXT if may_be_apart else _ROOM_FOR_WORDS) - units(title)
    texts = [f"{header}: {text}" if header else text for header, text in fields]
    if units("\n\n".join(texts)) <= room:
        return "\n\n".join(texts)
    last_line = [wording.WORDS_ARE_CUT] if may_be_apart else []
    room -= units("".join(last_line)) + 2 * len(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        texts[at] = clipped(texts[at], room // (len(texts) - done))
        room -= units(texts[at])
    return "\n\n".join([*texts, *last_line])


def has_words_apart(card: Card) -> bool:
    return units(card.title) + units(card.words) > _ROOM_FOR_WORDS


def words_apart(card: Card) -> list[Span]:
    return [*_title(card), Span(f"\n\n{card.words}")]


def lay_out(card: Card, news: Sequence[Line], to_come: Sequence[Line], buttons: Buttons) -> CardLayout:
    """Return the whole card. What doesn't fit is cut from the end, so the links never are."""
    words = wording.WORDS_ARE_ABOVE if has_words_apart(card) else card.words
    short = ([span._replace(text=clipped(span.text, _LONGEST_LINE)) for span in line] for line in to_come)
    lines = [*news, *short, *([[Span(card.remark)]] if card.remark else [])]
    spans = _title(card)
    if words:
        spans.append(Span(f"\n{words}"))
    if lines:
        spans += [Span("\n\n"), *_one_under_another(lines)]
    spans = _cut(spans, MAX_CAPTION if card.has_video else MAX_TEXT)
    asked = (card.title, card.words, buttons) if buttons else None
    return CardLayout(spans, buttons, _digest(spans, card.words, buttons), _digest(news, asked))


def list_of_releases(rows: Sequence[RowAccount], style: CardStyle) -> list[Span]:
    """Return one message with a line for each video, for as many as it can hold with their links."""
    lines: list[Line] = [[Span(wording.many_are_out(len(rows)), is_bold=True)]]
    room, links_left = MAX_TEXT - 100, _MOST_LINKS
    for shown, row in enumerate(rows):
        name = clipped(" ".join(row.name.split()), 60)
        line = [Span(f"{name} · "), *wording.links([lane for lane in row.lanes if lane.is_out], style)]
        room -= 1 + sum(units(span.text) for span in line)
        links_left -= sum(bool(span.link) for span in line)
        if room < 0 or links_left < 0:
            lines.append([Span(wording.the_rest_are_out_too(len(rows) - shown))])
            break
        lines.append(line)
    return _one_under_another(lines)


def _title(card: Card) -> list[Span]:
    title, line_break, topic = card.title.partition("\n")
    return [Span(title, is_bold=True), Span(line_break + topic)]


def _one_under_another(lines: Iterable[Line]) -> list[Span]:
    return [span for line in lines for span in (Span("\n"), *line)][1:]


def _cut(spans: Sequence[Span], room: int) -> list[Span]:
    kept = []
    for span in spans:
        kept.append(span._replace(text=clipped(span.text, room)))
        room -= units(kept[-1].text)
    return [span for span in kept if span.text]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
