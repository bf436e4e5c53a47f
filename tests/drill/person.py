"""The operator: steers during a history, and in the end settles what is left, truthfully and only when told."""

import re
from itertools import count

from tests.drill.meaning import Wish
from tests.drill.messages import IS_REWORDED, IS_UPDATE_OF_REWORDED
from tests.drill.tally import BREACH
from tests.drill.world import CHAT, OPERATOR

STEERING = ("publish now", "pause", "adopt", "then at", "look")
BY_THE_BOT = ("add", "publish", "pause", "press", "hold", "redo", "approve", "why", "skip", "change", "delete")
_RESOLVE = re.compile(r"`sheetcast resolve (\S+) --lane (\S+) --id")
_LISTED_WITH_ITS_ID = re.compile(r"^- (.+) on (\S+) \(ROW_ID (\S+)\):", re.MULTILINE)
_LISTED_WITH_ITS_ROW = re.compile(r"^- (.+) \(row \d+\) on (\S+):", re.MULTILINE)
_WORDS_TO_PUT_BACK = re.compile(r'as "(.+)". If it is still that video, put those words back')
_RIGHT_ID = re.compile(r"put (\S+) in its row_id")


def _doubts_in(text, rows):
    """Return the words about each uncertain item that a message gives a command for, with its row's id and lane."""
    if command := _RESOLVE.search(text):
        return [(text, command[1], command[2])]
    doubts = [(words, row_id, lane) for words, lane, row_id in _LISTED_WITH_ITS_ID.findall(text)]
    if "`sheetcast resolve" in text:
        ids = {row["topic"]: row["row_id"] for row in rows}
        doubts += [(words, ids[words], lane) for words, lane in _LISTED_WITH_ITS_ROW.findall(text) if words in ids]
    return doubts


