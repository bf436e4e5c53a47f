"""The bot, through the real library. However an update comes twice, it acts once."""

import csv
from copy import deepcopy

import pytest

from core.model.failures import NeedsPerson, Transient
from core.model.states import IntentState
from core.wording.steering import SETTLED
from sheetcast import bot
from sheetcast.steering import controls
from tests.fakes.cloud import Drop, Reply
from tests.fakes.telegram import ANONYMOUS_ADMIN
from tests.publisher.scenes import lose_ledger, rebuild
from tests.sheetcast.served import CHAT, OPERATOR, STRANGER
from tests.support.clip import clip
from tests.support.project import topics

LATER = {"slots": ["20:00"]}


def names(project):
    return [row["topic"] for row in project.rows() if row["topic"]]


def test_only_operators_are_obeyed(serve):
    project = serve(topics("Moss"), lane={"approval": True})
    project.create()
    for text in ("/add Spam", "/pause", "/publish", "/hold moss", "/approve moss", "/redo moss"):
        assert "Only operators" in project.ask(text, user=STRANGER)
    assert "Remain anonymous" in project.ask("/pause", user=ANONYMOUS_ADMIN)
    project.telegram.press(project.cards()[0], "Approve", STRANGER)
    assert project.poll() == [] and project.telegram.answers == ["Only operators can do this."]
    assert names(project) == ["Moss"] and project.cycle().public() == []


def test_anyone_in_the_chat_may_ask_and_nobody_outside_it_learns_anything(serve):
    project = serve(topics("Moss"), lane=LATER)
    for text in ("/why moss", "/next", "/calendar", "/status"):
        assert "Moss" in project.ask(text, user=STRANGER) and "Moss" in project.ask(text, user=ANONYMOUS_ADMIN)
        project.telegram.say(STRANGER, STRANGER, text)
        project.telegram.say(-5, STRANGER, text)
        assert project.poll() == []
    project.telegram.say(-5, OPERATOR, "/why moss")
    project.telegram.say(OPERATOR, OPERATOR, "/why moss")
    assert ["Moss" in answer.text for answer in project.poll()] == [False, True]


def test_what_the_bot_does_not_act_on_is_answered_unless_it_is_chat(serve):
    project = serve(topics("Moss"))
    project.telegram.say(CHAT, OPERATOR, "/add Fern", kind="edited_message")
    project.telegram.say(CHAT, OPERATOR, "", caption="/add Ivy")
    project.telegram.say(OPERATOR, OPERATOR, "pause please")
    project.telegram.say(CHAT, OPERATOR, "Lunch?")
    project.telegram.say(CHAT, OPERATOR, "Lunch at one?", kind="edited_message")
    edit, file, words = (answer.text for answer in project.poll())
    assert "new message" in edit and "new message" in file and "/help" in words and names(project) == ["Moss"]


def test_a_bot_whose_messages_go_elsewhere_says_so_until_they_arrive(serve):
    project = serve(topics("Moss"), lane=LATER)
    project.telegram.webhook = "https://example.com/hook"
    with pytest.raises(NeedsPerson):
        project.poll()
    assert len(project.cycle(2).sent("not reaching sheetcast")) == 1
    project.telegram.webhook = None
    assert "Needs a person: nothing" in project.ask("/status")


def test_our_chat_is_known_again_after_it_has_become_a_supergroup(serve):
    project = serve(topics("Moss"))
    project.telegram.say(CHAT, OPERATOR, "", migrate_to_chat_id=-1005)
    project.telegram.say(-1005, STRANGER, "/why moss")
    assert "Moss" in project.poll()[0].text


def test_a_move_is_followed_with_no_notice_of_it_and_what_was_said_before_it_counts(serve):
    project = serve(topics("Moss"))
    project.telegram.say(CHAT, OPERATOR, "/hold moss")
    project.telegram.migrated[CHAT] = -1005
    project.telegram.say(-1005, OPERATOR, "/pause")
    assert [(answer.chat, answer.text[:4]) for answer in project.poll()] == [(-1005, "Held"), (-1005, "Paus")]
    project.telegram.say(-1005, OPERATOR, "/resume")
    assert project.poll()[0].text == "Resumed." and len(project.calls("sendChatAction")) == 1


