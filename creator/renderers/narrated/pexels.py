"""Stock clips and photos from Pexels, and the credit that it asks for."""

import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from core.model.failures import Invalid, Transient
from creator.renderers.narrated.footage import showable
from creator.renderers.narrated.service import NarrationService, RefusedByService
from creator.renderers.narrated.timeline import Size

log = logging.getLogger("sheetcast")
_HITS = 30
_CLOSEST_HITS = 5
"""Further down the list, a clip of the right length is too often of the wrong subject."""
_TRIED_FILES = 3
_LONGEST_QUERY = 200
_THANKS = "Pictures from Pexels: https://www.pexels.com"


class Credit(NamedTuple):
    author: str
    page: str


class Pexels:
    def __init__(self, service: NarrationService, size: Size) -> None:
        self._service, self._size = service, size
        self._orientation = "square" if size[0] == size[1] else "portrait" if size[0] < size[1] else "landscape"

    def find(
        self, queries: Sequence[str], seconds: float, taken: Collection[Credit], folder: Path
    ) -> tuple[Path, Credit] | None:
        """A clip if there is one, else a photo, for the first query that has either. None is used twice."""
        for query in queries:
            for hits in (self._clips(query, seconds), self._photos(query)):
                try:
                    fresh = [(link, credit) for link, credit in hits if credit not in taken]
                except (LookupError, TypeError, AttributeError) as error:
                    raise Transient(f"The answer of {self._service.host} is not a list of pictures.") from error
                for link, credit in fresh[:_TRIED_FILES]:
                    try:
                        return showable(self._service.download(link, folder)), credit
                    except Invalid as broken:
                        log.warning("A file from Pexels is passed over. %s", broken)
        return None

    def check(self) -> str:
        self._service.get("/v1/search", query="nature", per_page=1)
        return f"Pexels at {self._service.host}"

    def _clips(self, query: str, seconds: float) -> Iterator[tuple[str, Credit]]:
        hits = self._search("/videos/search", "videos", query)
        hits[:_CLOSEST_HITS] = sorted(hits[:_CLOSEST_HITS], key=lambda hit: hit["duration"] < seconds)
        for hit in hits:
            if files := [file for file in hit["video_files"] if file.get("width") and file.get("height")]:
                files.sort(key=lambda file: file["width"])
                filling = (file for file in files if file["width"] >= self._size[0] and file["height"] >= self._size[1])
                yield next(filling, files[-1])["link"], _credit(hit["user"]["name"], hit["url"])

    def _photos(self, query: str) -> Iterator[tuple[str, Credit]]:
        for hit in self._search("/v1/search", "photos", query):
            # With room to drift in.
            width = round(1.25 * max(self._size[0], self._size[1] * hit["width"] / hit["height"]))
            yield f"{hit['src']['original']}?w={min(width, hit['width'])}", _credit(hit["photographer"], hit["url"])

    def _search(self, path: str, kind: str, query: str) -> list[Any]:
        try:
            found = self._service.get(path, query=query[:_LONGEST_QUERY], orientation=self._orientation, per_page=_HITS)
        except RefusedByService:
            return []
        return list(found[kind])


def credit_texts(credits: Sequence[Credit]) -> list[str]:
    """From the fullest to the shortest, for a lane with little room."""
    if not credits:
        return []
    lines = dict.fromkeys(f"{credit.author}: {credit.page}" for credit in credits)
    authors = ", ".join(dict.fromkeys(credit.author for credit in credits))
    return ["\n".join([_THANKS, *lines]), f"{_THANKS}\nBy {authors}", _THANKS]


def _credit(author: str, page: str) -> Credit:
    return Credit(" ".join(author.replace("<", " ").replace(">", " ").split()), page)
