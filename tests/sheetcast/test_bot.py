"""The bot, through the real library. However an update comes twice, it acts once."""

import pytest

from core.ledger.memos import Memos
from core.model.states import IntentState
from sheetcast import bot, controls
from tests.fakes.cloud import Drop, Reply
from tests.sheetcast.served import CHAT, OPERATOR, STRANGER
from tests.support.clip import clip
from tests.support.project import Crash, topics

LATER = {"slots": ["20:00"]}


def names(project):
    return [row["topic"] for row in project.rows() if row["topic"]]


def crash_before_the_offset_is_saved(project):
    put = Memos.put

    def die(memos, memo, *rest):
        if memo.name.startswith("bot "):
            raise Crash
        put(memos, memo, *rest)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Memos, "put", die)
        project.poll()


def test_only_operators_are_obeyed(serve):
    project = serve(topics("Moss"), lane={"approval": True})
    project.create()
    for text in ("/add Spam", "/pause", "/publish", "/status"):
        project.telegram.say(CHAT, STRANGER, text)
    project.telegram.press(project.sent("approval")[0], "Approve", STRANGER)
    assert project.poll() == [] and project.telegram.answers == ["Only operators can do this."]
    assert names(project) == ["Moss"] and project.cycle().public() == []


def test_questions_are_answered_and_other_talk_is_not(serve):
    project = serve(topics("Moss", "Fern"), lane=LATER)
    assert project.ask("/next").splitlines()[0] == "Mon 04 Jan 2027 20:00: Moss, not rendered"
    project.create()
    assert project.ask("/next@sheetcast_test_bot").splitlines()[0] == "Mon 04 Jan 2027 20:00: Moss"
    assert "2 claimed" in project.ask("/status")
    assert all(f"/{name}" in project.ask("/start") for name in ("add", "resume"))
    for text in ("good morning", "/pause@another_bot"):
        project.telegram.say(CHAT, OPERATOR, text)
    assert project.poll() == []


def test_pause_and_resume_are_the_command_lines_switch(serve):
    project = serve(topics("Moss"))
    project.ask("/pause")
    assert "/resume" in project.ask("/publish") and project.cycle().renderer.rendered == []
    project.run("resume")
    assert project.cycle().public() == ["Moss"]
    project.run("pause")
    project.ask("/resume")
    assert "Paused" not in project.ask("/status")


def test_add_makes_one_row_of_text_whatever_comes_twice(serve):
    project = serve(topics("Moss"))
    project.telegram.say(CHAT, OPERATOR, "/add =苔の庭 🌱")
    crash_before_the_offset_is_saved(project)
    project.poll()
    project.telegram.redeliver()
    assert project.poll() == []
    assert "2,000" in project.ask("/add") and "2,000" in project.ask("/add " + "x" * 2001)
    assert names(project) == ["Moss", "=苔の庭 🌱"] and len(project.cycle().public()) == 2


def test_a_publish_that_comes_again_after_its_release_releases_no_other(serve):
    project = serve(topics("Moss", "Fern"), lane=LATER)
    project.create()
    project.telegram.say(CHAT, OPERATOR, "/publish")
    crash_before_the_offset_is_saved(project)
    project.publish()
    assert project.poll()[0].text == controls.SETTLED
    assert project.cycle().public() == ["Moss"]


def test_each_publish_names_its_own_video_and_one_too_many_is_not_kept(serve):
    project = serve(topics("Moss", "Fern", "Ivy"), lane=LATER)
    project.create(limit=2)
    first, second, third = (project.ask("/publish") for _ in range(3))
    assert "Moss" in first and "Fern" in second and "Nothing else" in third
    assert project.cycle().public() == ["Fern", "Moss"]


def test_an_update_that_fails_is_answered_and_blocks_no_other(serve, monkeypatch):
    project = serve(topics("Moss"))
    project.cloud.fail("sheets", Reply(403), times=None)
    assert "did not go through" in project.ask("/add Fern")
    monkeypatch.setattr(controls, "add_topic", lambda *_: 1 / 0)
    assert "did not go through" in project.ask("/add Fern")
    assert "Paused" in project.ask("/pause")


def test_only_one_process_polls(serve):
    project = serve(topics())
    with project.worker() as first, project.worker() as second, first.ledger.leases.lock("bot"):
        assert bot.poll(second) is None and not project.calls("getUpdates")


def test_another_groups_move_does_not_take_the_alerts_there(serve):
    project = serve(topics())
    project.telegram.migrated[-5] = -1005
    project.telegram.say(-5, OPERATOR, "/next")
    assert [message.chat for message in project.poll()] == [-1005]
    project.create()
    assert project.sent("Queue empty")[0].chat == CHAT


