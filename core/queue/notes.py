"""What editors read in a row's note, in their sheet's own headers and status words. Each says what to do next."""

from collections.abc import Sequence

from core.model.columns import Column, Names, Word
from core.model.memory import Doubt, Remembered
from core.model.problem import Code, Problem
from core.model.records import Intent, Topic
from core.model.states import IntentState
from core.queue.sources import headers_of
from core.queue.verdict import Verdict
from core.wording.common import listed, quoted, said_once

_LONGEST_REASON = 400
_WHY = {
    Doubt.FILLED_DOWN: "This row was held back, and was changed along with rows that have gone out.",
    Doubt.MOVED: "This topic was in another row, held back or with other cells. Was only part of the sheet sorted?",
    Doubt.COLUMN_LOST: "A column for approval, privacy, time, series, lanes or file was removed or renamed. "
    "If that was a slip, put it back. Otherwise this row would go out without it.",
}


class Notes:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._id, self._status, self._url = (names[column] for column in (Column.ROW_ID, Column.STATUS, Column.URL))
        self._redo, self._keep, self._used, self._unused, self._hold = (
            names[word] for word in (Word.REDO, Word.KEEP, Word.USED, Word.UNUSED, Word.HOLD)
        )
        self._ours = f"its {self._id}, {self._status} and {self._url} cells"
        self._here = f"in its {self._status} cell"
        how = f"Tick {names[Column.APPROVED]}" if Column.APPROVED in names.headers else "Press Approve in Telegram"
        self.approval = Problem(None, f"Waiting for approval. {how} to let it go out.", Code.APPROVAL)
        self.has_link = Problem(
            None, f"Counted as {self._used}, because its {self._url} cell has the link of a post.", Code.WAIT
        )
        self.already_out = Problem(
            None, f"This row has already gone out. To publish it again, change it and clear {self._ours}.", Code.WAIT
        )
        self.nothing_to_keep = Problem(
            None, f"There is no render to keep. Type {self._unused} {self._here} to make one."
        )
        self.nothing_to_update = Problem(
            None,
            "sheetcast has no record of this video, so it changed nothing. Edit it on the platform, or have an "
            f"operator run `sheetcast adopt` and then type {names[Word.UPDATE]} again.",
            Code.WAIT,
        )
        self.redo_waits = Problem(
            None, f"It may be on its way out, so {self._redo} waits until the platform has answered.", Code.WAIT
        )
        self.needs_render = Problem(None, "Waiting for a new render.", Code.WAIT)
        self.time_passed = Problem(
            Column.PUBLISH_AT, "names a time that has passed. Give a new time, or clear it for the next slot."
        )
        self.private_and_dated = Problem(
            Column.PRIVACY,
            f"says private, and the {names[Column.PUBLISH_AT]} cell has a time. To make it public at that time, change "
            f"{names[Column.PRIVACY]} to public. To send it then and leave it private, type {self._keep} "
            f"{self._here}.",
        )

    def of(self, verdict: Verdict) -> str:
        """The whole note."""
        if verdict.problem and verdict.problem.code is not Code.STOPPED:
            return verdict.problem.worded(self._names)
        if verdict.problem:
            return ""
        texts = {i.lane: self._on_lane(i, i.destination in verdict.lanes) for i in verdict.intents}
        for destination, problem in verdict.lane_problems.items():
            lane, intent = verdict.lanes.get(destination), verdict.intent_on(destination)
            # Nobody can approve what is not yet rendered.
            if problem.code is not Code.STOPPED and (verdict.is_rendered or problem.code is not Code.APPROVAL):
                texts[lane.name if lane else intent.lane if intent else destination] = problem.worded(self._names)
        texts |= {lane.name: "" for lane in verdict.lanes.values() if lane.name not in texts}
        if len(set(texts.values())) == 1:
            return texts.popitem()[1]
        return " ".join(f"{lanes}: {text}" for lanes, text in said_once(texts.items()))

    def _on_lane(self, intent: Intent, wanted: bool) -> str:
        reason = intent.reason[:_LONGEST_REASON]
        if intent.state is IntentState.FAILED:
            again = f"Type {self._redo} {self._here} to render and send it anew, or {self._keep} to try it as it is."
            return f"{reason} {again}"
        if intent.state is IntentState.DROPPED:
            return f"Someone gave it up. Type {self._redo} {self._here} to start again."
        return reason if intent.is_open and (wanted or intent.in_flight) else ""

    def filled_lane_url(self, header: str, lane: str) -> Problem:
        return Problem(
            None,
            f"{header} is filled in, so this may be out on {lane} already. To post it there, clear that cell. "
            f"If it is out, leave {lane} out of {self._names[Column.LANES]}; or type {self._used} to end it.",
        )

    def stopped(self, status: str) -> Problem:
        return Problem(None, f"Its {self._status} cell says {quoted(status)}.", Code.STOPPED)

    def not_ours(self, status: str) -> Problem:
        text = f"says {quoted(status)}, which sheetcast didn't write. To publish it, type {self._unused}."
        return Problem(Column.STATUS, text, Code.WAIT)

    def changed(self, cells: list[Column | str], topic: Topic) -> Problem:
        was = f" It was made for {quoted(topic.topic)}." if Column.TOPIC in cells else ""
        own = not all(isinstance(cell, Column) for cell in cells)
        reads = " If videos don't use that column, an operator can leave it out of `reads` in the settings." * own
        return Problem(
            None,
            f"{listed(headers_of(cells, self._names)[:5])} changed after the render.{was} "
            f"Type {self._redo} {self._here} to render it again, or {self._keep} to release the video as it is.{reads}",
        )

    def edited(self, cells: Sequence[Column], intent: Intent) -> Problem:
        """It follows what the last update left undone."""
        reason = intent.reason[:_LONGEST_REASON]
        if not cells:
            return Problem(None, reason, Code.WAIT)
        headers, update = listed([self._names[cell] for cell in cells]), self._names[Word.UPDATE]
        text = f"{headers} changed after it went out. Type {update} {self._here} to apply that."
        return Problem(None, f"{reason} {text}".lstrip(), Code.EDITED)

    def update_of_another_topic(self, topic: Topic) -> Problem:
        return Problem(
            Column.ROW_ID,
            f"belongs to the video {quoted(topic.topic)}, so nothing was changed. If this row is that video, type "
            f"{self._keep}, and then {self._names[Word.UPDATE]} again. If it is a new topic, clear {self._ours}.",
        )

    def update_of_another_link(self, intent: Intent) -> Problem:
        return Problem(
            Column.URL,
            f"has another video's link than this {self._id} went out as ({intent.url or intent.lane}), so nothing was "
            f"changed. Put the row's own {self._id} or link back, or type {self._used}.",
        )

    def updating(self, intent: Intent) -> Problem:
        trouble = intent.reason[:_LONGEST_REASON] if intent.setbacks else ""
        return Problem(None, trouble or "The changes are being sent.", Code.EDITED)

    def no_lane_to_update(self, intent: Intent) -> Problem:
        return Problem(None, f"{intent.lane} is no longer in the settings, so change it there by hand.", Code.WAIT)

    def doubted(self, past: Remembered, *, marked_used: bool) -> Problem:
        """A row that would be published is asked about. One that only reads wrongly is remarked on."""
        if past.doubt is Doubt.TYPED_OVER:
            return Problem(
                None,
                f"This row was {self._used} for {quoted(past.topic)}. If this is a new topic, it has not gone out: "
                f"clear {self._ours} to publish it. If it is the same video in other words, type {self._keep} "
                f"{self._here}.",
            )
        if past.doubt is Doubt.BORROWED_LINK:
            clear = f"{self._status} and {self._url}" if marked_used else "it"
            return Problem(
                Column.URL,
                f"has the link of another topic. Clear {clear} to publish this one, "
                f"or type {self._keep if marked_used else self._used} {self._here} if it has gone out.",
            )
        if past.doubt is Doubt.BLANKED:
            why = f"Its {self._status} was cleared along with others, and it was not waiting before."
            return self._question(why, self._unused, self._hold)
        if past.doubt is Doubt.RESTORED:
            why = "This row seems to be from an older version of the sheet. It may be out, held or changed since."
            return self._question(why, self._redo, f"{self._used} or {self._hold}")
        return self._question(_WHY[past.doubt], self._redo, self._hold) if past.doubt in _WHY else self.was_used()

    def was_used(self, other: str = "") -> Problem:
        why = f"This row is the same as {other}, which is {self._used}." if other else f"This row was {self._used}."
        return self._question(f"{why} It may have gone out already.", self._redo, self._used)

    def _question(self, why: str, yes: str, no: str) -> Problem:
        return Problem(None, f"{why} To publish it, type {yes} {self._here}. If not, type {no}.", Code.CONFIRM)

    def repeated_id(self, numbers: Sequence[int]) -> Problem:
        return Problem(
            None,
            f"Rows {listed(numbers[:6])} have the same {self._id}. "
            f"In the copy, clear {self._ours}; it then goes ahead as a new topic.",
        )

    def reused_id(self, topic: Topic, *, out: bool) -> Problem:
        again = "" if out else f", or type {self._redo} {self._here} to replace that topic"
        return Problem(
            Column.ROW_ID,
            f"belongs to another topic, {quoted(topic.topic)}. Clear {self._ours} to make this a new topic{again}.",
        )

    def partly_out(self, topic: Topic, lanes: Sequence[str]) -> Problem:
        keep = f", or type {self._keep} {self._here}" if topic.render else ""
        return Problem(
            Column.TOPIC,
            f"has changed, but this row is out on {listed(lanes)} already, as {quoted(topic.topic)}. If it is still "
            f"that video, put those words back{keep}. Only if it is a new topic, clear {self._ours}.",
        )

    def identical(self, other: str) -> Problem:
        return Problem(None, f"This row is the same as {other}, so it would go out twice. Change a cell, or delete it.")

    def lost_its_id(self, taken: str) -> Problem:
        return Problem(
            None,
            "This row is the same as one that sheetcast has already taken under another id. "
            f"If it is that row, put {taken} in its {self._id} cell. If it is a new topic, change a cell.",
        )

    def same_file(self, other: str) -> Problem:
        return Problem(
            Column.FILE,
            f"has the same video as {other}, so it would go out twice. "
            f"Give another file and type {self._redo} {self._here}, or delete this row.",
        )

    def unclear_url(self, text: str) -> Problem:
        file = f" A video to be published goes in {self._names[Column.FILE]}." if "/" in text else ""
        return Problem(
            Column.URL,
            f"says {quoted(text)}. Clear it to publish this topic, "
            f"or type {self._used} {self._here} if it has gone out.{file}",
        )

    def lane_gone(self, intent: Intent) -> Problem:
        return Problem(
            None,
            f"It was on its way to {intent.lane}, which is no longer in the settings. "
            "Ask an operator to put that lane back, or to give it up with `sheetcast resolve --drop`.",
        )

    def earlier_part(self, earlier: Verdict) -> Problem:
        number = earlier.row.number if earlier.row else 0
        text = f"Waiting for {quoted(earlier.name)} (row {number}), which comes before it in its series."
        return Problem(None, text, Code.SERIES)

    def day_is_full(self, lane: str) -> Problem:
        text = f"names a day on which {lane} has no room left. Give another day, or clear it for the next slot."
        return Problem(Column.PUBLISH_AT, text)

    def render_failed(self, topic: Topic) -> Problem:
        text = f"The render failed, and will be tried again. {topic.reason[-_LONGEST_REASON:]}"
        return Problem(None, text, Code.WAIT)

    def failed_for_good(self, topic: Topic) -> Problem:
        text = (
            f"The render failed three times. Mend the cause, then type {self._redo} {self._here}. "
            f"{topic.reason[-_LONGEST_REASON:]}"
        )
        return Problem(None, text, Code.WAIT)
