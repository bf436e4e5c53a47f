"""Reading and changing `sheetcast.toml`. A wrong setting is named, with what would be right."""

import difflib
import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ByteSize, Field, ValidationError
from pydantic.fields import FieldInfo

from core import secrets_file
from core.files import replace_file
from core.model.failures import Misconfigured
from core.queue.timetable import as_cron
from core.settings import Duration, LocalPath, PositiveDuration, Section
from creator.renderers import RENDERERS
from creator.renderers.base import CreatorSettings
from creator.sources import SOURCES
from creator.sources.base import SourceSettings
from publisher.lanes import LANES
from publisher.lanes.settings import LaneSettings
from sheets.settings import SheetSettings

S = TypeVar("S", bound=Section)
NO_SHEET = "PASTE-THE-SHEET-ADDRESS-HERE"
"""What the starter settings hold in place of the sheet's address."""
TOKEN_VARIABLE = "SHEETCAST_TELEGRAM_TOKEN"
TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)
_FROM_ENVIRONMENT = {"SHEETCAST_LEDGER_URL": ("ledger", "url"), "SHEETCAST_HEARTBEAT_URL": ("watch", "heartbeat")}


def _web_address(text: str) -> str:
    with suppress(ValueError):  # That error would quote the address, which may be a secret.
        address = urlsplit(text)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return text
    raise ValueError("should be a web address, starting with https://")


def _chat(value: object) -> int | str | None:
    if value is None:
        return None
    text = str(value).strip()
    if not re.fullmatch(r"-?[1-9]\d{0,18}|@\w+", text, re.ASCII):
        raise ValueError('should be an id such as -1001234567890, or "@channel". Left out, `sheetcast doctor` finds it')
    return text if text.startswith("@") else int(text)


def _user_ids(value: object) -> object:
    if isinstance(value, list) and all(re.fullmatch(r"[1-9]\d{0,18}", str(item), re.ASCII) for item in value):
        return value
    raise ValueError("should list Telegram user ids, such as [123456789]")


def _not_a_token(path: Path) -> Path:
    if TOKEN.fullmatch(path.name):
        raise ValueError('should name a file that holds the token, such as "telegram.token"')
    return path


_WebAddress = Annotated[str, AfterValidator(_web_address)]


class LedgerSettings(Section):
    url: str = "sqlite:///sheetcast.db"
    lease: PositiveDuration = timedelta(minutes=2)


class MediaSettings(Section):
    url: str = "media"
    inbox: LocalPath = Path("inbox")
    keep: Duration = timedelta(days=30)
    max_size: ByteSize = ByteSize(20 << 30)


class TelegramSettings(Section):
    chat: Annotated[int | str | None, BeforeValidator(_chat)] = None
    thread: int | None = None
    announce: bool = False
    operators: Annotated[list[int], BeforeValidator(_user_ids)] = Field(default_factory=list)
    token_file: Annotated[LocalPath, AfterValidator(_not_a_token)] | None = None

    @property
    def takes_commands(self) -> bool:
        """Whether the bot is polled, so that its commands and buttons work."""
        return bool(self.chat and self.operators)


class WatchSettings(Section):
    stuck_after: Duration = timedelta(days=3)
    at: Annotated[str, AfterValidator(as_cron)] = "mon 09:00"
    heartbeat: _WebAddress | None = None


class RunSettings(Section):
    every: PositiveDuration = timedelta(minutes=5)


class Endpoints(Section):
    google: _WebAddress | None = None
    telegram: _WebAddress | None = None


_PLAIN_SECTIONS: dict[str, type[Section]] = {
    "sheet": SheetSettings,
    "ledger": LedgerSettings,
    "media": MediaSettings,
    "telegram": TelegramSettings,
    "watch": WatchSettings,
    "run": RunSettings,
    "endpoints": Endpoints,
}


