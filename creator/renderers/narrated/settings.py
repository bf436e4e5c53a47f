"""The `[creator.narrated]` table, and the two cells that only this renderer reads."""

from datetime import timedelta
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from core.model.content import Content
from core.model.text import plain_header
from core.remote.service_settings import KeyVariable, ServiceKey, ServiceUrl
from core.settings import LocalPath, PositiveDuration, Section

SCRIPT_HEADER = "script"
VOICE_HEADER = "voice"
_WIDTH_FOR_HEIGHT = {"vertical": 9 / 16, "wide": 16 / 9, "square": 1}
_DEFAULT_URLS = {
    "openai": "https://api.openai.com/v1",
    "elevenlabs": "https://api.elevenlabs.io",
    "pexels": "https://api.pexels.com",
    "piper": "https://huggingface.co/rhasspy/piper-voices/resolve/main",
}
_NotBlank = Annotated[str, Field(min_length=1)]
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
CaptionStyle = Literal["plain", "boxed", "none"]


def header_as_typed(header: str, content: Content) -> str:
    """Return the editors' spelling of a header. Of several such columns, the first that the row fills counts."""
    typed = (name for name, text in content.fields.items() if text and plain_header(name) == header)
    return next(typed, header)


def cell_under(header: str, content: Content) -> str:
    return content.fields.get(header_as_typed(header, content), "").strip()


def _as_hex_colour(colour: str) -> str:
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(colour.replace(" ", ""))[:3]
    except ValueError:
        raise ValueError('should be a colour such as "#e4572e", or a name such as "teal"') from None
    return f"#{red:02x}{green:02x}{blue:02x}"


class NoSuchVoice(Exception):
    """The voice can't be used. Whether that stops one row or all of them depends on who named the voice."""


class _KeysOfKind(NamedTuple):
    """The keys of a table that one `kind` of service requires, and those that it may have."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class NarrationServiceSettings(Section):
    """What the tables of the writer, the voice and the pictures have in common."""

    table: ClassVar[str]
    """The table's name, for messages."""
    keys_by_kind: ClassVar[dict[str, _KeysOfKind]]

    kind: str
    url: ServiceUrl | None = None
    model: _NotBlank | None = None
    key_env: KeyVariable

    @property
    def address(self) -> str:
        return self.url or _DEFAULT_URLS[self.kind]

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


class WriterSettings(NarrationServiceSettings):
    table = "[creator.narrated.writer]"
    keys_by_kind: ClassVar = {"openai": _KeysOfKind(required=("url", "model"), optional=("key_env",))}

    kind: Literal["openai"] = "openai"
    key_env: KeyVariable = "SHEETCAST_WRITER_KEY"


class VoiceSettings(NarrationServiceSettings):
    table = "[creator.narrated.voice]"
    keys_by_kind: ClassVar = {
        "piper": _KeysOfKind(required=("voice",), optional=("url", "speed")),
        "elevenlabs": _KeysOfKind(required=("voice",), optional=("url", "model", "key_env", "speed")),
        "openai": _KeysOfKind(required=("voice", "model"), optional=("url", "key_env", "speed")),
    }

    kind: Literal["piper", "elevenlabs", "openai"]
    key_env: KeyVariable = "SHEETCAST_VOICE_KEY"
    voice: _NotBlank
    speed: float = Field(default=1, ge=0.7, le=1.2)

    @property
    def end_date_notice(self) -> str:
        if self.address != _DEFAULT_URLS["openai"]:
            return ""
        return "OpenAI's own speech models end on 2027-01-06: set `url` to a compatible server, or use another `kind`."


class PicturesSettings(NarrationServiceSettings):
    table = "[creator.narrated.pictures]"
    keys_by_kind: ClassVar = {
        "plain": _KeysOfKind(),
        "folder": _KeysOfKind(required=("path",)),
        "pexels": _KeysOfKind(optional=("url", "key_env")),
        "openai": _KeysOfKind(required=("model",), optional=("url", "key_env")),
    }

    kind: Literal["plain", "folder", "pexels", "openai"] = "plain"
    key_env: KeyVariable = "SHEETCAST_PICTURES_KEY"
    path: LocalPath | None = None

    @property
    def end_date_notice(self) -> str:
        if self.model == "gpt-image-2" and self.address == _DEFAULT_URLS["openai"]:
            return "This model ends on 2027-02-10: choose a later one."
        return ""


class VideoSettings(Section):
    shape: Literal["vertical", "wide", "square"] = "vertical"
    height: int | None = Field(default=None, ge=144, le=3840, multiple_of=2)
    length: PositiveDuration = timedelta(seconds=45)
    brief: str = ""
    music: LocalPath | None = None
    colour: Annotated[str, AfterValidator(_as_hex_colour)] | None = None
    logo: LocalPath | None = None
    captions: CaptionStyle = "plain"
    say: dict[_Words, _Words] = Field(default_factory=dict)
    writer: WriterSettings | None = None
    voice: VoiceSettings
    pictures: PicturesSettings = Field(default_factory=PicturesSettings)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, both even."""
        height = self.height or (1920 if self.shape == "vertical" else 1080)
        return 2 * round(height * _WIDTH_FOR_HEIGHT[self.shape] / 2), height
