"""For each kind of alert: what happened, and what to do. `{redo}`, `{status}` and the like become the sheet's words."""

from collections.abc import Sequence
from typing import NamedTuple

from alerts.buttons import Action
from core.model.alert import Kind


class Phrases(NamedTuple):
    happened: str
    to_do: str
    buttons: Sequence[tuple[str, Action]] = ()


_RESOLVE = (("Send again", Action.ASK_RETRY), ("Drop", Action.ASK_DROP))
_ADD = "Add rows to the sheet, or send /add and one topic a line."
PHRASES = {
    Kind.RENDER_FAILED: Phrases(
        "The render failed", "The row keeps its place and is tried again. Nothing is needed unless this names a cell."
    ),
    Kind.TOPIC_FAILED: Phrases(
        "The render failed three times",
        "It won't be tried again by itself. Mend the cause, then press Redo or type {redo} in its {status} cell.",
        [("Redo", Action.REDO)],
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
    Kind.QUEUE_EMPTY: Phrases("Queue empty: no topic is left to render", "Finished videos still go out. " + _ADD),
    Kind.ROW_HELD: Phrases("Held in the sheet", "Other rows go on meanwhile."),
    Kind.APPROVAL: Phrases(
        "Ready for approval",
        "Press Approve{or_tick}. For another take, press Redo under its video, or type {redo} in its {status} cell.",
        [("Approve", Action.APPROVE), ("Redo", Action.REDO)],
    ),
    Kind.APPROVAL_DUE: Phrases(
        "Still not approved", "Press Approve{or_tick} before then.", [("Approve", Action.APPROVE)]
    ),
    Kind.RELEASED: Phrases("Out now", ""),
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
        [("Redo", Action.REDO), ("Keep", Action.KEEP)],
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
        "Missed", "Nothing goes out late to make up for it. /publish releases a video now, and /status says what waits."
    ),
    Kind.LANE_WAITING: Phrases("Waiting for a quota or limit", "Nothing is needed. The rows wait, and then go on."),
    Kind.LANE_STOPPED: Phrases(
        "The lane has stopped", "Its rows wait, and go on once an operator has mended this. Other lanes go on."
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
        [("Publish them", Action.CONFIRM)],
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
    Kind.STUCK_CLAIM: Phrases(
        "Claimed, but never rendered",
        "If it has gone out, type {used} in its {status} cell. If not, and nobody is working on it, type {unused}.",
        [("Release the claim", Action.UNCLAIM)],
    ),
}
