"""The words of the alerts."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from core.model.alert import Alert, ButtonAction, Kind
from core.model.columns import Column, Names, Status
from core.wording.common import count


class Phrases(NamedTuple):
    """What happened and what to do, for one kind of alert. `{redo}` and the like become the sheet's own words."""

    happened: str
    to_do: str
    buttons: Sequence[tuple[str, ButtonAction]] = ()
    at_a_terminal: str = ""
    """The commands that stand in for the buttons, where nobody can press those."""


_RESOLVE = (("Send again", ButtonAction.ASK_RETRY), ("Drop", ButtonAction.ASK_DROP))
_ADD = "Add rows, or send /add{or_ideas}."
_APPROVE = "Press Approve under its video{or_tick}."
_APPROVE_BY_COMMAND = "An operator can run `sheetcast approve {row_id}`."
_RESOLVE_BY_COMMAND = "The buttons are `{resolve} --retry` and `--drop`."
PHRASES = {
    Kind.RENDER_FAILED: Phrases("The render failed", "It is tried again by itself."),
    Kind.TOPIC_FAILED: Phrases(
        "The render failed three times",
        "Mend the cause, then press Redo or type {redo} in its {status} cell.",
        [("Redo", ButtonAction.REDO)],
    ),
    Kind.RENDER_OUTAGE: Phrases(
        "Rendering has stopped",
        "An operator must mend this. Finished videos still go out.",
    ),
    Kind.RENDER_LIMIT: Phrases(
        "No more videos are rendered for now",
        "Do what their notes say, or type {hold} in a {status} cell to make room.",
    ),
    Kind.QUEUE_LOW: Phrases("Fewer than three days of topics are left", "/calendar shows the gaps. " + _ADD),
    Kind.QUEUE_EMPTY: Phrases("Queue empty: no topics are left to make", _ADD),
    Kind.ROW_HELD: Phrases("Held in the sheet", "Other rows go on."),
    Kind.APPROVAL: Phrases("Ready for approval", _APPROVE, at_a_terminal=_APPROVE_BY_COMMAND),
    Kind.APPROVAL_DUE: Phrases("Still not approved", _APPROVE, at_a_terminal=_APPROVE_BY_COMMAND),
    Kind.UNCERTAIN: Phrases(
        "It may or may not have arrived",
        "It won't be sent again by itself. If it is surely not there, even as a private post or a draft, "
        "press Send again or Drop. If it is, an operator runs `{resolve} --id LINK`.",
        _RESOLVE,
        _RESOLVE_BY_COMMAND,
    ),
    Kind.REFUSED: Phrases(
        "Refused",
        "In its {status} cell, type {redo} for another take, or {keep} to try this one again.",
        [("Redo", ButtonAction.REDO), ("Keep", ButtonAction.KEEP)],
    ),
    Kind.STALLED: Phrases(
        "Not going through",
        "It is still being tried. If someone deleted it there, press Send again. To give it up, press Drop.",
        _RESOLVE,
        _RESOLVE_BY_COMMAND,
    ),
    Kind.EXTRA_REFUSED: Phrases(
        "Going out without an extra", "Once it is out, correct that cell and type {update} in its {status} cell."
    ),
    Kind.EXTRA_LEFT_OUT: Phrases("Something is left to set by hand", "The video is out. Set that in YouTube Studio."),
    Kind.NOT_UPDATED: Phrases(
        "Not everything is updated",
        "Correct what was refused, and type {update} in its {status} cell again.",
    ),
    Kind.SECOND_ID: Phrases(
        "An attempt that was given up has arrived after all",
        "sheetcast won't release that copy. Open it, and remove it if people can see it twice.",
    ),
    Kind.SLOTS_MISSED: Phrases(
        "Missed",
        "Nothing goes out late by itself. /status says what waits, and /publish releases a video now.",
    ),
    Kind.LANE_WAITING: Phrases("Waiting for a quota or limit", "Nothing is needed. It goes on by itself."),
    Kind.LANE_STOPPED: Phrases(
        "The lane has stopped",
        "Its slots stay empty until an operator has mended this. Other lanes go on.",
    ),
    Kind.SHEET_TROUBLE: Phrases(
        "The sheet can't be used", "Nothing new is rendered or released until it can. Nothing is lost."
    ),
    Kind.OTHER_TOOL: Phrases(
        "Another tool may be working on this sheet",
        "If an old workflow is still on, turn it off. It can't see what sheetcast does, so topics would go out twice.",
    ),
    Kind.CONFIRM: Phrases(
        "Should these go out? It looks like an accident in the sheet",
        "If it was one, undo it (File > Version history), and these rows go on by themselves. Other rows go on "
        "meanwhile. If all of these are right as they read now, press the button, or run `sheetcast confirm`.",
        [("They are right", ButtonAction.CONFIRM)],
    ),
    Kind.SHEET_RESTORED: Phrases(
        "An older version of the sheet has been restored",
        "Nothing will go out twice. Check what the waiting rows say, and type in any that are missing.",
    ),
    Kind.TOPICS_ENDED: Phrases(
        "These topics will not go out", "If that is as you meant it, nothing is needed. If it was a slip, undo it."
    ),
    Kind.ABOVE_HEADER: Phrases(
        "Some rows are not being read", "If they are topics, drag the header back to the top. A title needs nothing."
    ),
    Kind.WRONG_CLOCK: Phrases(
        "The clock has gone backwards",
        "An operator should check the time on sheetcast's machine. A slot in the next day may be skipped.",
    ),
    Kind.WRONG_SETTINGS: Phrases(
        "The settings can't be used",
        "Nothing is rendered or released until an operator has corrected them. Nothing is lost.",
    ),
    Kind.BOT_UNREAD: Phrases(
        "Commands and buttons are not reaching sheetcast",
        "Use the sheet until an operator has mended this. Videos still go out, even if you send /pause.",
    ),
    Kind.UNFORESEEN: Phrases(
        "Something unexpected went wrong", "Nothing is lost, and it is tried again. If it lasts, tell an operator."
    ),
    # What to do about new rows depends on the rows, and is in `core.wording.sources`.
    Kind.ROWS_ADDED: Phrases("New in the sheet", ""),
    Kind.IDEAS: Phrases("New ideas", ""),
    Kind.SOURCE_BROKEN: Phrases(
        "A source is not adding rows", "Everything else goes on. If it lasts, an operator must mend it."
    ),
    Kind.ITEMS_PASSED_OVER: Phrases(
        "Old items were not added",
        "After a rebuild, sheetcast can't tell which of them had rows that were deleted. Type in any that you miss.",
    ),
    Kind.CHORES: Phrases("This week's chores", ""),
    Kind.STUCK_CLAIM: Phrases(
        "Claimed, but never rendered",
        "If it has gone out, type {used} in its {status} cell. If not, and nobody is working on it, type {unused}.",
        [("Release the claim", ButtonAction.UNCLAIM)],
    ),
}


