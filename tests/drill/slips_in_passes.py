"""Invented accidents through whole passes, with an operator who undoes each and answers what is still asked."""

import random
import re
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from core.model.failures import Failure
from sheetcast.steering import controls
from tests.drill.slips import Team, harm_after_a_read
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.publisher.scenes import FOLDER, put_in_inbox
from tests.support.clip import clip
from tests.support.project import Project

_MOST_TOPICS = 15


class WholeSheet:
    """A project with what a `Team` uses of a `QuickSheet`."""

    def __init__(self, folder, rows):
        lanes = {"lanes": {"copy": FOLDER}, "default_lanes": ["main"]}
        self.project = Project(folder, rows, creator={"reads": ["Script"], "buffer": _MOST_TOPICS}, **lanes)
        for number in range(_MOST_TOPICS):
            put_in_inbox(self.project, f"cut-{number}.mp4", clip(f"cut {number}"))
        self.grid = self.project.set_up().tab.grid
        self.look()

    def look(self):
        """Read the sheet twice, since a row that is given its id in one read gets its note in the next."""
        with self.project.worker() as app:
            app.sheet.sync()
            self.queue = app.sheet.sync().queue
        self.grid[:] = self.project.tab.rows()
        return self

    def create(self, limit=None):
        self.project.create(limit)
        return self.look()

    def cycle(self):
        self.project.cycle()
        return self.look()

    def told(self):
        with self.project.worker() as app:
            return "\n".join(str(alert.facts.get("reason")) for alert in app.ledger.outbox.due() if not alert.about)

    def confirm(self):
        with self.project.worker() as app:
            controls.confirm(app)

    def on_the_channel(self):
        """Return how many videos each topic has. Every title has its topic's name in it."""
        return Counter(re.search(r"\w+ \d+$", video.title)[0] for video in self.project.channel.videos)


def play(seed):
    with TemporaryDirectory() as folder:
        team = Team(random.Random(seed), lambda rows: WholeSheet(Path(folder), rows))
        return _have_an_accident(team, seed)


def _have_an_accident(team, seed):
    sheet, before = team.sheet, deepcopy(team.sheet.grid)
    undated = (verdict for verdict in sheet.queue.verdicts if not verdict.is_dated and not verdict.after)
    to_go = {row.name for row in undated for to, lane in row.lanes.items() if lane.name == "main" and row.may_go(to)}
    was_out = sheet.on_the_channel()
    team.have_an_accident()
    if harm_after_a_read(team):
        return Tally(1, faults=Counter(["accident", "accident that did harm"]))
    with suppress(Failure):  # The sheet may be of no use until the accident is undone.
        sheet.cycle()
    was_asked = any(verdict.awaits_confirmation for verdict in sheet.queue.verdicts)

    sheet.grid[:] = before
    sheet.cycle().confirm()
    out = sheet.cycle().on_the_channel()
    held = {verdict.name for verdict in sheet.queue.verdicts if verdict.to_mend or verdict.needs_approval}
    findings = [(DUPLICATE, name) for name, videos in out.items() if videos > 1]
    findings += [(LOSS, name) for name in to_go - out.keys() - held]
    findings += [(BREACH, name) for name in out - was_out if not _is_meant_for_now(team.meant[name])]
    happened = Counter({"accident": 1, "accident that drew a question": int(was_asked)})
    left = Counter({"accident": len((to_go - out.keys()) & held)})
    return Tally(1, out.total(), +left, +happened, [(kind, f"seed {seed}: {name}") for kind, name in findings])


def _is_meant_for_now(cells):
    is_free = cells["status"] in ("", "unused") and cells["approved"] == "TRUE"
    return is_free and not cells["publish_at"] and cells["lanes"] != "copy"
