"""The keys that describe one job at a render service."""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import Annotated, Any, ClassVar, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from core.remote.service_settings import KeyVariable, ServiceKey, ServiceUrl, require_safe_for_a_key
from core.settings import PositiveDuration, Section
from creator.renderers.http.presets import with_preset
from creator.renderers.http.templates import ROW_NAMES, fill, for_url, require_known


def _check_expression(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except jmespath.exceptions.JMESPathError as error:
        raise ValueError("should be a JMESPath expression, such as data.id or status == 'done'") from error
    return text


def _check_path(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError('should be a path below `url`, starting with "/"')
    return text


Expression = Annotated[str, AfterValidator(_check_expression)]
ServicePath = Annotated[str, AfterValidator(_check_path)]


class JobRequest(NamedTuple):
    """The POST that starts a job."""

    path: str
    body: Any


class JobServiceSettings(Section):
    """A render service's address and calls. docs/render-services.md explains each key."""

    placeholders: ClassVar[Collection[str]] = ROW_NAMES
    """The names that `start` and `body` may use."""

    preset: str | None = None
    url: ServiceUrl
    key_env: KeyVariable = "SHEETCAST_RENDER_KEY"
    headers: dict[str, str] = Field(default_factory=dict)
    start: ServicePath
    body: dict[str, JsonValue]
    status: Expression | None = None
    id: Expression | None = None
    """With none, the start is answered with the result."""
    poll: ServicePath | None = None
    poll_every: PositiveDuration = timedelta(seconds=5)
    done: Expression | None = None
    failed: Expression | None = None
    error: Expression | None = None
    percent: Expression | None = None
    result: ServicePath | None = None
    file: Expression

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def key(self) -> ServiceKey | None:
        """The service's key, or None if no header asks for one."""
        if not any("${key}" in value for value in self.headers.values()):
            return None
        # The variable may hold a whole header, such as "Basic abc", so a space is allowed.
        return ServiceKey(self.key_env, lambda key: fill(self.headers, lambda name: key), pattern="[ -~]+")

    @property
    def key_goes_to(self) -> str:
        return self.host if self.key else ""

    @property
    def templates(self) -> list[Any]:
        """The settings that a row's cells are put into."""
        return [self.start, self.body]

    def request(self, value_of: Callable[[str], str]) -> JobRequest:
        """Return the start, with a value in the place of each `${name}`."""
        return JobRequest(fill(self.start, lambda name: for_url(value_of(name))), fill(self.body, value_of))

    def check(self) -> str:
        """Say where the service is, for `doctor`. Raise `NeedsPerson` if its key is not set."""
        if not self.key:
            return f"http, at {self.url}"
        self.key.read(self.host)
        return f"http, at {self.url}, and its key is set"

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        completed = with_preset(table)
        if {"poll", "done"} & completed.keys() and "id" not in completed:
            raise ValueError("`poll` and `done` need `id`, which says where the answer to the start has the job's id")
        return completed | {"id": None} if completed.get("id") == "" else completed

    @field_validator("headers", "start", "body", "poll", "result")
    @classmethod
    def _check_placeholders(cls, template: Any, info: ValidationInfo) -> Any:
        allowed = {"headers": ["key"], "poll": ["id"], "result": ["id"]}
        require_known(template, allowed.get(str(info.field_name), cls.placeholders))
        return template

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.id:
            if missing := [f"`{name}`" for name in ("poll", "done", "failed") if not getattr(self, name)]:
                raise ValueError(f"needs {' and '.join(missing)} to follow the job whose `id` it finds")
            if "${id}" not in str(self.poll):
                raise ValueError("`poll` should contain ${id}, where the job's id goes")
        if self.key:
            require_safe_for_a_key(self.url)
        return self
