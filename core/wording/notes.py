"""The sentence for each problem that a row can have. Each says what to do next.

In a sentence, a column or a status word in braces becomes the sheet's own name for it, and `{here}` is "in its
status cell". The other names in braces are the problem's facts, which `_facts` lists. One of those is `{lanes}`, so the
column of that name is `{lanes_cell}`.
"""

from collections.abc import Callable

from core.model.columns import AT_REST, Column, Names, Status
from core.model.memory import ON_PURPOSE, YES, is_readable
from core.model.objection import Objection
from core.queue.facts import MAX_ROW_ID
from core.queue.problems import Code, OtherRow, Problem
from core.wording.common import abridged, listed, quoted

LONGEST_REASON = 400
_LOOKS_LIKE_A_SLIP = "This looks like a slip"
# The second is how version 0.2.0 asked about a slip.
_HELD_FROM_MEMORY = (_LOOKS_LIKE_A_SLIP, " cell. If not, type ", "so it would go out twice", "which has gone out")
_HERE = "in its {status} cell"
_OUR_CELLS = "its {row_id}, {status} and {url} cells"


def rests_on_memory(note: str) -> bool:
    """Say whether a note holds its row for what only the ledger remembered: a slip, or that the topic has been sent."""
    return any(words in note for words in _HELD_FROM_MEMORY)


def what_changed(problem: Problem, names: Names) -> str:
    """Return what a slip did to a row, such as `privacy was "private", and Script has changed`."""
    if not problem.cells and problem.other:
        return f"it may be the video that went out as {quoted(problem.other.topic)}, whose row was given these words"
    if not problem.cells:
        return "it may have gone out already, be older than your last changes, or lack a cell that kept it back"
    changes = [_what_it_was(cell, was, names) for cell, was in zip(problem.cells, problem.were, strict=False)]
    return ", ".join(abridged(changes, 4))


def _what_it_was(cell: Column | str, was: str, names: Names) -> str:
    header = names[cell] if isinstance(cell, Column) else cell
    if cell is Column.STATUS:
        return f"{header} was {names[Status(was or Status.UNUSED)]}"
    if cell is Column.APPROVED and was:
        return f"{header} was {'ticked' if was == YES else 'not ticked'}"
    if not is_readable(was):
        return f"{header} has changed"
    return f"{header} was {quoted(was) if was else 'blank'}"


def _slip(problem: Problem, names: Names) -> str:
    opening = f"{_LOOKS_LIKE_A_SLIP}: {{what_changed}}."
    if problem.status in (*AT_REST, *ON_PURPOSE):
        return f"{opening} Put that back. If the row is right as it reads, confirm that under the bot's question."
    if Status.USED in problem.were:
        way_back = "If it has gone out, type {used} {here}. Only if it has not"
    elif problem.cells:
        way_back = "Put that back, and the row goes on as before. Only if it is to go out just as it reads now"
    else:
        way_back = "To keep it back, type {hold} {here}. Only if it is to go out just as it reads now"
    return f"{opening} {way_back}, type {{redo}} {{here}}."


def _unclear_url(problem: Problem, names: Names) -> str:
    sentence = "The {url} cell says {quoted}. Clear it to publish this topic, or type {used} {here} if it has gone out."
    return sentence + " A video to be published goes in {file}." if "/" in problem.text else sentence


def _has_link(problem: Problem, names: Names) -> str:
    counted = "Counted as {used}, because its {url} cell has the link of a post."
    if not problem.lanes:
        return counted
    if problem.cells:
        how = "move the link to a column named {cells}"
    else:
        how = "clear that cell, put only the lanes that lack the post in a {lanes_cell} column"
    return f"{counted} So it is not sent to {{lanes}}. If it should be, {how}, and type {{redo}} {{here}}."


def _partly_out(problem: Problem, names: Names) -> str:
    or_keep = ", or type {keep} {here}" if problem.has_render else ""
    return (
        "The {topic} cell has changed, but this row is out on {lanes} already, as {other_topic}. If it is still that "
        f"video, put those words back{or_keep}. Only if it is a new topic, clear {_OUR_CELLS}."
    )


