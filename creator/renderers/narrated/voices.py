"""What any voice can do, and the voices that a service speaks."""

import base64
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from core.model.failures import Invalid, Transient
from creator.renderers.narrated.settings import NoSuchVoice, VoiceSettings
from creator.renderers.narrated.timeline import Speech
from creator.renderers.narrated.timing import Span, by_pauses, by_units, listen
from creator.renderers.text.words import written_words
from creator.service import KeyLacksPermission, ModelService, RefusedByService

_ELEVENLABS_ID = re.compile(r"[A-Za-z0-9]{20}")
_VOICES_ON_A_PAGE = 100
_MOST_PAGES_OF_VOICES = 50


class Voice(Protocol):
    at_once: int
    """How many scenes may be spoken at the same time."""

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        """Speak the text with the voice of that name, into a file in `folder`."""

    def look_for(self, voice: str) -> None:
        """Raise `NoSuchVoice` if it can be told at no cost that there is no voice of that name."""

    def check(self) -> str:
        """Say what was found, for `doctor`, and pay for nothing."""


class OpenAiVoice:
    """A server that is compatible with OpenAI's speech. It tells nothing of when a word is spoken."""

    at_once = 4

    def __init__(self, settings: VoiceSettings, service: ModelService) -> None:
        self._settings = settings
        self._service = service

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        body: dict[str, Any] = {"model": self._settings.model, "voice": voice, "input": text, "response_format": "mp3"}
        if self._settings.speed != 1:
            body["speed"] = self._settings.speed
        try:
            sound = self._service.call("POST", "/audio/speech", json=body).content
        except RefusedByService as refused:
            raise _blame_voice_if_named(refused) from refused
        file, seconds, spans = _save_and_listen(sound, folder)
        return Speech(file, seconds, by_pauses(written_words(text), spans))

    def look_for(self, voice: str) -> None:
        """Do nothing, since these servers have no list of their voices."""

    def check(self) -> str:
        return self._service.check_model()


class ElevenLabs:
    at_once = 2
    """Its smallest plan allows no more."""

    def __init__(self, settings: VoiceSettings, service: ModelService) -> None:
        self._settings = settings
        self._service = service
        self._ids_by_name: dict[str, str] = {}

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        body: dict[str, Any] = {"text": text}
        if self._settings.model:
            body["model_id"] = self._settings.model
        if self._settings.speed != 1:
            body["voice_settings"] = {"speed": self._settings.speed}
        try:
            path = f"/v1/text-to-speech/{self._id_of(voice)}/with-timestamps?output_format=mp3_44100_128"
            reply = self._service.post(path, body)
            sound = base64.b64decode(reply["audio_base64"])
        except RefusedByService as refused:
            raise _blame_voice_if_named(refused) from refused
        except (LookupError, TypeError, ValueError) as error:
            raise Transient(f"The answer of {self._service.host} holds no speech.") from error
        file, seconds, spans = _save_and_listen(sound, folder)
        words = written_words(text)
        if letters := _times_of_letters(reply.get("alignment")):
            letters_in_words = [len(word.replace(" ", "")) for word in words]
            return Speech(file, seconds, by_units(words, letters_in_words, letters, spans))
        return Speech(file, seconds, by_pauses(words, spans))

    def look_for(self, voice: str) -> None:
        self._id_of(voice)

    def check(self) -> str:
        try:
            found = self._service.get(f"/v1/voices/{self._id_of(self._settings.voice)}")
        except RefusedByService as refused:
            raise _blame_voice_if_named(refused) from refused
        except KeyLacksPermission:
            return f"{self._service.host} knows the key, which has no permission to look the voice up"
        return f"{found.get('name')} at {self._service.host}"

    def _id_of(self, voice: str) -> str:
        """Return the id of a voice that is given by its id or by its name."""
        if _ELEVENLABS_ID.fullmatch(voice):
            return voice
        name = _short_name(voice)
        if name not in self._ids_by_name:
            self._ids_by_name[name] = quote(self._look_up(name), safe="")
        return self._ids_by_name[name]

    def _look_up(self, name: str) -> str:
        host = self._service.host
        try:
            for listed_name, voice_id in self._list_voices(search=name):
                if listed_name == name:
                    return voice_id
            names = ", ".join(listed_name.title() for listed_name, _ in islice(self._list_voices(), 20))
        except KeyLacksPermission as error:
            raise NoSuchVoice(
                f"The key has no permission to read the voices at {host} (missing_permissions). "
                "Allow that, or give the voice's id in place of its name."
            ) from error
        except (LookupError, TypeError, AttributeError) as error:
            raise Transient(f"The answer of {host} is not a list of voices.") from error
        raise NoSuchVoice(f"{host} has: {self._service.quote(names) or 'no voices'}.")

    def _list_voices(self, **query: str) -> Iterator[tuple[str, str]]:
        """Yield the short name and the id of each of the account's voices, reading a page at a time."""
        for _ in range(_MOST_PAGES_OF_VOICES):
            page = self._service.get("/v2/voices", page_size=_VOICES_ON_A_PAGE, **query)
            for voice in page["voices"]:
                yield _short_name(str(voice["name"])), str(voice["voice_id"])
            if not (page.get("has_more") and page.get("next_page_token")):
                return
            query["next_page_token"] = page["next_page_token"]


def _short_name(name: str) -> str:
    """Return the name that people know a voice by. An account may list it as "Name - what it sounds like"."""
    return name.partition(" - ")[0].strip().casefold()


def _blame_voice_if_named(refused: RefusedByService) -> Exception:
    return NoSuchVoice(str(refused)) if "voice" in refused.raw.lower() else refused


def _save_and_listen(sound: bytes, folder: Path) -> tuple[Path, float, list[Span]]:
    """Return the saved file, its length in seconds, and the stretches between its pauses."""
    file = folder / "speech.mp3"
    file.write_bytes(sound)
    try:
        return file, *listen(file)
    except Invalid as broken:
        raise Transient(f"The voice's answer can't be used: {broken}") from broken


def _times_of_letters(alignment: Any) -> list[Span]:
    """Return when each letter is spoken, or nothing if ElevenLabs gave no alignment that can be used."""
    try:
        starts, ends = alignment["character_start_times_seconds"], alignment["character_end_times_seconds"]
        timed = zip(alignment["characters"], starts, ends, strict=True)
        return [(float(start), float(end)) for letter, start, end in timed if letter.strip()]
    except (LookupError, TypeError, ValueError):
        return []
