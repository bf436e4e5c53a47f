"""From alerts to messages: what happened, to which row, and what to do. Plain text, so a user's text stays text."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from alerts.buttons import Action, Buttons, Press
from alerts.kinds import PHRASES
from alerts.text import MAX_CAPTION, bulleted, fit, parts, units
from alerts.watch import report
from core.model.alert import Alert, Kind
from core.model.columns import Column, Names, Status
from core.wording.common import row_name

_SINGLY = 3
"""More alerts of one kind than this make one summary."""
_LISTED = 15
_ROOM_FOR_A_REMARK = 200
# A video is slow to prepare and send, so it keeps no other alert waiting.
_LAST = (Kind.APPROVAL, Kind.APPROVAL_DUE)


@dataclass(frozen=True)
class Wording:
    """What the words depend on, as the sheet was last read."""

    ledger: str = ""
    names: Names = field(default_factory=Names)
    number_of: Callable[[str], int | None] = lambda row_id: None
    proposal: Callable[[Alert], str | None] = lambda alert: ""
    """For an approval: the words that would go out, where and when. None while the sheet can't tell."""
    buttons_work: bool = True

    def row(self, alert: Alert, longest: int = 200) -> str:
        topic = fit(alert.facts.get("topic", ""), longest)
        return row_name(topic, self.number_of(alert.row_id), alert.row_id) if alert.row_id else ""

    def button(self, label: str, action: Action, alert: Alert) -> tuple[str, str]:
        return label, Press(action, alert.id, self.ledger).data


@dataclass(frozen=True)
class Message:
    text: str
    alerts: Sequence[Alert]
    buttons: Buttons = ()
    before: Sequence[str] = ()
    """Sent first: words that don't fit under a video."""

    @property
    def is_preview(self) -> bool:
        return _is_preview(self.alerts[0])


def messages(alerts: Sequence[Alert], wording: Wording) -> Iterator[Message]:
    groups: dict[Kind, list[Alert]] = defaultdict(list)
    for alert in sorted(alerts, key=lambda alert: [alert.kind is kind for kind in reversed(_LAST)]):
        groups[alert.kind].append(alert)
    for kind, group in groups.items():
        yield from filter(None, (_preview(alert, wording) for alert in group if _is_preview(alert)))
        rest = [alert for alert in group if not _is_preview(alert)]
        if kind is Kind.WEEKLY:
            yield from (Message(report(alert), [alert]) for alert in rest)
        elif len(rest) <= _SINGLY:
            yield from (_single(alert, wording, _detail(alert)) for alert in rest)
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
    short = _single(alert, wording, "Its words are in the message above.")
    return Message(short.text, [alert], short.buttons, parts(f"{wording.row(alert)}\n\n{proposal}"))


def _single(alert: Alert, wording: Wording, detail: str) -> Message:
    phrases, subject = PHRASES[alert.kind], _subject(alert, wording)
    lane = f" --lane {shlex.quote(alert.facts['lane'])}" if "lane" in alert.facts else ""
    title = "Reminder. " * alert.reminder + phrases.happened + f": {subject}" * bool(subject)
    lines = [title, detail, _to_do(alert.kind, wording.names, shlex.quote(alert.row_id) + lane)]
    buttons = [wording.button(label, action, alert) for label, action in phrases.buttons]
    if alert.kind in _LAST and not wording.buttons_work:
        lines.append(f"Until the bot has an operator, approve it with `sheetcast approve {shlex.quote(alert.row_id)}`.")
    return Message(fit("\n".join(filter(None, lines))), [alert], buttons)


def _summary(alerts: Sequence[Alert], wording: Wording) -> Message:
    kind = alerts[0].kind
    lines = [f"{fit(_subject(a, wording, 50), 100)} {fit(_detail(a), 135)}".rstrip() for a in alerts]
    # The first buttons of the first few, each named for its row.
    buttons = [
        wording.button(f"{label}: {wording.row(alert, 24)}", action, alert)
        for alert in alerts[:_LISTED]
        for label, action in PHRASES[kind].buttons[:1]
    ]
    title = f"{'Reminder. ' * all(alert.reminder for alert in alerts)}{PHRASES[kind].happened} ({len(alerts)}):"
    text = "\n".join([title, *bulleted(lines, _LISTED), _to_do(kind, wording.names, "ROW_ID")])
    return Message(fit(text.rstrip()), alerts, buttons)


def _to_do(kind: Kind, names: Names, resolving: str) -> str:
    theirs = {ours.value: names[ours] for ours in (*Status, Column.STATUS)}
    tick = f" or tick {names[Column.APPROVED]} in the sheet" * (Column.APPROVED in names.headers)
    return PHRASES[kind].to_do.format(**theirs, or_tick=tick, resolve=f"sheetcast resolve {resolving}")


def _subject(alert: Alert, wording: Wording, longest: int = 200) -> str:
    return " on ".join(filter(None, (wording.row(alert, longest), alert.facts.get("lane"))))


def _detail(alert: Alert) -> str:
    if alert.kind is Kind.SLOTS_MISSED:
        count = alert.facts["count"]
        return f"{count} slot{'s' * (count != 1)} missed: {', '.join(alert.facts['slots'])}."
    reason = str(alert.facts.get("reason", ""))
    if due := alert.facts.get("due"):
        videos = "1 video" if due == 1 else f"{due:,} videos"
        return f"{reason}\nWhen it is mended, {videos} will go out at once."
    return reason
