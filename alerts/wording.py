"""The words of each alert: what happened, to which row, and what to do. Plain text, so a user's text stays text."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.model.alert import Alert, Kind

MAX_TEXT = 4000
"""UTF-16 units; Telegram takes 4,096."""
_SINGLY = 3
"""More alerts of one kind than this make one summary."""
_LISTED = 15


class Button(StrEnum):
    """What a button does. Its data is the action and the alert's id."""

    UNCLAIM = "release"
    REDO = "redo"
    KEEP = "keep"
    APPROVE = "approve"
    ASK_RETRY = "retry?"
    RETRY = "retry"
    ASK_DROP = "drop?"
    DROP = "drop"
    CONFIRM = "confirm"


Buttons = Sequence[tuple[str, str]]
"""Labels and their data."""


@dataclass(frozen=True)
class Message:
    text: str
    alerts: Sequence[Alert]
    buttons: Buttons = ()


@dataclass(frozen=True)
class _Words:
    happened: str
    to_do: str
    buttons: Sequence[tuple[str, Button]] = ()


_RESOLVE = (("Send again", Button.ASK_RETRY), ("Drop", Button.ASK_DROP))
_WORDS = {
    Kind.RENDER_FAILED: _Words("The render failed", "The row is back in the queue, and keeps its place."),
    Kind.TOPIC_FAILED: _Words(
        "The render failed three times", "Mend the cause, then type redo in the status cell.", [("Redo", Button.REDO)]
    ),
    Kind.RENDER_OUTAGE: _Words("Rendering has stopped", "No topic is lost. Mend the cause; every pass tries again."),
    Kind.QUEUE_LOW: _Words("Fewer than three days of topics are left", "Add topics to the sheet, or send /add TOPIC."),
    Kind.QUEUE_EMPTY: _Words("Queue empty: no topic is left to claim", "Add topics to the sheet, or send /add TOPIC."),
    Kind.ROW_HELD: _Words("Held in the sheet", "It goes ahead once corrected; other rows go on."),
    Kind.APPROVAL: _Words(
        "Ready for approval",
        "Tick approved in the sheet or run `sheetcast approve {row}`; or type redo in the status cell.",
        [("Approve", Button.APPROVE), ("Redo", Button.REDO)],
    ),
    Kind.UNCERTAIN: _Words(
        "It may or may not have arrived",
        "sheetcast keeps looking for it, and won't send it again by itself. Other topics go on. If you are sure that "
        "it is not there, private posts and drafts included, press Send again. Drop gives it up. "
        "At a terminal: `{resolve} --id LINK` if it is there, else `{resolve} --retry` or `--drop`.",
        _RESOLVE,
    ),
    Kind.REFUSED: _Words(
        "Refused",
        "Type redo in the status cell to render and send it anew, or keep to try it again as it is.",
        [("Redo", Button.REDO), ("Keep", Button.KEEP)],
    ),
    Kind.STALLED: _Words(
        "Not going through",
        "sheetcast keeps trying, and other topics go on. If someone deleted it from the platform, press Send again. "
        "Drop gives it up. At a terminal: `{resolve} --retry` or `--drop`.",
        _RESOLVE,
    ),
    Kind.EXTRA_REFUSED: _Words(
        "Going out without an extra", "Once it is out, correct the cell and type update in the status cell."
    ),
    Kind.NOT_UPDATED: _Words(
        "Not everything is updated", "Where a cell was refused, correct it and type update in the status cell again."
    ),
    Kind.SECOND_ID: _Words(
        "An attempt that was given up has arrived after all",
        "sheetcast won't release that copy. Open it, and remove it if people can see it twice.",
    ),
    Kind.SLOTS_MISSED: _Words("Missed", "Missed slots are not made up. /publish releases one now; /status says why."),
    Kind.LANE_WAITING: _Words("Waiting for a quota or limit", "No row fails, and the lane resumes by itself."),
    Kind.LANE_STOPPED: _Words(
        "The lane has stopped", "Its items wait, and go on once this is mended. Other lanes go on."
    ),
    Kind.SHEET_TROUBLE: _Words(
        "The sheet can't be used", "Nothing new is claimed or released until it can. Nothing is lost."
    ),
    Kind.CONFIRM: _Words(
        "Should these go out? It looks like an accident in the sheet",
        "If it was one, undo it (File > Version history) and nothing more is needed. Other rows go on. "
        "To publish all of these, press the button "
        "or run `sheetcast confirm`.",
        [("Publish them", Button.CONFIRM)],
    ),
    Kind.SHEET_RESTORED: _Words(
        "An older version of the sheet has been restored",
        "Nothing will go out twice. Check what the waiting rows say, and type in any that are missing.",
    ),
    Kind.ABOVE_HEADER: _Words(
        "Some rows are not being read", "If they are topics, drag the header back to the top. A title needs nothing."
    ),
    Kind.WRONG_CLOCK: _Words(
        "The clock has gone backwards",
        "If it was ahead and is right now, nothing is needed, though a slot in the next day may count as filled. "
        "If it is wrong now, set it.",
    ),
    Kind.UNFORESEEN: _Words(
        "Something unexpected went wrong", "Nothing is lost, and the next pass tries again. If it lasts, report it."
    ),
    Kind.STUCK_CLAIM: _Words(
        "Claimed, but never rendered",
        "If nobody is working on it and it has not gone out, type unused in the status cell.",
        [("Release the claim", Button.UNCLAIM)],
    ),
}


