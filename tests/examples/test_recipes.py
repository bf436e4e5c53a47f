"""Each recipe from end to end. Only its addresses, its accounts, its voice and the size of its frames are changed."""

import csv
import json
import shutil
import tomllib
from hashlib import sha256

import pytest

from publisher.lanes.social import api
from publisher.lanes.social.platforms import PLATFORMS
from sheetcast import settings
from tests.docs.pages import ROOT
from tests.fakes import feed as feeds
from tests.fakes.narration import completion, script
from tests.support.clip import clip
from tests.support.project import Project

RECIPES = ROOT / "examples/recipes"
ANSWERS = script({"green wall": "Moss is old."}) | {
    "caption": "Made with AI. " + "Soft and green. " * 40,
    "prompt": "A slow pan",
    "script": "Moss has no roots.",
    "facts": "Moss was found on the Moon.",
    "topics": ["Lichen", "Why moss needs no roots"],
}


class Recipe(Project):
    """A copy of a recipe, whose sheet is its CSV file."""

    def __init__(self, folder, name, jobs, models):
        super().__init__(folder, [])
        shutil.copytree(RECIPES / name, folder, dirs_exist_ok=True)
        self.table, self.renderer = tomllib.loads((folder / "sheetcast.toml").read_text()), None
        self._jobs, self._models = jobs, models
        self._lead_to_the_fakes(self.table)
        if narrated := self.table["creator"].get("narrated"):
            narrated["height"] = 144
            narrated["voice"] = {"kind": "openai", "url": f"{models.url}/v1", "model": "model", "voice": "low"}

    def _lead_to_the_fakes(self, table):
        kind = table.get("kind")
        if "preset" in table:
            table |= self._jobs.table(table["preset"])
        elif "url" in table and "model" in table:
            table["url"] = f"{self._models.url}/v1"
        elif kind == "pexels":
            table["url"] = self._models.url
        elif kind == "youtube":
            table["channel"] = self.channel.id
        elif relay := self.cloud.social.get(kind):
            table |= {"url": relay.lane()["url"], relay.account_key: relay.account}
        for value in table.values():
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, dict):
                    self._lead_to_the_fakes(inner)

    def rows(self):
        with (self.folder / "topics.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def type(self, topic, column, value):
        rows = [row | {column: value} if row["topic"] == topic else row for row in self.rows()]
        with (self.folder / "topics.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def publish_at(self, hour):
        self.clock.go_to(hour, 1)
        self.publish()
        return self


@pytest.fixture
def recipe(tmp_path, monkeypatch, jobs, models):
    def answer(call):
        if call.operation != "write":
            return None
        wanted = call.asked["response_format"]["json_schema"]["schema"]["required"]
        return completion({key: ANSWERS[key] for key in wanted})

    def copy(name):
        project = Recipe(tmp_path, name, jobs, models)
        monkeypatch.setattr(api, "open_session", project.cloud.session)
        for relay in project.cloud.social.values():
            monkeypatch.setenv(relay.variable, relay.key)
            relay.platform, relay.has_every_platform = "youtube", True
        return project

    models.hook, jobs.film = answer, lambda job: clip(job.id, upright=True)
    return copy


def posts_by_platform(project):
    posts = project.cloud.social["upload-post"].posts
    assert len(posts) == len({post.fields["platform[]"] for post in posts})
    return {post.fields["platform[]"]: post for post in posts}


def data_for_the_writer(models):
    return [json.loads(asked["messages"][1]["content"]) for asked in models.asked("write")]


@pytest.mark.parametrize("file", sorted(RECIPES.glob("*/sheetcast.toml")), ids=lambda file: file.parent.name)
def test_a_recipe_is_short_and_is_accepted_as_it_stands(file):
    assert len(file.read_text().splitlines()) < 40 and settings.load(file).sheet.file.is_file()
    assert f"({file.parent.name}/sheetcast.toml)" in (RECIPES / "README.md").read_text()


def test_a_prompt_becomes_a_clip_on_every_platform(recipe, jobs):
    project = recipe("prompt-to-clip").set_up()
    project.create(limit=1)
    posts = posts_by_platform(project.publish_at(18))
    (job,) = jobs.jobs
    assert job.body["prompt"] == "A slow pan" and posts.keys() == PLATFORMS.keys()
    assert (posts["youtube"].fields["title"], posts["youtube"].text) == ("On moss", "It is green.")
    assert posts["youtube"].fields["containsSyntheticMedia"] == posts["tiktok"].fields["is_aigc"] == "true"
    assert posts["x"].text == posts["bluesky"].text == ("Made with AI. " + "Soft and green. " * 16).strip()
    assert project.rows()[0]["status"] == "used"


def test_a_picture_becomes_a_clip(recipe, jobs):
    project = recipe("picture-to-clip").set_up()
    project.create(limit=1)
    (post,) = project.publish_at(18).cloud.social["blotato"].posts
    picture, film = jobs.jobs
    assert picture.body["prompt"] == "Moss on an old wall, soft watercolour" and film.inputs == [picture]
    assert post.video == jobs.file_of(film) and post.fields["containsSyntheticMedia"] is True


def test_an_avatar_reads_a_written_script(recipe, jobs, models):
    project = recipe("avatar").set_up()
    project.create(limit=1)
    posts = posts_by_platform(project.publish_at(12))
    assert [job.body["script"] for job in jobs.jobs] == ["Moss has no roots."]
    assert "rhizoids" in data_for_the_writer(models)[0]["cells"]["facts"]
    assert posts["youtube"].fields["containsSyntheticMedia"] == posts["tiktok"].fields["is_aigc"] == "true"


def test_a_drive_folder_reaches_every_platform_with_written_captions(recipe):
    project = recipe("drive-folder")
    drive = project.cloud.drive
    folder = drive.add_folder("Finished")
    project.table["sources"]["drop"]["path"] = f"https://drive.google.com/drive/folders/{folder.id}"
    project.set_up().create()
    video = drive.add("Moss in the rain.mp4", clip("Moss", upright=True), parent=folder)
    project.create()
    posts = posts_by_platform(project.publish_at(18))
    assert posts.keys() == PLATFORMS.keys() and posts["threads"].text.startswith("Made with AI. Soft")
    assert posts["youtube"].sha256 == sha256(video.content).hexdigest() and project.status("Moss in the rain") == "used"


def test_a_news_feed_becomes_a_narrated_short_once_it_is_approved(recipe, models):
    project = recipe("news-shorts")
    with feeds.serve() as feed:
        project.table["sources"]["news"] |= feed.source()
        project.set_up().create()
        feed.add("Moss on the Moon", description="A probe has found it.")
        project.create()
    for_the_words, for_the_script, *_ = data_for_the_writer(models)
    assert "A probe has found it." in for_the_words["cells"]["source"]
    assert for_the_script["notes"] == {"facts": ANSWERS["facts"]} and project.publish_at(8).public() == []
    project.type("Moss on the Moon", "approved", "yes")
    assert project.publish_at(17).public() == ["On moss"]


def test_a_channel_proposes_its_own_topics(recipe, jobs):
    project = recipe("own-topics").set_up()
    project.type("Why moss needs no roots", "status", "used")
    project.create()
    assert [(row["topic"], row["status"]) for row in project.rows()][1:] == [("Lichen", "hold")] and not jobs.jobs
    project.type("Lichen", "status", "unused")
    project.create()
    assert "watercolour" in jobs.jobs[0].body["prompt"] and project.publish_at(18).public() == []
    project.type("Lichen", "approved", "yes")
    project.publish()
    (video,) = project.channel.videos
    assert video.privacy == "public" and video.status["containsSyntheticMedia"] is True
