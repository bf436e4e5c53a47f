"""Comparing a channel with the ledger. Nothing here ever deletes a video."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from core.clock import retry
from core.model.records import Intent
from core.model.states import IntentState
from publisher.lanes.base import Stage, Standing
from publisher.lanes.youtube.rules import MAX_TITLE
from publisher.lanes.youtube.settings import YouTubeSettings
from publisher.route import Route, Workshop

if TYPE_CHECKING:
    from publisher.lanes.youtube.lane import YouTubeLane

_SETTLED = "settled duplicates"
_RETITLED = "[duplicate] "


@dataclass(frozen=True)
class Duplicate:
    keep: str
    extra: str
    title: str
    why: str


@dataclass(frozen=True)
class Remark:
    id: str
    title: str
    row_id: str = ""
    detail: str = ""


@dataclass
class Findings:
    lane: str
    videos: int = 0
    duplicates: list[Duplicate] = field(default_factory=list)
    missing: list[Remark] = field(default_factory=list)
    private: list[Remark] = field(default_factory=list)
    drifted: list[Remark] = field(default_factory=list)
    unknown: list[Remark] = field(default_factory=list)

    @property
    def is_bad(self) -> bool:
        return bool(self.duplicates or self.missing)


def can_audit(route: Route) -> bool:
    return isinstance(route.settings, YouTubeSettings)


def audit(shop: Workshop, route: Route) -> Findings:
    lane, intents = _youtube(shop, route), shop.ledger.intents.ever_on(route.destination)
    released = [intent.remote_id for intent in intents if intent.state is IntentState.RELEASED and intent.remote_id]
    videos = retry(lambda: lane.everything(released), shop.clock)
    return compare(route.name, videos, intents, shop.ledger.memos.get(_SETTLED, []))


def compare(lane: str, videos: Sequence[Standing], intents: Sequence[Intent], settled: Collection[str]) -> Findings:
    """Pure. `videos` are oldest first; `settled` are the extras that a person has had hidden or retitled."""
    found, by_id = Findings(lane, len(videos)), {video.id: video for video in videos}
    known = {intent.remote_id: intent for intent in intents if intent.remote_id}
    for remote_id, intent in known.items():
        if intent.state is IntentState.RELEASED and remote_id not in settled:
            _compare_one(found, intent, by_id.get(remote_id))
    found.unknown = [Remark(video.id, video.metadata["title"]) for video in videos if video.id not in known]

    def counts(video: Standing) -> bool:
        hidden, intent = video.metadata["privacy"] == "private", known.get(video.id)
        given_up = intent is not None and not intent.is_open and intent.state is not IntentState.RELEASED
        dealt_with = video.id in settled and (hidden or video.metadata["title"].startswith(_RETITLED))
        return video.stage is not Stage.REJECTED and not dealt_with and not (hidden and given_up)

    groups: dict[tuple[str, ...], list[Standing]] = defaultdict(list)
    for video in filter(counts, videos):
        if video.marker:
            groups["the same marker", video.marker].append(video)
        groups["the same title and description", video.metadata["title"], video.metadata["description"]].append(video)
    extras: dict[str, Duplicate] = {}
    for (why, *_), group in groups.items():
        # The older is kept, unless it is private: hiding the only one that people can see would help nobody.
        keep = next((video for video in group if video.metadata["privacy"] != "private"), group[0])
        for video in group:
            if video is not keep:
                extras.setdefault(video.id, Duplicate(keep.id, video.id, video.metadata["title"], why))
    found.duplicates = list(extras.values())
    return found


def _compare_one(found: Findings, intent: Intent, video: Standing | None) -> None:
    remote_id, title = intent.remote_id or "", intent.sent.get("title", "")
    if video is None or video.stage is Stage.REJECTED:
        found.missing.append(Remark(remote_id, title, intent.row_id, video.detail if video else ""))
        return
    changed = [name for name, value in intent.sent.items() if video.metadata.get(name) != value]
    if "privacy" in changed and video.metadata["privacy"] == "private":
        changed.remove("privacy")
        found.private.append(Remark(remote_id, title, intent.row_id))
    if changed:
        found.drifted.append(Remark(remote_id, title, intent.row_id, ", ".join(changed)))


def fix(shop: Workshop, route: Route, pair: Duplicate, *, retitle: bool) -> None:
    """Only once a person has confirmed it."""
    lane, ledger = _youtube(shop, route), shop.ledger
    title = (_RETITLED + pair.title)[:MAX_TITLE]
    # Noted first: it counts only once the channel shows the change, and a crash must not leave it unexplained.
    with ledger.transaction():
        ledger.memos.put(_SETTLED, [*ledger.memos.get(_SETTLED, []), pair.extra])
    retry(lambda: lane.retitle(pair.extra, title) if retitle else lane.hide(pair.extra), shop.clock)
    if owner := ledger.intents.owner_of(route.destination, pair.extra):
        ledger.history.add(owner, f"The audit set {pair.extra} aside as a duplicate of {pair.keep}.", lane=route.name)


def _youtube(shop: Workshop, route: Route) -> "YouTubeLane":
    return cast("YouTubeLane", route.lane(shop.clock))
