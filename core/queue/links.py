"""What a `url` cell says, and what it should say once ours are in it. A `LANE_url` cell is read alike."""

import re
from collections.abc import Sequence

from core.model.lanes import LaneRules, Routing
from core.model.post_links import is_post
from core.model.records import Intent
from core.model.states import IntentState
from core.queue.facts import RowFacts

_LINK = re.compile(r"(?:https?://|www\.|youtu\.be/|youtube\.com/)\S+")
_NOTHING = ("", "n/a", "#n/a", "na", "no", "none", "tbd", "pending", "not yet")


def links_in(text: str) -> list[str]:
    return _LINK.findall(text)


def posts_in(text: str) -> list[str]:
    """Return the links to published videos. One to Drive or to an article is a source, and proves no release."""
    return [link for link in links_in(text) if is_post(link)]


def says_nothing(text: str) -> bool:
    return text.casefold().strip("-–—?.,; \n") in _NOTHING


def typed_by_a_person(text: str, intents: Sequence[Intent]) -> str:
    """Return the cell without this topic's own links, however they are spelled."""
    for intent in intents:
        if intent.state is IntentState.RELEASED:
            text = text.replace(intent.url, "").replace(_bare(intent.url), "") if intent.url else text
            text = " ".join(word for word in text.split() if not _has_id_of(word, intent))
    return "" if says_nothing(text) else text.strip()


def unexplained(text: str, intents: Sequence[Intent], routing: Routing) -> str:
    """Return what a person typed, less any link to a platform that the topic was sent to: that ends no other lane."""
    sent = [intent for intent in intents if intent.in_flight or intent.state is IntentState.RELEASED]
    words = typed_by_a_person(text, intents).split()
    return " ".join(word for word in words if not any(_owns(routing.serving(i.destination), word) for i in sent))


def given_link(row: RowFacts, intents: Sequence[Intent], routing: Routing, lane: LaneRules) -> str:
    """Return the link by which a person says that the post is out on this lane. In `url`, it must fit no other."""
    others = [routing.serving(each.destination) for each in intents if each.is_open]
    others = [other for other in others if other and other.destination != lane.destination]
    own_cell = row.lane_urls.get(lane.name)
    words = typed_by_a_person(own_cell.text, intents).split() if own_cell else []
    in_url = typed_by_a_person(row.url, intents).split()
    words += [word for word in in_url if not any(_owns(other, word) for other in others)]
    return next((word for word in words if _owns(lane, word)), "")


def _owns(lane: LaneRules | None, word: str) -> bool:
    return bool(lane and lane.owns_link and lane.owns_link(word))


def is_post_on(lane: LaneRules, link: str) -> bool:
    """Say whether a post's link leads to this lane's platform."""
    return _owns(lane, link) or (lane.youtube_channel is not None and is_post(link, "youtube"))


def with_our_links(text: str, intents: Sequence[Intent]) -> str:
    """Return the cell with the links added that it lacks. What is there stays."""
    for intent in intents:
        if intent.state is not IntentState.RELEASED or _bare(intent.url) in text:
            continue
        own = next((link for link in links_in(text) if _has_id_of(link, intent)), None)
        if own is None:
            text = intent.url if says_nothing(text) else f"{text} {intent.url}"
        elif not _has_id_of(intent.url, intent):  # The audit has kept another video in its place.
            text = text.replace(own, intent.url)
    return text


def _bare(link: str) -> str:
    return link.removeprefix("https://")


def _has_id_of(word: str, intent: Intent) -> bool:
    return intent.remote_id in re.split(r"[^\w-]+", word)
