from dataclasses import replace
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text

from core.ledger import Ledger, migrations
from core.ledger.database import Database, open_engine
from core.model.content import Media
from core.model.failures import LeaseLost
from tests.core.ledger.samples import LEASE, claim


def test_another_worker_carries_on_and_the_old_one_pays_for_nothing_more(worker, clock):
    old, new = worker(), worker()
    steps = old.steps_of(old.topics.claim(claim()))
    voice = replace(steps.open("voice", "a"), done=True, data={"words": [1]}, file=Media("a.wav", "a", 1, "attachment"))
    steps.save(voice)
    clock.advance(minutes=3)

    assert new.steps_of(new.topics.claim(claim())).open("voice", "a") == voice
    assert new.topics.needed_media(clock.now()) == {"a.wav"}
    with pytest.raises(LeaseLost):
        steps.open("voice", "b")
    with pytest.raises(LeaseLost):
        steps.save(voice)


@pytest.mark.parametrize(("topic", "job"), [("Moss", "job-1"), ("Ferns", None)])
def test_a_job_in_flight_at_the_upgrade_is_kept_while_it_fits_its_row(empty_database_url, tmp_path, clock, topic, job):
    db = Database(open_engine(empty_database_url, tmp_path), clock, LEASE, server_clock=False)
    with db.transaction() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001")
        connection.execute(
            text(
                "INSERT INTO topics (row_id, topic, file, fingerprint, lanes, state, version, mirrored, pickups, "
                "reason, remote_job, take, approved, claimed_at, changed_at, lease_until) "
                "VALUES ('t1', 'Moss', '', 'print of Moss', '{}', 'rendering', 0, true, 0, "
                "'', 'job-1', 0, false, 0, 0, 0)"
            )
        )
    db.migrate()
    ledger = Ledger(db)

    steps = ledger.steps_of(ledger.topics.claim(claim(topic=topic)))

    assert [steps.open("render", inputs).remote_job for inputs in ("a", "a", "b")] == [job, job, None]
    ledger.close()
