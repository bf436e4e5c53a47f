"""What must hold at every step, judged from what the editors meant and what the platforms show.

It knows the promises of the manual, and none of the code that keeps them.
"""

import traceback
from collections import Counter
from datetime import timedelta

from core.model.failures import Failure
from tests.drill.meaning import Wish
from tests.drill.platforms import RELAYS
from tests.drill.seats import Seats
from tests.drill.tally import BREACH, DUPLICATE, LOSS
from tests.support.project import Crash

FRESH = timedelta(seconds=5)
"""A release may rely on a read of the sheet this old."""
READ, WRITE = "values.batchGetByDataFilter", "spreadsheets.batchUpdate"
_BEFORE_THE_LAST_CHECK = ("videos.list", "prepare", "blotato.upload")


class Judge:
    """An item is a platform and a topic."""

    def __init__(self, world):
        self._world, self._sheet, self.findings = world, world.sheet, {}
        self.seats = Seats(world)
        self.released = {}
        """What was sent, for each item that is out."""
        self.rows_moved = False
        """Since the last undisturbed pass. A misplaced write may be waiting for its repair."""
        self.paused, self.ledger_replaced = set(), False
        self.typed, self.retyped = [], 0
        """Each cell that an editor typed while workers ran."""
        self.typing_looks_like_a_slip = False
        """Whether editors have cleared two cells, undone a claim or had two rows trade values, as a slip does."""
        self.is_accident_unread = False
        """Whether what is typed now may be read together with an accident, and so be asked about with it."""
        self._before_write, self._paid, self._edits = {}, {}, []

    def find(self, kind, what):
        self.findings.setdefault((kind, what))

    def note_typing(self, topic, column, old, new):
        self.typing_looks_like_a_slip |= self.is_accident_unread
        for other, its_column, its_old, its_new in self._edits if old != new else ():
            has_traded = other is not topic and its_column == column and (its_old == new or its_new == old)
            has_undone_a_claim = other is topic and (its_old, new) == ("claimed", "unused")
            self.typing_looks_like_a_slip |= has_traded or has_undone_a_claim or not (new or its_new)
        self._edits += [(topic, column, old, new)] if old != new else []

    def step(self, actor, service, name, phase):
        if service == "ledger":
            self.seats.note_time(actor)
        elif service == "folder":  # Its release is a rename between two of its points.
            self._world.platforms.carry_away()
            self.check_platforms(actor)
        elif phase == "before":
            return
        elif name == READ:
            actor.read_at, actor.saw = self._world.clock.true_time, self._sheet.said()
            actor.typed_before = len(self.typed)
        elif name == WRITE:
            self._check_write(actor)
        elif service in ("youtube", "store", *RELAYS):
            self.check_platforms(actor)
            actor.just_woke &= name not in _BEFORE_THE_LAST_CHECK

    def goes_on(self, service, name, phase):
        if name == WRITE and phase == "before":
            self._before_write = {id(row.cells): row.said() for row in self._sheet.rows()}

    def ended(self, actor):
        if actor.error and not isinstance(actor.error, Failure | Crash):
            self.find(BREACH, f"{actor.command} broke: {''.join(traceback.format_exception(actor.error)[-4:])}")

    def platforms_of(self, said):
        return {self._world.lanes[lane].platform for lane in self._world.lanes_of(said)}

    def is_out(self, topic, said):
        return topic.done or all((platform, topic) in self.released for platform in self.platforms_of(said))

    def check_rows(self):
        for row in self._sheet.rows():
            topic = row.topic
            if row["status"] != "used" or topic.wish is Wish.BY_HAND or "accident" in topic.causes:
                continue
            if not self.is_out(topic, row.said()):
                self.find(LOSS, f"{topic} is marked used, and is not out")
            links = [sent.id for (_, out), sent in self.released.items() if out is topic]
            if row["url"] and not all(link in row["url"] for link in links):
                self.find(BREACH, f"{topic} has the wrong link: {row}")

    def pays(self, actor, topic, made_from):
        """A payment that was never recorded may be made again, and so may one that a person asks for."""
        excused = actor.just_woke or self.ledger_replaced or "accident" in topic.causes
        if self._paid.get((topic, made_from)) == topic.redos == 0 and not excused:
            self.find(BREACH, f"{topic} was paid for twice")

    def has_paid(self, topic, made_from):
        self._paid[topic, made_from] = topic.redos

    def sets_thumbnail(self, actor, video_id):
        topic = next(sent.cut.topic for sent in self._world.platforms.sent() if sent.id == video_id)
        # An update is sent as it was asked for, though its row has gone since.
        if self._sheet.row_of(topic) and not any(
            said["thumbnail"] for said in (*actor.saw.get(topic, ()), *self._sheet.said().get(topic, ()))
        ):
            self.find(BREACH, f"{topic} got a thumbnail that had been cleared")

    def check_platforms(self, actor):
        sent = self._world.platforms.sent()
        for item in (*self._world.platforms.drafted(), *((each.platform, each.cut.topic) for each in sent)):
            self.seats.note_begun(item, from_the_start=item[0] in ("folder", *RELAYS))
        accepted = [each for each in sent if not each.rejected]
        for (platform, topic), times in Counter((each.platform, each.cut.topic) for each in accepted).items():
            if times > 1 + topic.redos:
                self.find(DUPLICATE, f"{topic} was uploaded more than once on {platform}")
        for each in sent:
            item = each.platform, each.cut.topic
            if each.rejected:
                item[1].causes.add("rejected")
            elif each.times_public > 1 or (each.times_public and self.released.get(item, each).id != each.id):
                self.find(DUPLICATE, f"{item[1]} was released more than once on {each.platform}")
            elif each.times_public and item not in self.released:
                self.released[item] = each
                self._check_release(actor, each)
        for (platform, topic), times in Counter((e.platform, e.cut.topic) for e in sent if e.times_public).items():
            if times > 1:
                self.find(DUPLICATE, f"{topic} was released more than once on {platform}")

    def _check_write(self, actor):
        """Nothing can save a word typed into the very cell that is being written, so the editor types it again."""
        for row in self._sheet.rows() if self._before_write else ():
            if (before := self._before_write.get(id(row.cells))) is None:
                continue
            for cells, column, value in self.typed[actor.typed_before :]:
                if cells is row.cells and row[column] != before[column] == str(value).replace("True", "TRUE"):
                    row[column], self.retyped = value, self.retyped + 1
            if not self.rows_moved:
                self._check_written(row, before)

    def _check_written(self, row, before):
        topic = row.topic
        now_used = row["status"] == "used" != before["status"]
        if now_used and topic.wish is not Wish.BY_HAND and not self.is_out(topic, before):
            self.find(LOSS, f"{topic} is marked used, and is not out")
        # A topic is also finished when its last lane is taken off it, whatever an older version then brings back.
        topic.done |= now_used and self.is_out(topic, before)
        if row.said().approved and not before.approved and not topic.may_be_approved:
            self.find(BREACH, f"{topic} was approved by nobody")
        theirs = before["note"].partition("[sheetcast]")[0].strip()
        if theirs not in row["note"] or (before["url"].startswith("https://drive") and before["url"] not in row["url"]):
            self.find(BREACH, f"an editor's text was overwritten: {row}")

    def _check_release(self, actor, sent):
        topic = sent.cut.topic
        readings = self._sheet.said().get(topic, [])
        # A worker can't know that it froze, or that the clock jumped, after its last check.
        if actor and (actor.just_woke or not actor.read_at or self._world.clock.true_time - actor.read_at <= FRESH):
            readings = [*readings, *actor.saw.get(topic, ())]
        topic.done |= any(self.is_out(topic, said) for said in readings)
        if actor is None:
            return
        faults = [self._fault(sent, said) for said in readings]
        if all(faults):
            self.find(BREACH, f"{topic} was released {faults[0] if faults else 'with no row'}")
            return
        readings = [said for said, fault in zip(readings, faults, strict=True) if not fault]
        for fault in self.seats.seat((sent.platform, topic), readings, daily=not self.ledger_replaced):
            self.find(BREACH, fault)

    def _fault(self, sent, said):
        """Why a row that says this doesn't allow this release."""
        world, topic = self._world, sent.cut.topic
        lanes = {lane for lane in world.lanes_of(said) if world.lanes[lane].platform == sent.platform}
        date, others = said.date(world.zone), self._sheet.said()
        is_stale = sent.cut.made_from != said.made_from or (said["file"] and sent.cut is not topic.cuts[-1])
        ahead = (
            other
            for other in topic.earlier
            if (sent.platform, other) not in self.released and "lanes" not in world.sheet.columns
            if other.wish in (Wish.GO, Wish.HOLD) and other in others and not other.causes
        )
        leaders = filter(None, (world.leader_of(lane, said) for lane in lanes))
        # A rebuilt ledger can't know that a title was the topic's, and not the renderer's.
        keeps_its_title = self.ledger_replaced and not said["title"]
        faults = {
            "before its leader": any((leader, topic) not in self.released for leader in leaders),
            "while on hold": said.wish is Wish.HOLD,
            "though it was marked used or deleted": said.wish in (Wish.BY_HAND, Wish.WITHDRAWN),
            "without approval": not said.approved,
            "on a lane that its row doesn't name": not lanes,
            "on a paused lane": lanes <= self.paused,
            "under an old title": sent.title != (said["title"] or said["topic"]) and not keeps_its_title,
            "in a stale cut": is_stale and not (topic.kept or self.ledger_replaced),
            "before its time": date and max(world.clock.now(), world.clock.latest) < date,
            "before an earlier part": "accident" not in topic.causes and any(ahead),
            "without its thumbnail": said["thumbnail"] and self._lacks_thumbnail(sent),
        }
        return next((fault for fault, found in faults.items() if found), None)

    def _lacks_thumbnail(self, sent):
        failed = any(call.name == "thumbnails.set" and call.status != 200 for call in self._world.cloud.calls)
        return sent.platform == "youtube" and not failed and not self._world.platforms.video(sent.id).thumbnail
