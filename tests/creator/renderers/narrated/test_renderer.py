import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from PIL import Image

from core.model.content import Content
from core.model.failures import Invalid, NeedsPerson, Transient, Wait
from core.remote import http
from core.remote.deadline import current_deadline
from creator.renderers.text import fonts
from tests.fakes.narration import VOICE_ID, click, clip, completion, photo, script, speech
from tests.support.watching import colours, pictures

SHORT = {"script": "Hi."}


def test_a_topic_becomes_a_video_and_each_key_goes_to_its_own_service(bench, table, services):
    output = bench.render(table(pictures="openai"))
    assert (output.title, output.description, output.tags) == ("On moss", "It is green.", ("moss",))
    assert colours(output.file) == ["red", "blue"] and pictures(output.file)[0].size == (80, 144)
    assert output.subtitles.read_text().startswith("1\n00:00:00,100 --> 00:00:00,780\nMoss has no roots.\n\n2\n")
    with Image.open(output.thumbnail) as thumbnail:
        assert (thumbnail.format, thumbnail.height, thumbnail.getchannel("G").getextrema()[1] > 200) == (
            "JPEG",
            1280,
            True,
        )
    assert {(call.operation, call.headers["Authorization"]) for call in services.calls} == {
        ("write", "Bearer writer-secret"),
        ("speak", "Bearer voice-secret"),
        ("paint", "Bearer pictures-secret"),
    }


def test_the_row_s_own_script_and_voice_under_headers_as_typed(bench, table, services, no_assembly):
    bench.render(table(), fields={" Script: ": "**Moss** 🌱 is\told.\n...\n", "VOICE": "high "})
    assert [(asked["input"], asked["voice"]) for asked in services.asked("speak")] == [("Moss is old.", "high")]
    assert not services.asked("write")


@pytest.mark.parametrize(
    ("fields", "words"),
    [({}, "script cell is blank"), ({"script": "🌱 ..."}, "no words"), ({"script": "苔の庭"}, "the script.*`font`")],
    ids=range(3),
)
def test_a_row_that_can_t_be_spoken_pays_for_nothing(bench, table, services, monkeypatch, fields, words):
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", ())
    with pytest.raises(Invalid, match=words):
        bench.render(table(writer=None), fields=fields)
    assert not services.calls


@pytest.mark.parametrize("keys", [{}, {"voice": "elevenlabs"}], ids=["openai", "elevenlabs"])
def test_a_wrong_voice_stops_its_row_but_in_the_settings_all_rows(bench, table, keys):
    settings = table(**keys)
    with pytest.raises(Invalid, match="voice cell names 'nobody'"):
        bench.render(settings, fields=SHORT | {"voice": "nobody"})
    settings["narrated"]["voice"]["voice"] = "nobody"
    with pytest.raises(NeedsPerson, match=r"`voice` in \[creator.narrated.voice\]"):
        bench.render(settings, fields=SHORT)


def test_elevenlabs_is_asked_by_a_voice_s_name_and_times_the_words(bench, table, services, no_assembly):
    output = bench.render(table(voice="elevenlabs"), fields={"script": "In 1984, yes."})
    assert "00:00:00,100 --> 00:00:00,620\nIn 1984,\n\n2\n00:00:00,660 --> " in output.subtitles.read_text()
    assert {call.headers["xi-api-key"] for call in services.calls} == {"voice-secret"}


@pytest.mark.parametrize("sound", [b"<html>", speech("..."), click()], ids=["no sound", "silence", "one sample"])
def test_speech_that_can_t_be_heard_is_never_used(bench, table, services, sound):
    services.hook = lambda call: sound
    with pytest.raises(Transient, match="voice's answer"):
        bench.render(table(), fields=SHORT)


def test_stock_falls_back_to_photos_then_to_the_topic_and_is_credited(bench, table, services):
    services.script = script({"red a": "One.", "red b": "Two.", "red c": "Three.", "nothing": "Four."})
    output = bench.render(table(pictures="pexels"), "Blue things")
    assert colours(output.file) == ["red", "yellow", "blue"]
    credits = ["red filmer: page/red1", "red filmer: page/red2", "A b: photo/red1", "blue filmer: page/blue1"]
    assert output.credits.splitlines() == ["Pictures from Pexels: https://www.pexels.com", *credits]
    assert {asked["w"] for asked in services.asked("file") if "clip" in asked} == {"90"}
    assert all(("Authorization" in call.headers) == (call.operation != "file") for call in services.calls)


@pytest.mark.parametrize("kind", ["pexels", "openai"])
def test_a_scene_for_which_a_service_has_nothing_is_drawn(bench, table, services, kind):
    services.hook = lambda call: call.operation == "paint" and (400, {"error": {"code": "moderation_blocked"}})
    output = bench.render(table(pictures=kind), fields=SHORT)
    assert len(pictures(output.file)[0].getcolors(1 << 16)) > 100 and not output.credits


