"""What every table of the settings file has in common."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Section(BaseModel):
    """One table. A key that it doesn't know is an error, so a typo never falls back to a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_default=True)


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


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError("should be a path; that user's home folder is not known") from None


Duration = Annotated[timedelta, BeforeValidator(_duration)]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
LocalPath = Annotated[Path, AfterValidator(_beside_settings)]
"""A path that starts at the settings file, whose folder is `folder` in the validation context."""
