"""The `${name}` placeholders in a setting. What is put in is never read again, so a cell's text stays text."""

import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import quote

from core.model.columns import Column
from core.model.content import WORD_CELLS, MadeFrom
from core.model.failures import Invalid, NeedsPerson
from creator.pipeline import Job

ROW_NAMES = ("row_id", "topic", "title", "description", "tags", "feedback", "fields.HEADER", "written.KEY")
STEP_LINK = "steps.NAME"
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


def names_after(prefix: str, template: Any) -> list[str]:
    """Return what follows the prefix in each placeholder that has it, such as the NAME in each `${steps.NAME}`."""
    return [name.removeprefix(prefix).strip() for name in names_in(template) if name.startswith(prefix)]


def require_known(template: Any, known: Collection[str]) -> None:
    """Raise `ValueError` if a JSON value has a placeholder that is not among those known."""
    kinds = {each.partition(".")[:2] for each in known}
    for name in names_in(template):
        if name.partition(".")[:2] not in kinds:
            allowed = ", ".join("${" + each + "}" for each in known)
            raise ValueError(f"can't use ${{{name}}}, only {allowed}")


def for_url(text: str) -> str:
    # A path part of dots alone would climb to another path, however it is escaped.
    if text in (".", ".."):
        raise Invalid(f'"{text}" can\'t be put in a URL.')
    return quote(text, safe="")


def row_value(job: Job, name: str) -> str:
    """Return the text that stands for one of `ROW_NAMES` in this job."""
    content = job.content
    kind, _, wanted = (part.strip() for part in name.partition("."))
    if kind == "written":
        return job.written[wanted]
    if kind != "fields":
        values = {
            "row_id": job.row_id,
            "topic": content.topic,
            "title": content.title,
            "description": content.description,
            "tags": ", ".join(content.tags),
            "feedback": job.feedback,
        }
        return values[name]
    for header, text in content.fields.items():
        if header.strip().casefold() == wanted.casefold():
            return text
    raise NeedsPerson(f"The settings use the column `{wanted}` in ${{{name}}}, and the sheet doesn't have it.")


def cells_named(template: Any) -> MadeFrom:
    """Return the cells that the placeholders in a JSON value stand for. A filled cell replaces a written word."""
    names = {*names_in(template), *names_after("written.", template)}
    # A blank title is the topic, so the topic counts whether or not a template names it.
    columns = (Column.TOPIC, *(column for column in WORD_CELLS if column in names))
    return MadeFrom(columns, tuple(names_after("fields.", template)))


def require_written(template: Any, write: Collection[str]) -> None:
    """Raise `ValueError` if a JSON value names a written word that `[creator.write]` doesn't ask for."""
    for key in names_after("written.", template):
        if key not in write:
            raise ValueError(f"${{written.{key}}} needs a line for `{key}` in [creator.write]")
