"""Google's consent screen, which ends in a credentials file."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import parse_qs

import requests
from google_auth_oauthlib.flow import InstalledAppFlow
from oauthlib.oauth2 import OAuth2Error

from core import secrets_file
from core.files import replace_file
from core.model.failures import Misconfigured, NeedsPerson, Transient

# Without both, Google gives no new refresh token.
_CONSENT_OPTIONS = {"access_type": "offline", "prompt": "select_account consent"}
# Nothing listens there, so the browser stops with the code in its address bar.
_NOWHERE = "http://localhost:1/"


def sign_in(
    client: Path, target: Path, scopes: Sequence[str], endpoint: str | None, paste: Callable[[str], str] | None
) -> None:
    """Ask a person's consent for the OAuth client in `client`, and write the sign-in to `target`.

    `paste` is shown the consent address, and returns the one that the browser ended on. With None, a browser is opened.
    """
    try:
        stored = json.loads(client.read_bytes())
        # An earlier sign-in names its client too.
        keys = {name: stored.get("installed", stored)[name] for name in ("client_id", "client_secret")}
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise Misconfigured(
            f"{client} should be the file of an OAuth client of the type Desktop app, from the Google Cloud console."
        ) from error
    token_uri = f"{(endpoint or 'https://oauth2.googleapis.com').rstrip('/')}/token"
    if token_uri.startswith("http://"):
        os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"
    config = {"installed": {**keys, "auth_uri": "https://accounts.google.com/o/oauth2/auth", "token_uri": token_uri}}
    flow = InstalledAppFlow.from_client_config(config, list(scopes))
    try:
        if paste:
            _consent_by_pasting(flow, paste)
        else:
            with secrets_file.withheld():  # The browser would inherit them.
                flow.run_local_server(port=0, **_CONSENT_OPTIONS)
    except (OAuth2Error, Warning) as error:  # oauthlib raises a Warning when a box was left unticked.
        raise NeedsPerson(
            f"Google did not complete the sign-in ({error}). Try again, and allow all that it asks."
        ) from error
    except requests.RequestException as error:
        raise Transient("Google's sign-in service did not answer.") from error
    refresh_token = flow.oauth2session.token.get("refresh_token")
    if not refresh_token:
        raise NeedsPerson("Google gave no lasting sign-in. Try again.")
    credentials = {"type": "authorized_user", **keys, "refresh_token": refresh_token}
    replace_file(target, json.dumps(credentials).encode(), mode=0o600)


def _consent_by_pasting(flow: InstalledAppFlow, paste: Callable[[str], str]) -> None:
    flow.redirect_uri = _NOWHERE
    address, state = flow.authorization_url(**_CONSENT_OPTIONS)
    answer = parse_qs(paste(address).strip().partition("?")[2])
    if "error" in answer:
        raise NeedsPerson("Access was not allowed. While the OAuth app is in Testing, add your address as a test user.")
    if "code" not in answer or answer.get("state") != [state]:
        raise NeedsPerson("That is not the address that this sign-in ended on. Try again, and copy all of it.")
    flow.fetch_token(code=answer["code"][0], timeout=60)
