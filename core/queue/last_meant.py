"""What is remembered of a changed row: its cells as they are now and, where a change doesn't count, as last meant."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from core.model.columns import AT_REST, Column, Status
from core.model.memory import DUE, FORMULA, HOLD_UNDER_UPDATE, NO, ON_PURPOSE, UNKNOWN_PAST, YES, Cells, LastSeen
from core.model.states import TopicState
from core.queue.changed_rows import ChangedRow, Watched
from core.queue.edits import GOING_WORDS, Step, differs, is_wider


def remember(step: Step, watched: Watched, settles_at: datetime, unknown_past: str, *, is_slip: bool) -> LastSeen:
    """Return what to remember of the row. `unknown_past` is empty, unless it is to be asked about as a whole."""
    past, row = step.past, step.row
    is_still_out = _is_still_out(step, is_slip=is_slip)
    if is_still_out:
        meant = _still_meant_once_out(step, watched, is_slip=is_slip)
    else:
        meant = _still_meant(step, watched, unknown_past, is_slip=is_slip)

    is_kept_as_used = row.status is Status.KEEP and past.status is Status.USED and past.has_borrowed_link
    has_borrowed_link = not (is_still_out or is_kept_as_used) and _has_borrowed_link(step)
    is_marked_used = row.status is Status.USED and Column.STATUS not in meant and not has_borrowed_link
    now = replace(
        past,
        row_id=row.row_id,
        topic=row.topic,
        cells=_with_due(_with_hold(row, past), past, is_in_question=Column.PUBLISH_AT in meant),
        fingerprint=row.fingerprint,
        claimed=row.claimed,
        is_partial=False,
        checksum=row.checksum,
        settles_at=_settled_since(step) or settles_at,
        in_sheet=True,
        meant=meant,
        meant_topic=past.name if Column.TOPIC in meant else "",
        is_out=is_still_out or is_marked_used or is_kept_as_used,
        is_repeat=step.is_repeat,
        link=row.link,
        has_borrowed_link=has_borrowed_link,
    )
    typed = {*past.meant, *(edit.cell for edit in step.edits)} - meant.keys()
    return _with_approval(now, past, watched, typed)


def confirmed(past: LastSeen, watched: Watched) -> LastSeen:
    """Return what is remembered of a row in question, once a person has said that it is right as it reads."""
    is_out = past.status is Status.USED and not past.has_borrowed_link
    # With no checksum the row is read again, which brings the moment of its time up to date.
    now = replace(past, meant={}, meant_topic="", is_out=is_out, checksum=0)
    return _with_approval(now, past, watched, typed=past.meant)


def without_an_approval_of_its_take(row: LastSeen) -> LastSeen:
    """Have a rendered topic approved again. Since this ledger was backed up, it may have had another take."""
    is_rendered = row.claimed is not None and row.claimed.state is TopicState.RENDERED
    return replace(row, approval_lapsed=True) if is_rendered else row


def _settled_since(step: Step) -> datetime | None:
    """Return when the row could first be claimed, if nobody has typed in it since that was worked out."""
    past, row = step.past, step.row
    stands = past.fingerprint == row.fingerprint or (row.is_recomputed and past.in_sheet and past.topic == row.topic)
    return past.settles_at if stands else None


def _still_meant(step: Step, watched: Watched, unknown_past: str, *, is_slip: bool) -> dict[str, str]:
    """Return what was meant, of the cells that a slip has changed and that nobody has typed in or put back since."""
    past, row = step.past, step.row
    if step.is_on_purpose and row.status is not Status.REDO:
        # Whoever keeps a video or mends its title has not said that it is to be shown more widely.
        is_retyped = any(edit.cell == Column.PRIVACY for edit in step.edits)
        return {} if is_retyped else _if_privacy_is_wider(past.meant, row, watched)
    if step.is_on_purpose:
        return {}
    if step.is_next_topic and not is_slip:
        return {UNKNOWN_PAST: unknown_past} if unknown_past else {}
    meant = dict(past.meant)
    if past.may_repeat:  # Whether it still may has been worked out anew.
        del meant[UNKNOWN_PAST]
    for edit in step.edits:
        if is_slip:
            meant[edit.cell] = edit.meant
        else:
            meant.pop(edit.cell, None)
    if is_slip and _lifts_a_hold_in_question(step):
        # A hold that is itself in question may have been typed on purpose, so a second slip must not lift it.
        meant[Column.STATUS] = Status.HOLD
    if doubt := _doubt_about_the_row(step, meant, unknown_past):
        meant[UNKNOWN_PAST] = doubt
    return {cell: old for cell, old in meant.items() if differs(cell, old, row.cells.get(cell, ""), past)}


def _doubt_about_the_row(step: Step, meant: Cells, unknown_past: str) -> str:
    """Return what to keep under `UNKNOWN_PAST`, if this read has brought a doubt about the row as a whole."""
    if unknown_past:
        # That it may repeat one topic is a doubt that can end by itself, so it never takes the place of a wider one.
        return YES if meant.get(UNKNOWN_PAST) == YES else unknown_past
    return YES if step.row.was_asked_about and not (meant or step.is_repeat) else ""


def _lifts_a_hold_in_question(step: Step) -> bool:
    is_in_question = step.past.status is Status.HOLD and step.past.meant.get(Column.STATUS) in GOING_WORDS
    return is_in_question and step.row.status not in AT_REST


def _still_meant_once_out(step: Step, watched: Watched, *, is_slip: bool) -> dict[str, str]:
    """Return what was meant of a topic that stays out. Only `keep` lets it have other words.

    Of its other cells, two can still do harm: a wider privacy, and a command that has come back with an old version.
    """
    past, row = step.past, step.row
    if row.words != past.words and row.status is not Status.KEEP:
        return {Column.TOPIC: past.words}
    changed, meant = _still_meant(step, watched, "", is_slip=is_slip), dict[str, str]()
    if Column.STATUS in changed and row.status in ON_PURPOSE:
        meant[Column.STATUS] = changed[Column.STATUS]
    return meant | _if_privacy_is_wider(changed, row, watched) if past.is_published else meant


def _if_privacy_is_wider(meant: Cells, row: ChangedRow, watched: Watched) -> dict[str, str]:
    """Return the privacy that was meant, if the row now has a wider one."""
    privacy = meant.get(Column.PRIVACY)
    if privacy is None or not is_wider(privacy, row.cells.get(Column.PRIVACY, ""), watched):
        return {}
    return {Column.PRIVACY: privacy}


def _is_still_out(step: Step, *, is_slip: bool) -> bool:
    past, status = step.past, step.row.status
    if not past.has_gone_out or (step.is_on_purpose and status is Status.REDO):
        return False
    if step.is_on_purpose and status is Status.KEEP:
        # A render that was marked used before it went out is released by `keep`.
        return past.is_typed_over or past.claimed is None or past.claimed.state is not TopicState.CLOSED
    return is_slip or not step.is_next_topic


def _has_borrowed_link(step: Step) -> bool:
    past, row = step.past, step.row
    if row.link and (past.link, past.words) == (row.link, row.words):
        return past.has_borrowed_link
    return bool(row.link_owners) and row.words not in row.link_owners


def _with_hold(row: ChangedRow, past: LastSeen) -> Cells:
    """Return the row's cells, and keep in mind a hold that `update` has been typed over.

    An update of a reworded row asks for `keep` first. That answer says which video it is, and lifts no hold either.
    """
    answers_an_update = row.status is Status.KEEP and HOLD_UNDER_UPDATE in past.cells
    if answers_an_update or (row.status is Status.UPDATE and past.is_on_hold):
        return {**row.cells, HOLD_UNDER_UPDATE: YES}
    return row.cells


def _with_due(cells: Cells, past: LastSeen, *, is_in_question: bool) -> Cells:
    """Keep the moment that was last meant. A date cell can be read only while its row is near the front."""
    is_unread = DUE not in cells and cells.get(Column.PUBLISH_AT) == past.cells.get(Column.PUBLISH_AT)
    if DUE in past.cells and (is_in_question or is_unread):
        return {**cells, DUE: past.cells[DUE]}
    return cells


def _with_approval(now: LastSeen, past: LastSeen, watched: Watched, typed: Collection[str]) -> LastSeen:
    """Let an approval lapse if what it was for has changed. A tick that has just been typed is for the row as it is."""
    before, after = past.meant_cells, {**now.cells, **now.meant}
    pairs = ((before.get(cell), after.get(cell)) for cell in watched.approved)
    is_revised = any((old or "") != (new or "") and FORMULA not in (old, new) for old, new in pairs)
    tick = after.get(Column.APPROVED)
    is_ticked_anew = tick == YES and Column.APPROVED in typed and before.get(Column.APPROVED) != YES
    has_lapsed = (past.approval_lapsed or (is_revised and tick != NO)) and not is_ticked_anew
    is_for_the_last_take = now.status is Status.REDO and now.cells.get(Column.APPROVED) == YES
    return replace(now, approval_lapsed=has_lapsed or is_for_the_last_take, revision=past.revision + is_revised)