def _changed_after_render(problem: Problem, names: Names) -> str:
    sentences = ["{cells} changed after the render."]
    if Column.TOPIC in problem.cells:
        sentences.append("It was made for {other_topic}. Type {redo} {here} to render it again.")
        sentences.append("Only if that video is right for this topic too, type {keep}.")
    else:
        sentences.append("Type {redo} {here} to render it again, or {keep} to release the video as it is.")
    if not all(isinstance(cell, Column) for cell in problem.cells):
        sentences.append("If videos don't use that column, an operator can leave it out of `reads` in the settings.")
    return " ".join(sentences)


def _needs_approval(problem: Problem, names: Names) -> str:
    how = "Tick {approved}" if Column.APPROVED in names.headers else "Press Approve in Telegram"
    return f"{how} to release it."


def _video_not_kept(problem: Problem, names: Names) -> str:
    how = "give it in {file}" if Column.FILE in names.headers else "add a column headed {file}, give the video in it,"
    return f"sheetcast has no copy of the video. To send it there, {how} and type {{update}} {{here}}."


def _updating(problem: Problem, names: Names) -> str:
    return "{reason}" if problem.text else "The changes are being sent."


_SENTENCES: dict[Code, str | Callable[[Problem, Names], str]] = {
    Code.OBJECTION_TO_LANE_CAPTION: "The {cells} cell {text}",
    Code.OBJECTION_TO_WRITTEN_WORDS: (
        "The {cells} cell {text} That is about the words that were written for it: type your own in a {cells} column."
    ),
    Code.NO_LANE: "The {lanes_cell} cell is blank. Type where this topic goes: {choices}.",
    Code.UNKNOWN_LANE: "The {lanes_cell} cell names {typed}, which is no lane. Use: {choices}.",
    Code.SAME_DESTINATION: "The {lanes_cell} cell names {lanes}, which go to the same place. Keep one of them.",
    Code.DIFFERENT_VIDEOS: (
        "{lanes} need different videos. Keep one kind in the {lanes_cell} cell, and give the other a row of its own."
    ),
    Code.FOLLOWER_NEEDS_A_TIME: (
        "{text} only follows {lanes}, and has no slots. Add {lanes} to the {lanes_cell} cell, give a time in "
        "{publish_at}, or send /publish and the topic."
    ),
    Code.MAYBE_SAME_CHANNEL: (
        "The lanes {lanes} may lead to the same YouTube channel, which would get the video twice. Send it on only one "
        "of them. If they are different channels, have each lane's `channel` put in the settings."
    ),
    Code.TIME_PASSED: ("The time in {publish_at} has passed. Give a new one, or clear it for the next slot."),
    Code.DAY_IS_FULL: (
        "{lanes} has no room left on the day in {publish_at}. Give another, or clear it for the next slot."
    ),
    Code.PRIVATE_AND_DATED: (
        "It is private, yet has a time in {publish_at}. Change {privacy} to public, or type {keep} {here} to send it "
        "then in private."
    ),
    Code.UNCLEAR_URL: _unclear_url,
    Code.FILLED_LANE_URL: (
        "{cells} is filled in, so this may be out on {lanes} already. To post it there, clear that cell. "
        "If it is out, leave {lanes} out of {lanes_cell}; or type {used} to end it."
    ),
    Code.ID_IS_A_FORMULA: "The {row_id} cell is a formula, which changes when rows move. Clear it, or type a fixed id.",
    Code.ID_TOO_LONG: f"The {{row_id}} cell has over {MAX_ROW_ID} characters. Clear it.",
    Code.STATUS_IS_A_FORMULA: "The {status} cell is a formula, which sheetcast would overwrite. Clear it.",
    Code.NO_FILE: "The {file} cell is blank. Give a file in the inbox, a Drive link or an https:// link.",
    Code.CANNOT_BE_RENDERED: "{text} The row then goes ahead by itself.",
    Code.FILE_OUT_OF_REACH: "The {cell} cell {text}. The row goes ahead once that is mended.",
    Code.REPEATED_ID: (
        "Rows {numbers} have the same {row_id}. If this one is the copy, give it its own topic and clear {our_cells}. "
        "Leave the other as it is."
    ),
    Code.ID_OF_A_WAITING_TOPIC: (
        "The {row_id} cell belongs to another topic, {other_topic}. Clear {our_cells} to make this a new topic, or "
        "type {redo} {here} to replace that topic. If it is the same video in other words, type {keep}."
    ),
    Code.ID_OF_A_RELEASED_TOPIC: (
        "The {row_id} cell belongs to {other_topic}, which has gone out. If this is a new topic, clear {our_cells}. "
        "If it is the same video in other words, type {keep} {here}."
    ),
    Code.LOST_ITS_ID: (
        "sheetcast already has this topic under another id, so it would go out twice. If this is that row, put "
        "{other_id} in its {row_id} cell. If it is meant to be another video, reword its {topic}."
    ),
    Code.PARTLY_OUT: _partly_out,
    Code.SAME_AS_ANOTHER_ROW: (
        "This row is the same as {other_row}, so it would go out twice. Delete it or, if it is meant to be another "
        "video, reword its {topic}."
    ),
    Code.SAME_FILE: (
        "The {file} cell has the same video as {other_row}, so it would go out twice. "
        "Give another file and type {redo} {here}, or delete this row."
    ),
    Code.TYPED_OVER: (
        "This row was {used} for {other_topic}. If this is a new topic, it has not gone out: clear {our_cells} to "
        "publish it. If it is the same video in other words, type {keep} {here}."
    ),
    Code.BORROWED_LINK: (
        "The {url} cell has the link of another topic. Clear it to publish this one, or type {used} {here} if it has "
        "gone out."
    ),
    Code.BORROWED_LINK_MARKED_USED: (
        "The {url} cell has the link of another topic. If this one has gone out, or is the same video in other words, "
        "type {keep} {here}. If it is still to be published, clear the {url} cell and type {unused}."
    ),
    Code.SLIP: _slip,
    Code.NOTHING_TO_KEEP: "There is no render to keep. Type {unused} {here} to make one.",
    Code.REDO_WAITS: "It may be on its way out, so {redo} waits until the platform has answered.",
    Code.ALREADY_OUT: "This row has already gone out. For another video, type its topic in a new row.",
    Code.FOREIGN_CLAIM: (
        "The {status} cell says {quoted}, which sheetcast didn't write, so another tool may be publishing this row. "
        "Once it is out, type {used}. Only if you are sure that nothing else will publish it, type {unused}."
    ),
    Code.FOREIGN_FAILURE: (
        "The {status} cell says {quoted}, which sheetcast didn't write. If you are sure that it has not gone out, "
        "type {unused}."
    ),
    Code.CHANGED_AFTER_RENDER: _changed_after_render,
    Code.NEEDS_RENDER: "Waiting for a new render.",
    Code.AWAITS_CORRECTION: "{text} To try again with the row as it is, type {redo} {here}.",
    Code.RENDER_FAILED: "The render failed, and will be tried again. {end_of_reason}",
    Code.FAILED_FOR_GOOD: "The render failed three times. Mend the cause, then type {redo} {here}. {end_of_reason}",
    Code.NEEDS_APPROVAL: _needs_approval,
    Code.APPROVAL_LAPSED: "It has changed since it was approved, so it needs a new approval.",
    Code.EARLIER_PART: "Waiting for {other_topic} ({other_row}), which comes before it in its series.",
    Code.WAITS_FOR_LEADER: "Nothing is sent until it is out on {lanes}.",
    Code.NOT_OUT_ON_LEADER: "Not sent, since it did not go out on {lanes}.",
    Code.NOT_PUBLIC_ON_LEADER: "Left out, since it is {text} on {lanes}.",
    Code.SET_BACK: "{reason}",
    Code.REFUSED: "{reason} Type {redo} {here} for another take, or {keep} to try this one again.",
    Code.DROPPED: "Someone gave it up. Type {redo} {here} to start again.",
    Code.DROPPED_WHEN_OUT: (
        "Someone gave it up. To send it after all, have an operator run `sheetcast resolve --retry`, and then type "
        "{keep} {here}."
    ),
    Code.LANE_GONE: (
        "It was on its way to {lanes}, which is no longer in the settings. "
        "Ask an operator to put that lane back, or to give it up with `sheetcast resolve --drop`."
    ),
    Code.HAS_LINK: _has_link,
    Code.LINK_REPLACED: (
        "The {url} cell has another video's link in place of the one that sheetcast published, so this topic may be "
        "out twice. Look at both videos. Then put {text} back in that cell, alone or beside the other link."
    ),
    Code.EDITED: "{reason} {cells} changed after it went out. Type {update} {here} to apply that.",
    Code.UPDATING: _updating,
    Code.NOT_ALL_UPDATED: "{reason}",
    Code.UPDATE_SENDS_IT: "It has not gone out there. Type {update} {here} to send it.",
    Code.VIDEO_NOT_KEPT: _video_not_kept,
    Code.UNKNOWN_LANE_ADDED: "The {lanes_cell} cell names {typed}, which is no lane. Use: {choices}.",
    Code.NOT_OUT_YET: (
        "It has not gone out, so there is nothing to {update}. Type {unused} {here} to let it go ahead as it reads, or "
        "{hold} to keep it back."
    ),
    Code.NO_RECORD_TO_UPDATE: (
        "sheetcast has no record of this video, so it changed nothing. Edit it on the platform, or have an operator "
        "run `sheetcast adopt` and then type {update} again."
    ),
    Code.NO_LANE_TO_UPDATE: "{lanes} is no longer in the settings, so change it there by hand.",
    Code.UPDATE_OF_ANOTHER_TOPIC: (
        "The {row_id} cell belongs to the video {other_topic}, so nothing was changed. If this row is that video, type "
        "{keep}, and then {update} again. If it is a new topic, clear {our_cells}."
    ),
    Code.UPDATE_OF_ANOTHER_LINK: (
        "The {url} cell has another video's link than this {row_id} went out as ({text}), so nothing was changed. "
        "Put the row's own {row_id} or link back, or type {used}."
    ),
    Code.STOPPED_BY_STATUS: "Its {status} cell says {quoted}.",
    Code.MARKED_USED: "Marked as {used} in the sheet.",
    Code.LANE_NOT_NAMED: "The {lanes_cell} cell no longer names this lane.",
    Code.ROW_GONE: "Its row is no longer in the sheet.",
    Code.ROW_AMBIGUOUS: "Several rows have its {row_id}.",
}


