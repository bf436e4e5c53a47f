"""Commands about one row, named by its words or by the message that they answer."""

import pytest

from core.wording.steering import OTHER_TAKE, SETTLED
from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.project import topics

LATER = {"slots": ["20:00"]}


def previews(project):
    return project.cards()


def test_a_row_is_held_and_let_go_by_words_number_or_reply(serve):
    project = serve(topics("Moss gardens", "Moss walls", "Plants, part 12", title=["", "Grüne Wände", ""]), lane=LATER)
    project.create()
    listed = project.ask("/hold moss")
    assert "Moss gardens (row 2" in listed and "Moss walls (row 3" in listed
    assert all("No row fits" in project.ask(f"/hold {words}") for words in ("ant", "part 1", "row 1", "?"))
    assert {row["status"] for row in project.rows()} == {"claimed"}
    project.ask("/hold GRUNE wand"), project.ask("/hold row 4")
    assert [row["status"] for row in project.rows()] == ["claimed", "hold", "hold"]
    assert "Tue 5 Jan 20:00" in project.ask("/unhold", reply_to=project.sent()[-1])
    assert project.status("Plants, part 12") == "claimed" and "Not on hold" in project.ask("/unhold t1")


def test_a_remark_under_one_preview_approves_no_other_video(serve):
    project = serve(topics("Moss", "Great Lakes"), lane={"approval": True})
    moss, _ = previews(project.cycle())
    assert "another row" in project.ask("/approve great", reply_to=moss) and project.cycle().public() == []
    assert "Approved" in project.ask("/approve moss", reply_to=moss)


def test_what_has_gone_out_can_be_neither_held_nor_redone(serve):
    project = serve(topics("Moss")).cycle()
    assert all("went out on main" in project.ask(text) for text in ("/hold moss", "/redo moss", "/approve moss"))
    assert project.cycle().status("Moss") == "used" and project.renderer.rendered == ["Moss"]


@pytest.mark.parametrize("replying", [True, False])
def test_a_redo_clears_the_approval_and_renders_once_though_it_comes_twice(serve, replying):
    project, heard = serve(topics("Moss"), lane=LATER | {"approval": True}), []
    project.renderer.during = lambda job: heard.append(job.feedback)
    (first,) = previews(project.cycle())
    assert "Approved" in project.ask("/approve", reply_to=first)
    project.telegram.say(CHAT, OPERATOR, *(("/redo More fog", first) if replying else ("/redo moss",)))
    project.poll_and_crash()
    project.cycle()
    assert project.poll()[0].text == SETTLED
    assert project.ask("/approve", reply_to=first) == OTHER_TAKE
    project.clock.go_to(20)
    assert project.cycle().public() == [] and heard == ["", "More fog" * replying]
    project.type("Moss", "status", "redo")
    project.cycle().ask("/approve moss")
    assert project.cycle().public() == ["Moss"] and heard[2:] == [""]


def test_a_take_that_came_after_the_command_is_not_approved(serve):
    project = serve(topics("Moss"), lane={"approval": True}).cycle()
    project.telegram.say(CHAT, OPERATOR, "/approve moss")
    project.type("Moss", "status", "redo")
    assert "had not been shown" in project.cycle().poll()[0].text
    assert project.cycle().public() == []


def test_chat_and_words_that_the_renderer_cannot_use_cost_no_render(serve):
    project = serve(topics("Moss"), lane={"approval": True})
    project.table["creator"] = {"renderer": "cards"}
    (preview,) = previews(project.cycle())
    assert "/redo" in project.ask("Lovely!", reply_to=preview)
    assert "would change nothing" in project.ask("/redo More fog", reply_to=preview)
    assert "can't tell which row" in project.ask("/redo moss", reply_to=project.sent("Queue empty")[0])
    assert project.cycle().renderer.rendered == ["Moss"]
