"""Telling a person that the ledger, which holds the outbox, can't be used."""

import pytest

from core.model.failures import LedgerUnavailable
from sheetcast.running.last_resort import telling_if_the_ledger_fails
from tests.fakes.cloud import Reply
from tests.support.project import topics


def fail(project):
    with project.worker() as app, pytest.raises(LedgerUnavailable), telling_if_the_ledger_fails(app):
        raise LedgerUnavailable("The ledger did not answer: database or disk is full")
    return len(project.sent("disk is full"))


def test_it_is_told_once_telegram_is_back_and_then_once_a_day(serve):
    project = serve(topics("Moss"))
    project.cloud.fail("telegram", Reply(502), times=None)
    assert fail(project) == 0

    project.cloud.heal()
    assert [fail(project), fail(project)] == [1, 1]
    project.clock.advance(hours=25)
    assert [fail(project), fail(project)] == [2, 2]


def test_a_note_from_a_clock_that_was_ahead_silences_nothing(serve):
    project = serve(topics("Moss"))
    project.clock.advance(days=30)
    fail(project)
    project.clock.advance(days=-30)

    assert fail(project) == 2


@pytest.mark.parametrize("command", ["create", "publish", "watch"])
def test_a_damaged_ledger_is_told_and_left_alone(serve, command):
    project = serve(topics("Moss"))
    (project.folder / "sheetcast.db").write_bytes(b"\xff" * 8192)

    assert project.run(command).code == 2
    assert len(project.sent("rebuild")) == 1 and project.uploaded() == []
    assert (project.folder / "sheetcast.db").read_bytes() == b"\xff" * 8192