def test_a_listening_bot_follows_a_move_that_a_pass_has_learnt_of(serve):
    project = serve(topics())
    with project.worker() as listening:
        bot.poll(listening)
        project.telegram.migrated[CHAT] = -1005
        project.create()
        project.telegram.say(-1005, OPERATOR, "/pause")
        bot.poll(listening)
    assert project.sent("Paused") and not project.calls("sendChatAction")


def test_an_old_command_counts_unless_it_would_let_a_video_out(serve):
    project = serve(topics("Moss", "Fern", "Ivy"), lane=LATER | {"approval": True})
    project.cycle()
    counting, lapsing = ["/hold moss", "/redo ivy", "/add Oak", "/pause"], ["/unhold moss", "/approve fern"]
    lapsing += ["/resume", "/publish"]
    for text in counting + lapsing:
        project.telegram.say(CHAT, OPERATOR, text)
    project.clock.advance(hours=3, minutes=1)
    answers = [answer.text for answer in project.poll()]
    assert [answer.split()[0] for answer in answers[:4]] == ["Held:", "To", "Added:", "Paused:"]
    assert all(text.split()[0] in a and "lapsed" in a for text, a in zip(lapsing, answers[4:], strict=True))
    assert project.status("Moss") == "hold" and "Paused" in project.ask("/status")

    project.telegram.say(CHAT, OPERATOR, "/resume")
    project.clock.advance(hours=2, minutes=59)
    assert project.poll()[0].text == "Resumed."


@pytest.mark.parametrize(
    ("label", "hours_unheard", "hours_since_press", "answer"),
    [
        ("Approve", 20, 19, "lapsed"),
        ("Approve", 20, 0, "Approved"),
        ("Approve", 2, 1, "Approved"),
        ("Skip", 20, 19, "Skipped"),
    ],
)
def test_a_press_that_may_be_old_lapses_if_it_would_let_a_video_out(
    serve, label, hours_unheard, hours_since_press, answer
):
    project = serve(topics("Moss"), lane={"approval": True})
    (request,) = project.cycle().cards()
    project.clock.advance(days=2)
    project.poll()
    project.clock.advance(hours=hours_unheard - hours_since_press)
    project.telegram.press(request, label, OPERATOR)
    project.clock.advance(hours=hours_since_press)
    assert answer in (project.poll() or [request])[0].text
    project.publish()
    assert bool(project.public()) == (answer == "Approved")


@pytest.mark.parametrize(
    "text",
    ["/resume after the wedding", "/pause Moss", "/pause until soon", "/pause until 2020-01-01", "/publish Oak"],
)
def test_words_that_a_command_does_not_understand_change_nothing(serve, text):
    project = serve(topics("Moss"), lane=LATER)
    project.cycle().ask("/pause main until 2027-01-05")
    before = project.ask("/status")
    assert project.ask(text).startswith("Nothing was changed.") and project.ask("/status") == before


def test_a_pause_that_ends_before_a_days_last_slot_keeps_no_row_of_that_day(serve):
    project = serve(topics("Quiz", publish_at=["2027-01-06"]), lane={"slots": ["09:00", "15:00"]})
    assert "Quiz" not in project.ask("/pause until 2027-01-06 14:00")
    assert "Wed 6 Jan 15:00" in project.ask("/why quiz")
    assert "Quiz" in project.ask("/pause until 2027-01-06 23:00")


def test_a_blank_lane_pauses_and_resumes_nothing(serve):
    project = serve(topics("Moss"))
    assert [project.run(command, "--lane", "").code for command in ("pause", "resume")] == [2, 2]


