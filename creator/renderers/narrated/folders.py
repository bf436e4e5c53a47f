"""The choice among the user's own pictures and music. The same topic always gets the same choice."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.model.failures import Invalid, NeedsPerson
from creator.renderers.narrated.footage import require_showable
from creator.renderers.narrated.notation import PICTURE_SUFFIXES
from creator.renderers.narrated.script import Scene
from creator.renderers.narrated.sound import require_loopable

_MUSIC_SUFFIXES = (".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".opus")
_FILLER_WORDS = frozenset(("the", "and", "with", "for", "from", "img", "photo"))


def own_pictures(folder: Path) -> list[Path]:
    return _list_files(folder, PICTURE_SUFFIXES, "`path` in [creator.narrated.pictures]")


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
    # In "Cats vs dogs", a scene that only says "they" is about whichever was named last.
    subject: set[str] = set()
    headline = ""
    for scene in scenes:
        shown, said, headed = _key_words(scene.show), _key_words(scene.say), _key_words(scene.headline)
        if scene.headline != headline:
            headline, subject = scene.headline, headed & topic_words
        subject = (shown & topic_words) or (said & topic_words) or subject
        # Of two files that match as many words, the one that matches more than the topic is the closer.
        clues = shown, shown - topic_words, said, said - topic_words, headed - topic_words, subject
        ranks = {}
        for file, words in words_of_file.items():
            on_topic = len(words & topic_words)
            ranks[file] = (*(len(words & clue) for clue in clues), on_topic > 0, -times_used[file], on_topic)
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
    """Return the words of three letters or more, as stems, less those that say nothing of a subject."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return {_stem(word) for word in words if word not in _FILLER_WORDS}


def _stem(word: str) -> str:
    """Return what an English noun's singular and plural have in common: "puppi" for puppy and puppies."""
    return re.sub(r"y$", "i", re.sub(r"(?<=\w\w\w)es$|(?<=\w\w[^s])s$|(?<=\w\w\w)e$", "", word))
