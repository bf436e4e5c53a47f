"""The story of docs/going-live.md, on a pseudo-terminal."""

import os
import re
import stat
import tomllib
from contextlib import closing

import pytest

from core import secrets_file
from publisher.lanes.social import api
from tests.docs.pages import CODE_BLOCK, ROOT
from tests.sheetcast.guide.story import EDITORS, WRITER_KEY, Terminal, fill_the_sheet, options_for_the_fakes, story
from tests.sheetcast.served import command

# `make drill` kills at every question.
QUESTIONS_PER_KILL = int(os.environ.get("QUESTIONS_PER_KILL", 6))
ALWAYS_KILLED_AT = ("Set the sheet up?", "Go live", "Write a systemd user unit")


@pytest.fixture
def team(serve):
    project = serve([["Call Ana"]], set_up=False)
    fill_the_sheet(project)
    return project


@pytest.fixture
def terminal(team):
    with closing(Terminal(team.folder, "init", "--google", "channel", *options_for_the_fakes(team))) as terminal:
        yield terminal


def move_into_the_channel(team, monkeypatch):
    """From here on the passes run in this process, on the files that `init` wrote."""
    team.folder /= "channel"
    team.table = tomllib.loads((team.folder / "sheetcast.toml").read_text())
    for variable, key in secrets_file.read(team.folder).items():
        monkeypatch.setenv(variable, key)
    monkeypatch.setattr(api, "open_session", team.cloud.session)
    team.renderer.upright = True


def as_in_the_tutorial(screen, team, models):
    """Shortens the ids and addresses that differ in every run."""
    screen = re.sub(r"  The address of its API: .*\n", "", screen)
    screen = re.sub(r"(oauth2/auth\?|localhost:1/\?)\S+", r"\1...", screen)
    screen = re.sub(r"'/\S+/client secret.json'", "'/home/you/client secret.json'", screen)
    screen = screen.replace(models.url, "http://localhost:8000")
    return screen.replace(team.book.id, "1sTn...").replace(team.channel.id, "UC0y...")


def test_the_tutorial_shows_what_really_happens(team, terminal, models, monkeypatch, capsys):
    for question, answer in story(team, models):
        terminal.wait_for(question)
        terminal.answer(answer)
    assert terminal.end() == 0
    shown = [terminal.screen()]
    assert re.findall(r"scope=\S*?auth%2F([a-z]+)", shown[0]) == ["spreadsheets", "youtube"]
    move_into_the_channel(team, monkeypatch)
    config = team.folder / "sheetcast.toml"
    shown += [config.read_text(), team.sent("sample")[0].text]
    for name in ("doctor", "calendar"):
        ended = command(name, "--config", config, capsys=capsys, clock=team.clock)
        assert ended.code == 0
        shown.append(ended.out)

    team.poll()
    team.press(team.sent("sample")[0], "Approve")
    assert "only the sample" in str(team.telegram.answers)
    team.create(limit=1)
    (card,) = team.cards("octopus")
    shown.append(card.text)
    team.press(card, "Approve")
    team.clock.go_to(17, 1)
    team.publish()
    shown.append(card.text)
    assert team.public().count("How the octopus talks") == 1 and len(team.public()) == 4
    assert [post.fields["platform[]"] for post in team.cloud.social["upload-post"].posts] == ["tiktok", "instagram"]

    real = as_in_the_tutorial("\n".join(shown), team, models)
    blocks = CODE_BLOCK.findall((ROOT / "docs/going-live.md").read_text(encoding="utf-8"))
    samples = [text.strip("\n") for language, text in blocks if language in ("text", "toml")]
    assert samples and [sample for sample in samples if sample not in real] == [], real


def test_killed_at_a_question_it_asks_only_that_one_again(team, terminal, models, monkeypatch):
    folder, as_found = team.folder / "channel", team.tab.rows()
    for number, (question, answer) in enumerate(story(team, models), 1):
        terminal.wait_for(question)
        if number % QUESTIONS_PER_KILL == 0 or question in ALWAYS_KILLED_AT:
            terminal.kill()
            terminal.wait_for(question)
        if question == "Set the sheet up?":
            assert team.tab.rows() == as_found
        assert (folder / "sheetcast.toml").exists() == ("systemd" in question)
        terminal.answer(answer)
    assert terminal.end() == 0

    assert [message.text.partition("\n")[0] for message in team.telegram.messages] == ["A sample card"]
    assert not [call for call in team.cloud.calls if call.mutates and call.service in ("youtube", "upload-post")]
    assert not list(folder.glob(".init*")) and team.row("JANUARY", "idea")["publishing"] == "hold"
    for key in (WRITER_KEY, team.telegram.token, team.cloud.social["upload-post"].key):
        assert key not in terminal.output + (folder / "sheetcast.toml").read_text()
    for name in ("secrets.env", "client.json", "sheet.json", "youtube.json"):
        assert stat.S_IMODE((folder / name).stat().st_mode) == 0o600 and name in (folder / ".gitignore").read_text()
    move_into_the_channel(team, monkeypatch)
    settings = team.settings()
    looks = [settings.creator_for(lane).narrated for lane in ("tiktok", "Long")]
    assert [(look.shape, look.length.seconds) for look in looks] == [("vertical", 45), ("wide", 480)]
    assert settings.telegram.operators == list(EDITORS) and all(lane.approval for lane in settings.lanes.values())
    assert team.intent(team.row("A year in a rock pool", "idea")["row_id"], "Long").state == "released"
