"""What the weekly watch finds on the channels, in sections with titles. `audit` prints them with the videos' ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.ledger.memos import SET_UP_AT, Memo
from core.model.columns import Column
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.states import IntentState
from core.model.text import plain_word
from core.wording import weekly as wording
from core.wording.common import row_name
from core.wording.weekly import Sections
from publisher.audit import AuditReport, Remark, auditable, compare_with_ledger, videos_on
from publisher.context import ConfiguredLane
from publisher.lanes.base import RemoteStatus, Stage
from sheetcast.wiring import App
from sheets.cells.columns import LaneUrl
from sheets.cells.rows import Row, Sheet

TOLD_UNKNOWN = Memo[dict[str, list[str]]]("unknown videos", {})
"""The ids of the unknown videos that a report has named, by destination."""


@dataclass
class ChannelFindings:
    amiss: Sections = field(default_factory=dict)
    remarks: Sections = field(default_factory=dict)
    """The unknown videos that no report has named yet. A channel's past would otherwise fill every one."""
    unknown: dict[str, list[str]] = field(default_factory=dict)
    """The next value of `TOLD_UNKNOWN`."""


def on_the_channels(app: App, sheet: Sheet) -> ChannelFindings:
    """Compare each account that can list its videos with the ledger, and with the sheet's rows."""
    findings, told = ChannelFindings(), app.ledger.memos.get(TOLD_UNKNOWN)
    for lane in auditable(app.lanes.values()):
        try:
            videos = videos_on(app.publisher, lane)
            report = compare_with_ledger(app.ledger, lane, videos)
            namesakes = _namesakes(app, sheet, _new_from_elsewhere(app, sheet, videos, report))
        except (Transient, Wait, NeedsPerson, Misconfigured) as failure:
            findings.amiss[wording.audit_failed(lane.name)] = [str(failure)]
            continue
        findings.unknown[lane.destination] = [video.id for video in report.unknown]
        left_out = {*told.get(lane.destination, ()), *(video.id for video, _ in namesakes)}
        report.unknown = [video for video in report.unknown if video.id not in left_out]
        for title, line in _in_words(app, sheet, lane, namesakes):
            findings.amiss.setdefault(title, []).append(line)
        findings.amiss |= amiss(report, with_ids=False)
        findings.remarks |= not_ours(report, with_ids=False)
    return findings


def _new_from_elsewhere(
    app: App, sheet: Sheet, videos: Sequence[RemoteStatus], report: AuditReport
) -> list[RemoteStatus]:
    """Return the videos that sheetcast did not upload, and that have appeared since it was set up."""
    binding, set_up_at = app.ledger.memos.binding(), app.ledger.memos.get(SET_UP_AT)
    if not (report.unknown and binding and set_up_at):
        return []
    our_markers = {binding.marker(row_id) for row_id in sheet.by_id}
    # A rebuilt ledger is younger than the setup, which was before our first video at the latest.
    since = min([set_up_at, *(video.at for video in videos if video.at and video.marker in our_markers)])
    since = since.replace(microsecond=0)  # A platform gives whole seconds.
    unknown = {video.id for video in report.unknown}
    foreign = (video for video in videos if video.id in unknown and video.marker not in our_markers)
    return [video for video in foreign if video.at and video.at >= since and video.stage is not Stage.REJECTED]


def _namesakes(app: App, sheet: Sheet, videos: Sequence[RemoteStatus]) -> list[tuple[RemoteStatus, Row]]:
    """Pair each video that has a row's title or topic with that row, unless its link is in the sheet."""
    if not videos:
        return []
    rows: dict[str, list[Row]] = {plain_word(video.metadata["title"]): [] for video in videos}
    for row in sheet.rows:
        for name in {plain_word(row.topic), plain_word(sheet.text(row, Column.TITLE))}:
            if name and name in rows:
                rows[name].append(row)
    session, named = app.sheet.session, [row for same_name in rows.values() for row in same_name]
    if named and session.table.live:  # A link may be behind a label.
        session.with_retries(lambda: session.read_details(sheet, sorted(named)))
    columns: list[Column | LaneUrl] = [Column.URL, *sheet.layout.lane_urls]
    links = " ".join(sheet.cells.link(row, column) for row in sheet.rows for column in columns) if named else ""
    pairs = ((video, rows[plain_word(video.metadata["title"])]) for video in videos)
    return [(video, same_name[0]) for video, same_name in pairs if same_name and video.id not in links]


def _in_words(
    app: App, sheet: Sheet, lane: ConfiguredLane, namesakes: Sequence[tuple[RemoteStatus, Row]]
) -> Iterator[tuple[str, str]]:
    """Yield a section's title and a line for each. The advice depends on whether our own video is out."""
    intents = app.ledger.intents.of([row.id for _, row in namesakes])
    here = (intent for intent in intents if intent.destination == lane.destination)
    out = {intent.row_id for intent in here if intent.state is IntentState.RELEASED}
    for video, row in namesakes:
        title = wording.namesakes(lane.name, sheet.names, is_out=row.id in out)
        yield title, f"{row_name(row.topic[:80], row.at + 1, row.id)}: {video.url or video.id}"


def amiss(report: AuditReport, *, with_ids: bool = True) -> Sections:
    if with_ids:
        duplicates = [wording.duplicate(d.title, d.extra, d.why, d.keep) for d in report.duplicates]
    else:
        duplicates = [wording.is_there_twice(duplicate.title) for duplicate in report.duplicates]
    sections = {
        wording.DUPLICATES: duplicates,
        wording.MISSING: _lines(report.missing, with_ids),
        wording.NOW_PRIVATE: _lines(report.private, with_ids),
        wording.CHANGED: _lines(report.drifted, with_ids),
    }
    return {title.format(lane=report.lane): lines for title, lines in sections.items() if lines}


def not_ours(report: AuditReport, *, with_ids: bool = True) -> Sections:
    """Return the section on a channel's other videos, which are worth a mention and are nothing amiss."""
    return {wording.NOT_OURS.format(lane=report.lane): _lines(report.unknown, with_ids)} if report.unknown else {}


def _lines(videos: Sequence[Remark], with_ids: bool) -> list[str]:
    if with_ids:
        return [wording.video(video.title, video.id, video.row_id, video.detail) for video in videos]
    return [wording.video_by_its_title(video.title or video.id, video.detail) for video in videos]
