"""One card for each take, through the real library: from the request for approval to the links."""

from copy import deepcopy

import pytest
from sqlalchemy import delete

from core.ledger.cards import Cards
from core.ledger.schema import cards
from core.wording.steering import SETTLED
from tests.fakes.cloud import Drop, Reply
from tests.sheetcast.served import CHAT, OPERATOR, STRANGER
from tests.support.project import Crash, topics

LANE = {"slots": ["20:00"], "approval": True}
COPY = {"copy": {"kind": "folder", "follows": "main"}}
ANNOUNCE = {"chat": CHAT, "operators": [OPERATOR], "announce": True}
LONG = "It is soft. " * 100


def changes_to_the_chat(project):
    return len([call for call in project.calls("telegram") if call.mutates])


def test_one_card_takes_a_video_from_its_approval_to_its_links(serve):
    rows = topics("Moss", description=["Soft 🌱"], copy_caption=["<b>Soft</b> & *wet*"])
    project = serve(rows, lane=LANE, lanes=COPY, telegram=ANNOUNCE).cycle()
    (card,) = project.sent("Moss")
    words = "Moss\nSoft 🌱\n\ncopy_caption: <b>Soft</b> & *wet*\n\n"
    assert card.text == words + "Mon 4 Jan 20:00 · YouTube, copy"
    assert card.file and not card.quiet and list(card.buttons) == ["Approve", "Change", "Skip"]

    assert project.press(card, "Approve", times=2) == [] and project.telegram.answers == ["Approved"] * 2
    assert card.text == words + "Approved by User 7\nMon 4 Jan 20:00 · YouTube, copy" and not card.buttons
    assert "User 7 chose Approve" in project.run("status", "moss").out

    project.clock.go_to(20)
    project.cycle()
    assert card.text == words + "Approved by User 7\nOut Mon 4 Jan 20:00 · YouTube, copy"
    assert project.channel.videos[0].id in card.links["YouTube"] and project.sent("Moss") == [card]
    before = changes_to_the_chat(project)
    assert changes_to_the_chat(project.cycle()) == before
    with project.worker() as app:
        assert app.ledger.cards.followed() == []


def test_a_tick_takes_the_buttons_away_and_a_private_video_says_so(serve):
    project = serve(topics("Moss", privacy=["unlisted"]), lane={"approval": True}).cycle()
    (card,) = project.cards()
    assert card.text.endswith("Once approved · YouTube (unlisted)")
    project.type("Moss", "approved", True)
    project.cycle()
    assert "\nApproved\nOut " in card.text and list(card.links) == ["YouTube (unlisted)"] and not card.buttons


def test_skip_holds_the_row_and_lifting_that_asks_again_under_the_same_card(serve):
    project = serve(topics("Moss"), lane=LANE).cycle()
    (card,) = project.cards()
    assert project.press(card, "Skip") == [] and project.status("Moss") == "hold"
    assert "Skipped by User 7" in card.text and not card.buttons
    before = len(project.sent())
    assert "It needs approval" in project.ask("/unhold", reply_to=card)
    assert len(project.cycle(2).sent()) == before + 1 and project.cards() == [card] and "Skipped" not in card.text

    assert project.press(card, "Skip") == [] and "Skipped by User 7" in card.text
    project.type("Moss", "status", "unused")
    (nudge,) = project.cycle(2).sent("Ready for approval")
    assert project.cards() == [card] and nudge.reply_to == card.id and "Skipped" not in card.text


@pytest.mark.parametrize("reply", ["Start with the fog", None])
def test_change_asks_first_and_takes_a_reply_as_feedback_or_just_tries_again(serve, reply):
    project, feedback = serve(topics("Moss"), lane=LANE), []
    project.renderer.during = lambda job: feedback.append(job.feedback)
    (first,) = project.cycle().cards()
    (question,) = project.press(first, "Change")
    assert question.text == 'What should change in "Moss"? Reply here, or press Just try again.'
    assert "Only operators" in project.ask("Say it is a lie", reply_to=question, user=STRANGER)
    if reply:
        project.telegram.say(CHAT, OPERATOR, reply, question)
    else:
        project.telegram.press(question, "Just try again", OPERATOR)
    project.poll_and_crash()
    project.poll()
    (second,) = project.cycle(2).cards()
    assert feedback == ["", reply or ""] and second is not first and not question.buttons
    assert first.text.endswith("User 7 asked for another take.") and len(project.sent("Queue empty")) == 1


@pytest.mark.parametrize("description", ["Soft", LONG], ids=["short", "long"])
def test_words_that_change_are_shown_in_place_and_the_old_button_approves_nothing(serve, description):
    project = serve(topics("Moss", description=[description]), lane=LANE).cycle()
    (card,), sent = project.cards(), len(project.sent())
    out_of_date = deepcopy(card)
    project.type("Moss", "description", f"{description} It cures colds.")
    project.cycle()
    assert len(project.sent("cures colds")) == 1 and len(project.sent()) == sent
    assert project.press(out_of_date, "Approve")[0].text == SETTLED and project.row("Moss")["approved"] != "TRUE"
    assert project.press(card, "Approve") == [] and project.row("Moss")["approved"] == "TRUE"


def test_a_press_does_not_count_for_a_lanes_text_that_no_card_has_shown(serve):
    project = serve(topics("Moss", copy_caption=["Soft"]), lane=LANE, lanes=COPY).cycle()
    (card,) = project.cards()
    project.type("Moss", "copy_caption", "It cures colds")
    assert project.press(card, "Approve") and project.row("Moss")["approved"] != "TRUE"
    assert "had not been shown" in project.ask("/approve moss")
    assert project.cycle().cards("cures colds") == [card] and "Approved" not in card.text