def messages(alerts: Sequence[Alert]) -> Iterator[Message]:
    groups: dict[Kind, list[Alert]] = defaultdict(list)
    for alert in alerts:
        groups[alert.kind].append(alert)
    for kind, group in groups.items():
        # An approval can only be given from its own message.
        alone = [
            a
            for a in group
            if len(group) <= _SINGLY or kind is Kind.WEEKLY or (kind is Kind.APPROVAL and not a.reminder)
        ]
        yield from map(_single, alone)
        if rest := [alert for alert in group if alert not in alone]:
            yield _summary(rest)


def headline(alert: Alert) -> str:
    return " ".join(filter(None, (f"{_WORDS[alert.kind].happened}{_subject(alert, ': ')}.", _detail(alert))))


def button(label: str, action: Button, alert: Alert) -> tuple[str, str]:
    return label, f"{action}:{alert.id}"


def fit(text: str, limit: int = MAX_TEXT) -> str:
    """Cut from the middle, since the row comes first and the advice last."""
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= 2 * limit:
        return units.decode("utf-16-le")
    half = (limit // 2 - 3) * 2
    return " ... ".join(part.decode("utf-16-le", errors="ignore") for part in (units[:half], units[-half:]))


def _single(alert: Alert) -> Message:
    if alert.kind is Kind.WEEKLY:
        return Message(fit(_weekly(alert)), [alert])
    words = _WORDS[alert.kind]
    lane = f" --lane {shlex.quote(alert.facts['lane'])}" if "lane" in alert.facts else ""
    row = shlex.quote(alert.row_id)
    to_do = words.to_do.format(row=row, resolve=f"sheetcast resolve {row}{lane}")
    lines = (f"{'Reminder. ' * alert.reminder}{words.happened}{_subject(alert, ': ')}", _detail(alert), to_do)
    buttons = [button(label, action, alert) for label, action in words.buttons]
    return Message(fit("\n".join(filter(None, lines))), [alert], buttons)


def _summary(alerts: Sequence[Alert]) -> Message:
    words = _WORDS[alerts[0].kind]
    lines = [f"- {fit(_subject(a, ''), 90)} {fit(_detail(a), 140)}".rstrip() for a in alerts[:_LISTED]]
    if len(alerts) > _LISTED:
        lines.append(f"and {len(alerts) - _LISTED} more; see the sheet.")
    to_do = words.to_do.format(row="ROW_ID", resolve="sheetcast resolve ROW_ID")
    # The first buttons of the first few, each named for its row.
    buttons = [
        button(f"{label}: {a.row_id[:20]}", action, a) for a in alerts[:_LISTED] for label, action in words.buttons[:1]
    ]
    title = f"{'Reminder. ' * all(alert.reminder for alert in alerts)}{words.happened} ({len(alerts)}):"
    return Message(fit("\n".join([title, *lines, to_do])), alerts, buttons)


def _subject(alert: Alert, lead: str) -> str:
    row = f"{alert.facts.get('topic', '')} ({alert.row_id})" if alert.row_id else ""
    subject = " on ".join(filter(None, (row, alert.facts.get("lane"))))
    return lead + subject if subject else ""


def _detail(alert: Alert) -> str:
    if alert.kind is Kind.SLOTS_MISSED:
        count = alert.facts["count"]
        return f"{count} slot{'s' * (count != 1)} missed: {', '.join(alert.facts['slots'])}."
    return str(alert.facts.get("reason", ""))


def _weekly(alert: Alert) -> str:
    sections: dict[str, list[str]] = alert.facts["sections"]
    lines = ["Weekly watch" if sections else "Weekly watch: nothing is stuck or amiss."]
    for title, items in sections.items():
        # Each section has an equal share of the message, so that a long one can't push another out.
        shown = [f"- {fit(item, 240)}" for item in items[:_LISTED]]
        while len(shown) > 1 and len(title) + len("\n".join(shown)) + 30 > MAX_TEXT // len(sections):
            shown.pop()
        lines += ["", f"{title}:", *shown]
        lines += [f"and {len(items) - len(shown)} more"] * (len(items) > len(shown))
    return "\n".join(lines)
