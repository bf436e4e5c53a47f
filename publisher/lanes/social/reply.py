"""Reading a service's JSON, in which anything may be missing or of another type."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

_KEPT_AS_EVIDENCE = 2000


@dataclass(frozen=True)
class Reply:
    value: object = None

    def __getitem__(self, name: str) -> "Reply":
        return Reply(self.value.get(name) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Reply"]:
        return map(Reply, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    def where(self, name: str, text: str) -> "Reply":
        """The first item of a list with this in that field."""
        return next((item for item in self if item[name].text == text), Reply())

    @property
    def text(self) -> str:
        return str(self.value) if type(self.value) in (str, int) else ""

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self]

    @property
    def count(self) -> int | None:
        return int(self.text) if self.text.isdecimal() else None

    @property
    def link(self) -> str:
        """Blank where a sentence stands in a link's place."""
        return self.text if self.text.startswith("https://") and len(self.text.split()) == 1 else ""

    @property
    def raw(self) -> str:
        return "" if self.value is None else json.dumps(self.value, ensure_ascii=False)[:_KEPT_AS_EVIDENCE]
