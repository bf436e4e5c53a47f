"""`preview`, and the narrated starter."""

import csv
from pathlib import Path

import pytest
import tomlkit

from core.media.probe import probe
from sheetcast import settings
from tests.fakes import narration


@pytest.fixture
def services(sheetcast):
    """The starter, made tiny and with a fake voice."""
    assert sheetcast("init", "--narrated").code == 0
    with narration.serve() as fake:
        table = tomlkit.parse(Path("sheetcast.toml").read_text())
        service = {"kind": "openai", "url": f"{fake.url}/v1", "model": "model"}
        table["creator"]["narrated"].update(height=144, voice=service | {"voice": "low"}, writer=service)
        Path("sheetcast.toml").write_text(tomlkit.dumps(table))
        yield fake


def files():
    return {path.name: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("arguments", [[], ["--google", "--sheet", "1AbC" * 11]], ids=["local", "google"])
def test_the_narrated_starter_needs_no_account(sheetcast, arguments):
    assert sheetcast("init", "--narrated", *arguments).code == 0
    video = settings.load(Path("sheetcast.toml")).creator.narrated
    assert (video.writer, video.voice.kind, video.pictures.kind) == (None, "piper", "plain")
    if not arguments:
        assert [bool(row["script"]) for row in csv.DictReader(Path("topics.csv").read_text().splitlines())] == [
            True
        ] * 3


def test_a_preview_writes_its_own_files_and_no_other(sheetcast, services):
    before = files()
    ended = sheetcast("preview", "Moss", "--cell", "Tags=a, b=c", "--cell", "voice=high")
    assert ended.code == 0 and "Title: On moss\nDescription: It is green.\nTags: a, b=c\n" in ended.out
    assert files().items() >= before.items()
    assert files().keys() - before.keys() == {"preview.mp4", "preview.jpg", "preview.srt"}
    assert probe(Path("preview.mp4")).height == 144 and services.asked("speak")[0]["voice"] == "high"


def test_a_preview_fits_written_words_to_the_followers_too(sheetcast, services):
    path = Path("sheetcast.toml")
    table = tomlkit.parse(path.read_text()).unwrap()
    (leader,) = table["lanes"]
    table["lanes"]["x"] = {"kind": "blotato", "account": "1", "platform": "x", "privacy": "public", "follows": leader}
    table["creator"] = {
        "renderer": "file",
        "writer": table["creator"]["narrated"]["writer"],
        "write": {"caption": "Any"},
    }
    path.write_text(tomlkit.dumps(table))
    Path("inbox/mine.mp4").write_bytes(narration.clip("red", "blue"))
    services.hook = lambda call: narration.completion({"caption": "Soft and green. " * 40})
    ended = sheetcast("preview", "Moss", "--cell", "file=mine.mp4")
    assert f"Caption: {('Soft and green. ' * 17).strip()}\n" in ended.out


def test_a_preview_works_with_any_renderer(sheetcast):
    sheetcast("init")
    Path("inbox/mine.mp4").write_bytes(clip := narration.clip("red", "blue"))
    assert sheetcast("preview", "Moss", "--cell", "file=mine.mp4", "-o", "out.mp4").code == 0
    assert Path("out.mp4").read_bytes() == Path("inbox/mine.mp4").read_bytes() == clip


@pytest.mark.parametrize("arguments", [[" "], ["Moss", "--cell", "script"], ["Moss", "-o", "no/such.mp4"]], ids=str)
def test_a_wrong_preview_pays_for_nothing(sheetcast, services, arguments):
    assert sheetcast("preview", *arguments).code == 2 and not services.calls


def test_doctor_checks_each_service_and_a_misspelt_setting_is_named(sheetcast, services):
    services.hook = lambda call: len(services.calls) == 2 and (401, b"")
    ended = sheetcast("doctor")
    assert ended.code == 1 and "ok   writer: model at" in ended.out and "FIX  voice: " in ended.out
    with Path("sheetcast.toml").open("r+") as file:
        text = file.read()
        file.seek(0)
        file.write(text.replace("model = ", "modle = "))
    assert "writer.modle: is not a setting. Did you mean model?" in sheetcast("doctor").text


def test_a_preview_needs_no_lane_where_every_row_names_its_own(sheetcast, services):
    path = Path("sheetcast.toml")
    path.write_text("default_lanes = []\n" + path.read_text())
    assert sheetcast("preview", "Moss").code == 0 and probe(Path("preview.mp4")).kind == "video"
