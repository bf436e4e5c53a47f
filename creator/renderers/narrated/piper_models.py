"""Where a Piper voice's model is, and which language it speaks. Neither question needs Piper or the network."""

import json
import re
from contextlib import suppress
from pathlib import Path

from creator.renderers.narrated.settings import NoSuchVoice, VoiceSettings

VOICES_FOLDER = "voices"
_PUBLISHED_NAME = re.compile(r"([a-z]{2,3})[_-]([a-z]{2})-(\w+)-(x_low|low|medium|high)", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"\w[\w-]{0,99}")


def locate_model(settings: VoiceSettings, folder: Path, voice: str) -> tuple[Path, str]:
    """Return the model's file and, if that is missing, the link to get it from.

    Only the settings may give a path. A cell gives a name.
    """
    if voice == settings.voice and voice.endswith(".onnx"):
        path = folder / Path(voice).expanduser()
        if not path.is_file():
            raise NoSuchVoice(f"There is no file {path}.")
        return path, ""
    is_plain_name = _PLAIN_NAME.fullmatch(voice)
    own = folder / VOICES_FOLDER / f"{voice}.onnx"
    if is_plain_name and own.is_file():
        return own, ""
    parts = _PUBLISHED_NAME.fullmatch(voice)
    if not (is_plain_name and parts):
        raise NoSuchVoice("The name of a Piper voice reads like en_GB-cori-high: language, speaker and quality.")
    language, country, speaker, quality = parts[1].lower(), parts[2].upper(), parts[3], parts[4].lower()
    locale = f"{language}_{country}"
    name = f"{locale}-{speaker}-{quality}.onnx"
    return folder / VOICES_FOLDER / name, f"{settings.address}/{language}/{locale}/{speaker}/{quality}/{name}"


def language_of_voice(settings: VoiceSettings, folder: Path, voice: str) -> str:
    """Return a code such as `en`. It is blank for a hosted voice, and for a model that doesn't tell."""
    if settings.kind != "piper":
        return ""
    if parts := _PUBLISHED_NAME.fullmatch(Path(voice).name.removesuffix(".onnx")):
        return parts[1].lower()
    with suppress(NoSuchVoice, OSError, ValueError, LookupError, TypeError, AttributeError):
        model, _ = locate_model(settings, folder, voice)
        config = json.loads(Path(f"{model}.json").read_bytes())
        code = config["language"]["code"] if "language" in config else config["espeak"]["voice"]
        return str(re.split("[_-]", code)[0]).lower()
    return ""
