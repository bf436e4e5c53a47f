"""What the calendar foretells is what the real passes do."""

import json
import os
import random
from datetime import timedelta

import pytest

from core.ledger.memos import AGENDA
from core.queue.forecast import calendar
from core.queue.lineup import TurnState
from core.queue.plan import CREATOR
from sheetcast.running import passes
from sheetcast.steering import pauses
from tests.support.project import Inline, Project

DAYS = 14
TIMETABLES = (["09:00"], ["09:00", "15:00"], ["mon,thu 18:00"], ["mon-fri 08:30", "23:00"], ["02:30", "sat 12:00"])


def random_project(folder, rng):
    def date():
        day = f"2027-03-{rng.randint(22, 31)}"
        return rng.choice(["", "", "", "", day, f"{day} {rng.choice(['08:55', '09:00', '09:05', '13:00'])}"])

    def lanes():
        return rng.choice(["one", "one", "one", "two", "two", "copy"])

    rows = [
        [f"T{n}", rng.choice([""] * 9 + ["hold"]), lanes(), date(), rng.choice(["", "", "", "S"])]
        for n in range(rng.randint(4, 12))
    ]
    header = ["topic", "status", "lanes", "publish_at", "series"]
    zone = rng.choice(["UTC", "Europe/Berlin"])  # Berlin's clocks change on the 28th.
    project = Project(folder, [header, *rows], time_zone=zone, timezone=zone, default_lanes=[])
    project.configure(sheet={"settle": "0s"})
    project.clock.time = project.clock.now().replace(month=3, day=22, hour=rng.randint(0, 23), minute=20)
    main = project.table["lanes"].pop("main")
    for name in ("one", "two"):
        limit = rng.choice([{}, {}, {"max_per_day": 1}])
        more = {"buffer": rng.randint(1, 3), "stage_ahead": rng.choice(["0s", "1h"])}
        project.table["lanes"][name] = main | {"slots": rng.choice([*TIMETABLES, "asap"])} | limit | more
    own = rng.choice([{}, {"slots": rng.choice(TIMETABLES)}]) | rng.choice([{}, {}, {"max_per_day": 2}])
    project.table["lanes"]["copy"] = {"kind": "folder", "follows": "one"} | own
    project.set_up()
    with project.worker() as app:
        for _ in range(rng.randint(0, 2)):
            pause_at_random(app, rng)
    return project


def pause_at_random(app, rng):
    """From now on, or planned ahead."""
    since = rng.choice([None, app.clock.now() + timedelta(hours=rng.randint(1, 72))])
    until = (since or app.clock.now()) + timedelta(hours=rng.randint(5, 60))
    pauses.pause(app, rng.choice(["one", "copy", "copy", None]), until, since)


def live_until(app, clock, end, after_a_pass):
    """Passes run only when the agenda asks for them, as under `run`."""
    for _ in range(500):
        app.start_afresh()
        app.sheet.sync()
        agenda = app.ledger.memos.get(AGENDA)
        if agenda[CREATOR].due:
            passes.create(app, pool=Inline())
        elif lanes := [app.lane(name) for name, work in agenda.items() if work.due]:
            passes.publish(app, lanes)
            after_a_pass()
        elif (wake := min((work.next_at for work in agenda.values() if work.next_at), default=None)) and wake <= end:
            clock.time = wake
        else:
            return
    raise AssertionError(f"the work never ends: {agenda}")


# `make drill` plays more.
@pytest.mark.parametrize("seed", range(int(os.environ.get("FORECAST_SEEDS", 2))))
def test_the_passes_make_exactly_the_releases_that_were_foretold(tmp_path, seed):
    project = random_project(tmp_path, random.Random(seed))
    now = project.clock.now()
    with project.worker() as app:
        turns = calendar(app.sheet.peek().queue, now, DAYS)
    going = (turn for turn in turns if turn.verdict and turn.state is not TurnState.PAUSED)
    foretold = {(turn.verdict.name, turn.lane.name == "copy"): max(turn.at or now, now) for turn in going}

    out = {}

    def note_releases():
        copies = (json.loads(path.read_text())["title"] for path in tmp_path.glob("published/*.json"))
        for title in copies:
            out.setdefault((title, True), project.clock.now())

    with project.worker(under_run=True) as app:
        live_until(app, project.clock, now + timedelta(days=DAYS), note_releases)

    videos = (video for video in project.channel.videos if video.privacy == "public")
    out |= {(video.title, False): video.published_at for video in videos}
    assert {release: at.replace(second=0, microsecond=0) for release, at in out.items()} == foretold
