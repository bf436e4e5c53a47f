"""A systemd user unit, so that keeping `run` up needs no root."""

import os
import re
import sys
from importlib.resources import files
from pathlib import Path

from core.files import replace_file
from sheetcast.guide.conversation import Conversation


def offer_unit(talk: Conversation, settings_file: Path) -> str | None:
    """Write a unit if the person wants one, and return its name. Starting it is left to them."""
    question = "Write a systemd user unit, which keeps it running after you log out?"
    if sys.platform != "linux" or not talk.confirm("systemd", question, default=False):
        return None
    settings_file = settings_file.resolve()
    template = (files("sheetcast") / "starters" / "user.service").read_text(encoding="utf-8")
    text = template.format(python=_quoted(sys.executable), settings=_quoted(str(settings_file)).replace("$", "$$"))
    units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    units.mkdir(parents=True, exist_ok=True)
    stem = "-".join(["sheetcast", *re.findall(r"[a-z0-9]+", settings_file.parent.name.casefold())])
    path, number = units / f"{stem}.service", 1
    # Another channel's folder may have the same name.
    while path.exists() and path.read_bytes() != text.encode():
        number += 1
        path = units / f"{stem}-{number}.service"
    replace_file(path, text.encode())
    talk.tell(f"Wrote {path}.")
    return path.name


def _quoted(argument: str) -> str:
    escaped = argument.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n")
    return f'"{escaped}"'
