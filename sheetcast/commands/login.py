"""`login`."""

import webbrowser
from pathlib import Path

import typer

from core.clock import retry
from core.model.failures import Misconfigured
from core.remote.consent import sign_in
from core.remote.google import SHEET_SCOPES
from sheetcast.settings import update_file
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App

SEVEN_DAYS = (
    "While your OAuth app is in Testing, Google ends a sign-in after 7 days. To lift that, press Publish app under "
    "Google Auth Platform > Audience in the Cloud console, and sign in again."
)


def login(app: App, lane: str | None, for_sheet: bool, client: Path | None, no_browser: bool) -> int:
    settings = app.settings
    sign_ins = {name: found for name, each in settings.lanes.items() if (found := each.google_sign_in())}
    files = {found.file for name, found in sign_ins.items() if lane in (None, name)}
    if not for_sheet and len(files) != 1:
        raise Misconfigured("Name a lane that signs in to Google with --lane, or give --sheet for the sheet.")
    target = settings.sheet_credentials if for_sheet else files.pop()
    if target.exists() and b'"service_account"' in target.read_bytes():
        raise Misconfigured(f"{target.name} holds a service account's key. Name another file as `credentials`.")
    if not can_ask():
        raise Misconfigured("Signing in needs a terminal. Or sign in on another machine, and copy the file here.")
    users = [name for name, found in sign_ins.items() if found.file == target]
    scopes = [*SHEET_SCOPES] if target == settings.sheet_credentials else []
    scopes += dict.fromkeys(scope for name in users for scope in sign_ins[name].scopes)
    default = settings.folder / "client.json"
    client = client or (target if target.exists() and not default.exists() else default)
    sign_in(client, target, scopes, settings.endpoints.google, _paste if no_browser or not _has_browser() else None)
    say(f"Signed in; saved in {target.name}. {SEVEN_DAYS}")
    for name in () if for_sheet else users:
        _confirm_account(app, name)
    return 0


def _confirm_account(app: App, name: str) -> None:
    adapter = app.lanes[name].adapter
    if found := retry(adapter.found_settings, app.clock):
        update_file(app.settings.path, ["lanes", name], dict(found))
        say(f"Written to {app.settings.path.name}: {', '.join(f'{key} = {found[key]}' for key in found)}")
        adapter = app.settings.lanes[name].model_copy(update=found).open(name, app.adapters)
    say(f"{name}: {retry(adapter.check_account, app.clock)}")


def _has_browser() -> bool:
    try:
        # A text browser can't show Google's consent screen.
        return webbrowser.get().name not in ("www-browser", "links", "elinks", "lynx", "w3m")
    except webbrowser.Error:
        return False


def _paste(address: str) -> str:
    say(f"Open this on any device, and allow access:\n\n{address}\n")
    say("The browser then says that a page on localhost can't be reached. That is as it should be.")
    return str(typer.prompt("Paste that page's whole address here"))
