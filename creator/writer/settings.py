"""The `[creator.writer]` table."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from core.remote.service_settings import KeyVariable, ServiceKey, ServiceUrl
from core.settings import Section


class WriterSettings(Section):
    """A chat model on a server that is compatible with OpenAI's."""

    table: ClassVar[str] = "[creator.writer]"
    end_date_notice: ClassVar[str] = ""

    kind: Literal["openai"] = "openai"
    url: ServiceUrl
    model: Annotated[str, Field(min_length=1)]
    key_env: KeyVariable = "SHEETCAST_WRITER_KEY"

    @property
    def address(self) -> str:
        return self.url

    @property
    def key(self) -> ServiceKey:
        return ServiceKey(self.key_env, lambda key: {"Authorization": f"Bearer {key}"}, required=False)