def test_a_pause_with_an_end_names_the_dated_rows_in_it_and_ends_by_itself(serve):
    dates = ["2027-01-05 09:00", "2027-01-06", "2027-01-08 09:00", ""]
    project = serve(topics("Exam", "Quiz", "Results", "Moss", publish_at=dates), lane=LATER)
    for said in (project.ask("/pause MAIN until 7 Jan 2027"), project.run("pause", "--until", "2027-01-07").out):
        assert "Exam (row 2" in said and "Quiz (row 3" in said and "Results" not in said and "Moss" not in said
    assert project.run("pause", "--until", "03/04/2027").code == 2
    project.clock.advance(days=3)
    project.clock.go_to(20)
    assert project.cycle().public() == ["Moss"]


def test_add_takes_a_list_and_a_lane(serve):
    project = serve(
        topics("Moss", lanes=[""]),
        lanes={"copy": {"kind": "folder", "path": "copy", "slots": "asap"}},
        default_lanes=["main"],
    )
    project.telegram.say(CHAT, OPERATOR, "/add Copy\n- Fern\n\nIvy")
    project.poll_and_crash()
    assert "Ivy (row 4" in project.poll()[0].text
    assert "/add copy: TOPIC" in project.ask("/add copy cats")
    project.ask("/add copy: Oak"), project.ask("/add\ncopy cats"), project.ask("/add Elm: a life")
    added = [(row["topic"], row["lanes"]) for row in project.rows()][1:]
    assert added == [("Fern", "copy"), ("Ivy", "copy"), ("Oak", "copy"), ("copy cats", ""), ("Elm: a life", "")]


@pytest.mark.parametrize("ledger", ["", ":0123456789abcdef"])
def test_a_button_of_another_ledger_or_of_none_does_nothing_and_the_request_comes_again(serve, ledger):
    project = serve(topics("Moss"), lane={"approval": True})
    (old,) = project.cycle().cards()
    old.buttons["Approve"] = old.buttons["Approve"].rpartition(":")[0] + ledger
    assert "did nothing" in project.press(old, "Approve")[0].text
    (new,) = project.cycle().cards()
    assert project.public() == [] and new.file
    project.press(new, "Approve")
    assert project.cycle().public() == ["Moss"]


def test_a_start_that_was_sent_to_set_the_bot_up_gets_no_answer_and_a_later_one_does(serve):
    project = serve(topics("Moss"), lane=LATER)
    project.telegram.say(CHAT, OPERATOR, "/start@sheetcast_test_bot")
    project.telegram.say(CHAT, STRANGER, "/start")
    project.telegram.say(CHAT, OPERATOR, "/hold moss")
    assert [answer.text[:4] for answer in project.poll()] == ["Held"]
    assert "/why" in project.ask("/start")


def test_questions_are_answered_and_other_talk_is_not(serve):
    project = serve(topics("Moss", "Fern"), lane=LATER)
    assert project.ask("/next").splitlines()[0] == "Mon 4 Jan 20:00: Moss, not rendered"
    project.create()
    assert project.ask("/next@sheetcast_test_bot").splitlines()[0] == "Mon 4 Jan 20:00: Moss"
    assert "2 claimed" in project.ask("/status")
    assert all(f"/{name}" in project.ask("/start") for name in ("add", "resume"))
    for text in ("good morning", "/pause@another_bot"):
        project.telegram.say(CHAT, OPERATOR, text)
    assert project.poll() == []


def test_a_mistyped_command_gets_one_line_of_help(serve):
    project = serve(topics())
    assert project.ask("/pubish moss") == "There is no command /pubish. Did you mean /publish?"
    assert project.ask("/xyzzy") == "There is no command /xyzzy. /help lists them."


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
    project.poll_and_crash()
    project.poll()
    project.telegram.redeliver()
    assert project.poll() == []
    assert "2,000" in project.ask("/add") and "2,000" in project.ask("/add " + "x" * 2001)
    assert names(project) == ["Moss", "=苔の庭 🌱"] and len(project.cycle().public()) == 2


def test_a_command_is_not_carried_out_again_by_a_ledger_that_never_heard_of_it(serve):
    project = serve(topics("Moss"))
    project.ask("/add Fern")
    project.tab.delete_row(3)
    lose_ledger(project)
    rebuild(project)
    assert (project.poll(), names(project)) == ([], ["Moss"])


