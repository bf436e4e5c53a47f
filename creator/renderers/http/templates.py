"""The `${name}` placeholders in a setting. What is put in is never read again, so a cell's text stays text."""

import re
from collections.abc import Callable, Collection
from typing import Any

from core.model.failures import NeedsPerson
from creator.pipeline import Job

ROW_NAMES = ("row_id", "topic", "title", "description", "tags", "feedback", "fields.HEADER")
# This is not {{name}}, which several render services use in their own templates.
_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")


def fill(template: Any, value_of: Callable[[str], str]) -> Any:
    """Fill every text in a JSON value, except the keys of its tables."""
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda match: value_of(match[1]), template)
    if isinstance(template, dict):
        return {key: fill(value, value_of) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, value_of) for value in template]
    return template


def names_in(template: Any) -> list[str]:
    """Return the name of each placeholder in a JSON value, once and in order."""
    names = []

    def note(name: str) -> str:
        names.append(name)
        return ""

    fill(template, note)
    return list(dict.fromkeys(names))


def require_known(template: Any, known: Collection[str]) -> None:
    """Raise `ValueError` if a JSON value has a placeholder that is not among those known."""
    for name in names_in(template):
        kind = "fields.HEADER" if name.startswith("fields.") else name
        if kind not in known:
            allowed = ", ".join("${" + each + "}" for each in known)
            raise ValueError(f"can't use ${{{name}}}, only {allowed}")


def row_value(job: Job, name: str) -> str:
    """Return the text that stands for one of `ROW_NAMES` in this job."""
    content = job.content
    if not name.startswith("fields."):
        values = {
            "row_id": job.row_id,
            "topic": content.topic,
            "title": content.title,
            "description": content.description,
            "tags": ", ".join(content.tags),
            "feedback": job.feedback,
        }
        return values[name]
    wanted = name.removeprefix("fields.").strip()
    for header, text in content.fields.items():
        if header.strip().casefold() == wanted.casefold():
            return text
    raise NeedsPerson(f"[creator.http] uses the column `{wanted}`, which the sheet doesn't have.")
