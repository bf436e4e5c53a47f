"""The reference has all that the code has, and nothing else."""

import re

import pytest
from typer.main import get_command

from core.model.columns import Column, Status
from creator.renderers import RENDERERS
from creator.renderers.narrated.settings import VideoSettings
from creator.sources import SOURCES
from publisher.lanes import LANES
from sheetcast import settings
from sheetcast.bot.commands import _COMMANDS
from sheetcast.cli import cli
from sheets.settings import SheetSettings
from tests.docs.pages import ROOT, listed, names, sections, table_rows

TABLES = {
    "[ledger]": settings.LedgerSettings,
    "[media]": settings.MediaSettings,
    "[telegram]": settings.TelegramSettings,
    "[watch]": settings.WatchSettings,
    "[run]": settings.RunSettings,
    "[endpoints]": settings.Endpoints,
}


def options(command):
    shown = (param for param in command.params if not getattr(param, "hidden", False))
    return {name for param in shown for name in param.opts if name.startswith("--")}


def keys(place, header, which):
    """Those that hold for `which`: in a table with that header, its own rows, and in any other, all."""
    rows = (row for row in table_rows(place) if header not in row or which in names(row[header]))
    return {key for row in rows for key in names(row.get("key", ""))}


def inner(model, key):
    annotation = model.model_fields[key].annotation
    return getattr(annotation, "__args__", [annotation])[0]


def test_commands_and_their_options():
    program = get_command(cli)
    rows = (row for row in table_rows("reference.md#commands") if "command" in row)
    documented = {names(row["command"]).pop(): names(row["options"]) for row in rows}
    assert documented == {name: options(command) for name, command in program.commands.items()}
    assert options(program) <= names(sections(ROOT / "docs/reference.md")["commands"].partition("|")[0])


def test_bot_commands_and_who_may_send_them():
    rows = table_rows("reference.md#the-bot")
    documented = {name: "*anyone*" in row["does"] for row in rows for name in names(row["command"])}
    assert documented == {f"/{name}": command.for_anyone for name, command in _COMMANDS.items()} | {"/help": True}


def test_columns():
    documented = listed("reference.md#columns", "column") | listed("reference.md#columns", "sheetcast's column")
    assert documented == {*Column, "LANE_url", "LANE_caption", "source", "script", "voice"}


def test_status_words():
    assert listed("editors.md#status-words", "word") == set(Status)


def test_top_level_settings():
    tables = {name.strip("[]") for name in listed("reference.md#the-other-tables", "table")}
    documented = listed("reference.md#settings", "key") | tables | {"sheet", "creator", "sources", "lanes"}
    assert documented == settings.Settings.__annotations__.keys() - {"path", "hash", "lane_creators"}


def test_sheet_settings():
    assert listed("reference.md#sheet", "key") == set(SheetSettings.model_fields)


@pytest.mark.parametrize("table", TABLES)
def test_the_other_tables(table):
    assert keys("reference.md#the-other-tables", "table", table) == set(TABLES[table].model_fields)


@pytest.mark.parametrize(
    ("anchor", "key", "kinds"),
    [("creator", "renderer", RENDERERS), ("sourcesname", "kind", SOURCES), ("lanesname", "kind", LANES)],
)
def test_each_kind_and_its_settings(anchor, key, kinds):
    place = f"reference.md#{anchor}"
    (choices,) = (names(row["meaning"]) for row in table_rows(place) if row["key"] == f"`{key}`")
    assert choices == set(kinds) >= listed(place, f"`{key}`")
    documented = {kind: keys(place, f"`{key}`", kind) for kind in kinds}
    assert documented == {kind: set(model.model_fields) for kind, model in kinds.items()}


def test_http_settings():
    assert listed("render-services.md#http", "key") == {*inner(RENDERERS["http"], "http").model_fields, "steps"}


def test_narrated_settings():
    parts = {name: set(inner(VideoSettings, name).model_fields) for name in ("writer", "voice", "pictures")}
    tables = parts | {"narrated": VideoSettings.model_fields.keys() - parts}
    place = "narrated.md#all-settings"
    assert {table: keys(place, "table", table) for table in listed(place, "table")} == tables


def test_environment_variables():
    packages = ("sheetcast", "creator", "publisher", "sheets", "alerts", "core")
    source = "".join(file.read_text(encoding="utf-8") for name in packages for file in ROOT.glob(f"{name}/**/*.py"))
    set_by_run = {"SHEETCAST_UNDER_RUN", "SHEETCAST_RUN_PIPE"}
    read = set(re.findall(r"SHEETCAST_[A-Z_]+", source)) - set_by_run
    documented = listed("reference.md#environment-variables", "variable")
    assert {name for name in documented if name.startswith("SHEETCAST_")} == read
