"""Piper: a voice that runs on this machine. It is GPL, so it is an extra, and imported only when it speaks."""

import logging
import re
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
from creator.renderers.narrated.settings import VoiceSettings
from creator.renderers.narrated.timeline import Speech
from creator.renderers.narrated.timing import Span, by_pauses, by_units, listen, written_words
from creator.renderers.narrated.voices import NoSuchVoice

log = logging.getLogger("sheetcast")
_PUBLISHED = re.compile(r"([a-z]{2,3})[_-]([a-z]{2})-(\w+)-(x_low|low|medium|high)", re.IGNORECASE)
_OWN = re.compile(r"\w[\w-]{0,99}")
_LARGEST_MODEL = 1 << 30
_BETWEEN_SENTENCES_SECONDS = 0.2
# It would say "asterisk", and take what stands between double brackets for phonemes.
_UNSPOKEN = str.maketrans("*[]", "   ")


class Piper:
    at_once = 1
    """It uses every core as it is."""

    def __init__(self, settings: VoiceSettings, folder: Path) -> None:
        self._settings, self._folder, self._voices = settings, folder, folder / "voices"
        self._loaded: dict[str, Any] = {}

    def speak(self, text: str, voice: str, folder: Path) -> Speech:
        _require_piper()
        from piper import SynthesisConfig

        file, words = folder / "speech.wav", written_words(text)
        model = self._loaded[voice] = self._loaded.get(voice) or _load(self._model(voice))
        config = SynthesisConfig(length_scale=model.config.length_scale / self._settings.speed)
        sentences = list(model.synthesize(text.translate(_UNSPOKEN), config, include_alignments=True))
        # The words that it speaks are not those written ("1984" is three), but their phonemes add up.
        weights = [_count_sounds(model.phonemize(word.translate(_UNSPOKEN))) for word in words]
        if not sentences:
            raise Invalid(f"The voice {voice} can't say {text[:60]!r}.")
        sounds = _write(sentences, file)
        seconds, spans = listen(file)
        timed = sounds and all(sentence.phoneme_alignments for sentence in sentences)
        return Speech(file, seconds, by_units(words, weights, sounds, spans) if timed else by_pauses(words, spans))

    def check(self) -> str:
        _require_piper()
        path, link = self._source(self._settings.voice)
        if path.is_file():
            _load(path)
            return f"Piper, with {path.name}"
        with tempfile.TemporaryDirectory() as scratch:
            self._fetch(f"{link}.json", Path(scratch, "voice.json"))
        return f"Piper; the first render downloads {path.name}"

    def _source(self, voice: str) -> tuple[Path, str]:
        """The model's file and, if that is missing, where to get it. Only the settings may give a path."""
        if voice == self._settings.voice and voice.endswith(".onnx"):
            if not (path := self._folder / Path(voice).expanduser()).is_file():
                raise NoSuchVoice(f"There is no file {path}.")
            return path, ""
        if _OWN.fullmatch(voice) and (path := self._voices / f"{voice}.onnx").is_file():
            return path, ""
        if not _OWN.fullmatch(voice) or not (parts := _PUBLISHED.fullmatch(voice)):
            raise NoSuchVoice("The name of a Piper voice reads like en_GB-cori-high: language, speaker and quality.")
        language, speaker, quality = parts[1].lower(), parts[3], parts[4].lower()
        locale = f"{language}_{parts[2].upper()}"
        name = f"{locale}-{speaker}-{quality}.onnx"
        return self._voices / name, f"{self._settings.address}/{language}/{locale}/{speaker}/{quality}/{name}"

    def _model(self, voice: str) -> Path:
        path, link = self._source(voice)
        if path.is_file():
            return path
        log.info("Downloading the voice %s into %s, once.", path.stem, self._voices)
        self._voices.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=self._voices) as scratch:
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
                file.replace(self._voices / file.name)
        return path

    def _fetch(self, link: str, target: Path) -> None:
        with PlainSession() as session, follow(link, lambda url: send(session, "GET", url, stream=True)) as response:
            if (status := response.status_code) != 200:
                words = f"{self._settings.address} answers HTTP {status} for it."
                raise Transient(f"The voice can't be downloaded: {words}") if is_passing(status) else NoSuchVoice(words)
            save(response, target, _LARGEST_MODEL, no_progress)


def _require_piper() -> None:
    if not find_spec("piper"):
        raise NeedsPerson(
            "The voice needs Piper, which is not installed. In sheetcast's environment: "
            "pip install 'piper-tts[alignment]'"
        )


def _load(path: Path) -> Any:
    from piper import PiperVoice

    try:
        return PiperVoice.load(path, include_alignments=True)
    except Exception as error:  # onnx, protobuf and onnxruntime each raise their own.
        raise NeedsPerson(f"{path} and {path.name}.json beside it should be a Piper voice: {error}"[:500]) from error


def _write(sentences: list[Any], file: Path) -> list[Span]:
    """Returns when each phoneme is heard."""
    rate, sounds = sentences[0].sample_rate, []
    with wave.open(str(file), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        for number, sentence in enumerate(sentences):
            sound.writeframes(bytes(2 * round(rate * _BETWEEN_SENTENCES_SECONDS) if number else 0))
            start = sound.tell() / rate
            for each in sentence.phoneme_alignments or ():
                end = start + int(each.num_samples) / rate
                sounds += [(start, end)] if _is_sound(each.phoneme) else []
                start = end
            sound.writeframes(sentence.audio_int16_bytes)
    return sounds


def _count_sounds(sentences: list[list[str]]) -> int:
    return sum(_is_sound(phoneme) for sentence in sentences for phoneme in sentence)


def _is_sound(phoneme: str) -> bool:
    """Not a space, punctuation, or a mark of stress or length: a word has other marks when it stands alone."""
    return unicodedata.category(phoneme[0]) in ("Ll", "Lo")
