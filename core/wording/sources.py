"""What people are told about sources: the rows that they add, and why one can't be read."""

from collections.abc import Sequence

from core.model.columns import Column, Names, Status
from core.wording.common import count, listed

# New rows


def new_rows_title(happened: str, sources: Sequence[str], rows: int) -> str:
    return f"{happened}: {count(rows, 'row')} from {listed(sources)}"


def what_new_rows_wait_for(names: Names, *, on_hold: int, of: int, are_ideas: bool, has_buttons: bool) -> str:
    """Say what an editor is to do about the rows that a message lists."""
    hold, unused, status = names[Status.HOLD], names[Status.UNUSED], names[Column.STATUS]
    if not on_hold:
        return f"Nothing is needed. To stop a row, type {hold} in its {status} cell."
    which = "Each is" if on_hold == of else f"Of these, {on_hold} stay"
    how = f"press its button or type {unused}" if has_buttons else f"type {unused}"
    advice = f"{which} on {hold}. To let one go ahead, {how} in its {status} cell. Delete those that you don't want"
    if are_ideas:
        return f"{advice}: no more ideas come by themselves while any is on {hold}."
    return f"{advice}, and they won't come back."


def files_were_replaced(names: Names, files: Sequence[str]) -> str:
    """Say why rows are on hold whose files were saved under the names of videos that are out."""
    which = files[0] if len(files) == 1 else f"Each of {listed(files)}"
    return (
        f"{which} has the name of a video that is already out. If it is only a corrected cut, delete its new row. "
        f"If it is another video, first give it a {names[Column.TOPIC]} of its own."
    )


def passed_over_in_a_rebuild(source: str, items: int) -> str:
    return f"The sheet has no row for {count(items, 'item')} of the source {source}."


# A source that can't be read


def trouble_of(source: str, reason: str) -> str:
    return f"The source {source}: {reason}"


def columns_are_missing(headers: Sequence[str]) -> str:
    return f"Its rows need a column headed {listed(headers)}. Type that header in, or run `sheetcast setup`."


def header_has_another_use(header: str) -> str:
    return f"Its rows need a column headed {header}, but under [sheet] the settings give that header another use."


def feed_answered(host: str, status: int) -> str:
    return f"The feed at {host} answered HTTP {status}. If that lasts, check its url in the settings."


def no_feed(host: str) -> str:
    return f"The page at {host} is no RSS or Atom feed. Put the address of the feed itself in its url in the settings."


def feed_is_too_large(host: str, limit: str) -> str:
    return f"The feed at {host} is larger than the limit of {limit}. Use one that lists only the latest entries."


def feed_broke_off(host: str) -> str:
    return f"The feed at {host} broke off before its end."


DRIVE_NEEDS_CREDENTIALS = "A Drive folder needs Google `credentials` in [sheet] in the settings."


def folder_is_not_in_the_inbox(path: str) -> str:
    return f"The inbox has no folder {path}. Make it, or correct the source's path in the settings."


def cannot_be_read(path: str, why: str) -> str:
    return f"{path} in the inbox can't be read ({why})."


# Ideas

NO_SOURCE_OF_IDEAS = 'No source of ideas is set up. An operator can add one to the settings, with kind = "ideas".'
IDEAS_TAKES_NO_WORDS = "Send /ideas alone. What the channel is about is its brief in the settings."
ASKING_FOR_IDEAS = "I will ask the writer for new topics, and list them in the project's chat."
WRITER_DECLINED = "The writer refused to propose topics. Reword the source's brief in the settings."
NO_NEW_IDEAS = "The writer proposed only topics that the sheet has already had."


def ideas_failed(reason: str) -> str:
    return f"{reason} It is not asked again within a day, unless you send /ideas."
