"""Calls to Google as the account in one credentials file."""

import json
import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import requests
from google.auth.credentials import Credentials
from google.auth.exceptions import RefreshError, TransportError
from google.auth.transport.requests import AuthorizedSession
from google.oauth2 import credentials as user
from google.oauth2 import service_account

from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.remote.http import BlockwiseAdapter, send

SHEET_SCOPES = ("https://www.googleapis.com/auth/spreadsheets", "https://www.googleapis.com/auth/drive.readonly")
_GOOGLE_HOST = re.compile(r"^https://[a-z0-9]+\.googleapis\.com(?=/)")


class GoogleAccount:
    """The person or service account whose credentials are in the file at `path`.

    `endpoint` stands in for Google's hosts. `login` is the command that writes the file, for messages.
    """

    def __init__(self, path: Path, scopes: tuple[str, ...], endpoint: str | None, login: str) -> None:
        self._path = path
        self._scopes = scopes
        self._endpoint = endpoint
        self._login = login

    @property
    def robot_address(self) -> str | None:
        """The address of a service account, or None for a signed-in person."""
        return self._file.get("client_email")

    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        """Return any answer, as `send` does. Raise `NeedsPerson` if the sign-in no longer works."""
        try:
            return send(self.session, method, self._routed(url), **options)
        except TransportError as error:
            raise Transient("Google's sign-in service did not answer") from error
        except RefreshError as error:
            if error.retryable:
                raise Transient("Google's sign-in service is having trouble") from error
            raise NeedsPerson(self._refusal(str(error.args[0])[:200])) from error

    @cached_property
    def session(self) -> requests.Session:
        # This avoids httplib2, which silently repeats a POST whose reply was lost.
        session: requests.Session = AuthorizedSession(self._credentials())  # type: ignore[no-untyped-call]
        for scheme in ("https://", "http://"):
            session.mount(scheme, BlockwiseAdapter())
        return session

    def close(self) -> None:
        """Close the connections, if any were opened."""
        if "session" in vars(self):
            self.session.close()

    def _routed(self, url: str) -> str:
        return _GOOGLE_HOST.sub(self._endpoint.rstrip("/"), url) if self._endpoint else url

    @cached_property
    def _file(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            raise NeedsPerson(f"There is no credentials file at {self._path}. Run `{self._login}`.") from None
        except (OSError, ValueError, TypeError) as error:
            raise Misconfigured(f"{self._path} is not a readable Google credentials file (JSON).") from error

    def _credentials(self) -> Credentials:
        info = self._file
        token_uri = self._routed("https://oauth2.googleapis.com/token")
        credentials: Credentials
        try:
            if info.get("type") == "service_account":
                credentials = _robot(json.dumps(info | {"token_uri": token_uri})).with_scopes(self._scopes)
            else:
                # The constructor is used because `from_authorized_user_info` ignores the token's address.
                keys = {name: info[name] for name in ("refresh_token", "client_id", "client_secret")}
                credentials = user.Credentials(None, token_uri=token_uri, **keys)  # type: ignore[no-untyped-call]
        except (KeyError, ValueError) as error:
            raise Misconfigured(
                f"{self._path} holds neither a service account's key nor a sign-in. "
                f"If it is an OAuth client's file, give it to `{self._login} --client FILE` under another name."
            ) from error
        return credentials

    def _refusal(self, reason: str) -> str:
        if self.robot_address:
            return f"Google refused the key in {self._path.name} ({reason}). Make a new key for {self.robot_address}."
        return (
            f"Google no longer accepts the sign-in in {self._path.name} ({reason}). Run `{self._login}`. "
            "While your OAuth app is in Testing, a sign-in lasts only 7 days: publish the app to lift that."
        )


@lru_cache(maxsize=4)
def _robot(key_file: str) -> Any:
    """Return a service account's credentials, to be copied. Checking its key takes as long as a whole idle round."""
    return service_account.Credentials.from_service_account_info(json.loads(key_file))  # type: ignore[no-untyped-call]


def reason_of(response: requests.Response) -> tuple[str, str]:
    """Return the code and the message of a refusal by YouTube or Drive, or blanks for any other answer."""
    try:
        error = response.json()["error"]
        first_detail = (error.get("errors") or [{}])[0]
        return str(first_detail.get("reason", ""))[:80], str(error.get("message", ""))[:300]
    except (ValueError, LookupError, TypeError, AttributeError, OSError):
        return "", ""
