"""Fonts and text layout, for the renderers that draw words."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from core.settings import LocalPath


def _exists(font: Path) -> Path:
    if not font.is_file():
        raise ValueError(f"should be the path of a .ttf, .otf or .ttc file, and there is none at {font}")
    return font


FontFile = Annotated[LocalPath, AfterValidator(_exists)]
