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


_RESOLVE = (("Send again", ButtonAction.ASK_RETRY), ("Drop", ButtonAction.ASK_DROP))
_ADD = "Add rows to the sheet, or send /add and one topic a line."
PHRASES = {
    Kind.RENDER_FAILED: Phrases(
        "The render failed", "The row keeps its place and is tried again. Nothing is needed unless this names a cell."
    ),
    Kind.TOPIC_FAILED: Phrases(
        "The render failed three times",
        "It won't be tried again by itself. Mend the cause, then press Redo or type {redo} in its {status} cell.",
        [("Redo", ButtonAction.REDO)],
    ),
    Kind.RENDER_OUTAGE: Phrases(
        "Rendering has stopped",
        "No topic is lost, and finished videos still go out. It carries on by itself once an operator has mended this.",
    ),
    Kind.RENDER_LIMIT: Phrases(
        "No more videos are rendered for now",
        "The note on each says what it waits for. Deal with that, or type {hold} in its {status} cell to make room.",
    ),
    Kind.QUEUE_LOW: Phrases("Fewer than three days of topics are left", "/calendar shows the gaps. " + _ADD),
    Kind.QUEUE_EMPTY: Phrases("Queue empty: no topics are left to make", _ADD),
    Kind.ROW_HELD: Phrases("Held in the sheet", "Other rows go on meanwhile."),
    Kind.APPROVAL: Phrases("Ready for approval", "Press Approve under its video{or_tick}."),
    Kind.APPROVAL_DUE: Phrases("Still not approved", "Press Approve under its video{or_tick}."),
    Kind.UNCERTAIN: Phrases(
        "It may or may not have arrived",
        "sheetcast keeps looking, and won't send it again by itself. Other rows go on. Look on the platform, private "
        "posts and drafts included. If it is surely not there, press Send again. To give it up, press Drop. "
        "If it is there, an operator runs `{resolve} --id LINK` (the buttons are `--retry` and `--drop`).",
        _RESOLVE,
    ),
    Kind.REFUSED: Phrases(
        "Refused",
        "In its {status} cell, type {redo} to render and send it anew, or {keep} to try it again as it is.",
        [("Redo", ButtonAction.REDO), ("Keep", ButtonAction.KEEP)],
    ),
    Kind.STALLED: Phrases(
        "Not going through",
        "sheetcast keeps trying, and other rows go on. If someone deleted it from the platform, press Send again. "
        "To give it up, press Drop. At a terminal these are `{resolve} --retry` and `--drop`.",
        _RESOLVE,
    ),
    Kind.EXTRA_REFUSED: Phrases(
        "Going out without an extra", "Once it is out, correct that cell and type {update} in its {status} cell."
    ),
    Kind.NOT_UPDATED: Phrases(
        "Not everything is updated",
        "Where a cell was refused, correct it and type {update} in its {status} cell again.",
    ),
    Kind.SECOND_ID: Phrases(
        "An attempt that was given up has arrived after all",
        "sheetcast won't release that copy. Open it, and remove it if people can see it twice.",
    ),
    Kind.SLOTS_MISSED: Phrases(
        "Missed",
        "Nothing goes out late to make up for it. /publish releases a video now, and /status says what waits. "
        "Until a video goes out on this lane, this message comes only once a day.",
    ),
    Kind.LANE_WAITING: Phrases("Waiting for a quota or limit", "Nothing is needed. The rows wait, and then go on."),
    Kind.LANE_STOPPED: Phrases(
        "The lane has stopped",
        "Its slots stay empty. Its rows wait, and go on once an operator has mended this. Other lanes go on.",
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
        "If it was one, undo it (File > Version history), and follow any note that is left. Other rows go on. "
        "To publish all of these, press the button. At a terminal that is `sheetcast confirm`.",
        [("Publish them", ButtonAction.CONFIRM)],
    ),
    Kind.SHEET_RESTORED: Phrases(
        "An older version of the sheet has been restored",
        "Nothing will go out twice. Check what the waiting rows say, and type in any that are missing.",
    ),
    Kind.MARKED_USED: Phrases(
        "Several waiting topics were marked as done at once",
        "If they went out some other way, nothing is needed. If it was a slip, undo it; you are then asked to confirm.",
    ),
    Kind.ABOVE_HEADER: Phrases(
        "Some rows are not being read", "If they are topics, drag the header back to the top. A title needs nothing."
    ),
    Kind.WRONG_CLOCK: Phrases(
        "The clock has gone backwards",
        "This is the clock of the machine that runs sheetcast. If it is right now, nothing is needed, though a slot in "
        "the next day may be skipped. If it is wrong, an operator must set it.",
    ),
    Kind.WRONG_SETTINGS: Phrases(
        "The settings can't be used",
        "Nothing is rendered or released until an operator has corrected them. Nothing is lost.",
    ),
    Kind.BOT_UNREAD: Phrases(
        "Commands and buttons are not reaching sheetcast",
        "Until an operator has mended this, steer from the sheet. Videos still go out, even if you send /pause.",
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


def headline(kind: Kind, *, is_reminder: bool) -> str:
    happened = PHRASES[kind].happened
    return f"Reminder. {happened}" if is_reminder else happened


def what_to_do(kind: Kind, names: Names, row_id: str = "ROW_ID", lane: str | None = None) -> str:
    """Return the advice for a kind of alert, in the sheet's own words and with a command that can be pasted."""
    theirs = {ours.value: names[ours] for ours in (*Status, Column.STATUS)}
    or_tick = f" or tick {names[Column.APPROVED]} in the sheet" if Column.APPROVED in names.headers else ""
    resolve = f"sheetcast resolve {shlex.quote(row_id)}"
    if lane is not None:
        resolve += f" --lane {shlex.quote(lane)}"
    return PHRASES[kind].to_do.format(**theirs, or_tick=or_tick, resolve=resolve)


def approve_at_a_terminal(row_id: str) -> str:
    return f"Until the bot has an operator, approve it with `sheetcast approve {shlex.quote(row_id)}`."


def detail(alert: Alert) -> str:
    """Return what stands between an alert's headline and its advice."""
    if alert.kind is Kind.SLOTS_MISSED:
        return f"{count(alert.facts['count'], 'slot')} missed: {', '.join(alert.facts['slots'])}."
    if alert.kind is Kind.QUEUE_EMPTY:
        return str(alert.facts.get("lasting", ""))
    reason = str(alert.facts.get("reason", ""))
    if due := alert.facts.get("due"):
        return f"{reason}\nWhen it is mended, {count(due, 'video')} will go out at once."
    return reason
