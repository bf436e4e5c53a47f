import json
import sys
from pathlib import Path

import pytest

from core.model.columns import Column
from core.model.content import Content
from core.model.failures import Misconfigured
from creator.pipeline import Job
from creator.render import refusal
from creator.renderers.base import Output
from creator.writer.fitting import with_words_that_fit
from publisher.lanes import LANES
from tests.fakes.narration import completion
from tests.support.clip import clip
from tests.support.project import Project, topics

WORDS = {"title": "On moss", "description": "It is green.", "tags": ["#moss", "wet walls"], "prompt": "A slow pan"}
LONG_PROMPT = "A slow shot of moss on a stone wall at dawn, " * 4 + "in golden light"


@pytest.fixture
def writing(tmp_path, jobs, models):
    """Make a project whose clips come from fal, from a written prompt."""

    def make(rows, **creator):
        models.script = dict(WORDS)
        http = jobs.table("fal", start="/fal-ai/veo", body={"prompt": "${written.prompt}"})
        writer = {"url": f"{models.url}/v1", "model": "model"}
        project = Project(tmp_path, rows)
        project.table["creator"] = (creator or {"renderer": "http", "http": http}) | {"writer": writer}
        project.table["creator"]["write"] = {key: f"Write the {key}" for key in WORDS}
        project.renderer = None
        return project.set_up()

    return make


def data_sent(models):
    return [json.loads(asked["messages"][1]["content"]) for asked in models.asked("write")]


def redo(project, feedback):
    with project.worker() as app:
        app.ledger.topics.give_feedback(app.ledger.topics.get("t1"), feedback)
    project.type("Moss", "status", "redo")
    project.create()
    project.create()


def test_words_fill_blank_cells_only_and_a_long_prompt_holds_nothing(writing, models):
    project = writing(topics(LONG_PROMPT, "Ferns", title=["", "Ferns"], tags=["", "mine"], mood=["calm", ""])).cycle()
    written, own = project.channel.videos
    assert (written.title, own.title, project.row(LONG_PROMPT)["title"]) == ("On moss", "Ferns", "")
    assert {"moss", "wet walls"} <= set(written.snippet["tags"]) and "moss" not in own.snippet["tags"]
    assert data_sent(models)[0] == {"topic": LONG_PROMPT, "cells": {"mood": "calm"}}


def test_a_program_gets_every_key_and_the_cell_where_it_is_filled(writing, tmp_path):
    (tmp_path / "ready.mp4").write_bytes(clip("Moss"))
    program = (
        'import sys; open("job.json", "w").write(sys.stdin.read()); print(\'{"file": "ready.mp4", "title": "Its"}\')'
    )
    project = writing(
        topics("Moss", description=["My own"]), renderer="command", command=[sys.executable, "-Sc", program]
    )
    assert project.cycle().public() == ["On moss"]
    given = json.loads((tmp_path / "job.json").read_text())["written"]
    assert given == WORDS | {"description": "My own", "tags": "moss, wet walls"}


def test_neither_a_failed_render_nor_an_edit_asks_again(writing, jobs, models):
    project = writing(topics("Moss", title=[""], mood=["calm"]))
    jobs.failing = {"veo"}
    project.create()
    project.type("Moss", "mood", "wild")
    jobs.failing = set()
    project.create()
    project.type("Moss", "title", "My own")
    assert project.cycle().public() == ["My own"] and len(models.asked("write")) == 1


def test_a_written_title_in_a_template_stands_for_the_cell(writing, jobs):
    http = jobs.table("fal", start="/fal-ai/veo", body={"prompt": "${title} / ${written.title}"})
    project = writing(topics("Moss", "Ferns", title=["", "My own"]), renderer="http", http=http)
    project.create()
    assert [job.body["prompt"] for job in jobs.jobs] == ["On moss / On moss", "My own / My own"]
    assert Column.TITLE in project.settings().creator.made_from().columns


def test_feedback_revises_the_words_and_pays_for_a_clip_only_if_its_prompt_changes(writing, jobs, models):
    project = writing(topics("Moss"))
    project.create()
    models.script["title"] = "Moss!"
    redo(project, "A shorter title")
    models.script["prompt"] = "Fog"
    redo(project, "More fog")
    assert [job.body["prompt"] for job in jobs.jobs] == ["A slow pan", "Fog"] and project.cycle().public() == ["Moss!"]
    last = data_sent(models)[-1]
    assert (last["feedback"], last["last_words"]["title"]) == ("More fog", "Moss!")
    assert project.settings().creator.is_changed_by_feedback(Content("Moss", file="moss.mp4"))


