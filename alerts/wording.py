"""Laying out alerts as messages. They are plain text, so a user's text stays text."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from alerts.subjects import Buttons, Press
from alerts.text import MAX_TEXT, bulleted, fit, parts, units
from core.model.alert import Alert, ButtonAction, Kind
from core.model.columns import Names
from core.wording import alerts as words
from core.wording import sources as source_words
from core.wording.alerts import PHRASES
from core.wording.common import row_name
from core.wording.weekly import Sections

_SINGLY = 3
"""More alerts of one kind than this make one summary."""
_LISTED = 15
_NEW_ROWS_LISTED = 25


@dataclass(frozen=True)
class Wording:
    """What the words depend on, as the sheet was last read."""

    ledger: str = ""
    names: Names = field(default_factory=Names)
    number_of: Callable[[str], int | None] = lambda row_id: None
    buttons_work: bool = True
    has_ideas: bool = False
    """Whether there is a source that `/ideas` would ask."""

    def row(self, alert: Alert, longest: int = 200) -> str:
        topic = fit(alert.facts.get("topic", ""), longest)
        return row_name(topic, self.number_of(alert.row_id), alert.row_id) if alert.row_id else ""

    def advice(self, kind: Kind, row_id: str = words.ANY_ROW_ID, lane: str | None = None) -> str:
        return words.what_to_do(
            kind, self.names, row_id, lane, buttons_work=self.buttons_work, has_ideas=self.has_ideas
        )

    def button(self, label: str, action: ButtonAction, alert: Alert) -> tuple[str, str]:
        return label, Press(action, alert.id, self.ledger).data


@dataclass(frozen=True)
class Message:
    text: str
    alerts: Sequence[Alert]
    buttons: Buttons = ()
    continued: Sequence[str] = ()
    """The rest of a text that is too long for one message."""


def messages(alerts: Sequence[Alert], wording: Wording) -> Iterator[Message]:
    """Yield the messages for these alerts, kind by kind."""
    groups: dict[Kind, list[Alert]] = defaultdict(list)
    for alert in alerts:
        groups[alert.kind].append(alert)
    for kind, group in groups.items():
        if kind in (Kind.WEEKLY, Kind.CHORES):
            yield from map(_weekly, group)
        elif kind in (Kind.ROWS_ADDED, Kind.IDEAS):
            starts = range(0, len(group), _NEW_ROWS_LISTED)
            yield from (_new_rows(group[at : at + _NEW_ROWS_LISTED], wording) for at in starts)
        elif len(group) <= (1 if kind is Kind.APPROVAL else _SINGLY):  # Each has its card, so one list will do.
            yield from (_single(alert, wording, words.detail(alert)) for alert in group)
        else:
            yield _summary(group, wording)


def _single(alert: Alert, wording: Wording, detail: str) -> Message:
    title = words.headline(alert.kind, is_reminder=alert.reminder)
    if subject := _subject(alert, wording):
        title += f": {subject}"
    lines = [title, detail, wording.advice(alert.kind, alert.row_id, alert.facts.get("lane"))]
    buttons = [wording.button(label, action, alert) for label, action in PHRASES[alert.kind].buttons]
    return Message(fit("\n".join(filter(None, lines))), [alert], buttons)


def _summary(alerts: Sequence[Alert], wording: Wording) -> Message:
    """Return one message for many alerts of one kind, with the first button of each of the first few."""
    kind = alerts[0].kind
    advice = wording.advice(kind)
    lines = [_summary_line(alert, wording, needs_its_id=words.ANY_ROW_ID in advice) for alert in alerts]
    buttons = [
        wording.button(f"{label}: {wording.row(alert, 24)}", action, alert)
        for alert in alerts[:_LISTED]
        for label, action in PHRASES[kind].buttons[:1]
    ]
    title = f"{words.headline(kind, is_reminder=all(alert.reminder for alert in alerts))} ({len(alerts)}):"
    text = "\n".join([title, *bulleted(lines, _LISTED), advice])
    return Message(fit(text.rstrip()), alerts, buttons)


def _summary_line(alert: Alert, wording: Wording, *, needs_its_id: bool) -> str:
    subject = fit(_subject(alert, wording, 50), 100)
    if needs_its_id and alert.row_id and wording.number_of(alert.row_id) is None:
        subject += f" ({words.id_to_use(alert.row_id)})"  # There is no row in which to look it up.
    return ": ".join(filter(None, (subject, fit(words.detail(alert), 135))))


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
    if replaced := [alert.facts["replaced_file"] for alert in alerts if "replaced_file" in alert.facts]:
        advice = f"{source_words.files_were_replaced(wording.names, replaced)}\n{advice}"
    title = source_words.new_rows_title(PHRASES[kind].happened, sources, len(alerts))
    lines = bulleted([wording.row(alert, 100) for alert in alerts], len(alerts))
    buttons = [wording.button(fit(alert.facts["topic"], 60), ButtonAction.UNHOLD, alert) for alert in on_hold]
    return Message(fit("\n".join([title, *lines, advice])), alerts, buttons if wording.buttons_work else ())


def _subject(alert: Alert, wording: Wording, longest: int = 200) -> str:
    return " on ".join(filter(None, (wording.row(alert, longest), alert.facts.get("lane"))))


def _weekly(alert: Alert) -> Message:
    """Return the report whole, however long, or else the chores. Version 0.2.0 stored both as one set of sections."""
    if "sections" in alert.facts:
        return Message(chores(alert.facts["sections"]), [alert])
    first, *rest = parts(alert.facts["text"])
    return Message(first, [alert], continued=rest)


def chores(sections: Sections) -> str:
    """Lay out the week's chores as one message. Each section has an equal share, so none can push another out."""
    lines = [PHRASES[Kind.CHORES].happened]
    for title, items in sections.items():
        room = (MAX_TEXT - 100) // len(sections) - units(title) - 30
        shown = [fit(item, 240) for item in items[:_LISTED]]
        while len(shown) > 1 and units("\n- ".join(shown)) > room:
            shown.pop()
        lines += ["", f"{title}:", *bulleted(shown, _LISTED, of=len(items))]
    return fit("\n".join(lines))