@pytest.mark.parametrize("column", [True, False])
def test_approval_sends_the_video_and_holds_only_for_that_render(serve, column):
    project = serve(topics("Moss"), set_up=column, lane={"approval": column})
    if not column:
        project.set_up().table["lanes"]["main"]["approval"] = True
    (first,) = project.cycle().sent("approval")
    assert first.file.content == clip("Moss") and list(first.buttons) == ["Approve", "Redo"]

    project.press(first, "Redo", times=2)
    _, second = project.cycle().sent("approval")
    stale = project.press(first, "Approve") + project.press(first, "Redo")
    assert {answer.text for answer in stale} == {controls.SETTLED}
    assert project.cycle().uploaded() == [] and project.renderer.rendered == ["Moss", "Moss"]

    project.press(second, "Approve", times=2)
    assert project.cycle().public() == ["Moss"]


def test_a_video_too_big_to_send_is_linked(serve, monkeypatch):
    monkeypatch.setattr("sheetcast.passes._MAX_PREVIEW", 10)
    project = serve(topics("Moss"), lane={"approval": True})
    (message,) = project.cycle().sent("approval")
    assert message.file is None and ".mp4" in message.text and "Approve" in message.buttons
    assert project.run("approve", "t1").code == 0 and project.cycle().public() == ["Moss"]


def test_a_video_that_telegram_refuses_still_leaves_the_buttons(serve):
    project = serve(topics("Moss"), lane={"approval": True})
    project.cloud.fail("sendVideo", Reply(413))
    (message,) = project.cycle().sent("approval")
    assert "could not be attached" in message.text and "Approve" in message.buttons


def test_redo_revives_a_failed_topic_but_not_its_next_failure(serve):
    project = serve(topics("Moss"))
    project.break_renderer()
    (message,) = project.cycle(3).sent("three times")
    project.press(message, "Redo", times=2)
    assert project.status("Moss") == "unused"
    project.cycle(3).press(message, "Redo")
    assert project.status("Moss") == "failed"


def test_keep_sends_a_refused_video_again_but_not_after_its_next_refusal(serve):
    project = serve(topics("Moss"))
    project.cloud.fail("videos.insert", Reply(400, "invalidTitle"), times=2)
    (first,) = project.cycle().sent("Refused")
    project.press(first, "Keep")
    _, second = project.cycle().sent("Refused")
    assert project.press(first, "Keep")[0].text == controls.SETTLED
    project.press(second, "Keep", times=2)
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


def test_a_stuck_claim_is_released_but_not_a_later_claim(serve):
    project = serve(topics("Moss"))
    project.type("Moss", "status", "claimed")
    project.publish()
    project.clock.advance(days=3)
    project.watch()
    (message,) = project.sent("never rendered")
    project.press(message, "Release the claim", times=2)
    assert project.status("Moss") == "unused"
    project.type("Moss", "status", "claimed")
    project.press(message, "Release the claim")
    assert project.status("Moss") == "claimed"


@pytest.fixture
def uncertain(serve):
    """The last chunk got no answer, and its session is gone."""
    project = serve(topics("Moss"))
    project.cloud.fail("upload.chunk", Drop())
    project.cloud.fail("upload.ask", Reply(404), times=None)
    project.cycle()
    assert project.intent("t1").state is IntentState.UNCERTAIN
    return project


@pytest.mark.parametrize(
    ("label", "yes", "public"), [("Send again", "Yes, send it again", ["Moss"]), ("Drop", "Yes, drop it", [])]
)
def test_resolving_asks_first_and_acts_once(uncertain, label, yes, public):
    (question,) = uncertain.press(uncertain.sent("may not have arrived")[0], label)
    assert "Moss (t1)" in question.text and uncertain.cycle().intent("t1").state is IntentState.UNCERTAIN
    assert uncertain.press(question, yes, times=2)[1].text == controls.SETTLED
    assert uncertain.cycle().uploaded() == uncertain.public() == public
    assert uncertain.status("Moss") == ("used" if public else "failed")


def test_a_confirmation_does_not_carry_over_to_the_next_doubt(uncertain):
    (question,) = uncertain.press(uncertain.sent("may not have arrived")[0], "Send again")
    uncertain.telegram.press(question, "Yes, send it again", OPERATOR)
    crash_before_the_offset_is_saved(uncertain)
    uncertain.cloud.fail("upload.chunk", Drop())
    uncertain.publish()
    assert uncertain.poll()[0].text == controls.SETTLED
    assert uncertain.intent("t1").state is IntentState.UNCERTAIN
