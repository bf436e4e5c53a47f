"""Every row that has been seen: how it last read, what was last meant, and the versions that could come back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import Any

from sqlalchemy import Column, Executable, Table, bindparam, delete, literal, select, true, update

from core.ledger.database import AnyRow, Database, batches
from core.ledger.schema import intents, last_seen, past_versions, topics
from core.model import columns
from core.model.memory import NO, Claimed, LastSeen, RowVersion, words_of
from core.model.states import IntentState, TopicState

_STORED = [field.name for field in fields(LastSeen) if field.name != "claimed"]
_OF_A_VERSION = ["row_id", "topic", "cells", "fingerprint", "is_partial", "is_out"]
# With the state in its condition, SQLite would go by that index, and read every release for each row.
_STATES_OF_ITS_INTENTS = select(intents.c.state).where(intents.c.row_id == topics.c.row_id).correlate(topics)
_PARTLY_OUT = literal(IntentState.RELEASED.value).in_(_STATES_OF_ITS_INTENTS)
_TAKEN = topics.c.state.not_in((TopicState.WAITING, TopicState.FAILED)) | _PARTLY_OUT
_CLAIMED = (topics.c.topic.label("claimed_as"), topics.c.state, topics.c.shown_in_sheet, _TAKEN.label("is_taken"))


def _where_in(table: Table, names: Sequence[str], column: Column[str]) -> Executable:
    """Return a query for these columns, with the topic claimed under each id, where `column` is among some values."""
    joined = table.outerjoin(topics, topics.c.row_id == table.c.row_id)
    selected = select(*(table.c[name] for name in names), *_CLAIMED).select_from(joined)
    return selected.where(column.in_(bindparam("values")))


_BY_ID = _where_in(last_seen, _STORED, last_seen.c.row_id)
_BY_WORDS = _where_in(last_seen, _STORED, last_seen.c.words)
_VERSIONS_BY_WORDS = _where_in(past_versions, _OF_A_VERSION, past_versions.c.words)
_VERSIONS_BY_FINGERPRINT = _where_in(past_versions, _OF_A_VERSION, past_versions.c.fingerprint)
_CHECKSUMS = select(last_seen.c.row_id, last_seen.c.checksum).where(last_seen.c.in_sheet == true())
_NEEDING_A_NOTE = select(last_seen.c.row_id, last_seen.c.in_sheet).where(last_seen.c.needs_a_note == true())
_TYPED_OVER = select(last_seen.c.row_id).where(
    last_seen.c.needs_a_note == true(), last_seen.c.is_out == true(), last_seen.c.meant_topic != ""
)


def _claimed(row: AnyRow) -> Claimed | None:
    if row.state is None:
        return None
    return Claimed(words_of(row.claimed_as), TopicState(row.state), row.shown_in_sheet, bool(row.is_taken))


def _last_seen(row: AnyRow, **values: Any) -> LastSeen:
    stored = dict(zip(row._fields[: -len(_CLAIMED)], row, strict=False))
    return LastSeen(**stored, **values, claimed=_claimed(row))


class RowMemory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def checksums(self) -> dict[str, int]:
        """Return the checksums of the rows that were in the sheet. Those that have left it cost a pass nothing."""
        with self._db.transaction(writing=False) as connection:
            # In parts, since holding a long sheet's rows all at once takes longer than reading them.
            return dict(chain.from_iterable(connection.execute(_CHECKSUMS).partitions(1000)))

    def among(self, row_ids: Sequence[str]) -> dict[str, LastSeen]:
        return {row.row_id: _last_seen(row) for row in self._rows(_BY_ID, row_ids)}

    def needing_a_note(self) -> set[str]:
        """Return the ids of the rows that are in question, or that only read used."""
        return {row.row_id for row in self._db.rows(_NEEDING_A_NOTE) if row.in_sheet}

    def typed_over(self) -> list[LastSeen]:
        """Return the topics that are out, and whose rows were last seen with other words."""
        return list(self.among([row.row_id for row in self._db.rows(_TYPED_OVER)]).values())

    def namesakes(self, rows: Sequence[RowVersion]) -> tuple[list[LastSeen], list[LastSeen]]:
        """Return all that has the words of these rows: first the rows as last seen, and then their past versions."""
        words = list({row.words for row in rows} - {""})
        versions = [_last_seen(row, in_sheet=False) for row in self._rows(_VERSIONS_BY_WORDS, words)]
        # Of a wording that was changed under version 0.2.0, there is only the fingerprint.
        by_fingerprint = {row.fingerprint: row.words for row in rows}
        for row in self._rows(_VERSIONS_BY_FINGERPRINT, list(by_fingerprint)):
            version = _last_seen(row, in_sheet=False)
            if version.is_partial and version.is_out and version.words != by_fingerprint[row.fingerprint]:
                versions.append(replace(version, cells={columns.Column.TOPIC: by_fingerprint[row.fingerprint]}))
        return [_last_seen(row) for row in self._rows(_BY_WORDS, words)], versions

    def claimed(self, row_ids: Sequence[str]) -> dict[str, Claimed | None]:
        query = self._db.built_once(
            lambda: select(topics.c.row_id, *_CLAIMED).where(topics.c.row_id.in_(bindparam("values")))
        )
        return {row.row_id: _claimed(row) for row in self._rows(query, row_ids)}

    def posted_as(self, remote_ids: Sequence[str]) -> Mapping[str, set[str]]:
        """Return the words of the topic that each of these ids on a platform belongs to."""
        return self._owners(intents.c.remote_id, remote_ids)

    def linked_as(self, links: Sequence[str]) -> Mapping[str, set[str]]:
        """Return the same by link, for a platform whose links don't hold its ids. No index helps here."""
        return self._owners(intents.c.url, links)

    def out_under(self, links: Sequence[str]) -> Mapping[str, set[str]]:
        """Return the words of the topics that were last seen as used with each of these links."""
        is_out_under = last_seen.c.link.in_(bindparam("values")) & (last_seen.c.is_out == true())
        owners = defaultdict(set)
        for link, words in self._rows(select(last_seen.c.link, last_seen.c.words).where(is_out_under), links):
            owners[link].add(words)
        return owners

    def _owners(self, column: Column[str], values: Sequence[str]) -> Mapping[str, set[str]]:
        query = select(column, topics.c.topic).join(topics).where(column.in_(bindparam("values")))
        owners = defaultdict(set)
        for value, topic in self._rows(query, values):
            owners[value].add(words_of(topic))
        return owners

    def record(self, rows: Sequence[LastSeen]) -> None:
        names = [*_STORED, "words", "needs_a_note"]
        statement = self._db.built_once(lambda: self._replacing(last_seen, names))
        with self._db.transaction() as connection:
            for batch in batches(rows):
                connection.execute(statement, [{name: getattr(row, name) for name in names} for row in batch])

    def record_versions(self, versions: Sequence[LastSeen]) -> None:
        """Keep these as they were meant, though their ids now have other words or cells."""
        statement = self._db.built_once(lambda: self._replacing(past_versions, [*_OF_A_VERSION, "words"]))
        with self._db.transaction() as connection:
            for batch in batches(versions):
                connection.execute(statement, list(map(_as_past_version, batch)))

    def record_departures(self, gone: Sequence[str], forgotten: Sequence[str]) -> None:
        """Note that these ids have left the sheet, and drop what is under those whose topics live on under another."""
        self._set(gone, in_sheet=False)
        for batch in batches(forgotten):
            self._db.change(delete(last_seen).where(last_seen.c.row_id.in_(batch)))

    def count_as_out(self, row_id: str, topic: str) -> None:
        """Note that an earlier wording of this row is the same video, should anyone type it again."""
        worded_so = (past_versions.c.row_id == row_id) & (past_versions.c.words == words_of(topic))
        self._db.change(update(past_versions).where(worded_so).values(is_out=True))

    def approve(self, row_id: str) -> None:
        """Note that a person has approved the row as it reads now."""
        self._set([row_id], approval_lapsed=False)

    def note_cleared_ticks(self, row_ids: Sequence[str]) -> None:
        """Note that we have cleared these ticks, so that one which is back by the next read counts as typed."""
        rows = self.among(row_ids).values()
        self.record([replace(row, cells={**row.cells, columns.Column.APPROVED: NO}, checksum=0) for row in rows])

    def count_as_not_out(self, row_id: str) -> None:
        """Record that a topic which was out is on its way again, so that its next status is not taken for a slip."""
        self._set([row_id], is_out=False)

    def keep_private(self, row_id: str, time: str) -> None:
        self._set([row_id], private_at=time)

    def settle(self, row_ids: Sequence[str]) -> None:
        """Let these rows be claimed at once, since they were typed whole."""
        self._set(row_ids, settles_at=self._db.clock.now())

    def _set(self, row_ids: Sequence[str], **values: object) -> None:
        for batch in batches(row_ids):
            self._db.change(update(last_seen).where(last_seen.c.row_id.in_(batch)).values(values))

    def _rows(self, query: Executable, values: Sequence[str]) -> Iterator[AnyRow]:
        return (row for batch in batches(values) for row in self._db.rows(query, values=batch))

    def _replacing(self, table: Table, names: Sequence[str]) -> Any:
        new, keys = self._db.upsert(table), table.primary_key.columns.keys()
        return new.on_conflict_do_update(
            index_elements=keys, set_={name: new.excluded[name] for name in names if name not in keys}
        )


def _as_past_version(version: LastSeen) -> dict[str, Any]:
    stored = {name: getattr(version, name) for name in (*_OF_A_VERSION, "words")}
    cells = {cell: value for cell, value in version.meant_cells.items() if value}
    return stored | {"topic": version.name, "cells": cells, "is_out": version.has_gone_out}
