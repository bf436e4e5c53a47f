"""The tables `[creator.writer]` and `[creator.write]`."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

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


def _check_key(key: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]{0,39}", key):
        raise ValueError("should be a name in small letters, digits and _, such as title or clip_prompt")
    return key


def _check_instruction(instruction: str) -> str:
    if not instruction.strip():
        raise ValueError('should say what to write, such as "Under 70 characters, no clickbait"')
    return instruction.strip()


WantedWords = dict[Annotated[str, AfterValidator(_check_key)], Annotated[str, AfterValidator(_check_instruction)]]
"""The instruction for each text that the writer is to give, by the text's name."""