def test_a_publish_that_comes_again_after_its_release_releases_no_other(serve):
    project = serve(topics("Moss", "Fern"), lane=LATER)
    project.create()
    project.telegram.say(CHAT, OPERATOR, "/publish")
    project.poll_and_crash()
    project.publish()
    assert project.poll()[0].text == SETTLED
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
    monkeypatch.setattr(controls, "add_topics", lambda *_: 1 / 0)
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
    (first,) = project.cycle().cards()
    assert first.file.content == clip("Moss") and "Approve" in first.buttons

    out_of_date = deepcopy(first)
    project.ask("/redo moss")
    (second,) = project.cycle().cards()
    stale = project.press(out_of_date, "Approve") + project.press(out_of_date, "Skip")
    assert {answer.text for answer in stale} == {SETTLED}
    assert project.cycle().uploaded() == [] and project.renderer.rendered == ["Moss", "Moss"]

    project.press(second, "Approve", times=2)
    assert project.cycle().public() == ["Moss"]


def test_a_video_too_big_to_send_goes_as_a_smaller_copy(serve, monkeypatch):
    monkeypatch.setattr("sheetcast.running.delivery.MAX_PREVIEW", 100_000)
    project = serve(topics("Moss"), lane={"approval": True})
    project.renderer.padding = 200_000
    (message,) = project.cycle().cards()
    assert len(message.file.content) < 100_000 and "smaller copy" in message.text and ".mp4" not in message.text
    assert project.run("approve", "t1").code == 0 and project.cycle().public() == ["Moss"]


@pytest.mark.parametrize("padding", [0, 200_000])
def test_a_bucket_that_cannot_sign_links_costs_no_preview(serve, monkeypatch, padding):
    def refuse(store, media):
        raise Transient("These credentials can't sign.")

    monkeypatch.setattr("sheetcast.running.delivery.MAX_PREVIEW", 100_000)
    monkeypatch.setattr("core.media.store.MediaStore.link", refuse)
    project = serve(topics("Moss"), lane={"approval": True})
    project.renderer.padding = padding
    assert project.cycle().cards()[0].file


def test_a_video_that_telegram_refuses_still_leaves_the_buttons(serve):
    project = serve(topics("Moss"), lane={"approval": True})
    project.cloud.fail("sendVideo", Reply(413), times=None)
    project.cycle()
    (message,) = project.cycle().cards()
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
    assert project.press(first, "Keep")[0].text == SETTLED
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
    assert "Moss (row 2)" in question.text and uncertain.cycle().intent("t1").state is IntentState.UNCERTAIN
    assert uncertain.press(question, yes, times=2)[1].text == SETTLED
    assert uncertain.cycle().uploaded() == uncertain.public() == public
    assert uncertain.status("Moss") == ("used" if public else "failed")


def test_a_confirmation_does_not_carry_over_to_the_next_doubt(uncertain):
    (question,) = uncertain.press(uncertain.sent("may not have arrived")[0], "Send again")
    uncertain.telegram.press(question, "Yes, send it again", OPERATOR)
    uncertain.poll_and_crash()
    uncertain.cloud.fail("upload.chunk", Drop())
    uncertain.publish()
    assert uncertain.poll()[0].text == SETTLED
    assert uncertain.intent("t1").state is IntentState.UNCERTAIN


def test_a_list_is_added_to_a_csv_file_and_our_tabs_lie_beside_it(serve):
    project = serve(topics(), set_up=False, lane=LATER)
    (file := project.folder / "topics.csv").write_text("row_id,topic,status,url,note\nt1,Moss,,,")
    project.table["sheet"] = {"file": "topics.csv"}
    project.ask("/add Fern, green\nIvy")
    assert [line[1] for line in csv.reader(file.read_text().splitlines())] == ["topic", "Moss", "Fern, green", "Ivy"]
    assert "Ivy" in (project.folder / "topics.calendar.csv").read_text()
