"""`login`: sign in to Google, and save the sign-in as a credentials file."""

import webbrowser
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from core.clock import retry
from core.model.failures import Misconfigured
from core.remote.consent import sign_in
from core.remote.google import SHEET_SCOPES
from publisher.lanes.settings import GoogleSignIn
from sheetcast.settings import Settings, update_file
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App

SEVEN_DAYS = (
    "While your OAuth app is in Testing, Google ends a sign-in after 7 days. To lift that, press Publish app under "
    "Google Auth Platform > Audience in the Cloud console, and sign in again."
)


def login(app: App, lane: str | None, for_sheet: bool, client: Path | None, no_browser: bool) -> int:
    """Sign in for a lane or for the sheet. The sign-in also serves whatever else names the same credentials file."""
    settings = app.settings
    target = settings.sheet_credentials if for_sheet else _credentials_file(app, lane)
    if target.exists() and b'"service_account"' in target.read_bytes():
        raise Misconfigured(f"{target.name} holds a service account's key. Name another file as `credentials`.")
    if not can_ask():
        raise Misconfigured("Signing in needs a terminal. Or sign in on another machine, and copy the file here.")
    ask = partial(typer.prompt, prompt_suffix=" ")
    consent(settings, client or _default_client_file(settings, target), target, ask=ask, no_browser=no_browser)
    say(f"Signed in; saved in {target.name}. {SEVEN_DAYS}")
    if not for_sheet:
        for name, found in _google_sign_ins(settings).items():
            if found.file == target:
                _confirm_account(app, name)
    return 0


def consent(
    settings: Settings, client: Path, target: Path, *, ask: Callable[[str], str], no_browser: bool = False
) -> None:
    """Take a person through Google's consent screen, for all that uses the target. `ask` puts a question to them."""
    ask_for_address = partial(_ask_for_address, ask) if no_browser or not _has_browser() else None
    sign_in(client, target, _scopes_needed(settings, target), settings.endpoints.google, ask_for_address)


def _google_sign_ins(settings: Settings) -> dict[str, GoogleSignIn]:
    """Return the sign-in of each lane that has one."""
    sign_ins = {name: lane.google_sign_in() for name, lane in settings.lanes.items()}
    return {name: found for name, found in sign_ins.items() if found}


def _credentials_file(app: App, lane: str | None) -> Path:
    """Return the one file that the named lanes use, or with None all lanes."""
    meant = app.lanes if lane is None else app.lanes_meant(lane)
    files = {found.file for name, found in _google_sign_ins(app.settings).items() if name in meant}
    if len(files) != 1:
        raise Misconfigured("Name a lane that signs in to Google with --lane, or give --sheet for the sheet.")
    return files.pop()


def _scopes_needed(settings: Settings, credentials: Path) -> list[str]:
    scopes = list(SHEET_SCOPES) if credentials == settings.sheet_credentials else []
    for found in _google_sign_ins(settings).values():
        if found.file == credentials:
            scopes += found.scopes
    return list(dict.fromkeys(scopes))


def _default_client_file(settings: Settings, credentials: Path) -> Path:
    """Return client.json or, failing that, the earlier sign-in, which names its OAuth client too."""
    client = settings.folder / "client.json"
    return credentials if credentials.exists() and not client.exists() else client


def _confirm_account(app: App, name: str) -> None:
    """Say which account the lane now reaches, and write its id into the settings if they lack it."""
    adapter = app.lanes[name].adapter
    if found := retry(adapter.found_settings, app.clock):
        update_file(app.settings.path, ["lanes", name], dict(found))
        written = ", ".join(f"{key} = {value}" for key, value in found.items())
        say(f"Written to {app.settings.path.name}: {written}")
        adapter = app.settings.lanes[name].model_copy(update=found).open(name, app.adapters)
    say(f"{name}: {retry(adapter.check_account, app.clock)}")


def _has_browser() -> bool:
    try:
        # A text browser can't show Google's consent screen.
        return webbrowser.get().name not in ("www-browser", "links", "elinks", "lynx", "w3m")
    except webbrowser.Error:
        return False


def _ask_for_address(ask: Callable[[str], str], address: str) -> str:
    say(f"Open this on any device, and allow access:\n\n{address}\n")
    say("The browser then says that a page on localhost can't be reached. That is as it should be.")
    return ask("Paste that page's whole address here:")
