"""Guessing what a sheet's own headers and status words mean. A person confirms every guess."""

from collections import Counter
from dataclasses import dataclass, field

from core.model.columns import Column, Word
from sheets.columns import HEADER_WITHIN, Grid, Headers, Words, cell_at, plain_header, plain_word

_HEADERS = {
    Column.TOPIC: "topics idea ideas prompt subject video_topic video_idea theme title video_title",
    Column.TITLE: "video_title youtube_title headline",
    Column.DESCRIPTION: "caption desc video_description youtube_description",
    Column.TAGS: "keywords hashtags",
    Column.FILE: "video video_url final_output video_file file_url drive_link video_link",
    Column.THUMBNAIL: "thumbnail_url thumb cover",
    Column.PUBLISH_AT: "publish_date publish_time scheduled_at scheduled_for scheduled_time",
    Column.APPROVED: "approval approve",
    Column.ROW_ID: "id",
    Column.STATUS: "state publishing publish_status publishing_status upload_status",
    Column.URL: "youtube_url youtube_link youtube yt_url yt_link published_url post_url link",
}
_WORDS = {
    Word.UNUSED: ("pending", "to do", "todo", "new", "queued", "waiting", "not started", "for production"),
    Word.USED: ("posted", "published", "uploaded", "live"),
}
_TWO_FACED = ("done", "ready", "complete", "completed", "finished")


@dataclass
class Proposal:
    columns: dict[Column, str] = field(default_factory=dict)
    words: dict[Word, list[str]] = field(default_factory=dict)
    unsure: list[str] = field(default_factory=list)
    """Words that mean published in some sheets and only rendered in others."""

    def __bool__(self) -> bool:
        return bool(self.columns or self.words)


def propose(grid: Grid, settled: dict[Column, str], words: Words) -> Proposal:
    """What to add to the settings. `settled` is their `columns` so far."""
    proposal, headers = Proposal(), Headers(settled)
    row = headers.find_row(grid)
    if row is None:
        spellings = {spelling for spellings in _HEADERS.values() for spelling in spellings.split()} | set(Column)
        scores = [sum(plain_header(cell) in spellings for cell in cells) for cells in grid[:HEADER_WITHIN]]
        if not any(scores):
            return proposal
        row = scores.index(max(scores))
    places = {plain_header(text): index for index, text in reversed(list(enumerate(grid[row])))}
    taken = {plain_header(name) for name in settled.values()}

    def filled(index: int) -> list[str]:
        return [text for cells in grid[row + 1 :] if (text := cell_at(cells, index).strip())]

    for column, spellings_text in _HEADERS.items():
        if column in settled or column in places:
            continue
        for spelling in spellings_text.split():
            if spelling in places and spelling not in taken and _suits(column, filled(places[spelling])):
                proposal.columns[column] = grid[row][places[spelling]].strip()
                taken.add(spelling)
                break
    if not ({Column.URL} & {*settled, *places, *proposal.columns}):
        # Whatever it is called, a column of YouTube links most likely lists what has gone out.
        for name, index in places.items():
            if name and name not in taken and (texts := filled(index)) and all(map(_is_youtube, texts[:20])):
                proposal.columns[Column.URL] = grid[row][index].strip()
                break
    status = places.get(plain_header((settled | proposal.columns).get(Column.STATUS, Column.STATUS)))
    seen = set()
    for text, _ in Counter(filled(status) if status is not None else []).most_common():
        if words.meaning(text) is Word.HOLD and (plain := plain_word(text)) not in seen:
            seen.add(plain)
            proposal.unsure += [text] if plain in _TWO_FACED else []
            for word in (word for word, spellings in _WORDS.items() if plain in spellings):
                proposal.words.setdefault(word, []).append(text)
    return proposal


def _is_youtube(text: str) -> bool:
    return "youtu.be/" in text or "youtube.com/" in text


def _suits(column: Column, texts: list[str]) -> bool:
    if column is Column.ROW_ID:
        return len(set(texts)) == len(texts)
    return column is not Column.FILE or not any(map(_is_youtube, texts))