ANY_ROW_ID = "ROW_ID"
"""What stands for the id in a command that is for any of several rows."""


def id_to_use(row_id: str) -> str:
    return f"{ANY_ROW_ID} {row_id}"


def headline(kind: Kind, *, is_reminder: bool) -> str:
    happened = PHRASES[kind].happened
    return f"Reminder. {happened}" if is_reminder else happened


def what_to_do(
    kind: Kind,
    names: Names,
    row_id: str = ANY_ROW_ID,
    lane: str | None = None,
    *,
    buttons_work: bool,
    has_ideas: bool = False,
) -> str:
    """Return the advice for a kind of alert, in the sheet's own words and with a command that can be pasted."""
    theirs = {ours.value: names[ours] for ours in (*Status, Column.STATUS)}
    or_tick = f" or tick {names[Column.APPROVED]} in the sheet" if Column.APPROVED in names.headers else ""
    resolve = f"sheetcast resolve {shlex.quote(row_id)}"
    if lane is not None:
        resolve += f" --lane {shlex.quote(lane)}"
    phrases = PHRASES[kind]
    advice = phrases.to_do if buttons_work else f"{phrases.to_do}\n{phrases.at_a_terminal}".rstrip()
    or_ideas = " or /ideas" if has_ideas else ""
    return advice.format(**theirs, or_tick=or_tick, or_ideas=or_ideas, resolve=resolve, row_id=shlex.quote(row_id))


def detail(alert: Alert) -> str:
    """Return what stands between an alert's headline and its advice."""
    if alert.kind is Kind.SLOTS_MISSED:
        missed, last = alert.facts["count"], alert.facts["slots"][-1]
        return f"{count(missed, 'slot')} missed{': ' if missed == 1 else ', the last on '}{last}."
    if alert.kind is Kind.QUEUE_EMPTY:
        return str(alert.facts.get("lasting", ""))
    reason = str(alert.facts.get("reason", ""))
    if due := alert.facts.get("due"):
        return f"{reason}\nWhen it is mended, {count(due, 'video')} will go out at once."
    return reason
