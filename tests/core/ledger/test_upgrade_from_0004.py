"""A ledger that 0.2.0 left in the middle of all kinds of work carries on whole."""

from datetime import timedelta
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, insert, select

from alerts import subjects
from core.ledger import Ledger, migrations, schema
from core.ledger.database import Database, open_engine
from core.ledger.memos import SET_UP_AT
from core.model import posted
from core.model.alert import Alert, Kind, MessageId, Subject
from core.model.columns import Column
from core.model.content import Content
from core.model.lanes import Slot
from core.model.memory import RowVersion, words_of
from tests.core.ledger.samples import LEASE
from tests.core.ledger.test_upgrade import BINDING, CHANNEL, NOW, intent, stamp, topic
from tests.support.clock import MONDAY

CHAT = -1001234567890
CELLS = {str(column): text for column, text in posted.cells_of(Content("Topic 1"), None).items()}
OPEN_ALERTS = {
    "uncertain": "2",
    "stalled": "3",
    "approval": "t3 1",
    "approval_due": "t3 1799000000",
    "row_held": "t9 Held",
    "confirm": "rows",
    "render_outage": "renders",
    "queue_low": "main",
    "queue_empty": "queue",
    "lane_waiting": CHANNEL,
    "lane_stopped": CHANNEL,
    "sheet_trouble": "sheet",
    "wrong_settings": "settings",
    "bot_unread": "bot",
    "unforeseen": "create",
}
ALERT_IDS = {kind: 100 + number for number, kind in enumerate(OPEN_ALERTS)}


def alert(kind, about):
    facts = {"reason": f"Because of {kind}.", "ids": ["t8"], "count": 1}
    names = {"id": ALERT_IDS[kind], "kind": kind, "about": about, "row_id": "t9" if kind == "row_held" else ""}
    return names | {"facts": facts, "raised_at": NOW, "due_at": NOW + 3600, "reminder": True}


def claimed(number, state, **more):
    return topic(number, state) | {"feedback": "", "redos": 1} | more


MEMOS = {
    "binding": BINDING,
    f"wait {CHANNEL}": [6, MONDAY.isoformat(), False, "Quota."],
    f"message l1 {CHAT} 12": ["t3", 1, 1, True],
    f"message l1 {CHAT} 7": ["t3", 1, 1, True],
    f"message l1 {CHAT} 9": ["t3", 1, 1, False],
    f"message earlier {CHAT} 2": ["t1", 1, 0, False],
    "preview 1 t3": [CHAT, 7],
    f"tries of the video for alert {ALERT_IDS['approval']}": 2,
    "feedback t3": [1, "Slower, please."],
    "feedback t4": [0, "This was for the last redo."],
}


def seen(row_id, words, word, **more):
    cells = {"row_id": row_id, "topic": words, "word": word, "fingerprint": f"print {row_id}", "checksum": 7}
    return (
        cells | {"settles_at": NOW, "used": False, "doubt": None, "confirmed": "", "kept": "", "in_sheet": True} | more
    )


FILLED = {
    "seen_rows": [
        seen("t6", "Why moss has no roots " * 3, "used", used=True, in_sheet=False),
        seen("t7", "Draft", "unused", doubt="blanked"),
        seen("t8", "Sorted", "unused", doubt="moved", kept="2027-02-01"),
        seen("t9", "Held", "hold"),
    ],
    "sayings": [{"fingerprint": "an earlier wording", "row_id": "t6", "used": True}],
    "topics": [claimed(1, "done", claimed_at=NOW - 86400), *(claimed(n, "rendered") for n in (2, 3, 4))],
    "intents": [
        intent(1, "released", remote_id="v1", steps=CELLS | {"playlist": "\nOld\nNew\n", "subtitles": "\n"})
        | {"sent": {"title": "Topic 1", "gone": True}},
        intent(2, "uncertain", handle="session"),
        intent(3, "verified", remote_id="v3", steps={"category": "", "declared": "['22', 'de', False, True]"}),
        intent(4, "pending", handle="draft-1", steps={"draft": "0123456789abcdef"}),
    ],
    "stamps": [stamp("key abc", 1), stamp(f"asap 3 spent {NOW - 5}"), stamp(f"asap 3 spent {NOW}")],
    "requests": [{"slot": "key abc", "destination": CHANNEL, "asked_at": NOW, "lane": "main", "met_at": NOW}],
    "events": [{"id": 1, "row_id": "t1", "at": NOW, "lane": "main", "reading": "Released.", "raw": "{}"}],
    "alerts": [alert(kind, about) for kind, about in OPEN_ALERTS.items()],
    "memos": [{"key": key, "value": value} for key, value in MEMOS.items()],
}


