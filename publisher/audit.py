"""Looking at what is out: comparing a channel with the ledger, and counting views. Nothing here deletes a video."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from core.clock import retry
from core.ledger import Ledger
from core.ledger.followups import LATEST
from core.ledger.memos import Memo, Moment
from core.model.alert import Kind
from core.model.columns import Column
from core.model.failures import Failure, Invalid
from core.model.posted import on_platform
from core.model.records import Binding, Intent
from core.model.states import IntentState, TopicState
from core.wording import delivery as wording
from publisher.context import ConfiguredLane, PublisherContext, one_per_destination, ref_of
from publisher.lanes.base import Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Auditable, Countable, Editable
from publisher.reconcile import add_alert
from publisher.repair import resolve_by_drop

log = logging.getLogger("sheetcast")
_SETTLED = Memo[dict[str, str]]("settled duplicates", {})
"""The id of the video that was kept, for each duplicate that `audit --fix` has dealt with."""
_COUNTED = Moment("counted {}", None)
_SUBTITLES_TAKE = timedelta(hours=1)
_IN_ONE_CALL = 50
_RETITLED = "[duplicate] "


@dataclass(frozen=True)
class Duplicate:
    """The ids of two videos that seem to be the same, and what they have in common."""

    keep: str
    extra: str
    title: str
    why: str


@dataclass(frozen=True)
class Remark:
    """A video that the audit has something to say about."""

    id: str
    title: str
    row_id: str = ""
    detail: str = ""


@dataclass
class AuditReport:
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


def auditable(lanes: Iterable[ConfiguredLane]) -> list[ConfiguredLane]:
    """Return one lane for each account that can list what it holds."""
    return [lane for lane in one_per_destination(lanes) if isinstance(lane.adapter, Auditable)]


def audit(context: PublisherContext, lane: ConfiguredLane) -> AuditReport:
    return compare_with_ledger(context.ledger, lane, videos_on(context, lane))


def videos_on(context: PublisherContext, lane: ConfiguredLane) -> list[RemoteStatus]:
    """Return the account's videos, oldest first. Ours are asked for by id too, since the listing lags."""
    account, intents = _account(context, lane), context.ledger.intents.ever_on(lane.destination)
    released = [intent.remote_id for intent in intents if intent.state is IntentState.RELEASED and intent.remote_id]
    settled: dict[str, str] = context.ledger.memos.get(_SETTLED)
    return retry(lambda: account.everything([*released, *settled.values()]), context.clock)


def compare_with_ledger(ledger: Ledger, lane: ConfiguredLane, videos: Sequence[RemoteStatus]) -> AuditReport:
    return compare(lane.name, videos, ledger.intents.ever_on(lane.destination), ledger.memos.get(_SETTLED))


def compare(
    lane: str, videos: Sequence[RemoteStatus], intents: Sequence[Intent], settled: Mapping[str, str]
) -> AuditReport:
    """Compare an account's videos, oldest first, with its intents. `settled` is the value of `_SETTLED`."""
    found, by_id = AuditReport(lane, len(videos)), {video.id: video for video in videos}
    known = {intent.remote_id: intent for intent in intents if intent.remote_id}
    fixed = {extra: kept for extra, kept in settled.items() if _shows_fix(by_id.get(extra))}
    for remote_id, intent in known.items():
        if intent.state is IntentState.RELEASED and not intent.deleted_on_purpose:
            _compare_one(found, intent, fixed.get(remote_id, remote_id), by_id)
    accounted = {*known, *fixed, *(kept for extra, kept in fixed.items() if extra in known)}
    found.unknown = [Remark(video.id, video.metadata["title"]) for video in videos if video.id not in accounted]
    found.duplicates = _duplicates(v for v in videos if v.id not in fixed and not _is_leftover(v, known.get(v.id)))
    return found


def _is_private(video: RemoteStatus) -> bool:
    return bool(video.metadata["privacy"] == "private")


def _shows_fix(extra: RemoteStatus | None) -> bool:
    return extra is None or _is_private(extra) or extra.metadata["title"].startswith(_RETITLED)


def _is_leftover(video: RemoteStatus, intent: Intent | None) -> bool:
    """Say whether a video is left from an attempt that was refused or given up, and so will never be seen."""
    given_up = intent is not None and not intent.is_open and intent.state is not IntentState.RELEASED
    return video.stage is Stage.REJECTED or (given_up and _is_private(video))


def _duplicates(videos: Iterable[RemoteStatus]) -> list[Duplicate]:
    groups: dict[tuple[str, ...], list[RemoteStatus]] = defaultdict(list)
    for video in videos:
        if video.marker:
            groups["the same marker", video.marker].append(video)
        groups["the same title and description", video.metadata["title"], video.metadata["description"]].append(video)
    extras: dict[str, Duplicate] = {}
    for (why, *_), group in groups.items():
        # The older is kept, unless it is private: hiding the only one that people can see would help nobody.
        keep = next((video for video in group if not _is_private(video)), group[0])
        for video in group:
            if video is not keep:
                extras.setdefault(video.id, Duplicate(keep.id, video.id, video.metadata["title"], why))
    return list(extras.values())


