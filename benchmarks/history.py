"""A ledger with years behind it against a fresh one. The sheets are alike."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from benchmarks.measure import in_turns, require
from benchmarks.sides import Sheetcast, far_slot, sheet_rows
from benchmarks.table import Line, Scale
from core.model.alert import Kind

TOPICS_A_YEAR = 3 * 365
_APART = 8 * 3600
_ROW_ID = "printf('old%07d', n)"
_HASH = "hex(randomblob(16))"
# For each table, the columns in which the nth copy differs from the original, beside its times.
_COPIES = {
    "topics": {"row_id": _ROW_ID, "fingerprint": _HASH},
    "intents": {"id": "id + 2 * n", "row_id": _ROW_ID, "remote_id": "remote_id || n"},
    "stamps": {"intent_id": "intent_id + 2 * n", "slot": "'old ' || n"},
    "last_seen": {"row_id": _ROW_ID, "words": _HASH, "link": _HASH, "fingerprint": _HASH, "in_sheet": "0"},
    "counts": {"intent_id": "intent_id + 2 * n"},
    "events": {"id": "NULL", "row_id": _ROW_ID},
}


def _age(ledger: Path, topics: int) -> None:
    """Copies the one topic that really went out, with all its records, back through time. Each gets a sent alert."""
    with closing(sqlite3.connect(ledger)) as db, db:
        require(db.execute("SELECT max(id), count(*) FROM intents").fetchone() == (2, 2), "one topic should be out")
        db.execute("CREATE TEMP TABLE original AS SELECT row_id FROM topics")
        db.execute("CREATE TEMP TABLE past (n INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO past VALUES (?)", ((n,) for n in range(1, topics + 1)))
        for table, changed in _COPIES.items():
            names = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            earlier = {name: f"{name} - n * {_APART}" for name in names if name == "at" or name.endswith("_at")}
            values = ", ".join((earlier | changed).get(name, f'"{name}"') for name in names)
            its_own = "WHERE row_id IN (SELECT row_id FROM original)" if "row_id" in names else ""
            db.execute(f"INSERT INTO {table} SELECT {values} FROM past CROSS JOIN {table} {its_own}")
        db.execute(
            "INSERT INTO alerts (kind, row_id, facts, raised_at, reminder) "
            f"SELECT ?, {_ROW_ID}, ?, ? - n * ?, 0 FROM past",
            (Kind.RENDER_FAILED.value, json.dumps({"topic": "Garden", "reason": "Timed out."}), time.time(), _APART),
        )


def _one_video(side: Sheetcast) -> tuple[float]:
    before = len(side.channel.videos)
    seconds = side.create().seconds + side.publish().seconds
    side.require_public(before + 1)
    return (seconds,)


def history(scale: Scale) -> Iterator[Line]:
    with ExitStack() as stack:
        sides = [stack.enter_context(Sheetcast(sheet_rows(used=150, unused=20))) for _ in (0, scale.years)]
        for side, years in zip(sides, (0, scale.years), strict=True):
            side.configure(folders=1)
            _one_video(side)
            _age(side.folder / "sheetcast.db", years * TOPICS_A_YEAR)
        videos = in_turns(scale.runs, *(partial(_one_video, side) for side in sides))
        for side in sides:
            side.configure(far_slot(), folders=1)
            side.create(3)
            side.publish()
        idles = in_turns(3 * scale.runs, *(side.publish for side in sides))
    for work, (fresh, aged) in (("idle `publish`", idles), ("one video", videos)):
        yield Line(f"{work} after {scale.years} years, against a fresh ledger", "s", aged[0], fresh[0])
