import pytest

from tests.fakes.telegram import ANONYMOUS_ADMIN, AS_A_CHANNEL
from tests.sheetcast.served import CHAT
from tests.support.project import topics


@pytest.mark.parametrize("refusal", ["message thread not found", "TOPIC_CLOSED", "TOPIC_DELETED"])
def test_an_alert_for_a_forum_topic_that_is_gone_goes_to_the_chat(serve, refusal):
    project = serve(topics("Moss"), telegram={"chat": CHAT, "thread": 9})
    project.telegram.lost_threads[9] = refusal
    project.break_renderer()

    project.create()

    assert [(message.chat, message.thread) for message in project.sent("out of ink")] == [(CHAT, None)]


@pytest.mark.parametrize("shared", [ANONYMOUS_ADMIN, AS_A_CHANNEL])
def test_an_id_that_strangers_share_is_no_operator(serve, shared):
    project = serve(topics("Moss"), telegram={"chat": CHAT, "operators": [shared]})
    project.telegram.say(-1002, shared, "/add Spam")

    assert project.poll() == []
    assert [row["topic"] for row in project.rows()] == ["Moss"]


def test_an_answer_goes_to_the_forum_topic_of_its_question_or_else_to_ours(serve):
    project = serve(topics("Moss"), telegram={"chat": CHAT, "thread": 9, "operators": [7]})
    project.telegram.lost_threads[4] = "TOPIC_CLOSED"
    for thread in (3, 4):
        project.telegram.say(CHAT, 7, "/why moss", message_thread_id=thread, is_topic_message=True)

    assert [answer.thread for answer in project.poll()] == [3, 9]
