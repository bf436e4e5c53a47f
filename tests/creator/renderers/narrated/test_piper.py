"""Piper itself is an extra, so a small stand-in takes its place. `python -m benchmarks.heard` tries the real one."""

import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.model.failures import Invalid, NeedsPerson, Transient
from creator.renderers.narrated.piper import Piper
from tests.core.media.web import serve

MODEL = "/en/en_GB/one/low/en_GB-one-low.onnx"


class Model:
    """Each letter is a phoneme of 0.1 s, and the digit 2 is the three of "two"."""

    config = SimpleNamespace(length_scale=1)

    @classmethod
    def load(cls, path, include_alignments):
        assert (path.read_bytes(), Path(f"{path}.json").read_bytes()) == (b"model", b"{}")
        return cls()

    def phonemize(self, text):
        return [[*sentence.strip().lower().replace("2", "two")] for sentence in text.split(".") if sentence.strip()]

    def synthesize(self, text, config, include_alignments):
        for phonemes in self.phonemize(text):
            timed = [SimpleNamespace(phoneme=phoneme, num_samples=800) for phoneme in ("^", *phonemes, "$")]
            yield SimpleNamespace(
                sample_rate=8000, phoneme_alignments=timed, audio_int16_bytes=b"AA" * 800 * len(timed)
            )


@pytest.fixture
def site(monkeypatch):
    fake = SimpleNamespace(__spec__=ModuleSpec("piper", None), PiperVoice=Model, SynthesisConfig=dict)
    monkeypatch.setitem(sys.modules, "piper", fake)
    with serve() as site:
        site.answer(MODEL, b"model")
        site.answer(f"{MODEL}.json", b"{}")
        yield site


@pytest.fixture
def settings(site):
    voice = {"kind": "piper", "voice": "en_GB-one-low", "url": site.url}
    return {"renderer": "narrated", "narrated": {"height": 144, "voice": voice}}


@pytest.fixture
def speak(bench, settings, tmp_path):
    return lambda text, voice: Piper(bench.settings(settings).narrated.voice, tmp_path).speak(text, voice, tmp_path)


def test_words_are_timed_by_their_phonemes_and_the_voice_is_downloaded_once(speak, site):
    speak("Hi", "en_GB-one-low")
    speech = speak("I 2 go. On", "EN-gb-one-Low")
    assert [word.start for word in speech.words] == pytest.approx([0.1, 0.3, 0.7, 1.3])
    assert speech.seconds == pytest.approx(1.6, abs=0.02) and len(site.seen) == 2


@pytest.mark.parametrize("answer", [(200, b"mo", {"Content-Length": 5}), b"other", (503, b"")], ids=range(3))
def test_a_voice_is_downloaded_whole_or_not_at_all(speak, site, tmp_path, answer):
    site.answer(MODEL, answer)
    with pytest.raises(Transient):
        speak("Hi", "en_GB-one-low")
    assert not any((tmp_path / "voices").iterdir())


@pytest.mark.parametrize("voice", ["own.onnx", "../own", "en_GB-nobody-low"])
def test_a_cell_names_a_voice_and_never_a_path(bench, settings, tmp_path, voice):
    (tmp_path / "voices").mkdir()
    (tmp_path / "own.onnx").write_bytes(b"model")
    (tmp_path / "own.onnx.json").write_bytes(b"{}")
    with pytest.raises(Invalid, match="voice cell"):
        bench.render(settings, fields={"script": "Hi", "voice": voice})
    settings["narrated"]["voice"]["voice"] = "own.onnx"
    assert Piper(bench.settings(settings).narrated.voice, tmp_path).check() == "Piper, with own.onnx"


def test_without_piper_a_person_is_told_how_to_get_it(speak, monkeypatch):
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(NeedsPerson, match="pip install"):
        speak("Hi", "en_GB-one-low")


def test_an_english_voice_is_given_the_spoken_forms_and_the_subtitles_the_written(
    bench, settings, monkeypatch, no_assembly
):
    said, synthesize = [], Model.synthesize
    monkeypatch.setattr(
        Model, "synthesize", lambda self, text, *a, **k: said.append(text) or synthesize(self, text, *a, **k)
    )
    output = bench.render(settings, fields={"script": "Pay $5.99 now"})
    assert said == ["Pay 5 dollars 99 now"] and "Pay $5.99 now" in output.subtitles.read_text()


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"fields": {"script": "Hi.\nМох мягкий."}}, '"Мох мягкий.".*speaks English'),
        ({"fields": {"script": "Das Moos."}, "language": "de"}, "in German, but the voice"),
        ({"fields": {"script": "[voice: nobody]\nHi."}}, r"\[voice: nobody\]"),
        ({"topic": "Почему мох зелёный"}, "language of the topic"),
        ({"fields": {"script": "Das Moos ist alt.\nUnd es hat keine Wurzeln."}}, "seems to be in German"),
    ],
    ids=range(5),
)
def test_what_the_voice_can_t_read_is_refused_before_any_download_or_payment(bench, settings, site, cells, words):
    settings["narrated"]["writer"] = {"url": site.url, "model": "model"}
    with pytest.raises(Invalid, match=words):
        bench.render(settings, **cells)
    assert not site.seen


def test_the_language_cell_overrules_what_a_script_seems_to_be_in(bench, settings, no_assembly):
    output = bench.render(settings, fields={"script": "Der, das, und, nicht"}, language="en")
    assert "nicht" in output.subtitles.read_text()
