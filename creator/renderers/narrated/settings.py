"""The `[creator.narrated]` table."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, MadeFrom
from core.model.text import plain_header
from core.remote.service_settings import KeyVariable, ServiceUrl
from core.settings import LocalPath, PositiveDuration, Section
from creator.renderers.base import CreatorSettings, Job, Output, Renderer
from creator.renderers.text import FontFile

SCRIPT, VOICE = "script", "voice"
"""The headers of the two cells that only this renderer reads."""
_ASPECTS = {"vertical": 9 / 16, "wide": 16 / 9, "square": 1}
_URLS = {
    "openai": "https://api.openai.com/v1",
    "elevenlabs": "https://api.elevenlabs.io",
    "pexels": "https://api.pexels.com",
    "piper": "https://huggingface.co/rhasspy/piper-voices/resolve/main",
}
_Name = Annotated[str, Field(min_length=1)]


def cell(content: Content, header: str) -> str:
    return next((text.strip() for name, text in content.fields.items() if plain_header(name) == header and text), "")


class ServiceSettings(Section):
    table: ClassVar[str]
    keys: ClassVar[dict[str, tuple[str, str]]]
    """For each kind, the keys that it requires and those that it may have."""

    kind: str
    url: ServiceUrl | None = None
    model: _Name | None = None
    key_env: KeyVariable

    @property
    def address(self) -> str:
        return self.url or _URLS[self.kind]

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        required, optional = (set(names.split()) for names in self.keys[self.kind])
        if missing := required - self.model_fields_set:
            raise ValueError(f"needs {' and '.join(sorted(missing))}")
        if unused := self.model_fields_set - required - optional - {"kind"}:
            raise ValueError(f'has no use for {" or ".join(sorted(unused))} with kind = "{self.kind}"')
        return self


class WriterSettings(ServiceSettings):
    table = "[creator.narrated.writer]"
    keys: ClassVar = {"openai": ("url model", "key_env")}

    kind: Literal["openai"] = "openai"
    key_env: KeyVariable = "SHEETCAST_WRITER_KEY"


class VoiceSettings(ServiceSettings):
    table = "[creator.narrated.voice]"
    keys: ClassVar = {
        "piper": ("voice", "url speed"),
        "elevenlabs": ("voice", "url model key_env speed"),
        "openai": ("voice model", "url key_env speed"),
    }

    kind: Literal["piper", "elevenlabs", "openai"]
    key_env: KeyVariable = "SHEETCAST_VOICE_KEY"
    voice: _Name
    speed: float = Field(default=1, ge=0.7, le=1.2)


class PicturesSettings(ServiceSettings):
    table = "[creator.narrated.pictures]"
    keys: ClassVar = {
        "plain": ("", ""),
        "folder": ("path", ""),
        "pexels": ("", "url key_env"),
        "openai": ("model", "url key_env"),
    }

    kind: Literal["plain", "folder", "pexels", "openai"] = "plain"
    key_env: KeyVariable = "SHEETCAST_PICTURES_KEY"
    path: LocalPath | None = None


class VideoSettings(Section):
    shape: Literal["vertical", "wide", "square"] = "vertical"
    height: int | None = Field(default=None, ge=144, le=3840, multiple_of=2)
    length: PositiveDuration = timedelta(seconds=45)
    brief: str = ""
    music: LocalPath | None = None
    writer: WriterSettings | None = None
    voice: VoiceSettings
    pictures: PicturesSettings = Field(default_factory=PicturesSettings)

    @property
    def size(self) -> tuple[int, int]:
        height = self.height or (1920 if self.shape == "vertical" else 1080)
        return 2 * round(height * _ASPECTS[self.shape] / 2), height


class NarratedSettings(CreatorSettings):
    renderer: Literal["narrated"]
    font: FontFile | None = None
    narrated: VideoSettings

    def open(self, context: AdapterContext) -> Renderer:
        return _Lazy(self, context)

    def made_from(self) -> MadeFrom:
        return MadeFrom((Column.TOPIC, Column.LANGUAGE), (SCRIPT, VOICE))

    def takes_feedback(self, content: Content) -> bool:
        return self.narrated.writer is not None and not cell(content, SCRIPT)

    def secret_names(self) -> frozenset[str]:
        services = self.narrated.writer, self.narrated.voice, self.narrated.pictures
        return frozenset(service.key_env for service in services if service)

    def checks(self, context: AdapterContext) -> Iterator[tuple[str, Callable[[], str]]]:
        from creator.renderers.narrated.renderer import NarratedRenderer

        return NarratedRenderer(self, context).checks()


class _Lazy:
    """PyAV and Pillow are loaded by the first render, and not by a pass that finds nothing to do."""

    def __init__(self, settings: NarratedSettings, context: AdapterContext) -> None:
        self._settings, self._context = settings, context

    def render(self, job: Job) -> Output:
        from creator.renderers.narrated.renderer import NarratedRenderer

        return NarratedRenderer(self._settings, self._context).render(job)
