"""What must hold, judged from outside: by what the platforms, the sheet and the chat have seen."""

import json
import traceback
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from core.model.failures import Failure
from core.model.states import IntentState
from sheets.sync import FRESH
from tests.support.project import Crash

DUPLICATE, LOSS, BREACH = "duplicate", "silent loss", "other breach"
FOR_A_PERSON = (IntentState.UNCERTAIN, IntentState.FAILED)
_BEFORE_THE_LAST_CHECK = ("videos.list", "prepare")
_READ = "values.batchGetByDataFilter"


@dataclass
class Tally:
    runs: int = 0
    out: int = 0
    left: int = 0
    """Items that are visibly waiting for a person."""
    faults: Counter = field(default_factory=Counter)
    findings: list = field(default_factory=list)
    """Each is a kind and a description."""

    def add(self, other):
        self.runs, self.out, self.left = self.runs + other.runs, self.out + other.out, self.left + other.left
        self.faults.update(other.faults)
        self.findings += other.findings
        return self

    def count(self, kind):
        return sum(found == kind for found, _ in self.findings)


class Judge:
    """An item is a lane's name and a topic. Topics differ, and each is its own title."""

    def __init__(self, world):
        self._world, self.findings = world, {}
        self.topics = {row["topic"] for row in world.tab.records()}
        self.released = {}
        """Each item that is out, with something that its link must contain."""
        self.firm_holds = set()
        """Typed while no worker ran, so that no write of ours can have crossed them."""
        self.rows_moved = False
        """Since the last undisturbed pass. A stray write may be waiting for its repair."""
        self._carried_away, self._due = [], []
        self._begun_at, self._slots_open_to = {}, {}

    def find(self, kind, what):
        self.findings.setdefault((kind, what))

    def step(self, actor, service, name, phase):
        # A folder's release is a rename between two of its points.
        if phase != "after" and service != "folder":
            return
        if service == "ledger":
            self._note_due_slots(actor)
        elif name == _READ:
            actor.read_at, actor.saw_held = self._world.clock.true_time, self._held()
        elif service == "sheets":
            if not self.rows_moved:
                self.check_rows()
        else:
            self._check_platforms(actor)
            actor.just_woke &= name not in _BEFORE_THE_LAST_CHECK

    def ended(self, actor):
        if actor.error and not isinstance(actor.error, Failure | Crash):
            self.find(BREACH, f"{actor.command} broke: {''.join(traceback.format_exception(actor.error)[-4:])}")

    def check_rows(self):
        for row in self._world.tab.records():
            links = [self.released.get((lane, row["topic"])) for lane in self._world.table["lanes"]]
            if row["status"] == "used" and None in links:
                self.find(LOSS, f"{row['topic']} is marked used, and is not out")
            elif row["status"] == "used" and row["url"] and not all(link in row["url"] for link in links):
                self.find(BREACH, f"{row['topic']} has the wrong link")

    def unfinished(self):
        """Rows that are neither out and marked so, nor plainly a person's to settle."""
        with self._world.looking() as ledger:
            return [row for row in self._world.tab.records() if not self._is_finished(row, ledger.intents)]

    def verdict(self):
        self.check_rows()
        for row in self.unfinished():
            lanes = [lane for lane in self._world.table["lanes"] if (lane, row["topic"]) not in self.released]
            self.find(LOSS if lanes else BREACH, f"stuck, and not out on {lanes}: {row}")
        left = len(self.topics) * len(self._world.table["lanes"]) - len(self.released)
        return Tally(1, len(self.released), left, findings=list(self.findings))

    def _is_finished(self, row, intents):
        if row["status"] == "used":
            return True
        states = {intent.state for intent in intents.of([row["row_id"]])} - {IntentState.RELEASED}
        told = [text for text in self._world.told(row["topic"]) if "resolve" in text or "refused" in text]
        return bool(states and states <= {*FOR_A_PERSON} and row["note"] and told)

    def _held(self):
        return {row["topic"] for row in self._world.tab.records() if row["status"] == "hold"}

    def _note_due_slots(self, actor):
        if actor.command == "publish":
            now = self._world.clock.now()
            slot = now.replace(hour=now.hour // 3 * 3, minute=0, second=0, microsecond=0)
            if self._due[-1:] != [slot]:
                self._due.append(slot)

    def _check_platforms(self, actor):
        begun, uploads, releases = self._on_platforms()
        for item in begun:
            # A slot is taken just before the release, and kept through any delay after that.
            self._begun_at.setdefault(item, max(0, len(self._due) - 1))
        for what, items in (("uploaded", uploads), ("released", [item for item, _ in releases])):
            for (lane, topic), times in Counter(items).items():
                if times > 1:
                    self.find(DUPLICATE, f"{topic} was {what} more than once on {lane}")
        for item, link in releases:
            if item not in self.released:
                self.released[item] = link
                self._check_hold(actor, item[1])
                self._check_slot(item)

    def _on_platforms(self):
        world = self._world
        uploads = [("youtube", video.title) for video in world.channel.videos]
        releases = [
            (("youtube", video.title), video.id)
            for video in world.channel.videos
            for _ in range(video.privacy_history.count("public"))
        ]
        releases += [(("store", world.shelf.titles[key]), key) for key in world.shelf.submits]
        if "folder" in world.table["lanes"]:
            # Whoever reads the folder takes each file at once, so a second delivery can't hide behind the first.
            for file in (world.folder / "published").glob("*.mp4"):
                title = json.loads(file.with_suffix(".json").read_bytes())["title"]
                self._carried_away.append((("folder", title), file.name))
                file.unlink()
        drafts = [("store", title) for title in world.shelf.titles.values()]
        return uploads + drafts, uploads, releases + self._carried_away

    def _check_hold(self, actor, topic):
        """A worker can't know that it froze, or that the clock jumped, after its last check."""
        age = self._world.clock.true_time - actor.read_at if actor.read_at and not actor.just_woke else timedelta(0)
        if topic in self.firm_holds or (topic in self._held() and (topic in actor.saw_held or age > FRESH)):
            self.find(BREACH, f"{topic} was released while on hold")

    def _check_slot(self, item):
        """Each release needs a slot of its own, among those that fell due while it was on its way."""
        if self._world.table["lanes"][item[0]]["slots"] == "asap":
            return
        self._slots_open_to[item] = self._due[self._begun_at.get(item, 0) :]
        owners = {}

        def seat(claimant, tried):
            for slot in self._slots_open_to[claimant]:
                if slot not in tried:
                    tried.add(slot)
                    if slot not in owners or seat(owners[slot], tried):
                        owners[slot] = claimant
                        return True
            return False

        if not all(seat(other, set()) for other in self._slots_open_to if other[0] == item[0]):
            self.find(BREACH, f"two releases share a slot on {item[0]}")
