"""The choice among the user's own pictures and music. The same topic always gets the same choice."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.model.failures import Invalid, NeedsPerson
from creator.renderers.narrated.footage import require_showable
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.sound import require_loopable

_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".mp4", ".mov", ".m4v", ".mkv", ".webm")
_MUSIC_SUFFIXES = (".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".opus")
_FILLER_WORDS = frozenset(("the", "and", "with", "for", "from", "img", "photo"))


def own_pictures(folder: Path) -> list[Path]:
    return _list_files(folder, _PICTURE_SUFFIXES, "`path` in [creator.narrated.pictures]")


def own_music(folder: Path) -> list[Path]:
    return _list_files(folder, _MUSIC_SUFFIXES, "`music` in [creator.narrated]")


def choose_pictures(folder: Path, scenes: Sequence[Scene], topic: str) -> list[Path]:
    """Choose for each scene the file whose path has most of its words, then of the topic's. Equals take turns."""
    files = own_pictures(folder)
    random.Random(topic).shuffle(files)
    words_of_file = {file: _key_words(str(file.relative_to(folder).with_suffix(""))) for file in files}
    topic_words = _key_words(topic)
    times_used = Counter[Path]()
    chosen = []
    for scene in scenes:
        shown = _key_words(scene.show) - topic_words
        said = _key_words(scene.say) - topic_words
        ranks = {}
        for file, words in words_of_file.items():
            on_topic = len(words & topic_words)
            ranks[file] = (len(words & shown), len(words & said), on_topic > 0, -times_used[file], on_topic)
        best = max(files, key=ranks.__getitem__)
        chosen.append(best)
        times_used[best] += 1
    with _broken_file_needs_person(folder):
        for file in times_used:
            require_showable(file)
    return chosen


def choose_music(folder: Path, topic: str) -> Path:
    file = random.Random(topic).choice(own_music(folder))
    with _broken_file_needs_person(folder):
        require_loopable(file)
    return file


@contextmanager
def _broken_file_needs_person(folder: Path) -> Iterator[None]:
    """Keep a broken file from counting against the row that happened to get it."""
    try:
        yield
    except Invalid as broken:
        raise NeedsPerson(f"{broken} Replace it, or take it out of {folder}.") from broken


def _list_files(folder: Path, suffixes: tuple[str, ...], setting: str) -> list[Path]:
    files = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes and path.is_file())
    if not files:
        raise NeedsPerson(f"{setting} should name a folder with {', '.join(suffixes)} files. {folder} has none.")
    return files


def _key_words(text: str) -> set[str]:
    """Return the words of three letters or more, in the singular, less those that say nothing of a subject."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return {word.removesuffix("s") for word in words if word not in _FILLER_WORDS}
