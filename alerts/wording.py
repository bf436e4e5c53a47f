"""Laying out alerts and the weekly report as messages. They are plain text, so a user's text stays text."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from alerts.subjects import Buttons, Press
from alerts.text import MAX_CAPTION, MAX_TEXT, bulleted, fit, parts, units
from core.ledger.followups import Published
from core.model.alert import Alert, ButtonAction, Kind
from core.model.columns import Names
from core.wording import alerts as words
from core.wording import sources as source_words
from core.wording.alerts import PHRASES, Sections
from core.wording.common import row_name

_SINGLY = 3
"""More alerts of one kind than this make one summary."""
_LISTED = 15
_NEW_ROWS_LISTED = 25
_ROOM_FOR_A_REMARK = 200
# A video is slow to prepare and send, so it keeps no other alert waiting.
_APPROVALS = (Kind.APPROVAL, Kind.APPROVAL_DUE)


@dataclass(frozen=True)
class Wording:
    """What the words depend on, as the sheet was last read."""

    ledger: str = ""
    names: Names = field(default_factory=Names)
    number_of: Callable[[str], int | None] = lambda row_id: None
    proposal: Callable[[Alert], str | None] = lambda alert: ""
    """What an approval would let out, where and when. It gives None while the sheet can't tell."""
    buttons_work: bool = True

    def row(self, alert: Alert, longest: int = 200) -> str:
        topic = fit(alert.facts.get("topic", ""), longest)
        return row_name(topic, self.number_of(alert.row_id), alert.row_id) if alert.row_id else ""

    def button(self, label: str, action: ButtonAction, alert: Alert) -> tuple[str, str]:
        return label, Press(action, alert.id, self.ledger).data


@dataclass(frozen=True)
class Message:
    text: str
    alerts: Sequence[Alert]
    buttons: Buttons = ()
    before: Sequence[str] = ()
    """The words that don't fit under a video, which are sent first."""

    @property
    def is_preview(self) -> bool:
        return _is_preview(self.alerts[0])


def messages(alerts: Sequence[Alert], wording: Wording) -> Iterator[Message]:
    """Yield the messages for these alerts, kind by kind, with requests for approval last."""
    groups: dict[Kind, list[Alert]] = defaultdict(list)
    for alert in sorted(alerts, key=lambda alert: [alert.kind is kind for kind in reversed(_APPROVALS)]):
        groups[alert.kind].append(alert)
    for kind, group in groups.items():
        yield from filter(None, (_preview(alert, wording) for alert in group if _is_preview(alert)))
        rest = [alert for alert in group if not _is_preview(alert)]
        if kind is Kind.WEEKLY:
            yield from (Message(report(alert), [alert]) for alert in rest)
        elif kind in (Kind.ROWS_ADDED, Kind.IDEAS):
            starts = range(0, len(rest), _NEW_ROWS_LISTED)
            yield from (_new_rows(rest[at : at + _NEW_ROWS_LISTED], wording) for at in starts)
        elif len(rest) <= _SINGLY:
            yield from (_single(alert, wording, words.detail(alert)) for alert in rest)
        else:
            # Every release has its link. Of problems, the first few stand for the others.
            size = _LISTED if kind is Kind.RELEASED else len(rest)
            yield from (_summary(rest[at : at + size], wording) for at in range(0, len(rest), size))


def _is_preview(alert: Alert) -> bool:
    return alert.kind is Kind.APPROVAL and not alert.reminder


def _preview(alert: Alert, wording: Wording) -> Message | None:
    if (proposal := wording.proposal(alert)) is None:
        return None
    whole = _single(alert, wording, f"\n{proposal}\n")
    if units(whole.text) <= MAX_CAPTION - _ROOM_FOR_A_REMARK:
        return whole
    short = _single(alert, wording, words.WORDS_ARE_ABOVE)
    return Message(short.text, [alert], short.buttons, parts(f"{wording.row(alert)}\n\n{proposal}"))


