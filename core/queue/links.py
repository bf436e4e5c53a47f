"""What a `url` cell says, and what it should say once ours are in it."""

import re
from collections.abc import Sequence

from core.model.records import Intent
from core.model.states import IntentState

_LINK = re.compile(r"(?:https?://|www\.|youtu\.be/|youtube\.com/)\S+")
_POST = re.compile(
    r"(?:https?://)?(?:[\w-]+\.)*"
    r"(?:youtube(?:-nocookie)?\.com/(?:\S*[?&]v=|shorts/|live/|embed/|video/)|(?:youtu\.be|fb\.watch|bsky\.app|twitch\.tv|"
    r"threads\.net|(?:tiktok|instagram|facebook|threads|vimeo|dailymotion|rumble|linkedin|pinterest|twitter|x)\.com)/)\S",
    re.IGNORECASE,
)
_NOTHING = ("", "n/a", "#n/a", "na", "no", "none", "tbd", "pending", "not yet")


def links_in(text: str) -> list[str]:
    return _LINK.findall(text)


def posts_in(text: str) -> list[str]:
    """Links to where videos are published. One to Drive or to an article is a source, and proves no release."""
    return [link for link in links_in(text) if _POST.match(link)]


def says_nothing(text: str) -> bool:
    return text.casefold().strip("-–—?.,; \n") in _NOTHING


def typed_by_a_person(text: str, intents: Sequence[Intent]) -> str:
    """The cell without this topic's own links, however they are spelled."""
    for intent in intents:
        if intent.state is IntentState.RELEASED:
            text = text.replace(intent.url, "") if intent.url else text
            text = " ".join(word for word in text.split() if not _names(word, intent))
    return "" if says_nothing(text) else text.strip()


def with_our_links(text: str, intents: Sequence[Intent]) -> str:
    """What is there stays, and the links that it lacks are added."""
    for intent in intents:
        if intent.state is not IntentState.RELEASED or intent.url in text:
            continue
        if not (own := next((link for link in links_in(text) if _names(link, intent)), None)):
            text = intent.url if says_nothing(text) else f"{text} {intent.url}"
        elif not _names(intent.url, intent):  # The audit has kept another video in its place.
            text = text.replace(own, intent.url)
    return text


def _names(word: str, intent: Intent) -> bool:
    return intent.remote_id in re.split(r"[^\w-]+", word)