def test_a_painted_picture_may_come_as_a_link(bench, table, services):
    services.hook = lambda call: call.operation == "paint" and {"data": [{"url": f"{services.url}/file"}]}
    assert colours(bench.render(table(pictures="openai"), fields=SHORT).file) == ["yellow"]


def test_own_pictures_are_chosen_by_their_names(bench, table, services, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    files = {"Stone-Walls_2.PNG": photo("red"), "rain.mp4": clip("blue"), "x.png": photo("lime"), "._rain.png": b"?"}
    for name, data in files.items():
        (mine / name).write_bytes(data)
    services.script = script({"a wall": "One.", "sky": "Rain.", "sea": "Three."})
    settings = table(pictures={"kind": "folder", "path": "mine"})
    assert colours(bench.render(settings).file) == ["red", "blue", "lime"]
    (mine / "rain.mp4").write_text("damaged")
    with pytest.raises(NeedsPerson, match=r"rain\.mp4"):
        bench.render(settings)


def test_missing_music_is_told_before_anything_is_paid(bench, table, services):
    with pytest.raises(NeedsPerson, match="`music`"):
        bench.render(table(music="nowhere"))
    assert not services.calls


def test_music_of_one_sample_is_named_before_anything_is_paid(bench, table, services, tmp_path):
    (tmp_path / "music").mkdir()
    (tmp_path / "music/click.wav").write_bytes(click())
    with pytest.raises(NeedsPerson, match=r"click\.wav is too short"):
        bench.render(table(music="music"))
    assert not services.calls


def test_a_voice_s_error_under_http_200_is_not_taken_for_speech(bench, table, services):
    services.hook = lambda call: (200, {"error": {"code": 429}}, {"Retry-After": "60"})
    with pytest.raises(Wait):
        bench.render(table(), fields=SHORT)


def test_an_elevenlabs_voice_is_found_on_a_later_page(bench, table, services, no_assembly):
    services.other_voices = [f"Calm {number}" for number in range(250)]
    bench.render(table(voice="elevenlabs"), fields=SHORT)
    assert (len(services.asked("voices")), len(services.asked("speak_timed"))) == (3, 1)


def test_a_key_that_may_only_speak_needs_the_voice_s_id(bench, table, services, tmp_path, no_assembly):
    services.hook = lambda call: "voice" in call.operation and (401, {"detail": {"status": "missing_permissions"}})
    settings = table(voice="elevenlabs")
    with pytest.raises(NeedsPerson, match="give the voice's id"):
        bench.render(settings, fields=SHORT)
    settings["narrated"]["voice"]["voice"] = VOICE_ID
    checks = dict(bench.settings(settings).checks(SimpleNamespace(clock=bench, folder=tmp_path)))
    assert "no permission" in checks["voice"]()
    assert bench.render(settings, fields=SHORT).file.exists()


def test_a_cell_s_voice_that_the_plan_lacks_stops_only_its_row(bench, table, services):
    services.hook = lambda call: (402, {"detail": {"code": "paid_plan_required", "message": "No library voices."}})
    with pytest.raises(Invalid, match=r"voice cell.*No library voices"):
        bench.render(table(voice="elevenlabs"), fields=SHORT | {"voice": VOICE_ID})


def test_clips_are_searched_at_the_old_path_where_the_new_one_is_unknown(bench, table, services, no_assembly):
    services.hook = lambda call: call.operation == "clips" and (404, b"")
    assert "red filmer" in bench.render(table(pictures="pexels"), "Red", fields=SHORT).credits


def test_the_time_out_reaches_calls_that_are_made_in_other_threads(bench, table, services):
    def take_an_hour(call):
        bench.sleep(3600)
        return 200, b"RIFF", {"Content-Length": 999}

    services.hook = take_an_hour
    deadlines = []
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Transient, match="timed out"):
        patch.setattr(http, "current_deadline", lambda: deadlines.append(current_deadline()) or deadlines[-1])
        bench.render(table(), fields=SHORT)
    assert deadlines and all(deadlines)


def test_the_time_out_holds(bench, table):
    bench.tick = timedelta(seconds=1)
    with pytest.raises(Transient, match="timed out"):
        bench.render(table() | {"timeout": "15s"}, fields=SHORT)


def test_doctor_s_checks_pay_for_nothing(bench, table, services, tmp_path):
    settings = table(voice="elevenlabs", pictures="pexels")
    checks = dict(bench.settings(settings).checks(SimpleNamespace(clock=bench, folder=tmp_path)))
    found = [check().partition(" at ")[0] for check in checks.values()]
    assert found == ["model", "Calm - for stories", "Pexels"]
    assert {call.operation for call in services.calls} == {"models", "voices", "voice", "photos"}
    services.hook = lambda call: {"data": [{"id": "another"}]}
    with pytest.raises(NeedsPerson, match=r"no model model.*another"):
        checks["writer"]()


