"""The `[sheet]` table of the settings."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from core.model.columns import OURS, Column, Status
from core.model.text import plain_header, plain_word
from core.settings import Duration, LocalPath, Section

ID_IN_ADDRESS = re.compile(r"/spreadsheets/(?:u/\d+/)?d/([\w-]{2,})")
_Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_Spellings = Annotated[_Texts, Field(min_length=1)]
_Status = Literal["unused", "claimed", "used", "failed", "redo", "keep", "update"]


class SheetSettings(Section):
    spreadsheet: str | None = None
    file: LocalPath | None = None
    tab: str = "Topics"
    credentials: LocalPath | None = None
    encoding: str = "utf-8"
    columns: dict[Column, str] = Field(default_factory=dict)
    ignore: _Texts = Field(default_factory=list)
    words: dict[_Status, _Spellings] = Field(default_factory=dict)
    lane_words: dict[str, _Spellings] = Field(default_factory=dict)
    allow_repeats: bool = False
    settle: Duration = timedelta(minutes=2)

    @field_validator("spreadsheet")
    @classmethod
    def _id_from_link(cls, text: str | None) -> str | None:
        if text is None:
            return None
        match = ID_IN_ADDRESS.search(text) or re.fullmatch(r"([\w-]+)", text.strip())
        if not match:
            raise ValueError("should be the sheet's address from the browser, or the id in it after /d/")
        return match[1]

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError('should name a text encoding, such as "utf-8" or "cp1252"') from None
        return name

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if (self.spreadsheet is None) == (self.file is None):
            raise ValueError('needs either spreadsheet = "ID or URL" or file = "topics.csv"')
        self._check_columns()
        self._check_ignore()
        self._check_words()
        return self

    def _check_columns(self) -> None:
        if Column.WRITE_TOKEN in self.columns:
            raise ValueError("can't rename the column sheetcast")
        theirs = [plain_header(header) for header in self.columns.values()]
        if len(set(theirs)) < len(theirs) or "" in theirs:
            raise ValueError("columns should give each of ours a different header of yours")
        for column in OURS:
            if column not in self.columns and column in theirs:
                raise ValueError(f"columns gives the header {column.value!r} another use, so {column} needs one too")

    def _check_ignore(self) -> None:
        theirs = [plain_header(header) for header in self.columns.values()]
        needed = [column for column in (Column.TOPIC, *OURS) if column not in self.columns]
        for header in self.ignore:
            if plain_header(header) in (*theirs, *needed):
                raise ValueError(
                    f"ignore lists {header!r}, which is in use: give that column another header in columns"
                )

    def _check_words(self) -> None:
        meanings = {"": "unused"}
        for ours, spellings in self.words.items():
            for spelling in map(plain_word, spellings):
                if meanings.setdefault(spelling, ours) != ours:
                    raise ValueError(f"words gives {spelling!r} two meanings: {meanings[spelling]} and {ours}")
        for word in Status:
            if word not in self.words and meanings.get(word, word) != word:
                raise ValueError(f"words uses {word.value!r} for {meanings[word]}, so it needs a word for {word} too")
