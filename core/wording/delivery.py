"""What a row's note or an alert says about its way to a lane, and what `adopt` and `resolve` answer."""

from collections.abc import Iterable

from core.model.columns import Column, Names, Status

# Sending and releasing

CELLS_KEPT_CHANGING = "Its cells kept changing. Replace any formula that changes by itself with its text."
EDITED_AT_THE_LAST_MOMENT = "The row was edited just as it was to go out."
DRAFT_KEPT_CHANGING = "The row kept changing, or its draft was lost, just as it was to go out."
LINK_OF_ANOTHER_ROW = "The link in its row is another row's post, so clear it."
RECORDS_LOST = "sheetcast's records of it were lost, and it was not found on the platform."
FILE_IS_ANOTHER_VIDEO_NOW = "no longer names the video that went out. Give that video, under a new name."
KILLED = "sheetcast was killed while it rendered this row. The video may need more memory than the machine has."
NOT_A_FILE = "names a folder. Name a file."
UNCERTAIN_PREFIX = "Uncertain. "


def uncertain(why: str) -> str:
    return UNCERTAIN_PREFIX + why


def paste_its_link(header: str) -> str:
    return f"If it is out, paste its link into the row's {header} cell."


def media_missing(why: object, names: Names) -> str:
    return f"{why} It goes out once the file is back; or type {names[Status.REDO]} in {names[Column.STATUS]}."


def media_does_not_play(why: object) -> str:
    return f"The media does not play. {why}"


def sending_broke_off(times: int, why: str) -> str:
    return f"Sending broke off {times} times. {why}"


def earlier_take_is_out(link: str, names: Names) -> str:
    return (
        f"An earlier take of this row is out already: {link} If that will do, type {names[Status.USED]} in its "
        f"{names[Column.STATUS]} cell. Otherwise take that one down first."
    )


def not_made_public(why: object) -> str:
    return f"It could not be made public. {why}"


def did_not_become_public(why: str) -> str:
    return f"It was told to go public, but did not become public. {why}"


def extra_not_set(cell: Column, why: str, names: Names) -> str:
    return f"What {names[cell]} asks for was not set. {why}"


def subtitles_failed(why: object) -> str:
    return f"The subtitles failed. {why}"


# Updates


def change_by_hand(cells: Iterable[Column], names: Names) -> str:
    return f"It can't be edited from here once it is out. Change by hand: {_headers(cells, names)}."


def not_changed(cells: Iterable[Column], why: str, names: Names) -> str:
    return f"Not changed: {_headers(cells, names)}. {why}"


def stays_hidden(privacy: str) -> str:
    return f"It stays {privacy}, in case that is on purpose. Change it on the platform."


def update_delayed(why: object) -> str:
    return f"The update has not gone through yet, and is tried again. {why}"


def _headers(cells: Iterable[Column], names: Names) -> str:
    return ", ".join(names[cell] for cell in cells)


# `adopt` and `resolve`, and the buttons that do the same


def no_single_row(row_id: str, *, are_several: bool) -> str:
    return f"{'Several rows have' if are_several else 'No row has'} the row_id {row_id!r}."


def already_out_as(row_id: str, remote_id: str | None) -> str:
    return f"{row_id} is already out as {remote_id}. `sheetcast audit` looks for duplicates."


def adopted(row_id: str, lane: str, link: str, *, is_public: bool) -> str:
    caution = "" if is_public else " It is not public, and sheetcast leaves it so."
    return f"{row_id} is recorded as out on {lane}: {link}{caution}"


def identified(row_id: str, remote_id: str, *, is_out: bool) -> str:
    return f"{row_id} is {remote_id}. {'It is out.' if is_out else 'It goes out in its turn.'}"


def nothing_sent_yet(row_id: str) -> str:
    return f"Nothing of {row_id} has been sent. It is tried again soon."


def found_after_all(row_id: str, finding: str) -> str:
    return f"{row_id} will not be sent again. {finding} It is finished soon."


def to_be_sent_again(row_id: str, *, has_a_row: bool) -> str:
    if not has_a_row:
        return f"{row_id} is no longer in the sheet, so it is sent again only if its row is put back."
    return f"{row_id} will be sent again in its turn."


def sent_again_once_kept(row_id: str, names: Names) -> str:
    return (
        f"{row_id} says {names[Status.USED]}, so it is sent again only if you type {names[Status.KEEP]} in its "
        f"{names[Column.STATUS]} cell."
    )


def never_went_out(row_id: str, lane: str) -> str:
    return f"{row_id!r} has not gone out on {lane}. To give it up, use --drop."


def still_there(row_id: str, link: str | None) -> str:
    return f"{row_id} is still there: {link}. Nothing was recorded."


def deleted_on_purpose(row_id: str) -> str:
    return f"{row_id} is recorded as deleted on purpose. The audit passes over it, and it is not sent again."


def dropped(row_id: str, lane: str) -> str:
    return f"{row_id} is dropped on {lane}. Whatever reached the platform stays there."


def queued_so_not_dropped(row_id: str) -> str:
    return f"{row_id} was not dropped: it is still queued, and would go out anyway. Cancel it there."


def queued_so_not_sent_again(row_id: str, detail: str) -> str:
    return f"{row_id} will not be sent again, since it would go out twice. {detail}"


def on_the_platform(row_id: str, remote_id: str, *, is_open: bool) -> str:
    advice = "" if is_open else " To go on with that one, an operator runs `sheetcast resolve --id`."
    return f"{row_id} is on the platform as {remote_id}, so it will not be sent again.{advice}"


def nothing_recorded(why: str) -> str:
    return f"{why} Nothing was recorded."


def belongs_to_another_row(remote_id: str, owner: str | None) -> str:
    return f"{remote_id} is already recorded for the row {owner}."


def nothing_to_settle(row_id: str) -> str:
    return f"The ledger has nothing to settle for {row_id!r} there. `sheetcast status` lists what is open."


def being_worked_on(row_id: str) -> str:
    return f"sheetcast is working on {row_id} just now. Try again in a few minutes."


def already_settled(row_id: str, link: str | None) -> str:
    return f"{row_id} is already settled: {link or 'set aside'}."
