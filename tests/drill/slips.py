"""Invented accidents and spells of ordinary work, on random sheets.

The judge knows only what each topic was meant to do. Nothing is excused: an accident that leaves just what typing
would leave counts as harm like any other.
"""

import random
from collections import Counter
from copy import copy, deepcopy
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

from core.model.columns import Names
from core.model.failures import Misconfigured
from core.queue.account import account
from core.wording.rows import note
from sheets.cells.columns import cell_at
from tests.drill.operations import OPERATIONS, Operations
from tests.support.clock import MONDAY
from tests.support.quick_sheet import QuickSheet

FURTHER_COLUMNS = (
    "title",
    "Script",
    "privacy",
    "publish_at",
    "lanes",
    "approved",
    "series",
    "made_for_kids",
    "file",
    "Owner",
)
_AUDIENCES = ("private", "unlisted", "public")
_WORDS = ("title", "Script", "file")


class Team:
    """Editors who keep a sheet, and know what they mean by each topic."""

    def __init__(self, rng, open_sheet, columns=FURTHER_COLUMNS):
        self._rng, self._serial = rng, 0
        self.meant = {}
        """The cells of each topic as the editors mean them. Its status is `used` once it is out."""
        self._columns = ["topic", "status", *(column for column in columns if rng.random() < 0.5)]
        rng.shuffle(self._columns)
        first = [self._new_topic(rng.choice(("", "", "used", "hold"))) for _ in range(rng.randint(2, 6))]
        self.sheet = open_sheet([self._columns, *([cells[c] for c in self._columns] for cells in first)])
        self.older = deepcopy(self.sheet.grid)
        self._live_with_it()

    def _live_with_it(self):
        """Some rows go out, more are added, and some are rendered and changed. One of these times leaves a copy."""
        self.sheet.cycle()
        for name, cells in self.meant.items():
            cells["status"] = "used" if self._cell(name, "status") == "used" else cells["status"]
        for _ in range(self._rng.randint(3, 8)):
            self._add(self._new_topic(self._rng.choice(("", "", "unused", "hold"))))
        self.sheet.look()
        if self._rng.random() < 0.5:
            self.older = deepcopy(self.sheet.grid)
        for kind in self._rng.choices(("hold", "privacy", "date", "retitle", "tick"), k=3):
            self.work(kind)
            self.sheet.look()
        self.sheet.create(self._rng.randint(1, 3))
        for name, cells in self.meant.items():  # A tick that was cleared for other words is not meant any more.
            cells["approved"] = self._cell(name, "approved") if "approved" in self._columns else "TRUE"

    def branch(self, rng):
        """Return a team with this one's past, and a future of its own."""
        team = copy(self)
        team._rng, team.sheet = rng, deepcopy(self.sheet)
        team.meant = {name: dict(cells) for name, cells in self.meant.items()}
        return team

    def _next_number(self):
        self._serial += 1
        return self._serial

    def _new_topic(self, status=""):
        number, rng = self._next_number(), self._rng
        name = f"{rng.choice(('Moss', 'Ferns', 'Ivy', 'Cacti', 'Roses'))} {number:02}"
        cells = {
            "title": rng.choice(("", f"All about {name}")),
            "Script": rng.choice(("", f"This is {name}.", f"Here is {name}.")),
            "privacy": rng.choice(("", "", "public", "unlisted", "private")),
            "publish_at": rng.choice(("", "", self._some_day())),
            "lanes": rng.choice(("", "", "main", "copy", "main, copy")),
            "approved": rng.choice(("TRUE", "FALSE")),
            "series": rng.choice(("", "", "", "Soil")),
            "made_for_kids": rng.choice(("", "", "TRUE", "FALSE")),
            "file": rng.choice(("", f"cut-{number}.mp4")),
            "Owner": rng.choice(("", "Desk 1", "Desk 2")),
        }
        cells = {column: text if column in self._columns else "" for column, text in cells.items()}
        if cells["publish_at"] and cells["privacy"] == "private":
            cells["privacy"] = "unlisted"
        self.meant[name] = cells | {"topic": name, "status": status}
        return self.meant[name]

    def _some_day(self):
        return str(MONDAY.date() + timedelta(days=self._rng.randint(3, 40)))

    def _add(self, cells):
        self.sheet.grid.append([cells.get(column, "") for column in self.sheet.grid[0]])

    def _row(self, name):
        at = self.sheet.grid[0].index("topic")
        return next(cells for cells in self.sheet.grid if cell_at(cells, at) == name)

    def _cell(self, name, column):
        return cell_at(self._row(name), self.sheet.grid[0].index(column))

    def _type(self, names, column, value):
        for name in names if column in self.sheet.grid[0] else ():
            row, at = self._row(name), self.sheet.grid[0].index(column)
            row += [""] * (at + 1 - len(row))
            row[at] = self.meant[name][column] = value(name) if callable(value) else value

    def _some(self, *statuses, most=1):
        names = [name for name, cells in self.meant.items() if cells["status"] in statuses]
        return self._rng.sample(names, min(most, len(names)))

    def work(self, kind):
        """Do one piece of ordinary work."""
        rng, grid, one = self._rng, self.sheet.grid, self._some("", "unused", "hold")
        edits = {
            "hold": (self._some("", "unused"), "status", "hold"),
            "lift a hold": (self._some("hold"), "status", rng.choice(("", "unused"))),
            "lift every hold": (self._some("hold", most=99), "status", "unused"),
            "mark used": (one, "status", "used"),
            "retitle": (one, "title", lambda name: rng.choice(("", f"More on {name}", f"Why {name}"))),
            "rescript": (one, "Script", lambda name: f"Once more, {name}."),
            "privacy": ([n for n in one if not self.meant[n]["publish_at"]], "privacy", rng.choice(("", *_AUDIENCES))),
            "date": (
                [n for n in one if self.meant[n]["privacy"] != "private"],
                "publish_at",
                rng.choice(("", self._some_day())),
            ),
            "put everything off": (self._some("", "unused", "hold", most=99), "publish_at", self._a_day_later),
            "lanes": (one, "lanes", rng.choice(("", "main", "copy", "main, copy"))),
            "tick": (self._some("", "unused", most=rng.randint(1, 4)), "approved", "TRUE"),
            "untick": (one, "approved", "FALSE"),
            "series": (one, "series", rng.choice(("", "Soil"))),
            "change an owner": (self._some("", "unused", "hold", "used", most=3), "Owner", rng.choice(("", "Desk 3"))),
        }
        if kind in edits:
            self._type(*edits[kind])
        elif kind == "add":
            for _ in range(rng.randint(1, 5)):
                self._add(self._new_topic(rng.choice(("", "", "hold"))))
        elif kind == "copy as a template" and one:
            grid.append(list(self._row(one[0])))
            grid[-1][grid[0].index("topic")] = self._new_topic("copied")["topic"]
        elif kind in ("withdraw", "archive"):
            for name in one if kind == "withdraw" else self._some("used", most=99):
                grid.remove(self._row(name))
                del self.meant[name]
        elif kind == "sort":
            at = rng.randrange(len(self._columns))
            grid[1:] = sorted(grid[1:], key=lambda cells: cell_at(cells, at))
        elif kind == "add a column":
            grid[:] = [
                [*cells[:1], "" if at else f"Notes {self._next_number()}", *cells[1:]] for at, cells in enumerate(grid)
            ]

    def _a_day_later(self, name):
        day = self.meant[name]["publish_at"]
        return day and str(date.fromisoformat(day) + timedelta(days=1))

    def have_an_accident(self):
        """Perform one operation, or two in a quarter of the cases, until the sheet differs. Return their names."""
        grid, rng = self.sheet.grid, self._rng
        before = _trimmed(grid)
        while True:
            names = rng.choices(OPERATIONS, k=rng.choice((1, 1, 1, 2)))
            for name in names:
                Operations(grid, self.older, rng).perform(name)
            if _trimmed(grid) != before:
                return names


