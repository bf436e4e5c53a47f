"""What every table of the settings file has in common."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Section(BaseModel):
    """One table of the settings. A key that it doesn't know is an error, so a typo never falls back to a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_default=True)


S = TypeVar("S", bound=Section)


class Kinds(Mapping[str, type[S]]):
    """The kinds of a table, each given as `module:Class`. Only one that the settings name is imported."""

    def __init__(self, classes: Mapping[str, str]) -> None:
        self._classes = classes

    def __getitem__(self, kind: str) -> type[S]:
        found: type[S] = resolve_name(self._classes[kind])
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhd])", str(value).strip())
    if not match:
        raise ValueError('should be a duration such as "30s", "10m", "3h" or "3d"')
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def _positive(value: timedelta) -> timedelta:
    if not value:
        raise ValueError('should be longer than "0s"')
    return value


def _from_settings_folder(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError("should be a path; that user's home folder is not known") from None


Duration = Annotated[timedelta, BeforeValidator(_duration)]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
LocalPath = Annotated[Path, AfterValidator(_from_settings_folder)]
"""A path that starts at the settings file, whose folder is `folder` in the validation context."""
