"""`[[creator.http.steps]]`: jobs in order, each of which may be given the links of earlier ones."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from core.settings import Section
from creator.renderers.http.presets import PRESETS, with_preset
from creator.renderers.http.settings import JobServiceSettings
from creator.renderers.http.templates import ROW_NAMES, STEP_LINK, names_after, names_in


class StepSettings(JobServiceSettings):
    placeholders = (*ROW_NAMES, STEP_LINK)

    @property
    def needs(self) -> list[str]:
        """The names of the steps whose links this one is given."""
        return names_after("steps.", self.templates)


class ChainSettings(Section):
    """A `[creator.http]` table that has `steps`. Its other keys are dealt out to the steps that inherit them."""

    steps: dict[str, StepSettings]

    @property
    def templates(self) -> list[Any]:
        return [step.templates for step in self.steps.values()]

    @model_validator(mode="before")
    @classmethod
    def _complete_steps(cls, table: Mapping[str, Any]) -> dict[str, Any]:
        shared, listed = {key: value for key, value in table.items() if key != "steps"}, table["steps"]
        if unknown := shared.keys() - StepSettings.model_fields.keys():
            raise ValueError(f"`{min(unknown)}` is not a setting. There are: {', '.join(StepSettings.model_fields)}")
        if not (isinstance(listed, list) and listed and all(isinstance(step, dict) for step in listed)):
            raise ValueError("`steps` should list the jobs in order, each under a line [[creator.http.steps]]")
        steps = {}
        for step in listed:
            own = dict(step)
            name = own.pop("name", None)
            if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,40}", name) or name in steps:
                raise ValueError('each of the `steps` needs a `name` of its own, in one word, such as "picture"')
            steps[name] = (
                _at_its_own_service(name, shared, own)
                if {"preset", "url"} & own.keys()
                else _at_the_tables_service(name, shared, own)
            )
        return {"steps": steps}

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        earlier: list[str] = []
        for name, step in self.steps.items():
            for needed in step.needs:
                if needed not in earlier:
                    raise ValueError(f"the step {name} uses ${{steps.{needed}}}, and no earlier step has that name")
            earlier.append(name)
        return self


def _at_the_tables_service(name: str, shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Return a step with all that it inherits. Its `body` replaces the table's, the part from a preset included."""
    step = {**shared, **own}
    if all(isinstance(table.get("headers"), dict) for table in (shared, own)):
        step["headers"] = shared["headers"] | own["headers"]
    if "body" not in own:
        return step
    try:
        return with_preset(step) | {"preset": None, "body": own["body"]}
    except ValueError as wrong:
        raise ValueError(f"in the step {name}, {wrong}") from None


def _at_its_own_service(name: str, shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Return a step that has its own `preset` or `url`. The table's key goes to the table's address and no other."""
    is_same_address = _address(own) == _address(shared)
    inherited = ("poll_every", "key_env") if is_same_address else ("poll_every",)
    sends_a_key = "key" in names_in([_preset(own).get("headers"), own.get("headers")])
    if sends_a_key and not is_same_address and "key_env" not in own:
        raise ValueError(f"the step {name} is at an address of its own, so it needs a `key_env` that holds its key")
    return {key: shared[key] for key in inherited if key in shared} | dict(own)


def _preset(table: Mapping[str, Any]) -> Mapping[str, Any]:
    return PRESETS.get(str(table.get("preset")), {})


def _address(table: Mapping[str, Any]) -> str:
    return str(table.get("url") or _preset(table).get("url", "")).rstrip("/")
