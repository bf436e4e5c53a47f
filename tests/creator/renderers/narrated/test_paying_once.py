"""What is paid for, with the real ledger, media store and passes."""

import hashlib
import json
from datetime import UTC

import pytest

from creator.pipeline import Job
from creator.renderers.narrated.objections import RowCheck
from creator.renderers.narrated.writer import Writer
from sheetcast.steering.status import story
from sheets.views.renders import renders_grid
from tests.fakes.narration import completion, photo, script
from tests.support.project import topics

EIGHT = script({f"red {n}": f"No {n}." for n in range(8)})


@pytest.fixture
def narrate(start, table, no_assembly):
    def begin(rows, **keys):
        project = start(rows)
        project.table["creator"] = table(**keys)
        with project.worker() as app:
            project.renderer = app.settings.creator.open(app.adapters)
        return project

    return begin


def test_spent_credit_keeps_what_was_paid_for_and_spends_no_pickup(narrate, services):
    services.script, project = EIGHT, narrate(topics("Moss"), pictures="openai")
    services.hook = lambda call: call.asked.get("prompt", "").startswith("red 5") and (402, b"")
    project.cycle(3)
    assert project.status("Moss") == "unused" and project.told("credit") and not project.uploaded()
    services.hook = lambda call: None
    assert project.cycle().public() == ["On moss"]
    assert [len(services.asked(name)) for name in ("write", "speak", "paint")] == [1, 8, 8 + 3]


def test_a_bad_reply_is_not_kept(narrate, services):
    services.hook = lambda call: len(services.calls) == 1 and completion(EIGHT, "length")
    assert narrate(topics("Moss")).cycle().public() == ["On moss"]
    assert [len(services.asked(name)) for name in ("write", "speak")] == [2, 2]


def test_feedback_revises_the_last_script_and_pays_only_for_what_changed(narrate, services):
    project, first = narrate(topics("Moss"), pictures="openai"), services.script
    project.create()
    services.script = first | {"scenes": [first["scenes"][0], {"say": "It is old.", "show": "blue rain"}]}
    with project.worker() as app:
        app.ledger.handover.redo(app.ledger.topics.get("t1"), "A shorter end")
    assert project.cycle().public() == ["On moss"]
    row = json.loads(services.asked("write")[1]["messages"][1]["content"])
    assert row == {"topic": "Moss", "feedback": "A shorter end", "last_script": first}
    assert [asked["input"] for asked in services.asked("speak")][2:] == ["It is old."]
    assert len(services.asked("paint")) == 2


def test_credits_go_out_under_the_row_s_own_description_and_a_refused_title_is_repaired(narrate, services):
    services.script = script({"red": "Hi."}, title="Ferns > moss: " + "a very long story " * 9)
    (video,) = narrate(topics("Moss", description=["Mine."]), pictures="pexels").cycle().channel.videos
    assert video.title == "Ferns › moss"
    assert (
        video.snippet["description"] == "Mine.\n\nPictures from Pexels: https://www.pexels.com\nred filmer: page/red1"
    )


@pytest.mark.parametrize(("cell", "text"), [("script", "Moss is old."), ("voice", "high"), ("language", "de")])
def test_a_changed_script_voice_or_language_waits_for_redo_or_keep(narrate, services, cell, text):
    project = narrate(topics("Moss", script=["Moss drinks."], voice=[""], language=[""]))
    project.create()
    project.type("Moss", cell, text)
    assert project.cycle().uploaded() == [] and cell in project.row("Moss")["note"]
    project.type("Moss", "status", "keep")
    assert (project.cycle().public(), len(services.asked("speak"))) == (["Moss"], 1)


def test_a_retired_model_stops_rendering_and_fails_no_row(narrate, services):
    retired = 400, {"error": {"code": "invalid_value", "param": "model"}}
    services.hook = lambda call: call.operation == "paint" and retired
    project = narrate(topics("Moss", "Ferns"), pictures="openai").cycle(3)
    assert [project.status(topic) for topic in ("Moss", "Ferns")] == ["unused", "unused"]
    assert project.told("no such model") and len(services.asked("write")) == 1


@pytest.mark.parametrize(
    ("keys", "feedback", "digests"),
    [
        ({"pictures": "openai", "brief": "For children"}, "Shorter", "53d2805b 3b6841bf afebef5d bff22d6d c0efd7ba"),
        (
            {"pictures": "pexels", "voice": "elevenlabs", "shape": "wide"},
            "",
            "137db1fb add6762f ee3b8198 2337e934 d3b8b119",
        ),
    ],
    ids=["openai", "elevenlabs and pexels"],
)
def test_steps_keep_the_keys_of_release_0_2_0(
    bench, table, services, no_assembly, monkeypatch, keys, feedback, digests
):
    """Under any other key, a render that an upgrade cut off would be paid for again."""
    seen, real_step = set(), Job.step

    def step(job, name, inputs, run):
        text = json.dumps(inputs, sort_keys=True).replace(services.url, "URL")
        seen.add((name, hashlib.sha256(text.encode()).hexdigest()[:8]))
        return real_step(job, name, inputs, run)

    monkeypatch.setattr(Job, "step", step)
    bench.previous = lambda name: {"title": "Old"}
    monkeypatch.setattr(Writer, "request_for_more", lambda *args: None)
    bench.render(table(length="45s", **keys), feedback=feedback, language="de")
    assert seen == set(zip(["script", "voice", "voice", "picture", "picture"], digests.split(), strict=True))