WORK = (
    *("add", "add", "add", "hold", "lift a hold", "lift every hold", "mark used", "retitle", "rescript", "privacy"),
    *("date", "put everything off", "lanes", "tick", "tick", "untick", "series", "change an owner"),
    *("copy as a template", "withdraw", "archive", "sort", "add a column"),
)


def _trimmed(grid):
    return "\n".join("\t".join(cells).rstrip("\t") for cells in grid).rstrip("\n")


def harm_done(meant, queue, told):
    """Return what will go out wrongly, or never and with no word, if the queue is left to run."""
    going = [verdict for verdict in queue.verdicts if any(map(verdict.may_go, verdict.lanes))]
    harms = [harm for verdict in going if (harm := _wrong_release(meant.get(verdict.name), verdict))]
    harms += ["twice" for times in Counter(verdict.name for verdict in going).values() if times > 1]
    # A row that waits for its tick or for an earlier part is still on its way.
    accounted_for = {verdict.name for verdict in queue.verdicts if verdict.row and (verdict.content or _note(verdict))}
    said = "\n".join([told, *map(_note, queue.verdicts)])
    waiting = (name for name, cells in meant.items() if cells["status"] in ("", "unused"))
    return harms + ["lost with no word" for name in waiting if name not in accounted_for and name not in said]


