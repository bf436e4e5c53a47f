"""An editor's ordinary work in the sheet. It may cost a confirmation only where it leaves what a slip would leave."""

from datetime import timedelta
from itertools import count

from tests.drill.meaning import Wish

NAMES = ("Moss on walls", "Dividing ferns", "Repotting cacti", "Orchid roots", "Spring bulbs", "Pruning roses")
_PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(32)
_ASKED = ("redo", "keep", "update")
# Each kind of work, with the columns that it needs.
WORK = {
    "sort": (),
    "insert": (),
    "add many": (),
    "hold": (),
    "unhold many": (),
    "archive": (),
    "withdraw": (),
    "mark used": (),
    "remark": (),
    "mend a typo": (),
    "retitle": ("title",),
    "rescript": ("script",),
    "redo": (),
    "relane": ("lanes",),
    "date": ("publish_at",),
    "approve": ("approved",),
    "series": ("series",),
    "thumbnail": ("thumbnail",),
    "recut": ("file",),
    "update": ("title",),
}
MANY = 5


class Editor:
    def __init__(self, world, rng, trace):
        self._world, self._sheet, self._judge, self._rng, self._trace = world, world.sheet, world.judge, rng, trace
        self._serial, self._names = count(1), [name for name in NAMES if name not in world.sheet.by_words]
        self.has_typed = True
        """Since the last undisturbed pass."""
        (world.folder / "inbox").mkdir(exist_ok=True)
        (world.folder / "inbox" / "cover.png").write_bytes(_PICTURE)
        for row in self._sheet.rows():
            if row.topic.wish is Wish.GO:
                self.fill(row)

    def work(self, kind):
        """Returns whether there was any of that kind to do."""
        rows = [row for row in self._sheet.rows() if "accident" not in row.topic.causes]
        self._rng.shuffle(rows)
        move = getattr(self, "_" + kind.replace(" ", "_"))
        return any(move(row) is not False for row in rows)

    def type(self, row, column, value):
        self._trace(f" ! {row.topic}: {column} = {value!r}")
        before = row[column]
        row[column], self.has_typed = value, True
        self._judge.note_typing(row.topic, column, before, row[column])
        self._judge.typed.append((row.cells, column, value))

    def moved(self):
        self._judge.rows_moved |= bool(self._world.clock.actors)
        self.has_typed = True
        self._sheet.note_order()

    def new_row(self, name, before=None, **cells):
        self._sheet.new_topic(name, Wish.HOLD if cells.get("status") == "hold" else Wish.GO)
        self.fill(row := self._sheet.add({"topic": name, **cells}, before))
        self._trace(f" ! new row {row}")
        self.moved()
        return row

    def new_name(self):
        """No name is the start of another, since the judge finds a topic in a message by its name."""
        return self._names.pop(0) if self._names else f"Seed tray {next(self._serial):03}"

    def fill(self, row):
        """The further columns of a new row."""
        rng, columns, topic = self._rng, self._sheet.columns, row.topic
        if "script" in columns:
            row["script"] = f"About {topic}"
        if "lanes" in columns:
            row["lanes"] = self._some_lanes(topic)
        if "approved" in columns:
            row["approved"] = rng.random() < 0.5
        if "publish_at" in columns and rng.random() < 0.4:
            row["publish_at"] = self._some_time(topic)
        if "thumbnail" in columns and rng.random() < 0.6:
            row["thumbnail"] = "cover.png"
        if "series" in columns and rng.random() < 0.8:
            row["series"] = "Soil"
            topic.earlier = [other.topic for other in self._sheet.rows() if other["series"]]
            self._sheet.note_order()
        if "file" in columns and rng.random() < 0.7:
            row["file"] = f"cut-{next(self._serial)}.mp4"
            self._save_file(row)

    def lift_hold(self, row):
        """A hold that came too late has been replaced by `used`, and then there is none to lift."""
        row.topic.wish = Wish.GO
        if not self._is_finished(row):
            self.type(row, "status", "unused")

    def ask_again(self, row, word):
        row.topic.redos += word == "redo"
        row.topic.kept |= word == "keep"
        self.type(row, "status", word)

    def is_open(self, row):
        """It is still to go out somewhere, and has no word of the editor's that is waiting to be read."""
        still_to_go = row.topic.wish in (Wish.GO, Wish.HOLD) and not self._judge.is_out(row.topic, row.said())
        return still_to_go and row["status"] not in _ASKED

    def _is_finished(self, row):
        is_out = row.topic.wish is Wish.BY_HAND or self._judge.is_out(row.topic, row.said())
        return row["status"] == "used" and is_out

    def _sort(self, _row):
        rows, grid = self._sheet.rows(), self._sheet.tab.grid
        places = [self._sheet.place(row) for row in rows]
        rows.sort(key=lambda row: row["topic"], reverse=rows[0]["topic"] < rows[-1]["topic"])
        for at, row in zip(places, rows, strict=True):
            grid[at] = row.cells
        self._trace(" ! sorted")
        self.moved()

    def _insert(self, row):
        return len(self._names) > 1 and self.new_row(self.new_name(), row)

    def _add_many(self, _row):
        if len(self._sheet.topics) > 2 * MANY:
            return False
        for _ in range(MANY):
            self.new_row(self.new_name(), status=self._rng.choice(("", "unused")))
        return True

    def _hold(self, row):
        if row.topic.wish is Wish.HOLD:
            return self.lift_hold(row)
        if not self.is_open(row):
            return False
        row.topic.wish = Wish.HOLD
        row.topic.redos += row["status"] == "failed"  # The `unused` that lifts this hold asks for another take.
        return self.type(row, "status", "hold")

    def _unhold_many(self, _row):
        held = [row for row in self._sheet.rows() if row.topic.wish is Wish.HOLD and not row.topic.causes]
        for row in held:
            self.lift_hold(row)
        return bool(held)

    def _archive(self, _row):
        finished = [row for row in self._sheet.rows() if self._is_finished(row) and not row.topic.causes]
        for row in finished:
            self._delete(row)
        return bool(finished)

    def _withdraw(self, row):
        if not self.is_open(row) or len(self._sheet.rows()) == 1:
            return False
        row.topic.wish = Wish.WITHDRAWN
        return self._delete(row)

    def _delete(self, row):
        self._trace(f" ! {row.topic} is deleted")
        self._sheet.delete(row)
        self.moved()

    def _mark_used(self, row):
        if not self.is_open(row):
            return False
        row.topic.wish = Wish.BY_HAND
        return self.type(row, "status", "used")

    def _remark(self, row):
        return not row["note"] and self.type(row, "note", "Ask the client")

    def _mend_a_typo(self, row):
        if row["topic"] != row.topic.name or row["topic"] not in NAMES or row["status"] in _ASKED:
            return False
        # While a release is not yet marked, or on a row that is set aside, a change is no mere typo.
        if not (self._is_finished(row) or (self.is_open(row) and row.topic.wish is Wish.GO)):
            return False
        self._sheet.by_words[words := row["topic"][:-1]] = row.topic
        return self.type(row, "topic", words)

    def _retitle(self, row):
        return row["status"] not in _ASKED and self.type(row, "title", f"{row.topic}, part {next(self._serial)}")

    def _rescript(self, row):
        if row.note and "keep" in row.note and self.is_open(row) and row.topic.wish is Wish.GO:
            return self.ask_again(row, self._rng.choice(("keep", "redo")))
        return self.is_open(row) and self.type(row, "script", f"About {row.topic}, take {next(self._serial)}")

    def _redo(self, row):
        is_rendered = row["status"] in ("claimed", "failed") and row.topic.wish is Wish.GO
        return self.is_open(row) and is_rendered and self.ask_again(row, "redo")

    def _relane(self, row):
        return self.is_open(row) and self.type(row, "lanes", self._some_lanes(row.topic))

    def _date(self, row):
        return self.is_open(row) and self.type(row, "publish_at", self._rng.choice(("", self._some_time(row.topic))))

    def _approve(self, row):
        return self.is_open(row) and self.type(row, "approved", not row.said().approved)

    def _series(self, row):
        return self._hold(row) if self._rng.random() < 0.5 else self._insert(row)

    def _thumbnail(self, row):
        return self.is_open(row) and self.type(row, "thumbnail", "" if row["thumbnail"] else "cover.png")

    def _recut(self, row):
        """Only between passes: nothing can tell that a file is replaced in the moment of its release."""
        if not row["file"] or not self.is_open(row) or self._world.clock.actors:
            return False
        self._trace(f" ! {row['file']} is replaced")
        row.topic.redos += 1
        return self._save_file(row)

    def _update(self, row):
        if not (self._is_finished(row) and ("youtube", row.topic) in self._judge.released):
            return False
        if row.topic.wish is Wish.BY_HAND or self._judge.ledger_replaced:
            return False
        self._retitle(row)
        row.topic.updated_title, row.topic.wish = row["title"], Wish.GO  # It takes the place of a hold that came late.
        return self.type(row, "status", "update")

    def _save_file(self, row):
        (self._world.folder / "inbox" / row["file"]).write_bytes(self._world.platforms.film(row.topic, (row["file"],)))

    def _some_lanes(self, topic):
        by_platform = {}
        for name in self._rng.sample([*self._world.lanes], self._rng.randint(0, len(self._world.lanes))):
            by_platform.setdefault(self._world.lanes[name].platform, name)
        topic.lanes_named |= {*(by_platform.values() or self._world.default_lanes)}
        return ", ".join(by_platform.values())

    def _some_time(self, topic):
        now = self._world.clock.now().astimezone(self._world.zone)
        if self._rng.random() < 0.4:
            return f"{now + timedelta(days=self._rng.choice((0, 1))):%Y-%m-%d}"
        topic.had_a_time, at = True, now + timedelta(minutes=self._rng.choice((2, 20, 100, 250)))
        # A time in the hour of a clock change has two readings, or none.
        return f"{at + timedelta(hours=at.hour == 2):%Y-%m-%d %H:%M}"
