import pytest

from creator.renderers.narrated import overlay, renderer
from tests.fakes import narration


@pytest.fixture
def no_assembly(monkeypatch):
    """Put a ready clip in place of the assembled video, for tests that never look at its pictures."""
    ready = narration.clip(*["red"] * 10)
    monkeypatch.setattr(renderer, "assemble", lambda shots, look, music, output, _: output.write_bytes(ready))
    monkeypatch.setattr(overlay, "_THUMBNAIL_LONGER_SIDE", 128)


@pytest.fixture
def services(monkeypatch):
    for name in ("WRITER", "VOICE", "PICTURES"):
        monkeypatch.setenv(f"SHEETCAST_{name}_KEY", f"{name.lower()}-secret")
    with narration.serve() as fake:
        yield fake


@pytest.fixture
def table(services):
    """`[creator]` for a tiny video. A keyword replaces one key of `[creator.narrated]`, or names a service's kind."""
    compatible = {"kind": "openai", "url": f"{services.url}/v1", "model": "model"}
    kinds = {
        "openai": compatible,
        "pexels": {"kind": "pexels", "url": services.url},
        "elevenlabs": {"kind": "elevenlabs", "url": services.url, "voice": "calm"},
    }

    def build(**keys):
        keys = {name: kinds.get(value, value) if isinstance(value, str) else value for name, value in keys.items()}
        narrated = {"height": 144, "length": "1s", "writer": compatible, "voice": compatible | {"voice": "low"}} | keys
        return {"renderer": "narrated", "narrated": narrated}

    return build
