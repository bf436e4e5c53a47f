"""The rows that have changed since the last read, and which topic each of them is.

A row is the topic whose words it has, or else the one whose id it has. Nothing is fuzzy.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from core.model.cell_types import Tick
from core.model.columns import COLUMNS, Column, SentWith, Status, columns_sent_with
from core.model.memory import DUE, FORMULA, LastSeen, Marks, RowVersion
from core.queue.facts import Policy

Version = TypeVar("Version", bound=RowVersion)
WORDS = (Column.TOPIC, Column.FILE, *columns_sent_with(SentWith.TEXT))
DECLARATIONS = tuple(column for column, spec in COLUMNS.items() if spec.sent_with and isinstance(spec.type, Tick))
STEERING = (Column.APPROVED, Column.PRIVACY, Column.PUBLISH_AT, Column.LANES, Column.SERIES, *DECLARATIONS)
_PARTIAL = "partial"


@dataclass(frozen=True)
class Watched:
    """Which cells matter under one project's settings, and what a blank one stands for."""

    cells: Sequence[str]
    """The cells in which a slip can do harm."""
    marks: Marks
    approved: Sequence[str]
    """The cells that an approval is for."""
    default_privacies: Collection[str]
    allow_repeats: bool = False

    @classmethod
    def of(cls, policy: Policy, *, named: Sequence[str], unnamed: Sequence[str], captions: Sequence[str]) -> "Watched":
        """Return what matters in a sheet with these further columns.

        A renderer's settings name the first kind. The second reaches a renderer that is handed every column, remarks
        and all, so nobody approves those. The third are the lanes' own captions.
        """
        lanes = policy.routing.lanes.values()
        kinds = {lane.name.casefold(): lane.video for lane in lanes}
        ours = [column for made_from in policy.renderers for column in made_from.columns if column is not Column.TOPIC]
        return cls(
            cells=list(
                dict.fromkeys([Column.STATUS, Column.URL, *STEERING, *WORDS, *ours, *named, *unnamed, *captions])
            ),
            marks=Marks(
                list(dict.fromkeys([Column.PUBLISH_AT, Column.FILE, *ours, *named, *unnamed])),
                video_kinds=kinds if len(set(kinds.values())) > 1 else {},
                default_lanes={name.casefold() for name in policy.routing.default},
            ),
            approved=[*WORDS, Column.PRIVACY, Column.LANES, *ours, *named, *captions],
            default_privacies={lane.audience("") for lane in lanes},
            allow_repeats=policy.allow_repeats,
        )


@dataclass(frozen=True, slots=True)
class ChangedRow(RowVersion):
    """A row that is new, or not as it was last seen. One that is only now given its id has none among its cells."""

    checksum: int = 0
    link: str = ""
    """The first link in `url`."""
    link_owners: Collection[str] = ()
    """The words of the topics that are known to be out under the links in `url`."""
    is_recomputed: bool = False
    """Whether its fingerprint takes in a formula, and so may change with nobody typing."""
    is_reused: bool = False
    """Whether it has been some topic's row before. That matters only if it is a new topic now."""
    was_asked_about: bool = False
    """Whether its note shows that a ledger which has since been lost held it, after a slip or as a repeat."""


@dataclass(frozen=True)
class Changes:
    """How the sheet differs from the last time that it was seen."""

    rows: Sequence[ChangedRow]
    before: Mapping[str, LastSeen]
    """What is remembered under the ids of those rows, and under the ids that have left the sheet."""
    namesakes: Sequence[LastSeen] = ()
    """All else that is remembered with the words of those rows, whether or not it is still in the sheet."""
    words_without_an_id: Collection[str] = field(default_factory=frozenset)
    """The topics of the rows that can't be remembered yet, since they have no id of their own."""
    typed_over: Sequence[LastSeen] = ()
    """The topics that are out, and whose rows have other words that nobody has said are the same video."""
    counter_went_back: bool = False
    is_a_file: bool = False
    """Whether the sheet is a file. An old copy of one brings no counter with it, and may have no ids."""
    spans_many_reads: bool = False
    """Whether another ledger has read the sheet since, and found each change to be typing or put it in a note."""
    lost_a_column: bool = False
    """Whether a watched column has just gone."""
    still_lacks_a_column: bool = False
    """Whether one went in an earlier slip, about which the question is still open."""
    has_stray_cells: bool = False
    """Whether there are more rows than before that have cells and no topic."""

    @cached_property
    def ids_by_words(self) -> Mapping[str, set[str]]:
        """Return the ids under which each topic has been seen."""
        ids = defaultdict(set)
        for past in (*self.before.values(), *self.namesakes):
            ids[past.words].add(past.row_id)
        return dict(ids)


