"""Choosing among the user's own pictures and music. The same topic always gets the same choice."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import av

from core.model.failures import Invalid, NeedsPerson
from creator.renderers.narrated.filters import decoded
from creator.renderers.narrated.footage import showable
from creator.renderers.narrated.script import Scene

_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".mp4", ".mov", ".m4v", ".mkv", ".webm")
_MUSIC = (".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".opus")
_FILLERS = frozenset(("the", "and", "with", "for", "from", "img", "photo"))


def own_pictures(folder: Path) -> list[Path]:
    return _files(folder, _PICTURES, "`path` in [creator.narrated.pictures]")


def own_music(folder: Path) -> list[Path]:
    return _files(folder, _MUSIC, "`music` in [creator.narrated]")


def choose_pictures(folder: Path, scenes: Sequence[Scene], topic: str) -> list[Path]:
    """The file whose name has most of a scene's words, then of the topic's; among equals, the least used."""
    files = own_pictures(folder)
    random.Random(topic).shuffle(files)
    names = {file: _words(str(file.relative_to(folder).with_suffix(""))) for file in files}
    subject, used, chosen = _words(topic), Counter[Path](), []
    for scene in scenes:
        show, say = _words(scene.show) - subject, _words(scene.say) - subject
        ranks = {
            file: (len(name & show), len(name & say), bool(name & subject), -used[file], len(name & subject))
            for file, name in names.items()
        }
        chosen.append(max(files, key=ranks.__getitem__))
        used[chosen[-1]] += 1
    try:
        for file in used:
            showable(file)
    except Invalid as broken:
        raise NeedsPerson(f"{broken} Replace it, or take it out of {folder}.") from broken
    return chosen


def choose_music(folder: Path, topic: str) -> Path:
    file = random.Random(topic).choice(own_music(folder))
    try:
        next(decoded(file, "audio", av.AudioFrame))
    except Invalid as broken:
        raise NeedsPerson(f"{broken} Replace it, or take it out of {folder}.") from broken
    return file


def _files(folder: Path, suffixes: tuple[str, ...], setting: str) -> list[Path]:
    found = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes and path.is_file())
    if not (files := sorted(found)):
        raise NeedsPerson(f"{setting} should name a folder with {', '.join(suffixes)} files. {folder} has none.")
    return files


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]{3,}", text.casefold()) if word not in _FILLERS}