@dataclass(frozen=True)
class Settings:
    """The whole settings file, checked."""

    path: Path
    timezone: ZoneInfo
    default_lanes: list[str]
    sheet: SheetSettings
    ledger: LedgerSettings
    media: MediaSettings
    creator: CreatorSettings
    lanes: dict[str, LaneSettings]
    sources: dict[str, SourceSettings]
    lane_creators: dict[str, CreatorSettings]
    """The Creator's settings for the lanes that have a `creator` table, or follow one that has."""
    telegram: TelegramSettings
    watch: WatchSettings
    run: RunSettings
    endpoints: Endpoints
    hash: str
    """A digest that changes when any setting or stored key does, which gives a part that has stopped a fresh start."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def sheet_credentials(self) -> Path:
        return self.sheet.credentials or self.folder / "google.json"

    @property
    def has_ideas(self) -> bool:
        """Whether a source of ideas is set up, so that `/ideas` has something to ask."""
        return any(source.proposes_ideas for source in self.sources.values())

    def creator_for(self, lane: str) -> CreatorSettings:
        return self.lane_creators.get(lane, self.creator)

    def telegram_token(self) -> str | None:
        """Return the bot's token from the environment, or else from `token_file`."""
        file = self.telegram.token_file
        stored = file.read_text(encoding="utf-8-sig", errors="replace") if file and file.is_file() else ""
        return (os.environ.get(TOKEN_VARIABLE) or stored).strip() or None


def load(path: Path, *, finding_channel: bool = False) -> Settings:
    """Read the settings file, and load the keys beside it.

    With `finding_channel` a lane may lack its account's id, which the command is to find.
    """
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise Misconfigured(f"There is no {path}. Run `sheetcast init`, or name the settings with --config.") from None
    except (OSError, ValueError) as error:
        raise Misconfigured(f"{path} can't be read: {error}") from error
    secrets_file.load(path.parent)
    _override_from_environment(table)
    if finding_channel:
        _stand_in_for_account_ids(table.get("lanes"))
    return parse(table, path.absolute())


def _override_from_environment(table: dict[str, Any]) -> None:
    for variable, (section, key) in _FROM_ENVIRONMENT.items():
        value = os.environ.get(variable)
        if value and isinstance(table.setdefault(section, {}), dict):
            table[section][key] = value


def _stand_in_for_account_ids(lanes: object) -> None:
    """Give each lane that lacks its account's id a made-up one, which differs from every other lane's."""
    if not isinstance(lanes, dict):
        return
    for number, lane in enumerate(lanes.values()):
        kind = LANES.get(str(lane.get("kind"))) if isinstance(lane, dict) else None
        if kind:
            lane |= {key: f"{value}-{number}" for key, value in kind.stand_ins(lane).items()}


def parse(table: Mapping[str, Any], path: Path) -> Settings:
    """Check the file's content, and raise `Misconfigured` with everything that is wrong in it."""
    reader = _SettingsReader(path)
    known = [name for name in Settings.__annotations__ if name not in ("path", "hash", "lane_creators")]
    reader.problems += [f"{name}: {_not_a_setting(name, known)}" for name in table if name not in known]
    values: dict[str, Any] = {
        name: reader.section(name, model, table.get(name, {})) for name, model in _PLAIN_SECTIONS.items()
    }
    values["creator"] = reader.section_of_kind("creator", "renderer", RENDERERS, table.get("creator", {}))
    lane_names, lanes = reader.lanes(table.get("lanes"))
    default_lanes = reader.default_lanes(table.get("default_lanes"), lane_names, _leaders(table.get("lanes")))
    reader.problems += [*_lane_clashes(lanes, default_lanes), *_wrong_leaders(lanes, lane_names)]
    lanes = _with_their_leaders_approval(lanes)
    values["lane_creators"] = reader.lane_creators(table["creator"], lanes) if values["creator"] else {}
    if values["creator"]:
        reader.problems += _keys_for_two_services(values["creator"], values["lane_creators"], lanes)
    if values["sheet"]:
        reader.problems += _wrong_lane_words(values["sheet"].lane_words, lane_names)
    values["sources"] = reader.sources(table.get("sources", {}))
    reader.problems += _unmet_needs_of_sources(values["sources"], values["creator"], lane_names)
    zone = reader.zone(table.get("timezone"), needed=any(lane.slots for lane in lanes.values()))
    if reader.problems:
        raise Misconfigured("\n  ".join([f"{path.name} needs correcting:", *reader.problems]))
    digest = hashlib.sha256(
        json.dumps({**table, **secrets_file.loaded()}, sort_keys=True, default=str).encode()
    ).hexdigest()[:16]
    return Settings(path=path, timezone=zone, default_lanes=default_lanes, lanes=lanes, hash=digest, **values)


