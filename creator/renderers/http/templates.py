"""`${name}` in a setting. What is put in is never read again, so a cell's text stays text."""

import re
from collections.abc import Callable, Collection
from typing import Any

from core.model.failures import NeedsPerson
from creator.pipeline import Job

ROW_NAMES = ("row_id", "topic", "title", "description", "tags", "feedback", "fields.HEADER")
# Not {{name}}, which several render services use in their own templates.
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
    names: dict[str, str] = {}
    fill(template, lambda name: names.setdefault(name, ""))
    return list(names)


def require_known(template: Any, known: Collection[str]) -> None:
    for name in names_in(template):
        if ("fields.HEADER" if name.startswith("fields.") else name) not in known:
            raise ValueError(f"can't use ${{{name}}}, only " + ", ".join(f"${{{each}}}" for each in known))


def row_value(job: Job, name: str) -> str:
    content = job.content
    if not name.startswith("fields."):
        own = {"topic": content.topic, "title": content.title, "description": content.description}
        return (own | {"row_id": job.row_id, "feedback": job.feedback, "tags": ", ".join(content.tags)})[name]
    wanted = name.removeprefix("fields.").strip()
    for header, text in content.fields.items():
        if header.strip().casefold() == wanted.casefold():
            return text
    raise NeedsPerson(f"[creator.http] uses the column `{wanted}`, which the sheet doesn't have.")
