"""Piper: a voice that runs on this machine. It is GPL, so it is an extra, and imported only when it speaks."""

import logging
import tempfile
import unicodedata
import wave
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from core.files import flush
from core.media.download import follow, save
from core.model.content import no_progress
from core.model.failures import Invalid, NeedsPerson, Transient
from core.remote.http import PlainSession, is_passing, send
from creator.renderers.narrated.piper_models import VOICES_FOLDER, locate_model
from creator.renderers.narrated.settings import NoSuchVoice, VoiceSettings
from creator.renderers.narrated.timeline import Speech
from creator.renderers.narrated.timing import Span, by_pauses, by_units, listen
from creator.renderers.text.words import written_words

log = logging.getLogger("sheetcast")
_LARGEST_MODEL_BYTES = 1 << 30
_BETWEEN_SENTENCES_SECONDS = 0.2
# Piper would say "asterisk", and take what stands between double brackets for phonemes.
_UNSPOKEN = str.maketrans("*[]", "   ")


class Piper:
    at_once = 1
    """Piper uses every core as it is."""

    def __init__(self, settings: VoiceSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._voices_folder = folder / VOICES_FOLDER
        self._loaded_models: dict[str, Any] = {}

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        _require_piper()
        from piper import SynthesisConfig

        if voice not in self._loaded_models:
            self._loaded_models.clear()  # Each takes some 300 MiB.
            self._loaded_models[voice] = _load(self._model_file(voice))
        model = self._loaded_models[voice]
        config = SynthesisConfig(length_scale=model.config.length_scale / self._settings.speed)
        sentences = list(model.synthesize(text.translate(_UNSPOKEN), config, include_alignments=True))
        if not sentences:
            raise Invalid(f"The voice {voice} can't say {text[:60]!r}.")
        file = folder / "speech.wav"
        sounds = _write_wav(sentences, file)
        seconds, spans = listen(file)
        words = written_words(text)
        if not (sounds and all(sentence.phoneme_alignments for sentence in sentences)):
            return Speech(file, seconds, by_pauses(words, spans))
        # The words that Piper speaks are not those written ("1984" is three), but their phonemes add up.
        sounds_in_words = [_count_sounds(model.phonemize(word.translate(_UNSPOKEN))) for word in words]
        return Speech(file, seconds, by_units(words, sounds_in_words, sounds, spans))

    def look_for(self, voice: str) -> None:
        _require_piper()
        self._model_file(voice)

    def check(self) -> str:
        _require_piper()
        path, link = locate_model(self._settings, self._folder, self._settings.voice)
        if path.is_file():
            _load(path)
            return f"Piper, with {path.name}"
        with tempfile.TemporaryDirectory() as scratch:
            self._fetch(f"{link}.json", Path(scratch, "voice.json"))
        return f"Piper; the first render downloads {path.name}"

    def _model_file(self, voice: str) -> Path:
        """Return the voice's model, which is downloaded whole or not at all if it is missing."""
        path, link = locate_model(self._settings, self._folder, voice)
        if path.is_file():
            return path
        log.info("Downloading the voice %s into %s, once.", path.stem, self._voices_folder)
        self._voices_folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=self._voices_folder) as scratch:
            model, config = Path(scratch, path.name), Path(scratch, f"{path.name}.json")
            self._fetch(f"{link}.json", config)
            self._fetch(link, model)
            try:
                _load(model)
            except NeedsPerson as broken:
                raise Transient(f"The download of the voice {path.stem} arrived damaged.") from broken
            # The model goes last: where it is, both files are whole.
            for file in (config, model):
                flush(file)
                file.replace(self._voices_folder / file.name)
        return path

    def _fetch(self, link: str, target: Path) -> None:
        with PlainSession() as session, follow(link, lambda url: send(session, "GET", url, stream=True)) as response:
            if response.status_code != 200:
                reason = f"{self._settings.address} answers HTTP {response.status_code} for it."
                if is_passing(response.status_code):
                    raise Transient(f"The voice can't be downloaded: {reason}")
                raise NoSuchVoice(reason)
            save(response, target, _LARGEST_MODEL_BYTES, no_progress)


def _require_piper() -> None:
    if not find_spec("piper"):
        raise NeedsPerson(
            "The voice needs Piper, which is not installed. In sheetcast's environment: "
            "pip install 'piper-tts[alignment]' or, with pipx, pipx inject sheetcast 'piper-tts[alignment]'"
        )


def _load(path: Path) -> Any:
    from piper import PiperVoice

    try:
        return PiperVoice.load(path, include_alignments=True)
    except Exception as error:  # onnx, protobuf and onnxruntime each raise their own.
        raise NeedsPerson(f"{path} and {path.name}.json beside it should be a Piper voice: {error}"[:500]) from error


def _write_wav(sentences: list[Any], file: Path) -> list[Span]:
    """Write the sentences with a short silence between them, and return when each phoneme is heard."""
    rate = sentences[0].sample_rate
    silence = bytes(2 * round(rate * _BETWEEN_SENTENCES_SECONDS))
    sounds = []
    with wave.open(str(file), "wb") as wav:
        wav.setnchannels(1)
        wav.setsampwidth(2)
        wav.setframerate(rate)
        for number, sentence in enumerate(sentences):
            if number > 0:
                wav.writeframes(silence)
            start = wav.tell() / rate
            for alignment in sentence.phoneme_alignments or ():
                end = start + int(alignment.num_samples) / rate
                if _is_sound(alignment.phoneme):
                    sounds.append((start, end))
                start = end
            wav.writeframes(sentence.audio_int16_bytes)
    return sounds


def _count_sounds(sentences: list[list[str]]) -> int:
    return sum(_is_sound(phoneme) for sentence in sentences for phoneme in sentence)


def _is_sound(phoneme: str) -> bool:
    """Tell a sound from a space, punctuation, or a mark of stress or length, which vary when a word stands alone."""
    return unicodedata.category(phoneme[0]) in ("Ll", "Lo")