class Namesakes(Generic[Version]):
    """Versions of rows, found by their words. A topic that recurs daily has thousands, so marks are indexed too."""

    def __init__(self, marks: Marks, versions: Iterable[Version] = ()) -> None:
        self._marks = marks
        self._index: dict[tuple[str, ...], dict[int, Version]] = defaultdict(dict)
        for version in versions:
            self.add(version)

    def add(self, version: Version) -> None:
        for key in self._keys(version):
            self._index[key][id(version)] = version

    def remove(self, version: Version) -> None:
        for key in self._keys(version):
            self._index[key].pop(id(version), None)

    def with_words_of(self, row: RowVersion) -> Iterator[Version]:
        return iter(self._index.get((row.words,), {}).values())

    def same_as(self, row: RowVersion) -> Iterator[Version]:
        """Yield those that the row would repeat: it has their words, and no mark that is filled in and differs."""
        marks = {mark: value for mark, value in self._marks.of(row.cells).items() if value != FORMULA}
        if not marks:
            yield from self.with_words_of(row)
            return
        # Version 0.2.0 kept no marks, so only a fingerprint shows that they are the same.
        has_marks_of_its_own = marks.keys() != {Column.LANES}
        for version in self._index.get((row.words, _PARTIAL), {}).values():
            if version.fingerprint == row.fingerprint or not has_marks_of_its_own:
                yield version
        candidates = (self._sharing(row, *mark) for mark in marks.items())
        for sharing in min(candidates, key=lambda found: sum(map(len, found))):
            yield from (version for version in sharing.values() if self._agrees(version, row, marks))

    def _sharing(self, row: RowVersion, mark: str, value: str) -> list[dict[int, Version]]:
        keys = [(mark, value), (mark, FORMULA)]
        if mark == Column.PUBLISH_AT and DUE in row.cells:
            keys.append((DUE, row.cells[DUE]))
        return [self._index.get((row.words, *key), {}) for key in keys]

    def _agrees(self, version: Version, row: RowVersion, marks: Mapping[str, str]) -> bool:
        its_own = self._marks.of(version.cells)
        if DUE in row.cells and row.cells[DUE] == version.cells.get(DUE):  # One date can be written in many ways.
            its_own[Column.PUBLISH_AT] = marks.get(Column.PUBLISH_AT, "")
        return all(its_own.get(mark) in (value, FORMULA) for mark, value in marks.items())

    def _keys(self, version: Version) -> Iterator[tuple[str, ...]]:
        marks = [(_PARTIAL,)] if version.is_partial else self._marks.of(version.cells).items()
        for words in {version.words, version.cells.get(Column.TOPIC, "")} - {""}:
            yield (words,)
            yield from ((words, *mark) for mark in marks)
            if DUE in version.cells:
                yield words, DUE, version.cells[DUE]


def find_pasts(changes: Changes, watched: Watched) -> dict[str, LastSeen]:
    """Return, by row id, what was last seen of the topic that each row is. A new topic has no past."""
    standing = {row_id: past for row_id, past in changes.before.items() if past.in_sheet}
    pasts = {
        row.row_id: own
        for row in changes.rows
        if (own := standing.get(row.row_id)) and row.words in (own.words, own.seen_words)
    }
    _follow_moved_words(changes.rows, standing, pasts, watched.marks)
    _follow_ids(changes, pasts)
    if not watched.allow_repeats:
        earlier = Namesakes(watched.marks, (past for past in changes.namesakes if not past.in_sheet))
        _match(changes.rows, earlier, pasts)
    # New words where a topic has just moved away are compared with it too, so that they can be asked about.
    return {row.row_id: standing[row.row_id] for row in changes.rows if row.row_id in standing} | pasts


