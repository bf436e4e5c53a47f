"""`login`."""

import webbrowser
from pathlib import Path

import typer

from core.clock import retry
from core.model.failures import Misconfigured, NeedsPerson
from core.remote.consent import sign_in
from core.remote.google import SHEET_SCOPES, YOUTUBE_SCOPES
from publisher.lanes.youtube.api import Api
from publisher.lanes.youtube.settings import YouTubeSettings
from sheetcast import settings_file
from sheetcast.settings import NO_CHANNEL
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App

SEVEN_DAYS = (
    "While your OAuth app is in Testing, Google ends a sign-in after 7 days. To lift that, press Publish app under "
    "Google Auth Platform > Audience in the Cloud console, and sign in again."
)


def login(app: App, lane: str | None, for_sheet: bool, client: Path | None, no_browser: bool) -> int:
    settings = app.settings
    lanes = {name: s for name, s in settings.lanes.items() if isinstance(s, YouTubeSettings) and lane in (None, name)}
    if not for_sheet and len(lanes) != 1:
        raise Misconfigured("Name a YouTube lane with --lane, or give --sheet to sign in for the sheet.")
    target = settings.sheet_credentials if for_sheet else next(iter(lanes.values())).credentials
    if target.exists() and b'"service_account"' in target.read_bytes():
        raise Misconfigured(f"{target.name} holds a service account's key. Name another file as `credentials`.")
    if not can_ask():
        raise Misconfigured("Signing in needs a terminal. Or sign in on another machine, and copy the file here.")
    scopes = [*SHEET_SCOPES] if target == settings.sheet_credentials else []
    if any(isinstance(s, YouTubeSettings) and s.credentials == target for s in settings.lanes.values()):
        scopes += YOUTUBE_SCOPES
    default = settings.folder / "client.json"
    client = client or (target if target.exists() and not default.exists() else default)
    sign_in(client, target, scopes, settings.endpoints.google, _paste if no_browser or not _has_browser() else None)
    say(f"Signed in; saved in {target.name}. {SEVEN_DAYS}")
    if not for_sheet:
        _confirm_channel(app, *next(iter(lanes.items())))
    return 0


def _confirm_channel(app: App, name: str, lane: YouTubeSettings) -> None:
    if not lane.channel.startswith(NO_CHANNEL):
        say(f"{name}: {retry(app.lanes[name].adapter.check_account, app.clock)}")
        return
    title, channel = signed_in_channel(app, name, lane)
    settings_file.update(app.settings.path, ["lanes", name], {"channel": channel})
    say(f"The channel is {title} ({channel}); written to {app.settings.path.name}.")


def signed_in_channel(app: App, name: str, lane: YouTubeSettings) -> tuple[str, str]:
    """Its title and id."""
    channel = retry(Api(app.google(lane.credentials, name), app.clock).own_channel, app.clock)
    if channel is None:
        raise NeedsPerson("That account has no YouTube channel. Run `sheetcast login` again, and pick the channel.")
    return channel["snippet"]["title"], channel["id"]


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
