"""A wrong setting is named with what would be right, and the exit code is 2."""

import copy
import json
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path

import pytest
import tomlkit

from core.model.failures import Misconfigured
from sheetcast import settings

SECRET = "123456:s3cret-s3cret"
GOOD = {
    "timezone": "UTC",
    "sheet": {"file": "topics.csv"},
    "creator": {"renderer": "cards"},
    "lanes": {"main": {"kind": "folder", "path": "published", "slots": ["09:00"]}},
    "endpoints": {"google": "http://127.0.0.1:1", "telegram": "http://127.0.0.1:1"},
}


def changed(key, value):
    inner = table = copy.deepcopy(GOOD)
    *path, last = key.split(".")
    for name in path:
        inner = inner.setdefault(name, {})
    inner.pop(last) if value is None else inner.update({last: value})
    return table


def write(table):
    Path("sheetcast.toml").write_text(tomlkit.dumps(table))
    Path("topics.csv").write_text("topic,row_id,status,url,note\n")


@pytest.mark.parametrize(
    ("key", "value", "right"),
    [
        ("timezone", "Berlin", "Europe/Berlin"),
        ("timezone", None, "Europe/Berlin"),
        ("default_lanes", ["other"], "main"),
        ("lanes", None, "[lanes.main]"),
        ("lanes.main.kind", "vimeo", "youtube"),
        ("lanes.main.slots", None, "asap"),
        ("lanes.main.slots", ["9am"], "09:00"),
        ("lanes.main.follows", "main", "another lane"),
        ("lanes.main.creator.tries", 0, "greater than"),
        ("lanes.main.creator.renderer", "paint", "narrated"),
        ("lanes.main.catchup", "3h", "catch_up"),
        ("creator.renderer", None, "cards"),
        ("creator.timeout", 30, "10m"),
        ("ledger.lease", "0s", "longer"),
        ("watch.at", "monday", "09:00"),
        ("watch.heartbeat", f"example.test/{SECRET}", "https://"),
        ("watch.heartbeat", f"http://[{SECRET}", "https://"),
        ("telegram", "yes", "table"),
        *(("telegram.chat", chat, "-1001234567890") for chat in (1.5, True, [1], 0, "Editors", SECRET)),
        *(("telegram.operators", users, "[123456789]") for users in (7, ["@ann"], [True])),
        ("telegram.token", SECRET, "SHEETCAST_TELEGRAM_TOKEN"),
        ("telegram.token_file", SECRET, "telegram.token"),
    ],
)
def test_a_wrong_setting_is_named_with_what_would_be_right(sheetcast, key, value, right):
    write(changed(key, value))
    ended = sheetcast("create")
    assert ended.code == 2
    assert key in ended.err and right in ended.err and "s3cret" not in ended.text
    assert not Path("sheetcast.db").exists()


def test_no_value_of_any_key_gets_past_as_another_error(tmp_path):
    good = settings.parse(GOOD, tmp_path / "sheetcast.toml")
    sections = {name: getattr(good, name) for name in ("sheet", "ledger", "media", "creator", "telegram", "watch")}
    sections["lanes.main"] = good.lanes["main"]
    keys = [f"{name}.{key}" for name, section in sections.items() for key in type(section).model_fields]
    escaped = []
    for key in [*keys, *sections, "timezone", "default_lanes", "lanes"]:
        for value in (1.5, -1, True, "", "~no-such-user/x", [], [[1]], {"a": 1}, date(2027, 1, 4), float("inf")):
            try:
                with suppress(Misconfigured):
                    settings.parse(changed(key, value), tmp_path / "sheetcast.toml")
            except Exception as error:
                escaped.append((key, value, error))
    assert escaped == []


def test_every_problem_is_told_in_one_go(sheetcast):
    write(changed("timezone", "Berlin") | {"creator": {"renderer": "paint"}, "wach": {}})
    assert all(words in sheetcast("status").err for words in ("timezone:", "creator.renderer:", "mean watch?"))


@pytest.mark.parametrize(("content", "told"), [(None, "sheetcast init"), (b"a = ", "line 1"), (b"\xff\xfe", "be read")])
def test_settings_that_cannot_be_read(sheetcast, content, told):
    if content:
        Path("sheetcast.toml").write_bytes(content + b"\n")
    ended = sheetcast("status")
    assert ended.code == 2 and told in ended.err


@pytest.mark.parametrize("url", ["sqlite:///junk", "sqlite:///junk/a.db", "sqlite:///.", "mysql://me:s3cret@db/a"])
def test_a_ledger_that_cannot_be_one_is_named_and_left_alone(sheetcast, url):
    write(changed("ledger.url", url))
    Path("junk").write_text("notes\n" * 100)
    ended = sheetcast("create")
    assert ended.code == 2 and "ledger's url" in ended.err and "s3cret" not in ended.text
    assert Path("junk").read_text() == "notes\n" * 100


def test_a_media_folder_that_cannot_be_written_is_named_and_costs_no_topic(sheetcast):
    write(changed("media.url", "topics.csv/media"))
    Path("topics.csv").write_text("topic,row_id,status,url,note\nMoss,t1,unused,,\n")
    ended = sheetcast("create")
    assert ended.code and "topics.csv/media" in ended.err
    assert json.loads(sheetcast("status", "--json").out)["rows"] == {"unused": 1}


