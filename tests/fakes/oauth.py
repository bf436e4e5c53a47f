"""Google's token endpoint, and the credentials files that it honours."""

import base64
import json
from functools import cache
from itertools import count
from pathlib import Path

from tests.fakes.wire import Refusal, make_id

CLIENT = {"client_id": "client.apps.example.test", "client_secret": "fake-client-secret"}


@cache
def _private_key():
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


class OAuth:
    name = "oauth"

    def __init__(self, cloud):
        self._cloud, self._serial = cloud, count()
        self._grants, self._access = {}, {}
        self.routes = [("POST", "/token", "token", False, self._token)]

    def sign_in(self, path, account="main"):
        token = self._issue(self._grants, "refresh-", account)
        return self._write(path, type="authorized_user", refresh_token=token, **CLIENT)

    def service_account(self, path, email="robot@project.example.test"):
        self._grants[email] = email
        return self._write(path, type="service_account", client_email=email, private_key=_private_key())

    def revoke(self, account="main"):
        """Ends every token that the account (or service account's address) holds. A new sign-in works again."""
        with self._cloud.lock:
            self._grants = {token: owner for token, owner in self._grants.items() if owner != account}
            self._access = {token: owner for token, owner in self._access.items() if owner != account}

    def account_of(self, authorization):
        return self._access.get(authorization.removeprefix("Bearer "))

    def handle(self, handler, call):
        return handler(call.body or {})

    def error(self, reply):
        reason = reply.reason or ("server_error" if reply.status >= 500 else "invalid_request")
        return {"error": reason, "error_description": reply.message or reason}

    def _write(self, path, **info):
        # A loopback address even when not serving, so that the file never points at the real service.
        Path(path).write_text(json.dumps(info | {"token_uri": f"{self._cloud.url or 'http://127.0.0.1'}/token"}))
        return path

    def _issue(self, tokens, prefix, account):
        token = make_id(prefix, next(self._serial), 40)
        tokens[token] = account
        return token

    def _token(self, form):
        answer = {"token_type": "Bearer", "expires_in": 3599}
        match form:
            case {"grant_type": "refresh_token", "refresh_token": token}:
                account = self._grants.get(token)
            case {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}:
                account = self._grants.get(json.loads(base64.urlsafe_b64decode(assertion.split(".")[1] + "=="))["iss"])
            case {"grant_type": "authorization_code", "code": code}:
                if account := code.startswith("code-") and code.removeprefix("code-"):
                    answer["refresh_token"] = self._issue(self._grants, "refresh-", account)
            case _:
                raise Refusal(400, "unsupported_grant_type", "Invalid grant_type.")
        if not account:
            raise Refusal(400, "invalid_grant", "Token has been expired or revoked.")
        return answer | {"access_token": self._issue(self._access, "access-", account)}
