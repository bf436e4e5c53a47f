"""`init`, `login` and `doctor`."""

import json
import re
import stat
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from typer.main import get_command

from publisher.lanes.youtube.settings import NO_CHANNEL
from sheetcast import settings
from sheetcast.cli import cli
from sheetcast.commands import login
from tests.fakes.cloud import Reply
from tests.fakes.oauth import CLIENT
from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.project import ROBOT, topics


def test_help_lists_every_command_once_under_its_use(sheetcast):
    shown = sheetcast("--help").out.partition("Daily use:")[2].partition("Exit 0")[0]
    assert sorted(re.findall(r"^  ([a-z-]+)  ", shown, re.MULTILINE)) == sorted(get_command(cli).commands)
    assert re.search(r"  run .*Setting up:\n  init .*Repair:\n  audit ", shown, re.DOTALL)


def test_init_writes_settings_that_work_from_any_folder_and_never_overwrites(sheetcast):
    assert sheetcast("init", "my channel").code == 0
    config = Path("my channel/sheetcast.toml")
    assert sheetcast("--config", config, "doctor").code == 0
    assert json.loads(sheetcast("status", "--json", f"--config={config}").out)["rows"] == {"unused": 2, "hold": 1}
    config.write_text("mine")
    assert sheetcast("init", "my channel").code == 2
    assert config.read_text() == "mine" and [path.name for path in Path().iterdir()] == ["my channel"]


def test_init_keeps_the_files_that_are_there_and_adds_the_secrets_to_gitignore(sheetcast):
    Path("topics.csv").write_text("topic\nMine\n")
    Path(".gitignore").write_text("*.pyc")
    sheetcast("init")
    assert Path("topics.csv").read_text() == "topic\nMine\n"
    assert {"*.pyc", "youtube.json", "telegram.token"} <= set(Path(".gitignore").read_text().splitlines())


def test_init_for_google_starts_private(sheetcast):
    ended = sheetcast("init", "--google", "--sheet", "1AbC" * 11, "--timezone", "Asia/Tokyo")
    written = settings.load(Path("sheetcast.toml"))
    assert "sheetcast login" in ended.out and not Path("topics.csv").exists()
    assert (written.sheet.spreadsheet, written.timezone.key) == ("1AbC" * 11, "Asia/Tokyo")
    assert written.lanes["main"].privacy == "private"


@pytest.mark.parametrize("arguments", ["--timezone Berlin", "--sheet abc", "--google --answer approval=yes"])
def test_a_wrong_init_writes_nothing(sheetcast, arguments):
    assert sheetcast("init", *arguments.split()).code == 2
    assert not list(Path().iterdir())


@pytest.fixture
def fresh(serve, monkeypatch):
    """Not signed in yet, at a terminal, with a person who pastes `fresh.lands_on`."""
    project = serve(topics("Moss"), set_up=False, lane={"channel": NO_CHANNEL})
    (project.folder / "youtube.json").unlink()
    (project.folder / "client.json").write_text(json.dumps({"installed": CLIENT}))
    project.lands_on = "http://localhost:1/?state={state}&code=code-main"

    def paste(ask, address):
        project.asked = {key: value for key, (value,) in parse_qs(urlsplit(address).query).items()}
        return project.lands_on.format(**project.asked)

    monkeypatch.setattr(login, "can_ask", lambda: True)
    monkeypatch.setattr(login, "_ask_for_address", paste)
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "")  # So that what `login` sets is undone.
    return project


@pytest.mark.parametrize("channel", [NO_CHANNEL, "@moss"])
def test_login_saves_a_private_lasting_sign_in_and_fills_in_the_channel(fresh, channel):
    fresh.table["lanes"]["main"]["channel"] = channel
    ended = fresh.run("login", "--no-browser")
    saved = fresh.folder / "youtube.json"
    assert ended.code == 0 and "7 days" in ended.out
    assert fresh.asked["access_type"] == "offline" and "consent" in fresh.asked["prompt"]
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert json.loads(saved.read_text())["refresh_token"] not in ended.text
    assert settings.load(fresh.folder / "sheetcast.toml").lanes["main"].channel == fresh.channel.id


@pytest.mark.parametrize(
    ("pasted", "told"),
    [
        ("http://[", "copy all of it"),
        ("http://localhost:1/?state=old&code=code-main", "copy all of it"),
        ("http://localhost:1/?state={state}&code=spent", "invalid_grant"),
        ("http://localhost:1/?state={state}&error=access_denied", "test user"),
    ],
)
def test_a_failed_login_says_why_and_saves_nothing(fresh, pasted, told):
    fresh.lands_on = pasted
    ended = fresh.run("login", "--no-browser")
    assert ended.code == 1 and told in ended.err and not (fresh.folder / "youtube.json").exists()


def test_login_never_overwrites_a_service_accounts_key(fresh):
    key = (fresh.folder / "google.json").read_bytes()
    assert fresh.run("login", "--sheet", "--no-browser").code == 2
    assert (fresh.folder / "google.json").read_bytes() == key


def test_login_does_not_prompt_without_a_terminal(serve):
    ended = serve(topics(), set_up=False).run("login", "--no-browser")
    assert ended.code == 2 and "terminal" in ended.err


def test_doctor_passes_a_working_project_and_changes_nothing(serve):
    project = serve(topics("Moss"))
    project.cloud.calls.clear()
    ended = project.run("doctor")
    assert ended.code == 0 and "FIX" not in ended.out
    assert all(words in ended.out for words in (project.channel.id, ROBOT, "7 days", "@sheetcast_test_bot"))
    assert not [call for call in project.cloud.calls if call.mutates]


def test_doctor_finds_the_channel_the_chat_and_the_address_to_share_with(serve):
    project = serve(topics("Moss"), set_up=False, telegram={})
    del project.table["lanes"]["main"]["channel"]
    project.cloud.fail("sheets", Reply(403), times=None)
    assert "Send /start" in project.run("doctor").out
    project.telegram.say(CHAT, OPERATOR, "/start")
    ended = project.run("doctor")
    assert ended.code == 1 and re.search(f"FIX +sheet.*{ROBOT}", ended.out)
    for line in (f'channel = "{project.channel.id}"', f"chat = {CHAT}", f"operators = [{OPERATOR}]"):
        assert line in ended.out


def test_doctor_tells_every_fault_and_no_secret(serve):
    project = serve(topics("Moss"), set_up=False, creator={"renderer": "command", "command": ["no-such-program"]})
    project.cloud.revoke()
    project.telegram.webhook = "https://n8n.example.test/s3cret"
    ended = project.run("doctor")
    for fault in ("sheet.*sheetcast setup", "renderer.*no-such", "lane.*sheetcast login.*7 days", "telegram.*webhook"):
        assert re.search(f"FIX +{fault}", ended.out)
    assert ended.code == 1 and "s3cret" not in ended.text and project.telegram.token not in ended.text