@pytest.mark.parametrize("prompt", [None, " ", {"text": "A pan"}], ids=["missing", "blank", "no text"])
def test_a_reply_that_lacks_a_key_is_never_used_or_kept(writing, jobs, models, prompt):
    project = writing(topics("Moss"))
    models.hook = lambda call: completion(WORDS | {"title": "Half an answer", "prompt": prompt})
    assert project.cycle().uploaded() == jobs.jobs == []
    assert project.told("no words" if isinstance(prompt, dict) else "The writer gave no prompt.")
    models.hook = lambda call: None
    assert project.cycle().public() == ["On moss"]


@pytest.mark.parametrize(
    ("creator", "words"),
    [({"write": {"title": "Short"}}, r"Add \[creator.writer\]"), ({"write": {"Title": "Short"}}, "small letters")],
)
def test_wrong_settings_are_explained(tmp_path, creator, words):
    with pytest.raises(Misconfigured, match=words):
        Project(tmp_path, topics(), creator=creator).settings()


def fitted(cells, **words):
    """Fit words to YouTube and X."""
    shared = {"slots": "asap", "privacy": "public"}
    youtube = {"kind": "youtube", "credentials": "youtube.json", "channel": "UC1"}
    x = {"kind": "upload-post", "profile": "garden", "platform": "x"}
    lanes = [LANES[table["kind"]].model_validate(shared | table).rules("lane") for table in (youtube, x)]
    job = Job("r1", cells, Path("video.mp4"), check=lambda content: refusal(lanes, content))
    return with_words_that_fit(Output(job.output, **words), job)


@pytest.mark.parametrize(
    "cells",
    [Content(LONG_PROMPT), Content("Moss", privacy="unlisted"), Content("Moss", "<Mine>", caption="Mine")],
    ids=["blank cells", "a privacy that X lacks", "cells that may yet be cleared"],
)
def test_each_word_is_cut_only_for_the_lanes_that_it_goes_to(cells):
    long = "Moss is soft and very old. " * 14 + "Look."
    words = fitted(cells, title="Moss > ferns: " + "an old story " * 9, caption=long, description=long, credits="By Al")
    assert (words.title, words.description) == ("Moss › ferns", long)
    assert words.caption == ("Moss is soft and very old. " * 10).strip()


def test_words_with_no_spaces_are_cut_too():
    words = fitted(Content(LONG_PROMPT), title="苔" * 120, caption="苔" * 200)
    assert (words.title, words.caption) == ("苔" * 100, "苔" * 140)


def test_a_row_that_has_typed_all_its_words_costs_no_call(writing, jobs, models):
    http = jobs.table("fal", start="/fal-ai/veo", body={"prompt": "${written.title}"})
    project = writing(topics("Moss", title=["My own"]), renderer="http", http=http)
    project.table["creator"]["write"] = {"title": "Short"}
    assert project.cycle().public() == [jobs.jobs[0].body["prompt"]] == ["My own"] and not models.calls


def test_words_that_a_lane_added_later_refuses_are_not_blamed_on_a_blank_cell(writing, models):
    project = writing(topics("Moss"))
    project.table["creator"]["write"]["caption"], models.script["caption"] = "Long", "Moss. " * 60
    project.create()
    x = {"kind": "upload-post", "profile": "garden", "platform": "x", "privacy": "public", "slots": ["20:00"]}
    project.configure(lanes={"x": x}, default_lanes=["main", "x"])
    project.create()
    assert "written for it: type your own in a caption column" in project.row("Moss")["note"]


def test_a_writer_that_refuses_everything_fails_no_row_with_a_file(writing, models, tmp_path):
    (tmp_path / "inbox").mkdir()
    for number in range(3):
        (tmp_path / "inbox" / f"{number}.mp4").write_bytes(clip(str(number)))
    project = writing(topics("Moss", "Ferns", "Ivy", file=[f"{n}.mp4" for n in range(3)]), renderer="file")
    models.hook = lambda call: (400, {"error": {"message": "Unsupported parameter"}})
    for _ in range(3):
        project.create()
    assert {row["status"] for row in project.rows()} == {"unused"} and project.told("Rendering has stopped")
