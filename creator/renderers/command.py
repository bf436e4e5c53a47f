"""The `command` renderer, which runs the user's own program. docs/programs.md has the protocol."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from core.adapters import AdapterContext
from core.model.content import Content, MadeFrom, split_list
from core.model.failures import Invalid, Misconfigured, Transient
from core.process import run_program
from creator.renderers.base import CreatorSettings, Job, Output, Renderer, RendererCheck

# JSON can spell a NUL or half a surrogate pair, which no database or platform takes.
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class CommandRendererSettings(CreatorSettings):
    renderer: Literal["command"]
    command: list[str] = Field(min_length=1, description='a list such as ["python", "script.py"]')
    pass_env: tuple[str, ...] = ()
    reads: tuple[str, ...] | None = None

    def open(self, context: AdapterContext) -> Renderer:
        return CommandRenderer(self, context)

    def made_from(self) -> MadeFrom:
        return MadeFrom(headers=self.reads)

    def takes_feedback(self, content: Content) -> bool:
        return True

    def secret_names(self) -> frozenset[str]:
        return super().secret_names() | set(self.pass_env)

    def checks(self, context: AdapterContext) -> Iterator[RendererCheck]:
        def find_program() -> str:
            program = self.command[0]
            if not shutil.which(context.folder / program if "/" in program else program):
                raise Misconfigured(f"The program {program!r} is not found. Check [creator] command.")
            return self.renderer

        yield "renderer", find_program


class CommandRenderer:
    def __init__(self, settings: CommandRendererSettings, context: AdapterContext) -> None:
        self._settings = settings
        self._context = context

    def render(self, job: Job) -> Output:
        answer = self._run(job)
        return Output(
            file=self._named_path(answer, "file") or _require_written(job.output),
            title=_text(answer.get("title"), "title"),
            description=_text(answer.get("description"), "description"),
            tags=_tags(answer.get("tags")),
            thumbnail=self._named_path(answer, "thumbnail"),
            subtitles=self._named_path(answer, "subtitles"),
        )

    def _run(self, job: Job) -> dict[str, Any]:
        """Run the program, and return the JSON object that it printed last, or an empty one."""
        settings, context = self._settings, self._context
        request = {
            "row_id": job.row_id,
            "topic": job.content.topic,
            "fields": dict(job.content.fields),
            "feedback": job.feedback,
            "output": str(job.output.absolute()),
        }
        if job.written:
            request["written"] = dict(job.written)
        finished = run_program(
            settings.command,
            request,
            cwd=context.folder,
            timeout=settings.timeout,
            hidden_env=context.hidden_env,
            pass_env=settings.pass_env,
        )
        if finished.code == 0:
            return finished.answer() or {}
        raise Transient(f"The render program failed ({finished.complaint()})")

    def _named_path(self, answer: dict[str, Any], key: str) -> Path | None:
        """Return the existing path that the answer has under that key, or None if it names none."""
        name = _text(answer.get(key), key)
        if not name:
            return None
        path = self._context.folder / name
        try:
            found = path.is_file() or (key == "file" and path.is_dir())
        except OSError:
            found = False
        if not found:
            raise Transient(f"The render program gave {name[:200]} as its `{key}`, but there is no such file.")
        return path


def _require_written(output: Path) -> Path:
    if not output.exists():
        raise Transient("The render program exited 0, but wrote nothing at `output` and named no other `file`.")
    return output


def _text(value: object, key: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str) or _NOT_TEXT.search(value):
        raise Invalid(f"The render program's `{key}` should be text, not {json.dumps(value)[:80]}.")
    return value.strip()


def _tags(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return split_list(",".join(_text(item, "tags") for item in items))