def _compare_one(found: AuditReport, intent: Intent, remote_id: str, videos: Mapping[str, RemoteStatus]) -> None:
    """Add to the report what has become of one released video, or of the one that was kept in its place."""
    video, title = videos.get(remote_id), intent.metadata_seen.get("title", "")
    if video is None or video.stage is Stage.REJECTED:
        found.missing.append(Remark(remote_id, title, intent.row_id, video.detail if video else ""))
        return
    changed = [name for name, value in intent.metadata_seen.items() if video.metadata.get(name) != value]
    if "privacy" in changed and _is_private(video):
        changed.remove("privacy")
        found.private.append(Remark(remote_id, title, intent.row_id))
    if changed and remote_id == intent.remote_id:
        found.drifted.append(Remark(remote_id, title, intent.row_id, ", ".join(changed)))


def fix(context: PublisherContext, lane: ConfiguredLane, pair: Duplicate, *, retitle: bool) -> None:
    """Hide or retitle the extra video. Call this only once a person has confirmed it."""
    account, ledger = _account(context, lane), context.ledger
    title, kept = _RETITLED + pair.title, lane.look(Ref(pair.keep), context.clock)
    # Noted first: it counts only once the channel shows the change, and a crash must not leave it unexplained.
    with ledger.transaction():
        ledger.memos.put(_SETTLED, ledger.memos.get(_SETTLED) | {pair.extra: pair.keep})
        if owner := ledger.intents.owner_of(lane.destination, pair.extra):
            _set_own_aside(ledger, lane, owner, pair, kept.url)
    retry(lambda: account.retitle(pair.extra, title) if retitle else account.hide(pair.extra), context.clock)
    if owner:
        context.sheet.sync()


def _set_own_aside(ledger: Ledger, lane: ConfiguredLane, row_id: str, pair: Duplicate, link: str) -> None:
    """Keep an extra that is a row's own video from going out later, and link the row to the one that stays."""
    why = f"The audit set {pair.extra} aside as a duplicate of {pair.keep}."
    topic = ledger.topics.get(row_id, lock=True)
    (intent,) = (each for each in ledger.intents.of([row_id]) if each.destination == lane.destination)
    if intent.is_open:
        resolve_by_drop(ledger, lane.destination, row_id, why)
    # While other lanes are open the link stays: one in the sheet that the ledger doesn't know would close the row.
    elif intent.state is IntentState.RELEASED and topic and topic.state is TopicState.DONE:
        with ledger.handover.holding(intent) as held:
            ledger.intents.amend(held, why, url=link)
        ledger.topics.mark_not_shown([row_id])
    else:
        ledger.history.add(row_id, why, lane=lane.name)


def _account(context: PublisherContext, lane: ConfiguredLane) -> Auditable:
    adapter = lane.signed_in(context.clock)
    assert isinstance(adapter, Auditable)
    return adapter


def look_back(context: PublisherContext, lanes: Sequence[ConfiguredLane], *, only_if_due: bool = False) -> bool:
    """Count the views of recent releases, and check their subtitles. Return whether there was any to look at.

    With `only_if_due` that is done once a day for each account. No failure stops the other accounts.
    """
    ledger, now, has_looked = context.ledger, context.clock.now(), False
    for lane in one_per_destination(lanes):
        last = ledger.memos.get(_COUNTED, lane.destination)
        if only_if_due and last and abs(now - last) < timedelta(days=1):
            continue
        ledger.memos.put(_COUNTED, now, lane.destination)
        binding = ledger.memos.binding()
        if binding is None or (only_if_due and last is None):
            continue
        released = ledger.intents.latest_released(lane.destination, LATEST)
        has_looked |= bool(released)
        try:
            for start in range(0, len(released), _IN_ONE_CALL):
                _count(context, lane, binding, released[start : start + _IN_ONE_CALL])
            for intent in released:
                if (last or now) < intent.changed_at + _SUBTITLES_TAKE <= now:
                    _check_subtitles(context, lane, binding, intent)
        except Exception as failure:
            is_unforeseen = not isinstance(failure, Failure)
            log.warning("The views on %s were not counted. %s", lane.name, failure, exc_info=is_unforeseen)
    return has_looked


def _count(context: PublisherContext, lane: ConfiguredLane, binding: Binding, batch: Sequence[Intent]) -> None:
    if isinstance(lane.adapter, Countable):
        lane.signed_in(context.clock)
        found = retry(partial(lane.adapter.counts, [ref_of(binding, intent) for intent in batch]), context.clock)
        context.ledger.followups.record_counts(batch, found)


def _check_subtitles(context: PublisherContext, lane: ConfiguredLane, binding: Binding, intent: Intent) -> None:
    topic = context.ledger.topics.get(intent.row_id)
    has_rendered_ones = bool(topic and topic.render and topic.render.subtitles)
    has_some = has_rendered_ones or on_platform(intent).get(Column.SUBTITLES)
    if has_some and isinstance(lane.adapter, Editable):
        lane.signed_in(context.clock)
        try:
            retry(partial(lane.adapter.check_subtitles, ref_of(binding, intent)), context.clock)
        except Invalid as refusal:
            add_alert(context.ledger, Kind.EXTRA_REFUSED, intent, wording.subtitles_failed(refusal))
