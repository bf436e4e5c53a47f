"""What people are shown before a release, and told after it."""

from datetime import timedelta

from core.ledger.memos import AGENDA
from tests.sheetcast.served import CHAT
from tests.support.project import topics

LANE = {"slots": ["20:00"], "approval": True}


def test_a_request_has_the_words_the_lane_and_the_time(start):
    project = start(topics("Moss", tags=["damp, green"]), lane=LANE)
    project.renderer.during = lambda job: {"title": "Secrets of moss", "description": "It drinks the fog."}
    (text,) = project.cycle().told("Ready for approval")
    assert all(
        words in text for words in ("Secrets of moss", "drinks the fog", "damp, green", "On main", "04 Jan 2027 20:00")
    )


def test_a_request_gives_its_time_in_order_and_its_time_if_approved_alone(start):
    _, second = start(topics("Moss", "Fern"), lane=LANE).cycle().told("Ready for approval")
    assert "Tue 05 Jan 2027 20:00, or Mon 04 Jan 2027 20:00 if no row before it" in second
    assert "sheetcast approve t2" in second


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


def test_a_release_is_announced_quietly_and_once(serve):
    project = serve(topics("Moss"), telegram={"chat": CHAT, "announce": True}).cycle(2)
    (message,) = project.sent(project.channel.videos[0].id)
    assert message.quiet and "Moss (row 2" in message.text and not project.sent("Queue empty")[0].quiet
