"""Stock clips and photos from Pexels, and the credit that it asks for."""

import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from core.model.failures import Invalid, Transient
from creator.renderers.narrated.footage import require_showable
from creator.renderers.narrated.timeline import Size, orientation
from creator.service import ModelService, NoSuchModelOrPath, RefusedByService

log = logging.getLogger("sheetcast")
_HITS_ASKED_FOR = 30
_CLOSEST_HITS = 5
"""Further down the list, a clip of the right length is too often of the wrong subject."""
_MOST_FILES_TRIED = 3
_LONGEST_QUERY = 200
_THANKS = "Pictures from Pexels: https://www.pexels.com"


class Credit(NamedTuple):
    author: str
    page: str
    """The address of the picture's page on Pexels."""


class Pexels:
    def __init__(self, service: ModelService, size: Size) -> None:
        self._service = service
        self._size = size
        self._clips_path = "/v1/videos/search"

    def find(
        self, queries: Sequence[str], seconds: float, taken: Collection[Credit], folder: Path
    ) -> tuple[Path, Credit] | None:
        """Download a clip, or else a photo, for the first query that has one that is not yet `taken`."""
        for query in queries:
            # Photos are searched for only when their generator is read.
            for hits in (self._clips(query, seconds), self._photos(query)):
                try:
                    unused = [(link, credit) for link, credit in hits if credit not in taken]
                except (LookupError, TypeError, AttributeError) as error:
                    raise Transient(f"The answer of {self._service.host} is not a list of pictures.") from error
                for link, credit in unused[:_MOST_FILES_TRIED]:
                    if file := self._download(link, folder):
                        return file, credit
        return None

    def check(self) -> str:
        self._service.get("/v1/search", query="nature", per_page=1)
        return f"Pexels at {self._service.host}"

    def _download(self, link: str, folder: Path) -> Path | None:
        try:
            file = self._service.download(link, folder)
            require_showable(file)
        except Invalid as broken:
            log.warning("A file from Pexels is passed over. %s", broken)
            return None
        return file

    def _clips(self, query: str, seconds: float) -> Iterator[tuple[str, Credit]]:
        """Yield the link and the credit of each clip. Among the closest hits, those that are long enough come first."""
        try:
            hits = self._search(self._clips_path, "videos", query)
        except NoSuchModelOrPath:
            # Pexels is retiring this path, but a proxy that is set as `url` may know no other.
            self._clips_path = "/videos/search"
            hits = self._search(self._clips_path, "videos", query)
        hits[:_CLOSEST_HITS] = sorted(hits[:_CLOSEST_HITS], key=lambda hit: hit["duration"] < seconds)
        for hit in hits:
            if link := self._best_link(hit["video_files"]):
                yield link, _credit(hit["user"]["name"], hit["url"])

    def _best_link(self, files: list[Any]) -> str | None:
        """Choose the smallest of a clip's files that fills the frame, or else the largest."""
        width, height = self._size
        files = [file for file in files if file.get("width") and file.get("height")]
        if not files:
            return None
        files.sort(key=lambda file: file["width"])
        filling = (file for file in files if file["width"] >= width and file["height"] >= height)
        return str(next(filling, files[-1])["link"])

    def _photos(self, query: str) -> Iterator[tuple[str, Credit]]:
        """Yield the link and the credit of each photo, at a size that fills the frame with room to drift in."""
        width, height = self._size
        for hit in self._search("/v1/search", "photos", query):
            filling_width = max(width, height * hit["width"] / hit["height"])
            asked_width = min(round(1.25 * filling_width), hit["width"])
            yield f"{hit['src']['original']}?w={asked_width}", _credit(hit["photographer"], hit["url"])

    def _search(self, path: str, kind: str, query: str) -> list[Any]:
        try:
            found = self._service.get(
                path, query=query[:_LONGEST_QUERY], orientation=orientation(self._size), per_page=_HITS_ASKED_FOR
            )
        except RefusedByService:
            return []
        return list(found[kind])


def credit_texts(credits: Sequence[Credit]) -> list[str]:
    """Return the forms that the credits may go out in, from the fullest to the shortest."""
    if not credits:
        return []
    lines = dict.fromkeys(f"{credit.author}: {credit.page}" for credit in credits)
    authors = ", ".join(dict.fromkeys(credit.author for credit in credits))
    return ["\n".join([_THANKS, *lines]), f"{_THANKS}\nBy {authors}", _THANKS]


def _credit(author: str, page: str) -> Credit:
    # YouTube refuses a description with < or > in it.
    return Credit(" ".join(author.replace("<", " ").replace(">", " ").split()), page)