@pytest.mark.parametrize("token", ["", "s3cret", f"TOKEN={SECRET}", f"{SECRET}\nmore"])
def test_a_chat_needs_a_token_that_looks_like_one(sheetcast, monkeypatch, token):
    write(changed("telegram.chat", 5))
    monkeypatch.setenv("SHEETCAST_TELEGRAM_TOKEN", token)
    ended = sheetcast("create")
    assert ended.code == 2 and "SHEETCAST_TELEGRAM_TOKEN" in ended.err and "s3cret" not in ended.text


@pytest.mark.parametrize(
    "arguments",
    [
        "slots --at tomorrow",
        "slots --at 9999-12-31",
        "publish --lane other",
        "create --limit 0",
        "status nobody",
        "approve nobody",
        "resolve t1",
        "resolve t1 --retry --drop",
        "adopt t1",
        "audit --yes",
        "login",
    ],
)
def test_wrong_usage(sheetcast, arguments):
    write(GOOD)
    ended = sheetcast(*arguments.split())
    assert ended.code == 2 and ended.err and not ended.out


def test_the_version_needs_no_settings(sheetcast):
    ended = sheetcast("--version")
    assert (ended.code, ended.out) == (0, f"sheetcast {version('sheetcast')}\n")


def with_lanes(creator=None, **lanes):
    """The good settings with further folder lanes, each given by the keys that it adds."""
    more = {name: {"kind": "folder", "path": name} | keys for name, keys in lanes.items()}
    table = GOOD | {"lanes": GOOD["lanes"] | more, "creator": creator or GOOD["creator"]}
    return settings.parse(table, Path("sheetcast.toml"))


@pytest.mark.parametrize(
    ("keys", "right"),
    [
        ({"follows": "site"}, "follower itself"),
        ({"follows": "nowhere"}, "main, site"),
        ({"follows": "main", "path": "published"}, "same place as main"),
        ({"follows": "main", "path": "site"}, "same place as site"),
    ],
)
def test_a_follower_needs_a_leader_and_a_place_of_its_own(keys, right):
    with pytest.raises(Misconfigured, match=f"lanes.copy.follows: .*{right}"):
        with_lanes(site={"follows": "main"}, copy=keys)


def test_one_leader_is_the_default_and_its_followers_take_its_approval_and_its_creator():
    main = {"slots": "asap", "approval": True, "creator": {"tries": 5}}
    read = with_lanes(main=main, site={"follows": "main"}, copy={"follows": "main", "approval": False})
    assert read.default_lanes == ["main"] and [lane.approval for lane in read.lanes.values()] == [True, True, False]
    assert (read.creator.tries, read.creator_for("site").tries) == (2, 5)


WRITER = {"url": "https://one.test/v1", "model": "model"}
OTHER_WRITER = WRITER | {"url": "https://two.test/v1"}
FAL = {"renderer": "http", "http": {"preset": "fal", "start": "/model"}}
PIPER = {"kind": "piper", "voice": "amy"}


@pytest.mark.parametrize(
    ("common", "own", "table"),
    [
        (FAL, {"http": {"preset": "kie", "body": {}}}, "lanes.site.creator.http"),
        (FAL | {"writer": WRITER}, {"writer": OTHER_WRITER}, "lanes.site.creator.writer"),
        (
            {"renderer": "narrated", "writer": WRITER, "narrated": {"voice": PIPER, "writer": OTHER_WRITER}},
            None,
            "creator.narrated.writer",
        ),
    ],
)
def test_no_key_goes_to_a_second_service_by_default(common, own, table):
    with pytest.raises(Misconfigured, match=f"{table}: needs a `key_env` of its own"):
        with_lanes(common, site={"follows": "main", "creator": own})


def test_a_lane_keeps_the_common_key_only_at_the_common_address():
    own = {"same": {"writer": {"model": "larger"}}, "other": {"writer": OTHER_WRITER}}
    lanes = {name: {"follows": "main", "creator": table} for name, table in own.items()}
    read = with_lanes(FAL | {"writer": WRITER | {"key_env": "ONE_KEY"}}, **lanes)
    assert [read.creator_for(name).writer.key_env for name in own] == ["ONE_KEY", "SHEETCAST_WRITER_KEY"]


def test_a_lanes_creator_is_laid_over_the_common_one_key_by_key():
    voice = {"kind": "openai", "voice": "alloy", "model": "tts"}
    common = {"renderer": "narrated", "tries": 4, "narrated": {"brief": "Calm", "voice": voice}}
    own = {
        "wide": {"narrated": {"shape": "wide", "voice": {"voice": "nova"}}},
        "local": {"narrated": {"voice": {"kind": "piper", "voice": "amy"}}},
        "cards": {"renderer": "cards"},
    }
    read = with_lanes(common, **{name: {"follows": "main", "creator": table} for name, table in own.items()})
    wide, local, cards = map(read.creator_for, own)
    assert (wide.narrated.shape, wide.narrated.brief, wide.narrated.voice.model) == ("wide", "Calm", "tts")
    assert (local.narrated.voice.model, cards.renderer, cards.tries) == (None, "cards", 4)