def worded(problem: Problem, names: Names) -> str:
    """Return the problem as whole sentences, in the sheet's own headers and status words."""
    if problem.code is Code.OBJECTION:
        return Objection(problem.cell, problem.text).worded(names)
    sentence = _SENTENCES[problem.code]
    template = sentence if isinstance(sentence, str) else sentence(problem, names)
    return template.format_map(sheet_words(names) | _facts(problem, names)).strip()


def sheet_words(names: Names) -> dict[str, str]:
    """Return what stands for each column and status word in a sentence."""
    words = {ours.value: names[ours] for ours in (*Column, *Status)}
    phrases = {"here": _HERE, "our_cells": _OUR_CELLS, "lanes_cell": "{lanes}"}
    return words | {name: phrase.format_map(words) for name, phrase in phrases.items()}


def _facts(problem: Problem, names: Names) -> dict[str, str]:
    other = problem.other or OtherRow()
    headers = [names[cell] if isinstance(cell, Column) else cell for cell in problem.cells]
    return {
        "cell": names[problem.cell] if problem.cell else "",
        "cells": listed(headers[:5]) if headers else "",
        "what_changed": what_changed(problem, names) if problem.code is Code.SLIP else "",
        "text": problem.text,
        "quoted": quoted(problem.text),
        "typed": repr(problem.text[:40]),
        "reason": problem.text[:LONGEST_REASON],
        "end_of_reason": problem.text[-LONGEST_REASON:],  # A program's last words say why it failed.
        "lanes": listed(problem.lanes) if problem.lanes else "",
        "choices": ", ".join(problem.lanes),
        "numbers": listed(problem.numbers[:6]) if problem.numbers else "",
        "other_id": other.id,
        "other_row": f"row {other.number}" if other.number else f"a row that has been removed ({other.id})",
        "other_topic": quoted(other.topic),
    }
