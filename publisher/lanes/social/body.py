"""A video as the body of a request, which holds little of it in memory."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.model.content import Progress


class Body:
    """A request's body, read from disk as it is sent. `progress` may raise, to break it off."""

    def __init__(self, source: Any, size: int, content_type: str, progress: Progress) -> None:
        self._source, self._size, self._progress, self._read = source, size, progress, 0
        self.headers = {"Content-Type": content_type}

    def __len__(self) -> int:
        return self._size

    def read(self, size: int = -1) -> bytes:
        block: bytes = self._source.read(size)
        if block:
            self._progress(self._read + len(block), self._size)
            self._read += len(block)
        return block

    @property
    def is_sent(self) -> bool:
        return self._read >= self._size


@contextmanager
def video_body(file: Path, progress: Progress, field: str = "", form: Mapping[str, Any] = {}) -> Iterator[Body]:
    """The file's bytes; with `field`, a multipart form that has them under that name."""
    from requests_toolbelt import MultipartEncoder

    with file.open("rb") as video:
        if field:
            encoder = MultipartEncoder([*_form_pairs(form), (field, ("video.mp4", video, "video/mp4"))])
            yield Body(encoder, encoder.len, encoder.content_type, progress)
        else:
            yield Body(video, file.stat().st_size, "video/mp4", progress)


def _form_pairs(form: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in form.items():
        for each in value if name.endswith("[]") and isinstance(value, list) else [value]:
            yield name, each if isinstance(each, str) else json.dumps(each)
