"""Slips that change the sheet and not what the editors mean. Each returns the topics that it may hold up."""

import copy
import shutil

from tests.drill.meaning import OURS, Pasted, Wish

ACCIDENTS = (
    "status column cleared",
    "status column made anew",
    "used row set back",
    "version restored",
    "row pasted again",
    "file used again",
    "ids renumbered",
    "topic typed over",
    "cells dragged down",
    "partial sort",
    "source pasted in url",
    "header sorted in",
)


class Accidents:
    def __init__(self, world, editor, rng):
        self._world, self._sheet, self._judge, self._editor, self._rng = world, world.sheet, world.judge, editor, rng
        self._versions, self._wordings = [], {}
        self.vanished = []
        """The editors' cells of rows that an accident took away."""

    def remember(self, *, seen):
        """As version history and a clipboard do. `seen` is for a sheet that a pass has just read."""
        if not self._judge.rows_moved:
            self._versions.append([(tab, copy.deepcopy(tab.grid)) for tab in self._world.book.tabs])
        for row in self._sheet.rows() if seen else ():
            if row["status"] in ("claimed", "used") and not row.is_pasted:
                self._wordings.setdefault(row.topic, []).append(row.their_cells())

    def happen(self, kind):
        """Returns whether it could."""
        for row in self._sheet.rows():
            row.topic.row_id = row["row_id"]
        rows = self._sheet.rows()
        touched = rows and getattr(self, "_" + kind.replace(" ", "_"))(self._rng.sample(rows, len(rows)))
        for topic in touched or ():
            topic.causes.add("accident")
        self._editor.moved()
        return bool(touched)

    def _used(self, rows):
        """Those that sheetcast has released come first more often than not."""
        used = [row for row in rows if row["status"] == "used"]
        return sorted(used, key=lambda row: row.topic.wish is Wish.BY_HAND) if self._rng.random() < 0.7 else used

    def _status_column_cleared(self, rows):
        if sum(row["status"] in ("used", "hold") for row in rows) < 5:
            return None
        touched = [row.topic for row in rows if row["status"] not in ("", "unused", "claimed")]
        for row in rows:
            row["status"] = ""
        return touched

    def _status_column_made_anew(self, rows):
        if touched := self._status_column_cleared(rows):
            tab, columns = self._sheet.tab, self._sheet.columns
            tab.delete_column(columns["status"] + 1)
            tab.set(1, len(columns), "status")
            self._sheet.find_columns()
        return touched

    def _used_row_set_back(self, rows):
        for row in self._used(rows):
            row["status"] = self._rng.choice(("", "unused"))
            row["url"] = self._rng.choice(("", row["url"]))
            return [row.topic]
        return None

    def _version_restored(self, rows):
        book = self._world.book
        # With no write of sheetcast's in between, it is just an edit.
        older = [old for old in self._versions if any(tab.hidden and tab.grid != grid for tab, grid in old)]
        if not older:
            return None
        version = self._rng.choice(older)
        book.tabs = [tab for tab, _ in version]
        for tab, grid in version:
            tab.grid = copy.deepcopy(grid)
        self.vanished += [row.their_cells() for row in rows if not self._sheet.row_of(row.topic)]
        for row in self._sheet.rows():
            row.topic.redos += row["status"] == "redo"
            row.topic.updated_title = ""
        return self._sheet.topics

    def _row_pasted_again(self, rows):
        taken = [topic for topic in self._wordings if topic.wish in (Wish.GO, Wish.BY_HAND)]
        taken = [t for t in taken if not (row := self._sheet.row_of(t)) or row["status"] in ("claimed", "used")]
        if not taken:
            return None
        topic = self._rng.choice(sorted(taken, key=lambda topic: topic.wish is Wish.BY_HAND)[:3])
        cells, original = self._rng.choice(self._wordings[topic]), self._sheet.row_of(topic)
        if original and self._rng.random() < 0.3:
            cells = original.their_cells() | {name: original[name] for name in OURS}
        elif original and original["status"] == "used" and self._rng.random() < 0.5:
            self._sheet.delete(original)
        self._sheet.add(cells | {"topic": Pasted(cells["topic"])})
        return [topic]

    def _file_used_again(self, rows):
        for row in self._used(rows):
            sent = {self._judge.released.get((each, row.topic)) for each in self._judge.platforms_of(row.said())}
            if row["file"] and all(each and each.cut is row.topic.cuts[-1] for each in sent):
                inbox, name = self._world.folder / "inbox", self._rng.choice((row["file"], "final.mp4"))
                if name != row["file"]:
                    shutil.copyfile(inbox / row["file"], inbox / name)
                self._sheet.by_words[words := Pasted("A thing to watch")] = row.topic
                self._sheet.add(row.their_cells() | {"topic": words, "file": name})
                return [row.topic]
        return None

    def _ids_renumbered(self, rows):
        first, before = self._rng.choice((1, 2)), {row.topic: row["row_id"] for row in rows}
        for number, row in enumerate(self._sheet.rows(), first):
            row["row_id"] = f"t{number}"
        return [row.topic for row in rows if row["row_id"] != before[row.topic]]

    def _topic_typed_over(self, rows):
        for row in self._used(rows):
            old, topic = row.topic, self._sheet.new_topic(self._editor.new_name())
            for column in row.their_cells():
                row[column] = ""
            row["topic"] = topic.name
            self._editor.fill(row)
            for column in self._rng.choice(((), ("status",), ("status", "url"), ("status", "row_id"))):
                row[column] = ""
            return [old, topic]
        return None

    def _cells_dragged_down(self, rows):
        waiting = [row for row in rows if row.topic.wish is Wish.GO and not self._judge.is_out(row.topic, row.said())]
        for row in (row for row in self._used(rows) if row["url"] and waiting):
            for column in self._rng.choice((("row_id", "status", "url"), ("status", "url"), ("url",))):
                waiting[0][column] = row[column]
            return [row.topic, waiting[0].topic]
        return None

    def _partial_sort(self, rows):
        rows = self._sheet.rows()
        before, theirs = [row.topic for row in rows], [row.their_cells() for row in rows]
        theirs.sort(key=lambda cells: cells["topic"], reverse=rows[0]["topic"] < rows[-1]["topic"])
        for row, cells in zip(rows, theirs, strict=True):
            for column in self._sheet.columns.keys() - OURS:
                row[column] = cells.get(column, "")
        return [row.topic for row, was in zip(rows, before, strict=True) if row.topic is not was]

    def _source_pasted_in_url(self, rows):
        for row in rows:
            if row.topic.wish is Wish.GO and not row["url"] and not self._judge.is_out(row.topic, row.said()):
                row["url"] = "https://drive.google.com/file/d/1AbCdEfGhIjKlMnOpQrStUvWxYz/view"
                return [row.topic]
        return None

    def _header_sorted_in(self, rows):
        grid = self._sheet.tab.grid
        grid.insert(self._sheet.place(rows[0]), grid.pop(0))
        return self._sheet.topics
