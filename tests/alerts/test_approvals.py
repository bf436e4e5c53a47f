"""Asking for an approval where there are no buttons, and before a slot is lost."""

from datetime import timedelta

from core.ledger.memos import AGENDA
from tests.support.project import topics

LANE = {"slots": ["20:00"], "approval": True}


def test_without_a_chat_a_request_has_the_words_one_time_and_how_to_approve(start):
    project = start(topics("Moss", "Fern", tags=["", "damp, green"]), lane=LANE)
    project.renderer.during = lambda job: {"title": "Secrets", "description": "It drinks the fog."}
    _, second = project.cycle(2).told("Ready for approval")
    assert second.splitlines() == [
        "Secrets",
        "topic: Fern",
        "It drinks the fog.",
        "",
        "tags: damp, green",
        "",
        "Tue 5 Jan 20:00 · YouTube",
        "Ready for approval. Tick approved, or run `sheetcast approve t2`.",
    ]


def test_a_slot_that_lacks_only_an_approval_is_told_once_and_run_wakes_for_it(start):
    project = start(topics("Moss", "Fern"), lane=LANE).cycle()
    with project.worker() as app:
        wake = app.ledger.memos.get(AGENDA)["main"].next_at
    assert f"{wake:%H:%M}" == "18:00" and not project.told("Still not approved")
    project.clock.sleep((wake - project.clock.now() - timedelta(seconds=20)).total_seconds())
    project.publish(then_at=wake)
    (text,) = project.told("Still not approved")
    assert "Moss" in text and "20:00" in text
    for _ in range(3):
        project.clock.advance(hours=1)
        assert len(project.cycle().told("Still not approved")) == 1


def test_no_reminder_comes_if_another_row_fills_the_slot(start):
    project = start(topics("Moss", "Fern"), lane=LANE).cycle()
    project.type("Fern", "approved", "yes")
    project.clock.go_to(19)
    assert not project.cycle().told("Still not approved")
