"""The settings that the tables of a writer, a voice and a source of pictures share."""

from typing import Annotated, ClassVar, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from core.remote.service_settings import KeyVariable, ServiceKey, ServiceUrl
from core.settings import Section

DEFAULT_URLS = {
    "openai": "https://api.openai.com/v1",
    "elevenlabs": "https://api.elevenlabs.io",
    "pexels": "https://api.pexels.com",
    "piper": "https://huggingface.co/rhasspy/piper-voices/resolve/main",
}
NotBlank = Annotated[str, Field(min_length=1)]


class KeysOfKind(NamedTuple):
    """The keys of a table that one `kind` of service requires, and those that it may have."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class ModelServiceSettings(Section):
    """What the tables of the writer, the voice and the pictures have in common."""

    table: ClassVar[str]
    """The table's name, for messages."""
    keys_by_kind: ClassVar[dict[str, KeysOfKind]]

    kind: str
    url: ServiceUrl | None = None
    model: NotBlank | None = None
    key_env: KeyVariable

    @property
    def address(self) -> str:
        return self.url or DEFAULT_URLS[self.kind]

    @property
    def key_goes_to(self) -> str:
        """The host that is sent the key, or a blank for a kind that needs none."""
        has_a_key = "key_env" in self.keys_by_kind[self.kind].optional
        return (urlsplit(self.address).hostname or "") if has_a_key else ""

    @property
    def key(self) -> ServiceKey:
        return ServiceKey(self.key_env, self._headers_for_key, required=False)

    @property
    def end_date_notice(self) -> str:
        """A sentence on when this model is shut down, if its maker has announced that."""
        return ""

    def _headers_for_key(self, key: str) -> dict[str, str]:
        if self.kind == "elevenlabs":
            return {"xi-api-key": key}
        return {"Authorization": key if self.kind == "pexels" else f"Bearer {key}"}

    @model_validator(mode="after")
    def _check_keys_for_kind(self) -> Self:
        keys = self.keys_by_kind[self.kind]
        if missing := set(keys.required) - self.model_fields_set:
            raise ValueError(f"needs {' and '.join(sorted(missing))}")
        if unused := self.model_fields_set - {"kind", *keys.required, *keys.optional}:
            raise ValueError(f'has no use for {" or ".join(sorted(unused))} with kind = "{self.kind}"')
        return self
