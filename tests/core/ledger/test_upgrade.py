"""A ledger of the first released format, filled with every kind of record, opens whole."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, insert, select

from core.ledger import Ledger, migrations
from core.ledger.database import Database, open_engine
from core.model.health import Condition, Trouble
from core.model.lanes import Day, Pause, Slot
from core.model.memory import RowVersion
from core.model.states import IntentState
from tests.core.ledger.samples import LEASE
from tests.support.clock import MONDAY

NOW, CHANNEL = MONDAY.timestamp(), "youtube:UC1"
MEDIA = {"key": "a.mp4", "sha256": "a", "size": 1, "kind": "video"}
RENDER = {"media": MEDIA, "title": "", "description": "", "tags": ["moss"], "thumbnail": None, "subtitles": None}


def topic(number, state, render=RENDER):
    cells = {"topic": f"Topic {number}", "file": "", "fingerprint": f"print {number}", "lanes": {CHANNEL: "main"}}
    counts = {"version": 1, "pickups": 0, "take": 1, "lease_until": 0, "claimed_at": NOW, "changed_at": NOW}
    flags = {"mirrored": True, "approved": False, "reason": ""}
    return {"row_id": f"t{number}", "state": state, "render": render, **cells, **counts, **flags}


def intent(number, state, **more):
    names = {"id": number, "row_id": f"t{number}", "destination": CHANNEL, "lane": "main", "state": state}
    counts = {"attempt": 1, "retired_as": 0, "setbacks": 0, "lease_until": 0, "changed_at": NOW}
    empty = {"going_out": False, "url": "", "steps": {}, "sent": {}, "reason": "", "remote_id": None, "handle": None}
    return names | counts | empty | more


def stamp(slot, intent_id=None):
    return {"destination": CHANNEL, "slot": slot, "intent_id": intent_id, "stamped_at": NOW}


BINDING = {"ledger": "l1", "sheet": "s#gid=0", "seed": "s", "counter": 7, "nonce": "n", "under_way": []}
WAIT = {"tries": 6, "until": MONDAY.isoformat(), "uploads_only": True, "reason": "Quota."}
RENAMED = {"mirrored": "shown_in_sheet", "steps": "cells_sent", "sent": "metadata_seen", "reading": "summary"}
CALLED_OFF = {"bot refused spent 1.0": {"slot": "bot refused", "called_off_at": 1.0}}
FILLED = {
    "topics": [topic(1, "done"), topic(2, "rendered"), topic(3, "rendered"), topic(4, "failed"), topic(5, "closed")],
    "intents": [
        intent(1, "released", remote_id="v1", going_out=True, sent={"title": "Topic 1"}),
        intent(2, "uncertain", handle="session"),
        intent(3, "verified", remote_id="v3", steps={"metadata": "0123456789abcdef"}),
        intent(4, "failed", reason="Refused."),
        intent(5, "pending"),
    ],
    "stamps": [stamp("now met", 1), stamp("bot refused spent 1.0"), stamp("rebuild:l1")],
    "requests": [
        {"slot": slot, "destination": CHANNEL, "asked_at": NOW} for slot in ("now met", "bot refused", "now open")
    ],
    "events": [{"id": 1, "row_id": "t1", "at": NOW, "lane": "main", "reading": "Released.", "raw": "{}"}],
    "alerts": [
        {"id": 1, "kind": "uncertain", "about": "2", "row_id": "t2", "facts": {"topic": "Topic 2", "intent": 2}}
        | {"raised_at": NOW, "due_at": NOW, "reminder": False},
        {"id": 2, "kind": "uncertain", "about": "1", "row_id": "t1", "facts": {"topic": "Topic 1", "intent": 1}}
        | {"raised_at": NOW, "due_at": NOW, "reminder": False},
    ],
    "memos": [
        {"key": key, "value": value}
        for key, value in {"binding": BINDING, "paused": True, f"wait {CHANNEL}": WAIT, "nonces": {"7": "n"}}.items()
    ],
    "journals": [{"token": "w1", "sequence": 1, "written_at": NOW, "body": b"packed"}],
}


@pytest.fixture
def ledger(empty_database_url, tmp_path, clock):
    db = Database(open_engine(empty_database_url, tmp_path), clock, LEASE, server_clock=False)
    with db.transaction() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001")
        (old := MetaData()).reflect(connection)
        for name, rows in FILLED.items():
            connection.execute(insert(old.tables[name]), rows)
    db.migrate()
    yield (upgraded := Ledger(db))
    upgraded.close()


def test_every_value_is_still_there_and_means_the_same(ledger):
    with ledger.db.transaction() as connection:
        (new := MetaData()).reflect(connection)
        for name, rows in FILLED.items():
            stored = connection.execute(select(new.tables[name])).mappings().all()
            for row in (row for row in rows if row.get("key") not in ("paused", f"wait {CHANNEL}")):
                renamed = {RENAMED.get(column, column): value for column, value in row.items()}
                renamed |= CALLED_OFF.get(row.get("slot"), {})
                assert any(renamed.items() <= {**kept}.items() for kept in stored), json.dumps(row, default=str)

    assert [t.render.tags for t in ledger.topics.active()] == [("moss",)] * 2
    assert [i.state for i in ledger.intents.of(["t2", "t3"])] == [IntentState.UNCERTAIN, IntentState.VERIFIED]
    assert (ledger.memos.binding().counter, ledger.memos.pauses()) == (7, [Pause()])
    assert ledger.health.all() == [Trouble(CHANNEL, Condition.UPLOADS_WAITING, "Quota.", 6, MONDAY, [], [])]
    _, (version,) = ledger.memory.namesakes([RowVersion("new", "topic 1.", {"topic": "topic 1"}, "")])
    assert (version.row_id, version.is_published) == ("t1", True)
    assert [request.key for request in ledger.releases.open_requests()] == ["now open"]
    assert ledger.releases.unfinished_request("main") == "now open"
    assert not ledger.releases.is_free(CHANNEL, Slot("new", MONDAY, "long", ["main"]))
    today = Day(MONDAY, MONDAY + timedelta(days=1))
    assert [ledger.releases.is_free(CHANNEL, Slot("new", day=today, max_per_day=n)) for n in (2, 3)] == [False, True]


def test_an_open_alert_keeps_its_id_and_one_whose_intent_is_closed_goes(ledger):
    ledger.refresh_problems(None)
    assert [(alert.id, alert.about) for alert in ledger.outbox.open_problems()] == [(1, "2")]