def _follow_moved_words(
    rows: Sequence[ChangedRow], standing: Mapping[str, LastSeen], pasts: dict[str, LastSeen], marks: Marks
) -> None:
    """Find the topics that have left their ids since the last read, in the rows that have their words now."""
    uprooted = Namesakes(marks, (past for row_id, past in standing.items() if row_id not in pasts))
    _match(rows, uprooted, pasts)
    # A date or a script makes known words a new topic only in a new row, and not just as a waiting namesake vanishes.
    for row in (row for row in rows if row.row_id not in pasts):
        namesakes = (past for past in uprooted.with_words_of(row) if row.row_id in standing or not past.has_gone_out)
        if past := next(namesakes, None):
            pasts[row.row_id] = past
            uprooted.remove(past)


def _follow_ids(changes: Changes, pasts: dict[str, LastSeen]) -> None:
    """Take a row for the topic under its id, if that has been reworded, or had left the sheet and is back."""
    moved = {past.row_id for past in pasts.values()}
    for row in changes.rows:
        own = changes.before.get(row.row_id)
        if own and (row.row_id not in moved if own.in_sheet else row.words == own.words):
            pasts.setdefault(row.row_id, own)


def _match(rows: Sequence[ChangedRow], candidates: Namesakes[LastSeen], pasts: dict[str, LastSeen]) -> None:
    for row in rows:
        if row.row_id not in pasts and (past := next(candidates.same_as(row), None)):
            pasts[row.row_id] = past
            candidates.remove(past)


def find_repeats(changes: Changes, pasts: Mapping[str, LastSeen], watched: Watched) -> set[str]:
    """Return the ids of the rows that are a topic which another row was first."""
    if watched.allow_repeats:
        return set()
    known = Namesakes[RowVersion](watched.marks)
    for other in (*changes.before.values(), *changes.namesakes):
        is_unchanged = other.in_sheet and other.row_id not in changes.before
        if other.is_taken or other.has_gone_out or (is_unchanged and not other.is_repeat):
            known.add(other)

    def precedence(row: ChangedRow) -> tuple[bool, ...]:
        past = pasts.get(row.row_id)
        is_spoken_for = row.status in (Status.USED, Status.CLAIMED) or bool(row.link)
        return not _is_as_it_was(row, past, watched), not (past and past.words == row.words), not is_spoken_for

    repeats = set()
    for row in sorted(changes.rows, key=precedence):
        past = pasts.get(row.row_id)
        if past and _is_as_it_was(row, past, watched):
            is_repeat = past.is_repeat
        else:
            is_new_to_the_archive = past is None and row.status is Status.USED
            is_repeat = not is_new_to_the_archive and any(_is_another(o, row, past) for o in known.same_as(row))
        if is_repeat:
            repeats.add(row.row_id)
        else:
            known.add(row)
    return repeats


def _is_as_it_was(row: ChangedRow, past: LastSeen | None, watched: Watched) -> bool:
    """Say whether the row has the id, words and marks that it was last seen with."""
    if past is None or not past.in_sheet or (past.row_id, past.seen_words) != (row.row_id, row.words):
        return False
    return past.is_partial or watched.marks.of(past.cells) == watched.marks.of(row.cells)


def _is_another(other: RowVersion, row: ChangedRow, past: LastSeen | None) -> bool:
    """A row repeats its own past only if that was sent under another id."""
    if isinstance(other, LastSeen) and other.is_taken:
        return other.row_id != row.row_id
    return other is not past and (other.row_id != row.row_id or not (past and past.words == row.words))
