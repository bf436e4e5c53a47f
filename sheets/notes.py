"""The words of the notes that editors read. Each says what to do next."""

from collections.abc import Sequence

from core.model.columns import Word
from core.model.records import Intent, Topic
from core.model.states import IntentState
from sheets.columns import Words
from sheets.rows import Row

_LONGEST_REASON = 400


class Notes:
    def __init__(self, words: Words) -> None:
        self._redo, self._keep, self._used = (words.spelling(word) for word in (Word.REDO, Word.KEEP, Word.USED))
        self._unused = words.spelling(Word.UNUSED) or Word.UNUSED
        self.changed = (
            f"The topic or file changed after the render. Type {self._redo} to render it again, "
            f"or {self._keep} to release the render as it is."
        )
        self.has_link = f"Counted as {self._used}, because url has a link. To publish it, clear url and status."
        self.already_out = (
            "This row has already gone out. To publish it again, change it and clear row_id, url and status."
        )
        self.nothing_to_keep = f"There is no render to keep. Type {self._unused} to make one."
        self.redo_waits = f"It may be on its way out, so {self._redo} waits until that is settled."

    def repeated_id(self, rows: Sequence[Row]) -> str:
        *others, last = (str(row.at + 1) for row in rows[:6])
        return (
            f"Rows {', '.join(others)} and {last} have the same row_id. "
            "In the copy, clear row_id, status and url; it then goes ahead as a new topic."
        )

    def reused_id(self, topic: Topic, *, out: bool) -> str:
        again = "" if out else f", or type {self._redo} to replace that topic"
        return f"This row_id was taken for {topic.topic[:60]!r}. Clear row_id and url to make this a new topic{again}."

    def identical(self, other: str) -> str:
        return f"This row is the same as {other}, so it would go out twice. Change a cell, or delete the row."

    def unclear_url(self, text: str) -> str:
        return (
            f"The url cell says {text[:40]!r}. Clear it to publish this topic, or type {self._used} if it has gone out."
        )

    def copied_link(self, original: Row) -> str:
        return (
            f"The url cell has the link of {original.topic[:60]!r}. "
            f"Clear it to publish this topic, or type {self._used} if it has gone out."
        )

    def lost_its_id(self, taken: str) -> str:
        return (
            f"This row is the same as the topic taken as {taken}, whose row is gone. "
            f"If it is that topic, put {taken} in row_id. If it is a new one, change a cell."
        )

    def render_failed(self, topic: Topic) -> str:
        return f"The render failed, and will be tried again. {topic.reason[-_LONGEST_REASON:]}"

    def failed(self, topic: Topic, intents: Sequence[Intent]) -> str:
        if not intents:
            reason = topic.reason[-_LONGEST_REASON:]
            return f"The render failed three times. Mend the cause, then type {self._redo}. {reason}"
        return " ".join(filter(None, (self.on_lane(intent, len(intents)) for intent in intents)))

    def on_lane(self, intent: Intent, lanes: int, obstacle: str = "") -> str:
        reason = intent.reason[:_LONGEST_REASON]
        if intent.state is IntentState.FAILED:
            text = f"{reason} Type {self._redo} to render and send it anew, or {self._keep} to try it again as it is."
        elif intent.state is IntentState.DROPPED:
            text = f"It was dropped. Type {self._redo} to start again."
        else:
            text = (obstacle or reason) if intent.is_open else ""
        return f"{intent.lane}: {text}" if text and lanes > 1 else text