def test_a_folder_shows_the_animal_that_is_spoken_of(bench, table, services, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    for name, colour in {"cat": "red", "puppy-dog": "blue"}.items():
        (mine / f"{name}.png").write_bytes(photo(colour))
    text = "# Cats vs dogs\nDogs.\nThey.\nCats.\nThey.\nPuppies."
    output = bench.render(table(pictures={"kind": "folder", "path": "mine"}), "Cats vs dogs", fields={"script": text})
    assert colours(output.file) == ["blue", "red", "blue"]


def test_directions_choose_the_pictures_and_the_voices(bench, table, services, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/mine.png").write_bytes(photo("lime"))
    text = "# Not said\n[show: red door]\nA.\n[pause 0.2s]\n[voice: high]\nB.\n[show: mine.png]\nAl."
    output = bench.render(table(pictures="openai", say={"Al": "Alfred"}), fields={"script": text})
    assert colours(output.file) == ["red", "lime"] and len(services.asked("paint")) == 1
    said = {(asked["input"], asked["voice"]) for asked in services.asked("speak")}
    assert said == {("A.", "low"), ("B.", "high"), ("Alfred.", "high")} and "\nAl.\n" in output.subtitles.read_text()


@pytest.mark.parametrize(
    ("show", "words"),
    [("../private.png", "outside the inbox"), ("none.png", "not in the inbox"), ("broken.png", "no picture or clip")],
)
def test_a_file_that_can_t_be_shown_pays_for_nothing(bench, table, services, tmp_path, show, words):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/broken.png").write_text("words")
    (tmp_path / "private.png").write_bytes(photo("red"))
    with pytest.raises(Invalid, match=rf"The Script cell has \[show: {show}\].*{words}"):
        bench.render(table(), fields={"Script": f"Hi.\n[show: {show}]\nLook."})
    assert not services.calls


def test_a_script_of_under_half_the_length_is_asked_for_once_more(bench, table, services, no_assembly):
    answers = iter([script({"red": "Too short."}), script({"red": "Still short."})])
    services.hook = lambda call: call.operation == "write" and completion(next(answers))
    output = bench.render(table(length="10s"))
    assert output.script == "[show: red]\nStill short." and len(services.asked("speak")) == 1
    assert "2 words" in services.asked("write")[1]["messages"][-1]["content"]


def test_a_logo_that_is_no_picture_is_told_before_anything_is_paid(bench, table, services):
    with pytest.raises(NeedsPerson, match="`logo`"):
        bench.render(table(logo="nowhere.png"))
    assert not services.calls


def test_a_colour_is_a_code_or_a_name(bench, table):
    assert bench.settings(table(colour="Light Blue")).narrated.colour == "#add8e6"
    with pytest.raises(ValueError, match="#e4572e"):
        bench.settings(table(colour="e4572"))


def test_the_creators_writer_writes_the_script_too_and_its_own_words_win(bench, table, services, no_assembly):
    settings = table()
    settings |= {"writer": settings["narrated"].pop("writer"), "write": {"title": "Short", "facts": "From the source"}}
    answers = [{"title": "Moss!", "facts": "It is old."}, services.script]
    services.hook = lambda call: completion(answers.pop(0)) if call.operation == "write" and answers else None
    output = bench.render(settings)
    assert (output.title, output.description) == ("Moss!", "It is green.")
    assert json.loads(services.asked("write")[1]["messages"][1]["content"])["notes"] == {"facts": "It is old."}


def test_only_a_row_whose_script_is_written_gets_a_written_title(bench, table):
    rows = Content("Moss"), Content("Moss", fields=SHORT), Content("Moss", file="moss.mp4")
    assert [list(bench.settings(table()).written_cells(row)) for row in rows] == [["title"], [], []]


@pytest.mark.parametrize("keys", [{"start": "/fal-ai/veo"}, {"start": "/fal-ai/flux", "file": "images[0].url"}])
def test_each_scene_gets_a_generated_clip_or_still_in_the_style(bench, table, jobs, no_assembly, keys):
    jobs.film = lambda job: clip("red")
    bench.render(table(pictures=jobs.table("fal", kind="http", body={"prompt": "${show}"}, style="In ink", **keys)))
    assert sorted(job.body["prompt"] for job in jobs.jobs) == ["blue rain\n\nIn ink", "red wall\n\nIn ink"]


def test_the_style_goes_to_a_painter_too(bench, table, services, no_assembly):
    settings = table(pictures="openai")
    settings["narrated"]["pictures"] = settings["narrated"]["pictures"] | {"style": "In ink"}
    bench.render(settings)
    assert ["In ink" in asked["prompt"] for asked in services.asked("paint")] == [True, True]


def test_generated_pictures_that_would_all_be_the_same_are_refused(bench, table):
    with pytest.raises(ValueError, match="should use"):
        bench.settings(table(pictures={"kind": "http", "preset": "fal", "start": "/fal-ai/veo"}))