def shown_script(project):
    with project.worker() as app:
        shown = app.ledger.topics.get("t1").render.script
        grid = renders_grid(app.sheet.peek().queue, [], [], app.clock.now(), UTC)
        assert grid[-1][-1] == story(app, "t1")["script"] == shown
    return shown


def redo_with(project, text):
    project.type("Moss", "script", text)
    project.type("Moss", "status", "redo")
    project.create()


def paid(services):
    return [len(services.asked(name)) for name in ("write", "speak", "paint")]


def test_a_pasted_script_pays_only_for_what_is_corrected_and_keeps_the_writer_s_words(narrate, services):
    project = narrate(topics("Moss", script=[""]), pictures="openai")
    project.create()
    text = shown_script(project).replace("no roots", "few roots")
    redo_with(project, text)
    assert paid(services) == [1, 3, 2]
    redo_with(project, f"{text}\n[music]")
    redo_with(project, text := text.replace("leaf by leaf", "slowly"))
    assert paid(services) == [1, 4, 2]
    redo_with(project, text)
    assert paid(services) == [1, 6, 4]
    (video,) = project.cycle().channel.videos
    assert (video.title, video.snippet["description"]) == ("On moss", "It is green.")


def test_another_script_altogether_does_not_go_out_under_the_writer_s_title(narrate, services):
    project = narrate(topics("Moss", script=[""]))
    project.create()
    redo_with(project, "Ferns came first.")
    assert project.cycle().public() == ["Moss"]


def test_a_script_that_can_t_be_followed_holds_its_row_unpaid_until_it_is_corrected(narrate, services):
    project = narrate(topics("Moss", "Ferns", script=["[upbeat music] Hi.", "Ferns."])).cycle(4)
    assert project.public() == ["Ferns"] and len(services.asked("speak")) == 1
    assert project.status("Moss") == "unused" and "[upbeat music]" in project.row("Moss")["note"]
    project.type("Moss", "script", "Hi.")
    assert project.cycle().public() == ["Ferns", "Moss"]


def test_chapters_follow_a_typed_description(narrate, services):
    text = "\n".join(f"# {name}\nHi.\n[pause 10s]" for name in ("Roots", "Leaves", "Spores"))
    (video,) = narrate(topics("Moss", script=[text], description=["Mine."]), shape="wide").cycle().channel.videos
    assert video.snippet["description"] == "Mine.\n\n0:00 Roots\n0:10 Leaves\n0:21 Spores"


def test_a_script_that_the_renders_tab_has_no_room_for_is_left_out_whole(narrate, monkeypatch):
    monkeypatch.setattr("sheets.views.renders._CHARACTERS_OF_ALL_SCRIPTS", 120)
    project = narrate(topics("Moss", "Ferns"))
    project.create()
    with project.worker() as app:
        *_, first, second = renders_grid(app.sheet.peek().queue, [], [], app.clock.now(), UTC)
    assert first[-1].endswith("leaf by leaf.") and not any("[show" in cell for cell in second)


def test_a_corrected_script_keeps_the_written_words_and_a_plain_redo_does_not(narrate, services):
    project = narrate(topics("Moss", script=["Moss drinks."]))
    writer = {"url": f"{services.url}/v1", "model": "model"}
    project.table["creator"] |= {"writer": writer, "write": {"title": "A title"}}
    project.renderer = None
    project.create()
    for text in ("Moss sips.", "Moss gulps."):
        redo_with(project, text)
    assert paid(services) == [1, 3, 0]
    redo_with(project, "Moss gulps.")
    assert paid(services) == [2, 4, 0]


def test_a_file_that_gives_no_picture_holds_its_row_before_words_are_written(narrate, services, tmp_path):
    project = narrate(topics("Moss", script=["[show: wall.png]\nHi."]))
    writer = {"url": f"{services.url}/v1", "model": "model"}
    project.table["creator"] |= {"writer": writer, "write": {"title": "A title"}}
    project.renderer = None
    (tmp_path / "inbox").mkdir(exist_ok=True)
    (tmp_path / "inbox/wall.png").write_text("words")
    project.cycle(4)
    assert project.status("Moss") == "unused" and not services.calls
    assert "[show: wall.png]" in project.row("Moss")["note"] and project.told("wall.png")
    (tmp_path / "inbox/wall.png").write_bytes(photo("red"))
    project.type("Moss", "status", "redo")
    assert project.cycle(2).public() == ["On moss"]


@pytest.mark.parametrize("kind", ["openai", "elevenlabs"])
def test_a_voice_that_the_service_lacks_holds_its_row_unpaid(narrate, services, kind):
    services.hook = lambda call: call.asked.get("voice") == "nobody" and (400, {"error": {"message": "No such voice"}})
    project = narrate(
        topics("Moss", script=["Hi.\n[voice: nobody]\nHo."]), **({"voice": kind} if kind != "openai" else {})
    )
    project.cycle(4)
    assert project.status("Moss") == "unused" and "[voice: nobody]" in project.row("Moss")["note"]
    assert [asked["voice"] for asked in services.asked("speak")] == (["nobody"] if kind == "openai" else [])
    project.type("Moss", "script", "Hi.")
    assert project.cycle().public() == ["Moss"]


def test_a_written_script_that_the_voice_can_t_read_holds_its_row(narrate, services, monkeypatch):
    monkeypatch.setattr(RowCheck, "language_of", lambda self, voice: "en")
    services.script = script({"red": "Мох мягкий."})
    project = narrate(topics("Moss", script=[""])).cycle(4)
    assert project.status("Moss") == "unused" and "can't read" in project.row("Moss")["note"]
    assert paid(services) == [1, 0, 0]
    project.type("Moss", "script", "Moss is soft.")
    assert len(project.cycle().public()) == 1
