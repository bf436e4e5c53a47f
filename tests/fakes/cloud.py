"""Fake Google and Telegram under their real paths, reached over loopback or with no socket at all."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote

from tests.fakes.drive import Drive
from tests.fakes.oauth import OAuth
from tests.fakes.sheets import Sheets
from tests.fakes.social import SERVICES
from tests.fakes.telegram import Telegram
from tests.fakes.transport import Session, serving
from tests.fakes.wire import Answer, Call, Drop, Refusal, Reply
from tests.fakes.youtube import YouTube

__all__ = ["Cloud", "Drop", "Reply"]


@dataclass
class _Planned:
    target: str
    fault: Drop | Reply
    phase: str
    times: int | None


class Cloud:
    def __init__(self, now=lambda: datetime.now(UTC)):
        self.now = now
        self.url = None
        self.calls = []
        self.hook = None
        self.lock = threading.RLock()
        self._planned = []
        self.oauth, self.sheets, self.drive = OAuth(self), Sheets(self), Drive()
        self.youtube, self.telegram = YouTube(self), Telegram(self)
        self.social = {service.name: service(self) for service in SERVICES}
        self.sign_in, self.service_account = self.oauth.sign_in, self.oauth.service_account
        self.revoke = self.oauth.revoke

    @contextmanager
    def serve(self):
        with serving(self) as self.url:
            yield self

    def session(self, account="main"):
        return Session(self, account)

    def fail(self, name_or_service, fault, phase="before", times=1):
        """With `phase="after"` the call takes effect and only its answer is lost. `times=None` is always."""
        with self.lock:
            self._planned.append(_Planned(name_or_service, fault, phase, times))

    def heal(self):
        """Forgets what `fail` planned. The hook stays."""
        with self.lock:
            self._planned.clear()

    def exchange(self, method, path, pairs, headers, stream, account=None):
        """The answer to one request, or None for a dropped connection. Without `account`, its token decides."""
        found = self._route(method, path, headers)
        if not found:
            return Answer(404, f"Nothing answers {method} {path}".encode())
        service, name, mutates, handler, arguments = found
        query = dict(pairs)
        if "ranges" in query:
            query["ranges"] = [value for key, value in pairs if key == "ranges"]
        call = Call(service.name, name, mutates, query, headers=headers)
        call.account = account or self.oauth.account_of(headers.get("Authorization", ""))
        if name == "upload.chunk":
            call.stream = stream
        else:
            call.body = _decoded(b"".join(stream), headers.get("Content-Type", ""))
        self.calls.append(call)
        try:
            outcome = self._fault(call, "before")
            if outcome is None:
                outcome = self._handle(service, handler, call, arguments)
                outcome = self._fault(call, "after") or outcome
        finally:
            call.stream = None
        if isinstance(outcome, Drop):
            return None
        answer = _rendered(service, outcome) if isinstance(outcome, Reply) else outcome
        call.status = answer.status
        return answer

    def _route(self, method, path, headers):
        for service in (self.sheets, self.youtube, self.telegram, self.drive, self.oauth, *self.social.values()):
            for verb, pattern, name, mutates, handler in service.routes:
                if verb in (method, "*") and (match := re.fullmatch(pattern, path)):
                    if name == "upload.chunk" and headers.get("Content-Range", "").startswith("bytes */"):
                        name, mutates, handler = "upload.ask", False, self.youtube.uploads.ask
                    return service, name, mutates, handler, [unquote(group) for group in match.groups()]
        return None

    def _handle(self, service, handler, call, arguments):
        if call.account is None and call.service not in ("oauth", "telegram", *self.social):
            return Reply(401, message="Request had invalid authentication credentials.")
        try:
            if call.stream is not None:  # A slow sender must not hold up everybody else.
                return handler(call, *arguments)
            with self.lock:
                result = service.handle(handler, call, *arguments)
                return result if isinstance(result, Answer) else Answer.of(result)
        except Refusal as refusal:
            return refusal.reply

    def _fault(self, call, phase):
        if self.hook and (fault := self.hook(call, phase)):
            return fault
        with self.lock:
            for plan in self._planned:
                if plan.phase == phase and plan.times != 0 and plan.target in (call.name, call.service):
                    plan.times = plan.times and plan.times - 1
                    return plan.fault
        return None


def _decoded(raw, content_type):
    if raw and content_type.startswith("application/json"):
        return json.loads(raw)
    if content_type.startswith("application/x-www-form-urlencoded"):
        return dict(parse_qsl(raw.decode(), keep_blank_values=True))
    return raw or None


def _rendered(service, reply):
    answer = Answer.of(service.error(reply), reply.status)
    if reply.retry_after is not None:
        answer.headers["Retry-After"] = str(reply.retry_after)
    return answer