@pytest.fixture
def ledger(empty_database_url, tmp_path, clock):
    db = Database(open_engine(empty_database_url, tmp_path), clock, LEASE, server_clock=False)
    with db.transaction() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0004")
        (old := MetaData()).reflect(connection, only=list(FILLED))
        for name, rows in FILLED.items():
            connection.execute(insert(old.tables[name]), rows)
    db.migrate()
    yield (upgraded := Ledger(db))
    upgraded.close()


def test_everything_carries_on(ledger):
    """One test checks it all, since each migration of a new database takes a second."""
    check_alerts(ledger)
    check_messages(ledger)
    check_intents(ledger)
    check_stamps(ledger)
    check_memory(ledger.memory)
    assert [topic.next_feedback for topic in map(ledger.topics.get, ("t3", "t4"))] == ["Slower, please.", ""]
    assert [event.summary for event in ledger.history.of("t1")] == ["Released."]
    assert ledger.memos.get(SET_UP_AT) == MONDAY - timedelta(days=1)
    assert {row.key for row in ledger.db.rows(select(schema.memos))} == {"binding", "noted rows", "set up"}


def check_alerts(ledger):
    ledger.refresh_problems(None)
    assert {alert.kind: alert.id for alert in ledger.outbox.open_problems()} == ALERT_IDS
    assert ledger.outbox.due() == []
    troubles = ledger.troubles()
    assert {part.part for part in troubles.parts} == {CHANNEL, "renderer", "sheet", "settings", "bot", "pass create"}
    assert [(each.id, each.trouble) for each in troubles.intents] == [(2, "uncertain"), (3, "stalled")]
    assert ledger.outbox.count_video_try(Alert(Kind.APPROVAL, id=ALERT_IDS["approval"])) == 3


def check_messages(ledger):
    take = Subject("t3", 1, 1)
    assert subjects.recall(ledger, MessageId(CHAT, 9)) == take
    assert subjects.recall(ledger, MessageId(CHAT, 12)).is_preview
    assert subjects.recall(ledger, MessageId(CHAT, 2)) is None
    assert [subjects.was_shown(ledger, take, MessageId(CHAT, number)) for number in (6, 8)] == [False, True]
    subjects.remember(ledger, MessageId(CHAT, 13), take)
    assert subjects.recall(ledger, MessageId(CHAT, 13)) == take


def check_intents(ledger):
    out, _, staged, drafted = ledger.intents.of(["t1", "t2", "t3", "t4"])
    assert out.deleted_on_purpose and out.metadata_seen == {"title": "Topic 1"} and not staged.deleted_on_purpose
    cells = posted.cells_of(Content("Topic 1"), None)
    assert posted.changed(out, cells, list(cells)) == {Column.PLAYLIST: "Old\nNew", Column.SUBTITLES: ""}
    assert staged.declarations == {"category": "22", "language": "de", "made_for_kids": False, "synthetic_media": True}
    assert staged.cells_sent == {"category": ""}
    assert (drafted.handle, drafted.draft_digest, drafted.cells_sent) == ("draft-1", "0123456789abcdef", {})


def check_memory(memory):
    rows = memory.among(["t7", "t8", "t9"])
    assert [row.is_in_question for row in rows.values()] == [True, True, False] and rows[
        "t8"
    ].private_at == "2027-02-01"
    for words, fingerprint in (("WHY MOSS HAS NO ROOTS " * 3, ""), ("Roots of moss", "an earlier wording")):
        rows, versions = memory.namesakes([RowVersion("new", words, {"topic": words_of(words)}, fingerprint)])
        assert {(past.row_id, past.is_out) for past in (*rows, *versions)} == {("t6", True)}


def check_stamps(ledger):
    releases = ledger.releases
    assert sorted(stamp.slot for stamp in releases.since(CHANNEL, MONDAY)) == ["", "", "key abc"]
    assert [releases.is_free(CHANNEL, Slot(key)) for key in ("asap 3", "key abc")] == [True, False]
    assert releases.request_for("key abc", "renamed", []) == "key abc" and releases.is_met("key abc")
    assert releases.request_for("key abc", "shorts", ["main"]) is None
