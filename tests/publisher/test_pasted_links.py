"""A post's link in `url` ends a row on all its lanes, and the note says how to send it to the others."""

import pytest

from tests.core.queue.cases import OTHER_LINK, intent, judged, lane, row, topic
from tests.publisher.scenes import FOLDER, delivered
from tests.support.project import topics

TIKTOK_LINK = "https://www.tiktok.com/@garden/video/1"
YOUTUBE = lane(youtube_channel="UC1")
TIKTOK = lane("tiktok", "blotato:1", platform="tiktok", follows="main")
COPY = lane("copy", "folder:1")


@pytest.mark.parametrize(
    ("lanes", "url", "ledger", "ended", "columns"),
    [
        ([YOUTUBE], TIKTOK_LINK, (), [], []),
        ([YOUTUBE, TIKTOK], f"{OTHER_LINK} {TIKTOK_LINK}", (), [], []),
        ([YOUTUBE, TIKTOK, COPY], OTHER_LINK, (), ["copy", "tiktok"], []),
        ([YOUTUBE, lane("second", "youtube:2", youtube_channel="UC2")], OTHER_LINK, (), ["main", "second"], []),
        ([YOUTUBE, TIKTOK], TIKTOK_LINK, (), ["main"], ["tiktok_url"]),
        ([YOUTUBE, TIKTOK, COPY], TIKTOK_LINK, (topic("rendered"), intent("released")), ["copy"], []),
    ],
)
def test_which_lanes_a_link_ends(lanes, url, ledger, ended, columns):
    problem = judged([row(url=url)], ledger[:1], ledger[1:], lanes=lanes).verdicts[0].problem
    assert (list(problem.lanes), list(problem.cells)) == (ended, columns)


@pytest.mark.parametrize("is_rendered", [False, True])
def test_doing_as_the_note_says_sends_the_row_to_its_other_lanes_alone(start, is_rendered):
    project = start(topics("Moss", lanes=[""]), lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    if is_rendered:
        project.create()
    project.type("Moss", "url", OTHER_LINK)
    note = project.cycle().row("Moss")["note"]
    assert "not sent to copy. If it should be, clear that cell, put only the lanes that lack the post in a" in note
    for column, text in {"url": "", "lanes": "copy", "status": "redo"}.items():
        project.type("Moss", column, text)
    assert delivered(project.cycle(2)) == ["moss"] and project.uploaded() == []
    assert (project.status("Moss"), project.row("Moss")["note"]) == ("used", "")
