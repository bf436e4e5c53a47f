"""The tables `[creator.writer]` and `[creator.write]`."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator

from core.remote.service_settings import KeyVariable
from creator.service_settings import KeysOfKind, ModelServiceSettings


class WriterSettings(ModelServiceSettings):
    """A chat model on a server that is compatible with OpenAI's."""

    table = "[creator.writer]"
    keys_by_kind: ClassVar = {"openai": KeysOfKind(required=("url", "model"), optional=("key_env",))}

    kind: Literal["openai"] = "openai"
    key_env: KeyVariable = "SHEETCAST_WRITER_KEY"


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
