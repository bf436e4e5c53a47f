"""Alerts through the real library: Telegram's trouble blocks nothing and loses nothing."""

import sys

import pytest

from tests.fakes.cloud import Drop, Reply
from tests.sheetcast.served import CHAT
from tests.support.clip import clip
from tests.support.project import topics

pytestmark = pytest.mark.filterwarnings("ignore:.*retry_after")  # The library reads its own deprecated attribute.


@pytest.mark.parametrize(
    "fault", [Drop(), Reply(502), Reply(400), Reply(401), Reply(403), Reply(429, retry_after=600)], ids=str
)
def test_an_alert_outlasts_an_outage_and_arrives_whole(serve, fault):
    project = serve(topics("snail_care *part 1"))
    project.break_renderer("<ExitCode 2> & no output")
    project.cloud.fail("telegram", fault, times=None)
    project.create()
    assert project.status("snail_care *part 1") == "unused"
    ended = project.run("publish")
    assert "kept for the next pass" in ended.err and project.telegram.token not in ended.text
    project.cloud.heal()
    project.publish()
    project.publish()
    (message,) = project.sent()
    assert "snail_care *part 1 (row 2)\n<ExitCode 2> & no output" in message.text


def test_the_reset_reaches_the_sheet_before_the_alert(serve):
    project, seen = serve(topics("Moss")), []
    project.break_renderer()
    project.cloud.hook = lambda call, _: seen.append(project.status("Moss")) if call.name == "sendMessage" else None
    project.create()
    assert set(seen) == {"unused"}


def test_forty_bad_rows_make_one_message_after_the_wait_and_one_reminder_a_day(serve):
    project = serve(topics(*(f"Clay > sand {n}" for n in range(40)), "Moss"))
    project.cloud.fail("sendMessage", Reply(429, retry_after=17))
    started = project.clock.now()
    project.create()
    assert (project.clock.now() - started).total_seconds() >= 17 and len(project.sent("Held")) == 1
    for hours in (1, 22, 2, 1):
        project.clock.advance(hours=hours)
        project.cycle()
    first, reminder = project.sent("Held")
    assert "(40)" in first.text and reminder.text.startswith("Reminder.")
    assert project.public() == ["Moss"]


def test_a_mended_problem_is_not_recalled_and_an_empty_queue_is_told_once(serve):
    project = serve(topics("Clay > sand"), lane={"slots": ["20:00"]})
    project.cycle().type("Clay > sand", "status", "hold")
    project.cycle(2).clock.advance(days=1)
    project.publish()
    assert len(project.sent("Held")) == 1
    assert [m.text.startswith("Reminder") for m in project.sent("Queue empty")] == [False, True]


def test_a_warning_comes_when_under_three_days_of_slots_remain(serve):
    project = serve(topics("Moss", "Fern", "Ivy"), lane={"slots": ["20:00"]}, creator={"buffer": 1})
    assert not project.cycle().sent()
    project.clock.go_to(20)
    assert len(project.cycle(3).sent("Fewer than three days")) == 1


def test_a_topic_that_ends_that_warning_only_for_a_moment_does_not_have_it_told_anew(serve):
    project = serve(topics("Moss", "Fern"), lane={"slots": ["20:00"]}, creator={"buffer": 1})
    project.cycle().ask("/add Ivy")
    project.cycle().clock.go_to(20)
    assert len(project.cycle(2).sent("Fewer than three days")) == 1
    project.clock.advance(days=1)
    project.ask("/add Yew")
    assert [message.text[:8] for message in project.cycle(2).sent("Fewer than three days")] == ["Fewer th", "Reminder"]


def test_slots_missed_while_the_machine_was_off_are_told_once(serve):
    project = serve(topics("Moss", "Fern"), lane={"slots": ["09:00", "12:00", "15:00"], "catch_up": "2h"})
    project.cycle().clock.go_to(15, 40)
    (message,) = project.cycle(2).sent("Missed")
    assert "2 slots missed" in message.text and project.public() == ["Moss"]


def test_a_renderer_that_hangs_is_told_of_and_the_next_topic_goes_ahead(serve):
    script = "import json,shutil,signal,sys; job = json.load(sys.stdin); job['topic'] == 'Moss' and signal.pause(); "
    command = [sys.executable, "-S", "-c", script + "shutil.copy('clip.mp4', job['output'])"]
    creator = {"renderer": "command", "command": command, "timeout": "2s", "tries": 1}
    project = serve(topics("Moss", "Fern"), creator=creator)
    (project.folder / "clip.mp4").write_bytes(clip("Fern"))
    assert project.run("create").code == 1
    assert "timed out" in project.sent("Moss (row 2)")[0].text
    assert (project.status("Moss"), project.status("Fern")) == ("unused", "claimed")


def test_one_refused_message_does_not_silence_the_rest(serve):
    project = serve(topics("Clay > sand"))
    project.cloud.hook = lambda call, _: Reply(400) if call.service == "telegram" and "Held" in str(call.body) else None
    assert project.cycle().sent("Queue empty")
    project.cloud.hook = None
    assert len(project.cycle().sent("Held")) == 1


def test_a_group_that_became_a_supergroup_is_followed_and_remembered(serve):
    project = serve(topics(), telegram={"chat": CHAT, "thread": 5})
    project.telegram.migrated[CHAT] = -1002
    project.create()
    project.watch()
    assert [(message.chat, message.thread) for message in project.sent()] == [(-1002, 5)] * 2
    assert len(project.calls("sendMessage")) == 3


def test_the_token_is_in_no_output_even_when_the_answer_quotes_it(serve):
    project = serve(topics())
    project.cloud.fail("telegram", Reply(400, message=f"no /bot{project.telegram.token}/ here"), times=None)
    output = project.run("watch").text + project.run("doctor").text
    secret = project.telegram.token.partition(":")[2]
    assert "refused" in output and secret not in output.casefold()
    assert secret.encode() not in (project.folder / "sheetcast.db").read_bytes()


def test_without_a_chat_alerts_go_to_the_console(serve):
    project = serve(topics("Clay > sand"), telegram={})
    assert "ALERT Held in the sheet: Clay > sand (row 2)" in project.run("publish").err
    assert "ALERT" not in project.run("publish").err and not project.calls("telegram")
