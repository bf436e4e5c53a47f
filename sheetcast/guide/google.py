"""Reaching the sheet and the YouTube channel: the address, Google's files and the sign-ins."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from google.auth.exceptions import RefreshError

from core.clock import retry
from core.files import replace_file
from core.model.failures import Misconfigured, NeedsPerson
from core.wording.common import quoted
from sheetcast.commands import login
from sheetcast.guide.conversation import Conversation, GoThroughAgain
from sheetcast.guide.draft import Draft, Table
from sheetcast.wiring import App
from sheets.safe import binding
from sheets.settings import ID_IN_ADDRESS
from sheets.tables.base import Snapshot
from sheets.tables.google import GoogleTable

CLIENT_FILE, KEY_FILE = "client.json", "google.json"
SHEET_FILE, YOUTUBE_FILE = "sheet.json", "youtube.json"
"""The two sign-ins are kept apart, since a channel's Brand Account can't open a sheet."""
_SHEET_SIGN_IN, _YOUTUBE_SIGN_IN = "sheet.sign-in", "youtube.sign-in"
_BARE_ID = re.compile(r"([\w-]{25,})")
"""A shorter word is more likely the name of the sheet or its tab."""
_LARGEST_FILE = 100_000
_WHERE_THE_CLICKS_ARE = 'The guide "Going live" has the clicks.'


def open_sheet(talk: Conversation, draft: Draft) -> Snapshot:
    """Ask for the sheet and the way to it, and read its tab."""
    address = talk.ask("sheet", "Your sheet's address:", _sheet_address)
    spreadsheet, _, gid = address.rpartition("/")[2].partition("#gid=")
    credentials = SHEET_FILE if _ask_for_file(talk, draft.folder) == CLIENT_FILE else KEY_FILE
    sheet = draft.table["sheet"] = {"spreadsheet": spreadsheet, "credentials": credentials}
    with draft.app() as app:
        _get_access(talk, app)
        with _signing_in_again_if_ended(talk, _SHEET_SIGN_IN) if credentials == SHEET_FILE else nullcontext():
            tabs, zone = retry(GoogleTable(app.sheet_account, spreadsheet, "").overview, app.clock)
    sheet["tab"] = _tab(talk, tabs, gid)
    with draft.app() as app:
        snapshot = app.sheet.session.with_retries(app.table.read)
        if app.ledger.memos.binding():
            binding.check(app.ledger, snapshot)
            talk.make_final("sheet", "tab")
        elif snapshot.binding or snapshot.has_renders:
            raise NeedsPerson(
                "sheetcast already runs this sheet, from another folder or machine. Two would publish its topics "
                'twice, so move that folder here instead. If it is lost, see "The sheet is already in use" in the '
                'page "Setting up: other cases".'
            )
    draft.table["timezone"] = talk.ask("timezone", "Your time zone:", _time_zone, _zones().get(zone.casefold(), "UTC"))
    return snapshot


def youtube_lane(talk: Conversation, draft: Draft) -> Table:
    """Sign in to YouTube, and return the keys of a lane to that channel."""
    if not (draft.folder / CLIENT_FILE).exists():
        talk.tell(f"That needs the file of an OAuth client of the type Desktop app. {_WHERE_THE_CLICKS_ARE}")
        talk.ask("youtube.client", "Drag the client's file here:", lambda typed: _take_file(typed, draft.folder, False))
    lane: Table = {"kind": "youtube", "credentials": YOUTUBE_FILE, "privacy": "public"}
    file = draft.folder / YOUTUBE_FILE
    with draft.app(lanes={"main": lane | {"slots": "asap"}}) as app:
        advice = "Now sign in to YouTube. Pick the channel itself, which may be a Brand Account."
        _sign_in(talk, app, _YOUTUBE_SIGN_IN, file, "The sign-in to YouTube", advice)
        with _signing_in_again_if_ended(talk, _YOUTUBE_SIGN_IN):
            lane |= retry(app.lanes["main"].adapter.found_settings, app.clock)
    return lane


def _ask_for_file(talk: Conversation, folder: Path) -> str:
    if talk.recall("google-file") is None:
        talk.tell(f"It is reached with a service account's key, or an OAuth client's file. {_WHERE_THE_CLICKS_ARE}")
    at_hand = next((name for name in (KEY_FILE, CLIENT_FILE) if (folder / name).exists()), "")
    return talk.ask("google-file", "Drag Google's file here:", lambda typed: _take_file(typed, folder, True), at_hand)


def _get_access(talk: Conversation, app: App) -> None:
    file = app.settings.sheet_credentials
    if file.name == SHEET_FILE:
        advice = (
            "Sign in with a Google account that can edit the sheet. Go past the warning that your app is unverified."
        )
        _sign_in(talk, app, _SHEET_SIGN_IN, file, "The sign-in for the sheet", advice)
        talk.tell(login.SEVEN_DAYS)
    elif robot := app.sheet_account.robot_address:
        talk.tell(f"The sheet must be shared with {robot} as an Editor.")


def _sign_in(talk: Conversation, app: App, name: str, file: Path, label: str, advice: str) -> None:
    def sign_in() -> str:
        talk.warn(advice)
        login.consent(app.settings, app.settings.folder / CLIENT_FILE, file, ask=talk.line)
        return "done"

    if not file.exists():
        talk.forget(name)
    talk.once(name, label, sign_in)


@contextmanager
def _signing_in_again_if_ended(talk: Conversation, name: str) -> Iterator[None]:
    try:
        yield
    except NeedsPerson as failure:
        if not isinstance(failure.__cause__, RefreshError):
            raise
        talk.warn("Google has ended that sign-in.")
        talk.forget(name)
        raise GoThroughAgain from None


def _sheet_address(typed: str) -> str:
    found = ID_IN_ADDRESS.search(typed) or _BARE_ID.fullmatch(typed)
    if not found:
        raise Misconfigured(
            "That is not a Google Sheet's address. Open the tab with your topics, and copy the address from the "
            "browser. It begins with https://docs.google.com/spreadsheets/d/"
        )
    gid = re.search(r"[#?&]gid=(\d{1,12})", typed)
    address = f"https://docs.google.com/spreadsheets/d/{found[1]}"
    return f"{address}#gid={gid[1]}" if gid else address


def _tab(talk: Conversation, tabs: dict[int, str], gid: str) -> str:
    if gid and int(gid) in tabs:
        title = tabs[int(gid)]
    elif len(tabs) == 1:
        (title,) = tabs.values()
        talk.remember("tab", title)  # Setting the sheet up adds tabs.
    else:
        title = talk.choose("tab", "Which tab has the topics?", {title: title for title in tabs.values()})
    talk.tell(f"Found the tab {quoted(title)}.")
    return title


def _take_file(typed: str, folder: Path, may_be_a_key: bool) -> str:
    """Copy one of Google's files into the folder, and return the name that it has there."""
    path = _dragged(typed, folder)
    try:
        data = path.read_bytes() if path.stat().st_size < _LARGEST_FILE else b""
        content = dict(json.loads(data))
    except OSError as error:
        raise Misconfigured(f"That file can't be read: {error.strerror}.") from None
    except (ValueError, TypeError):
        content = {}
    is_key = content.get("type") == "service_account" and {"private_key", "client_email"} <= content.keys()
    if "installed" in content:
        name = CLIENT_FILE
    elif is_key and may_be_a_key:
        name = KEY_FILE
    elif is_key:
        raise Misconfigured("That is a service account's key, and YouTube takes none. It needs an OAuth client's file.")
    elif "web" in content:
        raise Misconfigured("That OAuth client is a Web application. Make one of the type Desktop app.")
    else:
        raise Misconfigured(f"That is not a JSON file from Google's console. {_WHERE_THE_CLICKS_ARE}")
    replace_file(folder / name, data, mode=0o600)
    return name


def _dragged(typed: str, folder: Path) -> Path:
    """Return the file that was named. A terminal quotes or escapes the path of one that is dragged into it."""
    if typed in (CLIENT_FILE, KEY_FILE) and (folder / typed).is_file():
        return folder / typed
    spellings = [typed]
    with suppress(ValueError):
        spellings += shlex.split(typed)[:1]
    for spelling in spellings:
        with suppress(OSError, RuntimeError):
            path = Path(spelling.removeprefix("file://")).expanduser()
            if path.is_file():
                return path
    raise Misconfigured("There is no such file on this machine. Give the file's path, and not what is in it.")


@cache
def _zones() -> dict[str, str]:
    """Return the names of the time zones, by their names in small letters."""
    return {name.casefold(): name for name in available_timezones()}


def _time_zone(typed: str) -> str:
    key = typed.casefold().replace(" ", "_")
    by_city = [name for small, name in _zones().items() if small.endswith(f"/{key}")]
    if key in _zones() or len(by_city) == 1:
        return _zones().get(key) or by_city[0]
    raise Misconfigured("That is not a time zone. It should read like Europe/Berlin or America/New_York.")
