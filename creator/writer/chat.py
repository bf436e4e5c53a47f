"""Asking a chat model for one JSON object. What people typed is only data to it, and its reply is only text to us."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from core.clock import Clock
from core.model.failures import Invalid, Transient
from creator.service import ModelService, RefusedByService
from creator.writer.settings import WriterSettings

T = TypeVar("T")
Schema = dict[str, Any]
"""A JSON schema. Keep it flat, since some servers refuse references. A limit on a list or a short text keeps a small
model from running on, but a server ends a text at its limit in mid-word."""

_LONGEST_REPLY = 100_000


class DeclinedByModel(Invalid):
    """The model won't write about this. `raw` has its reason, if it gave one."""


class LacksKeys(ValueError):
    """An answer has nothing for some keys, which this error's text lists."""


@dataclass(frozen=True)
class Form(Generic[T]):
    """The JSON object that a model is asked for."""

    name: str
    """One word for it, such as "script", which messages use too."""
    keys: Mapping[str, Schema]
    read: Callable[[Any], T]
    """A function that checks an object, since servers may ignore the schema. It raises `ValueError` to refuse one."""


@dataclass(frozen=True)
class WriterAnswer(Generic[T]):
    value: T
    used: str
    """What it cost, such as "812 tokens"."""


def text_schema(longest: int) -> Schema:
    return {"type": "string", "maxLength": longest}


def list_schema(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def object_schema(keys: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(keys), "required": list(keys), "additionalProperties": False}


class ChatModel:
    """A model on a server that is compatible with OpenAI's. It may be called from several threads."""

    def __init__(self, settings: WriterSettings, clock: Clock) -> None:
        self._model = settings.model
        self._service = ModelService(settings, clock)

    def request(self, instructions: str, data: Mapping[str, Any]) -> dict[str, Any]:
        """Build a request, in which our instructions are apart from the data. Blank values are left out."""
        filled = json.dumps({name: value for name, value in data.items() if value}, ensure_ascii=False)
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": filled}]
        return {"model": self._model, "messages": messages}

    def ask(self, request: dict[str, Any], form: Form[T]) -> WriterAnswer[T]:
        """Pay for one answer.

        Raises `Transient` if it can't be used, `Invalid` if this request is refused, and `NeedsPerson` or `Wait` if
        every request would be.
        """
        reply = self._post(request, form)
        try:
            choice = reply["choices"][0]
            text = str(choice["message"].get("content") or "")
            refusal = choice["message"].get("refusal")
            tokens = (reply.get("usage") or {}).get("total_tokens")
        except (LookupError, TypeError, AttributeError) as error:
            raise Transient(f"The answer of {self._service.host} is not that of a chat model.") from error
        if refusal or choice.get("finish_reason") == "content_filter":
            why = self._service.quote(str(refusal or ""))
            raise DeclinedByModel(f"The writer refused this topic. Reword it. {why}".strip(), raw=why)
        if choice.get("finish_reason") in ("length", "error"):
            raise Transient(f"The writer's answer was cut off before the end of its {form.name}.")
        return WriterAnswer(
            self._last_object_in(text, form), f"{tokens:,} tokens" if isinstance(tokens, int) else "1 call"
        )

    def check(self) -> str:
        """Look for the model on its server, which is free."""
        return self._service.check_model()

    def _post(self, request: dict[str, Any], form: Form[T]) -> Any:
        """Ask for an answer that fits the schema, or for any answer if the server takes no schema."""
        schema = {"name": form.name, "strict": True, "schema": object_schema(form.keys)}
        response_format = {"type": "json_schema", "json_schema": schema}
        try:
            return self._service.post("/chat/completions", request | {"response_format": response_format})
        except RefusedByService as refused:
            if not re.search("response_format|schema", refused.raw):
                raise
        return self._service.post("/chat/completions", request)

    def _last_object_in(self, text: str, form: Form[T]) -> T:
        """Find the last JSON object of this form. Servers that ignore the schema put prose and drafts around it."""
        after_thinking = text.rpartition("</think>")[2][:_LONGEST_REPLY]
        lacking = ""
        for opening in reversed(list(re.finditer(r'\{\s*"', after_thinking))):
            try:
                return form.read(json.JSONDecoder(strict=False).raw_decode(after_thinking, opening.start())[0])
            except (ValueError, RecursionError) as error:
                lacking = str(error) if isinstance(error, LacksKeys) else ""
        if lacking:
            why = f"The writer gave no {lacking}. If that lasts, put more in the row for it to write from."
        else:
            why = f"The writer's answer holds no {form.name} that can be used."
        raise Transient(why, raw=self._service.quote(text))