class _SettingsReader:
    """Reads the parts of the file, and collects every problem so that they can be mended in one go."""

    def __init__(self, path: Path) -> None:
        self._context = {"folder": path.parent}
        self.problems: list[str] = []

    def section(self, name: str, model: type[S], table: object) -> S | None:
        try:
            return model.model_validate(table, context=self._context)
        except ValidationError as errors:
            for error in errors.errors(include_input=False):
                where = [str(part) for part in error["loc"] if part != "[key]"]
                self.problems.append(f"{'.'.join([name, *where])}: {_explain(error, model, where)}")
            return None

    def section_of_kind(self, name: str, key: str, models: Mapping[str, type[S]], table: object) -> S | None:
        """Read a table whose `key` says which of the models it follows."""
        model = models.get(str(table.get(key))) if isinstance(table, dict) else None
        if model is None:
            self.problems.append(f"{name}.{key}: should be one of: {', '.join(models)}")
            return None
        return self.section(name, model, table)

    def lanes(self, tables: object) -> tuple[list[str], dict[str, LaneSettings]]:
        """Return the names of all the lanes, and the settings of those that can be read."""
        if not tables or not isinstance(tables, dict):
            self.problems.append('lanes: there should be at least one, such as [lanes.main] with kind = "folder"')
            return [], {}
        lanes = {name: self.section_of_kind(f"lanes.{name}", "kind", LANES, table) for name, table in tables.items()}
        return list(tables), {name: lane for name, lane in lanes.items() if lane}

    def sources(self, tables: object) -> dict[str, SourceSettings]:
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            self.problems.append(
                'sources: each should be a table with a name, such as [sources.news] with kind = "feed"'
            )
            return {}
        read = {name: self.section_of_kind(f"sources.{name}", "kind", SOURCES, table) for name, table in tables.items()}
        return {name: source for name, source in read.items() if source}

    def lane_creators(self, base: Mapping[str, Any], lanes: Mapping[str, LaneSettings]) -> dict[str, CreatorSettings]:
        """Read each lane's `creator` table, laid over `[creator]`. A follower with none takes its leader's."""
        own = {
            name: self.section_of_kind(f"lanes.{name}.creator", "renderer", RENDERERS, _laid_over(base, lane.creator))
            for name, lane in lanes.items()
            if lane.creator is not None
        }
        chosen = {name: own.get(name) or own.get(lane.follows) for name, lane in lanes.items()}
        return {name: creator for name, creator in chosen.items() if creator}

    def default_lanes(self, value: object, lane_names: list[str], leaders: list[str]) -> list[str]:
        """Read `default_lanes`, which may be left out where there is only one lane besides its followers."""
        if not lane_names:
            return []
        if value is None and len(leaders) <= 1:
            return leaders
        chosen = [value] if isinstance(value, str) else value
        if isinstance(chosen, list) and all(str(name) in lane_names for name in chosen):
            return chosen
        self.problems.append(
            f"default_lanes: should list the lanes for rows that name none, from: {', '.join(lane_names)}. "
            "With [], every row must name its own"
        )
        return []

    def zone(self, name: object, *, needed: bool) -> ZoneInfo:
        if name is not None:
            with suppress(ZoneInfoNotFoundError, ValueError, OSError):
                return ZoneInfo(str(name))
        if name is not None or needed:
            self.problems.append('timezone: should name the zone of the slots, such as "Europe/Berlin" or "UTC"')
        return ZoneInfo("UTC")