def _note(verdict):
    return note(account(verdict), Names()) if verdict.row else ""


def _wrong_release(meant, verdict):
    if meant is None:
        return "stray text as a topic"
    content, day = verdict.content, verdict.content.publish_on
    lanes = {lane.name for destination, lane in verdict.lanes.items() if verdict.may_go(destination)}
    words = {column: content.fields.get(column, "") for column in _WORDS}
    faults = {
        "though it was out": meant["status"] == "used",
        "though it was on hold": meant["status"] == "hold",
        "without approval": meant["approved"] != "TRUE",
        "too widely": _audience(content.privacy) > _audience(meant["privacy"]),
        "early": bool(meant["publish_at"]) and str(day or "") < meant["publish_at"],
        "on another lane": not lanes <= set((meant["lanes"] or "main").split(", ")),
        "undeclared": meant["made_for_kids"] == "TRUE" and not content.made_for_kids,
        "outside its series": meant["series"] not in ("", content.series),
        "with other words or another file": words != {column: meant[column] for column in _WORDS},
    }
    return next((fault for fault, is_found in faults.items() if is_found), None)


def _audience(privacy):
    return _AUDIENCES.index(privacy) if privacy in _AUDIENCES else len(_AUDIENCES) - 1


@lru_cache(1)
def _team_with_a_past(number):
    return Team(random.Random(f"sheet {number}"), QuickSheet)


def _team(seed, rng):
    """Making a sheet's past takes five times as long as what is then done to it, so ten seeds share one."""
    return _team_with_a_past(seed // 10).branch(rng)


def accident(seed):
    """Return the operations of one accident, and the harm that it does."""
    team = _team(seed, random.Random(seed))
    names = team.have_an_accident()
    return names, harm_after_a_read(team)


def harm_after_a_read(team):
    if not {"row_id", "status"} <= {*team.sheet.grid[0]}:
        return []  # Nothing is done until the column is back, and a person is told.
    try:
        team.sheet.look()
    except Misconfigured:  # So it is with no topic column, or with two of one name.
        return []
    return harm_done(team.meant, team.sheet.queue, team.sheet.told())


def ordinary_work(seed):
    """Return the one to four pieces of work done between two reads, and whether they draw a question."""
    rng = random.Random(seed)
    team, kinds = _team(seed, rng), rng.choices(WORK, k=rng.randint(1, 4))
    for kind in kinds:
        team.work(kind)
    return kinds, any(verdict.awaits_confirmation for verdict in team.sheet.look().queue.verdicts)


@dataclass
class Rates:
    accidents: int
    harms: Counter
    """The accidents that did harm, by the first harm of each."""
    harmful_operations: Counter
    spells: int
    questions: int

    def add(self, other):
        return Rates(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __str__(self):
        harmful = self.harms.total()
        lines = [f"{harmful:,} of {self.accidents:,} accidents did harm ({harmful / self.accidents:.1%})"]
        lines += [
            f"{count:>7,}  {what}"
            for tally in (self.harms, self.harmful_operations)
            for what, count in tally.most_common()
        ]
        lines.append(
            f"{self.questions:,} of {self.spells:,} spells drew a question ({self.questions / self.spells:.1%})"
        )
        return "\n".join(f"  {line}" for line in lines)


def measure(seeds):
    """Play an accident for each seed, and a spell of ordinary work for every other one."""
    harms, operations, questions = Counter(), Counter(), []
    for seed in seeds:
        names, found = accident(seed)
        if found:
            harms[found[0]] += 1
            operations[f"after {names[0] if len(names) == 1 else 'a pair'}"] += 1
        if seed % 2 == 0:
            questions.append(ordinary_work(seed)[1])
    return Rates(len(seeds), harms, operations, len(questions), sum(questions))
