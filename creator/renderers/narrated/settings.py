"""The `[creator.narrated]` table, and the two cells that only this renderer reads."""

from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator, model_validator

from core.model.content import Content
from core.model.text import plain_header
from core.remote.service_settings import KeyVariable
from core.settings import LocalPath, PositiveDuration, Section
from creator.renderers.http.settings import JobServiceSettings
from creator.renderers.http.templates import ROW_NAMES, names_in
from creator.service_settings import DEFAULT_URLS, KeysOfKind, ModelServiceSettings, NotBlank
from creator.writer.settings import WriterSettings

SCRIPT_HEADER = "script"
VOICE_HEADER = "voice"
_WIDTH_FOR_HEIGHT = {"vertical": 9 / 16, "wide": 16 / 9, "square": 1}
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


class OwnWriterSettings(WriterSettings):
    table = "[creator.narrated.writer]"


class VoiceSettings(ModelServiceSettings):
    table = "[creator.narrated.voice]"
    keys_by_kind: ClassVar = {
        "piper": KeysOfKind(required=("voice",), optional=("url", "speed")),
        "elevenlabs": KeysOfKind(required=("voice",), optional=("url", "model", "key_env", "speed")),
        "openai": KeysOfKind(required=("voice", "model"), optional=("url", "key_env", "speed")),
    }

    kind: Literal["piper", "elevenlabs", "openai"]
    key_env: KeyVariable = "SHEETCAST_VOICE_KEY"
    voice: NotBlank
    speed: float = Field(default=1, ge=0.7, le=1.2)

    @property
    def end_date_notice(self) -> str:
        if self.address != DEFAULT_URLS["openai"]:
            return ""
        return "OpenAI's own speech models end on 2027-01-06: set `url` to a compatible server, or use another `kind`."


class PicturesSettings(ModelServiceSettings):
    table = "[creator.narrated.pictures]"
    keys_by_kind: ClassVar = {
        "plain": KeysOfKind(),
        "folder": KeysOfKind(required=("path",)),
        "pexels": KeysOfKind(optional=("url", "key_env")),
        "openai": KeysOfKind(required=("model",), optional=("url", "key_env", "style")),
    }

    kind: Literal["plain", "folder", "pexels", "openai", "http"] = "plain"
    """A table of the kind "http" is read as `GeneratedPicturesSettings`."""
    key_env: KeyVariable = "SHEETCAST_PICTURES_KEY"
    path: LocalPath | None = None
    style: str = ""

    @property
    def end_date_notice(self) -> str:
        if self.model == "gpt-image-2" and self.address == DEFAULT_URLS["openai"]:
            return "This model ends on 2027-02-10: choose a later one."
        return ""


class GeneratedPicturesSettings(JobServiceSettings):
    """A job at a render service for each scene, which gives a clip or a still."""

    placeholders = ("show", *ROW_NAMES)

    kind: Literal["http"]
    key_env: KeyVariable = "SHEETCAST_PICTURES_KEY"
    style: str = ""

    @model_validator(mode="after")
    def _check_that_scenes_differ(self) -> Self:
        if "show" not in names_in(self.templates):
            raise ValueError('should use ${show}, which is what a scene shows, as in body = { prompt = "${show}" }')
        return self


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
    writer: OwnWriterSettings | None = None
    voice: VoiceSettings
    pictures: PicturesSettings | GeneratedPicturesSettings = Field(default_factory=PicturesSettings)

    @field_validator("pictures", mode="plain")
    @classmethod
    def _read_by_kind(cls, table: Any, info: ValidationInfo) -> PicturesSettings | GeneratedPicturesSettings:
        is_generated = isinstance(table, dict) and table.get("kind") == "http"
        model = GeneratedPicturesSettings if is_generated else PicturesSettings
        return model.model_validate(table, context=info.context)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, both even."""
        height = self.height or (1920 if self.shape == "vertical" else 1080)
        return 2 * round(height * _WIDTH_FOR_HEIGHT[self.shape] / 2), height
