"""Voices that a service speaks."""

import base64
import re
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from core.model.failures import Invalid, Transient
from creator.renderers.narrated.service import Refused, Service
from creator.renderers.narrated.settings import VoiceSettings
from creator.renderers.narrated.timeline import Speech
from creator.renderers.narrated.timing import Span, by_pauses, by_units, listen, written_words

_ELEVENLABS_ID = re.compile(r"[A-Za-z0-9]{20}")


class NoSuchVoice(Exception):
    """Whether that stops one row or all of them depends on who named the voice."""


class Voice(Protocol):
    at_once: int

    def speak(self, text: str, voice: str, folder: Path) -> Speech: ...

    def check(self) -> str:
        """Pays for nothing."""


class OpenAiVoice:
    at_once = 4

    def __init__(self, settings: VoiceSettings, service: Service) -> None:
        self._settings, self._service = settings, service

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        body: dict[str, Any] = {"model": self._settings.model, "voice": voice, "input": text, "response_format": "mp3"}
        if self._settings.speed != 1:
            body["speed"] = self._settings.speed
        try:
            sound = self._service.call("POST", "/audio/speech", json=body)
        except Refused as refused:
            raise _about_the_voice(refused) from refused
        file, seconds, spans = _heard(sound, folder)
        return Speech(file, seconds, by_pauses(written_words(text), spans))

    def check(self) -> str:
        return self._service.check_model()


class ElevenLabs:
    at_once = 2
    """What its smallest plan allows."""

    def __init__(self, settings: VoiceSettings, service: Service) -> None:
        self._settings, self._service = settings, service

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        body: dict[str, Any] = {"text": text} | ({"model_id": self._settings.model} if self._settings.model else {})
        if self._settings.speed != 1:
            body["voice_settings"] = {"speed": self._settings.speed}
        try:
            path = f"/v1/text-to-speech/{self._id(voice)}/with-timestamps?output_format=mp3_44100_128"
            reply = self._service.post(path, body)
            sound = base64.b64decode(reply["audio_base64"])
        except Refused as refused:
            raise _about_the_voice(refused) from refused
        except (LookupError, TypeError, ValueError) as error:
            raise Transient(f"The answer of {self._service.host} holds no speech.") from error
        file, seconds, spans = _heard(sound, folder)
        words, letters = written_words(text), _timed_letters(reply.get("alignment"))
        weights = [len(word.strip()) for word in words]
        timed = by_units(words, weights, letters, spans) if letters else by_pauses(words, spans)
        return Speech(file, seconds, timed)

    def check(self) -> str:
        try:
            found = self._service.get(f"/v1/voices/{self._id(self._settings.voice)}")
        except Refused as refused:
            raise _about_the_voice(refused) from refused
        return f"{found.get('name')} at {self._service.host}"

    def _id(self, voice: str) -> str:
        """People know a voice by its name, which the account may list as "Name - what it sounds like"."""
        if _ELEVENLABS_ID.fullmatch(voice):
            return voice
        listed = self._service.get("/v1/voices").get("voices", [])
        names = {str(each["name"]).partition(" - ")[0].strip().casefold(): each["voice_id"] for each in listed}
        if not (found := names.get(voice.partition(" - ")[0].casefold())):
            raise NoSuchVoice(f"{self._service.host} has: {self._service.quote(', '.join(names).title())}.")
        return quote(found, safe="")


def _about_the_voice(refused: Refused) -> Exception:
    return NoSuchVoice(str(refused)) if "voice" in refused.raw.lower() else refused


def _heard(sound: bytes, folder: Path) -> tuple[Path, float, list[Span]]:
    (file := folder / "speech.mp3").write_bytes(sound)
    try:
        return file, *listen(file)
    except Invalid as broken:
        raise Transient(f"The voice's answer can't be used: {broken}") from broken


def _timed_letters(alignment: Any) -> list[Span]:
    try:
        times = alignment["character_start_times_seconds"], alignment["character_end_times_seconds"]
        timed = zip(alignment["characters"], *times, strict=True)
        return [(float(start), float(end)) for letter, start, end in timed if letter.strip()]
    except (LookupError, TypeError, ValueError):
        return []