class Operator:
    def __init__(self, world, editor, rng, history):
        self._world, self._sheet, self._judge, self._editor, self._rng = world, world.sheet, world.judge, editor, rng
        self._history, self._serial = history, count()
        self.beside_next = []
        """Commands that run side by side with the next passes."""

    def steer(self, kind):
        return getattr(self, "_" + kind.replace(" ", "_"))() is not False

    def resume(self):
        if self._judge.paused:
            paused, self._judge.paused = self._judge.paused, set()
            for lane in sorted(paused):
                self._history.insist(f"resume --lane {lane}")

    def settle(self, accidents):
        """One visit to the sheet and the chat."""
        self._undo(accidents)
        questions = [row for row in self._sheet.rows() if row.is_in_question]
        is_all_right = questions and all(map(self._reads_as_meant, questions))
        needs_the_button = any("redo" not in row.note for row in questions)
        if is_all_right and (needs_the_button or self._rng.random() < 0.5):
            for row in questions:
                row.topic.redos += 1
            self._confirm()
            return
        for row in self._sheet.rows():
            self._mend(row)

    def answer_doubts_without_a_row(self, messages):
        """Answer each message about an uncertain item whose row has since been deleted or marked used by hand."""
        rows = self._sheet.rows()
        for words, row_id, lane in (doubt for text in messages for doubt in _doubts_in(text, rows)):
            topics = [topic for name, topic in self._sheet.by_words.items() if name in words]
            platform = self._world.lanes[lane].platform
            wanted = [topic for topic in topics if topic.wish is Wish.GO]
            if out := [topic for topic in wanted if (platform, topic) in self._judge.released]:
                self._history.run(f"resolve {row_id} --lane {lane} {self._found(platform, out[0])}")
            elif all(topic.done for topic in wanted):
                self._history.run(f"resolve {row_id} --lane {lane} --drop")

    def _lane(self):
        return self._rng.choice([*self._world.lanes])

    def _publish_now(self):
        lane, key = self._lane(), self._rng.choice(("", "deploy", "deploy", "edit"))
        for _ in range(self._rng.choice((1, 2))):
            self._judge.seats.request(lane, key or next(self._serial))
            self.beside_next.append(f"publish --now --lane {lane}" + (f" --key {key}" if key else ""))

    def _pause(self, send=None):
        lane, send = self._lane(), send or (lambda verb, lane: self._history.insist(f"{verb} --lane {lane}"))
        if lane in self._judge.paused:
            self._judge.paused.discard(lane)
            send("resume", lane)
        else:
            send("pause", lane)
            self._judge.paused.add(lane)

    def _adopt(self):
        """Somebody has uploaded a topic by hand, before sheetcast began to."""
        lanes = [name for name, lane in self._world.lanes.items() if lane.platform == "youtube"]
        for row in self._sheet.rows() if lanes and not self._world.cloud.youtube.sessions else ():
            topic, said = row.topic, row.said()
            is_new = ("youtube", topic) not in self._judge.released and not topic.causes and not self._judge.rows_moved
            if row["row_id"] and topic.wish is Wish.GO and is_new and "youtube" in self._judge.platforms_of(said):
                lane = next(name for name in self._world.lanes_of(said) if name in lanes)
                video = self._world.platforms.add_by_hand(topic, None)
                topic.cuts.pop()
                topic.was_uploaded_by_hand = True
                self._judge.check_platforms(None)
                return self._history.insist(f"adopt {row['row_id']} {video.id} --lane {lane}")
        return False

    def _then_at(self):
        """As `run` does: a pass gets ready just before a slot, and waits for it."""
        world = self._world
        if (slots := world.lanes[self._lane()].slots) is None:
            return False
        slot = slots.after(world.clock.now(), world.zone)
        world.clock.advance(seconds=max(0, (slot - world.clock.now()).total_seconds() - 20))
        return self.beside_next.append(f"publish --then-at {slot.isoformat()}")

    def _look(self):
        self.beside_next.append(self._rng.choice(("publish --dry-run", "status", "watch")))

    def _say(self, text):
        self._world.cloud.telegram.say(CHAT, OPERATOR, text)
        return self._history.hear(text)

    def _bot_add(self):
        topic = self._sheet.new_topic(self._editor.new_name())
        self._say(f"/add {topic}")
        rows = [row for row in self._sheet.rows() if row.topic is topic]
        if len(rows) > 1:
            self._judge.find(BREACH, f"/add made {len(rows)} rows")
        topic.wish = Wish.GO if rows else Wish.WITHDRAWN

    def _bot_publish(self):
        self._judge.seats.request(lane := self._lane(), next(self._serial))
        self._say(f"/publish {lane}")

    def _bot_pause(self):
        def send(verb, lane):
            if not self._say(f"/{verb} {lane}"):
                self._history.insist(f"{verb} --lane {lane}")

        self._pause(send)

    def _bot_press(self):
        """Any Approve button in the chat, however old."""
        telegram = self._world.cloud.telegram
        if not (messages := [message for message in telegram.messages if "Approve" in message.buttons]):
            return False
        message = self._rng.choice(messages)
        for words, topic in self._sheet.by_words.items():
            topic.may_be_approved |= words in message.text
        telegram.press(message, "Approve", OPERATOR)
        return self._history.hear("Approve")

    def _bot_skip(self):
        card, row = self._some_card()
        if card is None:
            return False
        self._world.cloud.telegram.press(card, "Skip", OPERATOR)
        self._history.hear("Skip")
        row.topic.wish = Wish.HOLD if row["status"] == "hold" else row.topic.wish
        return True

    def _bot_change(self):
        telegram, (card, row) = self._world.cloud.telegram, self._some_card()
        if card is None:
            return False
        telegram.press(card, "Change", OPERATOR)
        self._history.hear("Change")
        question = telegram.messages[-1]
        if "Just try again" in question.buttons and row["topic"] in question.text:
            row.topic.redos += 1
            if self._rng.random() < 0.5:
                telegram.press(question, "Just try again", OPERATOR)
            else:
                telegram.say(CHAT, OPERATOR, "Begin with the fog", question)
            self._history.hear("what should change")
        return True

    def _bot_delete(self):
        """The bot is not told."""
        card, row = self._some_card()
        if card:
            card.deleted = True
            row.topic.cards_deleted += 1
        return card is not None

    def _some_card(self):
        """Returns a card that asks for an approval, and its row."""
        row = self._some_open_row()
        asking = [each for each in self._world.cloud.telegram.messages if "Skip" in each.buttons and not each.deleted]
        cards = [card for card in asking if row and row["topic"] in card.text.replace("topic: ", "").splitlines()]
        return (cards[-1], row) if cards else (None, None)

    def _bot_hold(self):
        if (row := self._some_open_row()) is None:
            return False
        topic, lifts = row.topic, row.topic.wish is Wish.HOLD
        topic.wish = Wish.GO
        is_heard = self._say(f"/{'unhold' if lifts else 'hold'} {row['row_id']}")
        topic.wish = Wish.HOLD if row["status"] == "hold" else Wish.GO
        if is_heard and lifts == (topic.wish is Wish.HOLD) and row["status"] != "used":
            self._judge.find(BREACH, f"the bot dropped a command about {row}")
        return True

    def _bot_redo(self):
        if (row := self._some_open_row()) is None:
            return False
        row.topic.redos += 1
        return self._say(f"/redo {row['row_id']}")

    def _bot_approve(self):
        if (row := self._some_open_row()) is None:
            return False
        row.topic.may_be_approved = True
        return self._say(f"/approve {row['row_id']}")

    def _bot_why(self):
        return (row := self._some_open_row()) is not None and self._say(f"/why {row['topic']}")

    def _some_open_row(self):
        rows = [row for row in self._sheet.rows() if row["row_id"] and self._editor.is_open(row)]
        rows = [row for row in rows if "accident" not in row.topic.causes and not self._judge.rows_moved]
        return self._rng.choice(rows) if rows else None

    def _confirm(self):
        telegram = self._world.cloud.telegram
        asking = (message for message in reversed(telegram.messages) if "an accident" in message.text)
        if (message := next(asking, None)) and message.buttons:
            telegram.press(message, next(iter(message.buttons)), OPERATOR)
            self._history.hear("the button that confirms")
        else:
            self._history.run("confirm")

    def _reads_as_meant(self, row):
        topic = row.topic
        if topic.wish is Wish.BY_HAND or self._judge.is_out(topic, row.said()):
            return row["status"] == "used"
        meant = ("hold",) if topic.wish is Wish.HOLD else ("", "unused", "claimed", "failed", "redo")
        return row["status"] in meant and not row.is_pasted

    def _undo(self, accidents):
        """The rows are put back under their header, copies are deleted, and each topic has its own id and links."""
        sheet = self._sheet
        if not any("accident" in topic.causes for topic in sheet.topics):
            return
        grid = sheet.tab.grid
        grid.insert(0, grid.pop(next(at for at, cells in enumerate(grid) if "topic" in cells)))
        while accidents.vanished:
            topic = sheet.by_words[(cells := accidents.vanished.pop())["topic"]]
            if topic.wish in (Wish.GO, Wish.HOLD) and not topic.done:
                sheet.add(cells)
        for row in sheet.rows():
            if row.is_pasted or row.topic.wish is Wish.WITHDRAWN:
                sheet.delete(row)
        for row in (row for row in sheet.rows() if "accident" in row.topic.causes):
            topic = row.topic
            # Of two topics that have had one id, it belongs to the one that was taken under it.
            rivals = [other for other in sheet.topics if other is not topic and other.row_id == topic.row_id]
            own_id = "" if not topic.cuts and any(other.cuts for other in rivals) else topic.row_id
            if own_id != row["row_id"] and (own_id or self._has_anothers_id(row)):
                self._editor.type(row, "row_id", own_id)
            links = [sent.id for (_, out), sent in self._judge.released.items() if out is topic]
            own_links = " ".join(word for word in row["url"].split() if any(link in word for link in links))
            if own_links != row["url"] and topic.wish is not Wish.BY_HAND:
                self._editor.type(row, "url", own_links)
        sheet.note_order()

    def _has_anothers_id(self, row):
        return any(other is not row.topic and other.row_id == row["row_id"] for other in self._sheet.topics)

    def _mend(self, row):
        topic, said, note, type_ = row.topic, row.said(), row.note, self._editor.type
        is_out = self._judge.is_out(topic, said)
        if topic.wish is Wish.HOLD:
            self._editor.lift_hold(row)
        elif topic.wish is Wish.BY_HAND or (is_out and ("accident" in topic.causes or "type used" in note)):
            if row["status"] != "used":
                type_(row, "status", "used")
            elif "keep" in note:
                type_(row, "status", "keep")
        elif (row["status"] in ("used", "hold") or "didn't write" in note or "Type unused" in note) and not is_out:
            type_(row, "status", "unused")
        elif IS_UPDATE_OF_REWORDED in note:
            type_(row, "status", "keep")
            self._history.run("publish")
            type_(row, "status", "update")
        elif (words := _WORDS_TO_PUT_BACK.search(note)) and "keep" not in note:
            type_(row, "topic", words[1])
        elif "still that video" in note or (is_out and IS_REWORDED in note):
            self._editor.ask_again(row, "keep")
        elif "have the same row_id" in note and not is_out:
            topic.row_id = ""
            type_(row, "row_id", "")
        elif right_id := _RIGHT_ID.search(note):
            type_(row, "row_id", right_id[1].rstrip("."))
        elif self._resolve(row):
            pass
        elif "Change the video" in note:
            self._editor.ask_again(row, "redo")
        elif "redo" in note and row["status"] != "used" and "waits" not in note:
            # Someone who has tried keep, and is asked again, takes the other way.
            offers_keep = "or keep" in note or "type keep" in note
            can_keep = offers_keep and "accident" not in topic.causes and self._rng.random() < 0.5 and not topic.kept
            self._editor.ask_again(row, "keep" if can_keep else "redo")
        if topic.wish is Wish.GO and row["status"] != "used":
            if not said.approved:
                type_(row, "approved", True)
            if said["publish_at"] and "publish_at" in note:
                type_(row, "publish_at", "")

    def _resolve(self, row):
        """Looks on the platform, and says what is there. Returns whether that settled anything."""
        told = " ".join(text for text in self._history.told_of(row) if "resolve" in text)
        settled = False
        for name, lane in self._world.lanes.items() if row["status"] != "used" else ():
            if told and name in told:
                answer = self._found(lane.platform, row.topic)
                (actor,) = self._history.run(f"resolve {row['row_id']} --lane {name} {answer}")
                settled |= not actor.error
        return settled and "redo" not in row.note

    def _found(self, platform, topic):
        there = [sent for sent in self._world.platforms.sent() if (sent.platform, sent.cut.topic) == (platform, topic)]
        current = [
            s for s in there if not s.rejected and (s.times_public or not topic.redos or s.cut is topic.cuts[-1])
        ]
        return f"--id {'book-' * (platform == 'store')}{current[-1].id}" if current else "--retry"