def test_words_that_change_after_the_approval_are_asked_about_with_a_sound_under_the_same_card(serve):
    project = serve(topics("Moss", title=["Moss in May"]), lane=LANE).cycle()
    (card,) = project.cards()
    project.press(card, "Approve")
    project.type("Moss", "title", "Moss cures colds")
    (nudge,) = project.cycle(2).sent("Ready for approval")
    assert nudge.reply_to == card.id and not nudge.quiet
    assert project.cards("cures colds") == [card] and "Approved" not in card.text


def test_a_day_later_one_message_recalls_the_cards_that_wait_and_one_the_slot_that_is_near(serve):
    project = serve(topics("Moss", "Fern", "Ivy"), lane={"slots": ["wed,thu,fri 18:00"], "approval": True}).cycle()
    project.clock.advance(days=2, hours=9)
    (reminder,) = project.cycle(2).sent("Ready for approval")
    assert "Fern" in reminder.text and "Ivy" in reminder.text and "Moss" not in reminder.text
    assert [message.reply_to for message in project.sent("Still not approved")] == [project.cards("Moss")[0].id]


def test_words_that_outgrow_the_caption_bring_a_new_card_after_them(serve):
    project = serve(topics("Moss", description=["Soft"]), lane=LANE).cycle()
    project.type("Moss", "description", LONG)
    old, words, new = project.cycle().sent("Moss")
    assert not old.buttons and LONG.strip() in words.text and words.quiet and project.cards() == [new]


def test_a_deleted_card_has_its_news_sent_once(serve):
    project = serve(topics("Moss"), lane=LANE).cycle()
    (card,) = project.cards()
    card.deleted = True
    (news,) = project.press(card, "Approve")
    project.publish(now=True)
    assert project.cycle().sent("Moss") == [card, news] and news.quiet and "YouTube" in news.links


def test_a_deleted_card_that_still_waits_comes_again_in_place_of_its_reminder(serve):
    project = serve(topics("Moss", "Fern"), lane={"approval": True}).cycle()
    moss, fern = project.cards()
    moss.deleted = True
    project.clock.advance(hours=25)
    (reminder,) = project.cycle(2).sent("Reminder. Ready")
    assert reminder.reply_to == fern.id and project.cards("Moss")[-1].file and len(project.cards()) == 3


@pytest.mark.parametrize("phase", ["before", "after"])
def test_an_edit_that_fails_or_loses_its_answer_is_made_up_for(serve, phase):
    project = serve(topics("Moss"), lane=LANE, telegram=ANNOUNCE).cycle()
    (card,) = project.cards()
    project.cloud.hook = lambda call, now: Drop() if call.name.startswith("editMessage") and now == phase else None
    project.type("Moss", "approved", True)
    project.publish(now=True)
    project.cloud.hook = None
    assert project.cycle().sent("Moss") == [card] and card.links and card.edits == 1


def test_after_a_day_without_telegram_the_card_still_comes_with_its_video(serve):
    project = serve(topics("Moss", "Fern", description=[LONG, ""]), lane=LANE, creator={"buffer": 1})
    project.cloud.hook = lambda call, now: Reply(502) if call.name == "sendVideo" else None
    project.create(limit=1)
    project.cloud.hook = lambda call, now: Reply(502) if call.service == "telegram" else None
    for _ in range(3):
        project.clock.advance(hours=1)
        project.publish()
    project.cloud.hook = None
    project.publish()
    _words, card = project.sent("Moss")
    assert card.file and card.buttons


def test_a_crash_between_a_send_and_its_record_leaves_a_copy_whose_button_works(serve):
    def die(*_):
        raise Crash

    project = serve(topics("Moss"), lane=LANE)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Cards, "save", die)
        project.create()
    copy, card = project.cycle().cards()
    project.press(copy, "Approve")
    assert project.cards() == [] and "Approved by User 7" in card.text


@pytest.mark.parametrize(("label", "status"), [("Approve", "claimed"), ("Redo", "unused")])
def test_a_request_that_the_last_version_sent_becomes_the_card(serve, label, status):
    project = serve(topics("Moss"), lane=LANE).cycle()
    (old,) = project.cards()
    old.file, old.text = None, "Ready for approval: Moss (row 2, id t1)"
    old.buttons = {"Approve": old.buttons["Approve"], "Redo": old.buttons["Approve"].replace("approve", "redo")}
    with project.worker() as app:
        app.ledger.db.change(delete(cards))
    assert project.cycle().sent("Moss") == [old] and old.edits == 0
    assert project.press(old, label) == [] and "User 7" in old.text and not old.buttons
    assert project.status("Moss") == status


def test_announce_sends_one_quiet_card_that_gains_each_lanes_release(serve):
    lanes = {"copy": {"kind": "folder", "slots": ["20:00"]}}
    rows = topics("Moss", description=[LONG])
    project = serve(rows, lanes=lanes, default_lanes=["main", "copy"], telegram=ANNOUNCE).cycle()
    (card,) = project.sent("Moss")
    assert card.quiet and card.file and card.text.endswith("· YouTube\nMon 4 Jan 20:00 · copy") and not card.buttons
    project.clock.go_to(20)
    assert project.cycle().sent("Moss") == [card] and card.text.endswith("· YouTube, copy")


def test_more_than_ten_releases_at_once_make_one_list(serve):
    project = serve(topics(*(f"Fern {n}" for n in range(11))), telegram=ANNOUNCE, creator={"buffer": 11}).cycle()
    (message,) = project.sent("Fern")
    assert message.quiet and len(message.text.splitlines()) == 12 and message.links