def _single(alert: Alert, wording: Wording, detail: str) -> Message:
    title = words.headline(alert.kind, is_reminder=alert.reminder)
    if subject := _subject(alert, wording):
        title += f": {subject}"
    lines = [title, detail, words.what_to_do(alert.kind, wording.names, alert.row_id, alert.facts.get("lane"))]
    if alert.kind in _APPROVALS and not wording.buttons_work:
        lines.append(words.approve_at_a_terminal(alert.row_id))
    buttons = [wording.button(label, action, alert) for label, action in PHRASES[alert.kind].buttons]
    return Message(fit("\n".join(filter(None, lines))), [alert], buttons)


def _summary(alerts: Sequence[Alert], wording: Wording) -> Message:
    """Return one message for many alerts of one kind, with the first button of each of the first few."""
    kind = alerts[0].kind
    lines = [f"{fit(_subject(alert, wording, 50), 100)} {fit(words.detail(alert), 135)}".rstrip() for alert in alerts]
    buttons = [
        wording.button(f"{label}: {wording.row(alert, 24)}", action, alert)
        for alert in alerts[:_LISTED]
        for label, action in PHRASES[kind].buttons[:1]
    ]
    title = f"{words.headline(kind, is_reminder=all(alert.reminder for alert in alerts))} ({len(alerts)}):"
    text = "\n".join([title, *bulleted(lines, _LISTED), words.what_to_do(kind, wording.names)])
    return Message(fit(text.rstrip()), alerts, buttons)


def _new_rows(alerts: Sequence[Alert], wording: Wording) -> Message:
    """Return one message that lists rows which sources have added, with a button for each that is on hold."""
    kind, sources = alerts[0].kind, list(dict.fromkeys(alert.facts["source"] for alert in alerts))
    on_hold = [alert for alert in alerts if alert.facts["on_hold"]]
    advice = source_words.what_new_rows_wait_for(
        wording.names,
        on_hold=len(on_hold),
        of=len(alerts),
        are_ideas=kind is Kind.IDEAS,
        has_buttons=wording.buttons_work,
    )
    title = source_words.new_rows_title(PHRASES[kind].happened, sources, len(alerts))
    lines = bulleted([wording.row(alert, 100) for alert in alerts], len(alerts))
    buttons = [wording.button(fit(alert.facts["topic"], 60), ButtonAction.UNHOLD, alert) for alert in on_hold]
    return Message(fit("\n".join([title, *lines, advice])), alerts, buttons if wording.buttons_work else ())


def _subject(alert: Alert, wording: Wording, longest: int = 200) -> str:
    return " on ".join(filter(None, (wording.row(alert, longest), alert.facts.get("lane"))))


def weekly_alert(released: Sequence[Published], amiss: Sections, remarks: Sections, zone: tzinfo) -> Alert:
    """Return the weekly report: what went out and how it did, what is amiss, and what is only worth a mention."""
    best_first = sorted(released, key=lambda release: -(release.counts.views or 0))
    views = sum(release.counts.views or 0 for release in released)
    releases = [words.release(each.topic, each.lane, each.at.astimezone(zone), each.counts) for each in best_first]
    sections = {words.went_out(len(released), views): releases, **amiss, **remarks}
    filled = {title: list(lines) for title, lines in sections.items() if lines}
    return Alert(Kind.WEEKLY, {"sections": filled, "released": len(released), "all_well": not any(amiss.values())})


def report(alert: Alert) -> str:
    """Lay out the weekly report as one message. Each section has an equal share, so none can push another out."""
    sections: Sections = alert.facts["sections"]
    lines = [words.weekly_title(is_without_releases=alert.facts.get("released") == 0)]
    for title, items in sections.items():
        room = (MAX_TEXT - 100) // len(sections) - units(title) - 30
        shown = [fit(item, 240) for item in items[:_LISTED]]
        while len(shown) > 1 and units("\n- ".join(shown)) > room:
            shown.pop()
        lines += ["", f"{title}:", *bulleted(shown, _LISTED, of=len(items))]
    if alert.facts.get("all_well"):
        lines += ["", words.NOTHING_AMISS]
    return fit("\n".join(lines))