def _explain(error: Mapping[str, Any], model: type[BaseModel], where: list[str]) -> str:
    """Put one of pydantic's errors into words that follow the setting's name."""
    match error["type"]:
        case "extra_forbidden":
            return _not_a_setting(where[-1], list(_fields(model, where[:-1])))
        case "missing":
            field = _fields(model, where[:-1]).get(where[-1])
            return f"is required: {field.description}" if field and field.description else "is required"
        case "model_type":
            return "should be a table of settings"
    return str(error["msg"]).removeprefix("Value error, ").removeprefix("Input ")


def _fields(model: type[BaseModel], path: list[str]) -> dict[str, FieldInfo]:
    """Return the fields of the table at this path below the model. A name of the user's own is passed over."""
    models = [model]
    for name in path:
        annotations = [each.model_fields[name].annotation for each in models if name in each.model_fields]
        models = [inner for annotation in annotations for inner in _models_in(annotation)] or models
    return {name: field for each in models for name, field in each.model_fields.items()}


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    """Return the models in an annotation such as `Model | None` or `dict[str, Model]`."""
    if arguments := get_args(annotation):
        return [model for argument in arguments for model in _models_in(argument)]
    return [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []


def _not_a_setting(name: str, known: list[str]) -> str:
    if name == "token":
        return f"doesn't belong in this file. Set {TOKEN_VARIABLE}, or name a token_file"
    close = difflib.get_close_matches(name, known, n=1)
    if close:
        return f"is not a setting. Did you mean {close[0]}?"
    return f"is not a setting. There are: {', '.join(known)}"


def _laid_over(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Return a table with `own` laid over it, key by key.

    The keys of one renderer, service or preset mean nothing to another. So a table that names another keeps none of
    the base's, but for those that all renderers share. A table at another address doesn't keep the base's `key_env`.
    """
    if any(own.get(key, base[key]) != base[key] for key in ("kind", "preset") if key in base):
        return dict(own)
    if "renderer" in base and own.get("renderer", base["renderer"]) != base["renderer"]:
        base = {key: value for key, value in base.items() if key in CreatorSettings.model_fields}
    merged = dict(base)
    if own.get("url", base.get("url")) != base.get("url"):
        merged.pop("key_env", None)
    for key, value in own.items():
        are_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _laid_over(base[key], value) if are_tables else value
    return merged


def _keys_for_two_services(
    common: CreatorSettings, lane_creators: Mapping[str, CreatorSettings], lanes: Mapping[str, LaneSettings]
) -> Iterator[str]:
    """Yield a problem for each service that names no `key_env`, and would by default be sent another's key."""
    own = {f"lanes.{name}.creator": each for name, each in lane_creators.items() if lanes[name].creator is not None}
    first_hosts: dict[str, str] = {}
    for table, creator in {"creator": common, **own}.items():
        for name, service in creator.services().items():
            if not service.key_goes_to:
                continue
            first_host = first_hosts.setdefault(service.key_env, service.key_goes_to)
            if first_host != service.key_goes_to and "key_env" not in service.model_fields_set:
                yield (
                    f"{table}.{name}: needs a `key_env` of its own, since {service.key_env} is the key for "
                    f"{first_host} and would go to {service.key_goes_to} too"
                )


def _leaders(tables: object) -> list[str]:
    """Return the names of the lanes that follow no other, whether or not their settings can be read."""
    if not isinstance(tables, dict):
        return []
    return [name for name, table in tables.items() if not (isinstance(table, dict) and table.get("follows"))]


def _wrong_leaders(lanes: Mapping[str, LaneSettings], names: list[str]) -> Iterator[str]:
    first_there = {(name, lane.destination): name for name, lane in lanes.items()}
    for name, lane in lanes.items():
        if not lane.follows:
            continue
        leader = lanes.get(lane.follows)
        other = first_there.setdefault((lane.follows, lane.destination), name)
        if lane.follows not in names or lane.follows == name:
            others = ", ".join(each for each in names if each != name)
            yield f"lanes.{name}.follows: should name another lane. There are: {others or 'no others'}"
        elif leader and leader.follows:
            yield f"lanes.{name}.follows: {lane.follows} is a follower itself, and can't be followed. Name its leader"
        elif other != name:
            yield f"lanes.{name}.follows: it goes to the same place as {other}, which gets a topic once"


def _with_their_leaders_approval(lanes: Mapping[str, LaneSettings]) -> dict[str, LaneSettings]:
    """Have a follower ask for approval if its leader does, unless its own table says otherwise."""
    settled = dict(lanes)
    for name, lane in lanes.items():
        if lane.follows in lanes and "approval" not in lane.model_fields_set:
            settled[name] = lane.model_copy(update={"approval": lanes[lane.follows].approval})
    return settled


def _wrong_lane_words(words: Mapping[str, list[str]], lanes: list[str]) -> Iterator[str]:
    for word, names in words.items():
        if not set(names) <= set(lanes):
            yield f"sheet.lane_words.{word}: should list lanes from: {', '.join(lanes)}"
        if word.casefold() in map(str.casefold, lanes):
            yield f"sheet.lane_words.{word}: is also a lane's name, so a cell could mean either. Rename that lane"


def _unmet_needs_of_sources(
    sources: Mapping[str, SourceSettings], creator: CreatorSettings | None, lanes: list[str]
) -> Iterator[str]:
    for name, source in sources.items():
        if not set(source.lanes) <= set(lanes):
            yield f"sources.{name}.lanes: should list lanes from: {', '.join(lanes)}"
        if source.needs_a_writer and creator and not creator.writer:
            yield f"sources.{name}: needs a [creator.writer] table, with the url and model of a chat model"


def _lane_clashes(lanes: Mapping[str, LaneSettings], default_lanes: list[str]) -> Iterator[str]:
    """Yield a problem for default lanes that share a destination, and for names that a cell can't tell apart."""
    first_by_destination: dict[str, str] = {}
    first_by_name: dict[str, str] = {}
    for name, lane in lanes.items():
        if name in default_lanes:
            first = first_by_destination.setdefault(lane.destination, name)
            if first != name:
                yield (
                    f"default_lanes: {first} and {name} go to the same place ({lane.destination}), which gets a topic "
                    "once. List one of them or, for two stores with one account name, give the new one a `store`"
                )
        if "," in name or first_by_name.setdefault(name.casefold(), name) != name:
            yield f"lanes.{name}: should have a name without commas, and that differs by more than case"


def update_file(path: Path, table: Sequence[str], values: Mapping[str, Any]) -> None:
    """Set values in one table, keeping the person's comments and layout. A mapping is merged into what is there."""
    import tomlkit

    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    section: Any = document
    for name in table:
        section = section[name]
    for key, value in values.items():
        if isinstance(value, Mapping):
            section.setdefault(key, tomlkit.inline_table()).update(value)
        else:
            section[key] = value
    replace_file(path, tomlkit.dumps(document).encode())


def as_line(key: str, value: Mapping[str, Any] | list[str]) -> str:
    """Write one setting as a line that a person can copy into the file."""
    import tomlkit

    if not isinstance(value, Mapping):
        return f"{key} = {tomlkit.item(value).as_string()}"
    table = tomlkit.inline_table()
    table.update(value)
    return f"{key} = {table.as_string()}"
