"""Real `sheetcast` processes against the served fakes and a real store program, killed with SIGKILL as they work."""

import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import tomlkit

from core.clock import Clock
from core.ledger import Ledger
from core.model.alert import Kind
from core.model.states import IntentState
from tests.drill import store
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.fakes.cloud import Cloud
from tests.fakes.transport import serving
from tests.support.clip import clip
from tests.support.project import topics

_ROOT = Path(__file__).parents[2]
_LEASE_SECONDS, _STORE_SECONDS = 4, 8
_CHANGES = ("videos.insert", "upload.chunk", "videos.update", "spreadsheets.batchUpdate")
_CALM_ROUNDS = 5


class Seat:
    """Runs one command again and again. It has an address of its own, which tells its calls from the others'."""

    def __init__(self, fleet, command, number):
        self.command, self._fleet, self.process = command, fleet, None
        self.config, self.log = fleet.folder / f"{number}.toml", fleet.folder / f"{number}.log"

    def exchange(self, method, path, pairs, headers, stream):
        self._fleet.seat_with[headers.get("Authorization")] = self
        return self._fleet.cloud.exchange(method, path, pairs, headers, stream)

    def start(self, command=None):
        with self.log.open("a") as log:
            line = [sys.executable, "-m", "sheetcast", "--config", self.config, command or self.command]
            self.process = subprocess.Popen(line, cwd=_ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self.process

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def kill(self):
        if (process := self.process) and process.poll() is None:
            process.kill()
            return process.wait() < 0
        return False


class Fleet:
    """Every item goes to YouTube and to the store."""

    def __init__(self, folder, items, commands, postgres, seed):
        self.folder, self._postgres, self._rng = folder, postgres, random.Random(seed)
        self._names = [f"Topic {number:05}" for number in range(items)]
        self._url = postgres.new_database() if postgres else "sqlite:///sheetcast.db"
        self.cloud, self.seat_with, self._faults, self._aiming = Cloud(), {}, Counter(), threading.Lock()
        self._book = self.cloud.sheets.create({"Topics": topics(*self._names, file=[f"{n}.mp4" for n in self._names])})
        self._channel, self._shelf = self.cloud.youtube.channel(), store.DiskShelf(folder / "store")
        self._seats = [Seat(self, command, number) for number, command in enumerate(commands)]

    def run(self, kills, limit):
        """About `kills` kills, and no more than `limit` seconds."""
        deadline = time.monotonic() + limit
        with ExitStack() as stack:
            stack.enter_context(self.cloud.serve())
            for seat in self._seats:
                seat.config.write_text(tomlkit.dumps(self._settings(stack.enter_context(serving(seat)))))
                stack.callback(seat.kill)
            self._lay_out()
            assert self._seats[0].start("setup").wait(120) == 0, self._seats[0].log.read_text()
            ledger = stack.enter_context(closing(Ledger.open(self._url, self.folder, Clock(), timedelta(0))))
            self._storm(ledger, kills, deadline)
            self._calm(ledger, deadline)
            return self._verdict(ledger)

    def _settings(self, endpoint):
        program = [sys.executable, "-I", "-S", store.__file__, str(self.folder / "store")]
        youtube = {"kind": "youtube", "credentials": "youtube.json", "channel": self._channel.id, "privacy": "public"}
        books = {"kind": "command", "command": program, "account": "press", "timeout": f"{_STORE_SECONDS}s"}
        return {
            "timezone": "UTC",
            "default_lanes": ["youtube", "store"],
            "sheet": {"spreadsheet": self._book.id, "credentials": "google.json"},
            "ledger": {"url": self._url, "lease": f"{_LEASE_SECONDS}s"},
            "creator": {"renderer": "file", "workers": 8, "buffer": max(8, len(self._names) // 20)},
            "lanes": {"youtube": youtube | {"slots": "asap"}, "store": books | {"slots": "asap"}},
            "endpoints": {"google": endpoint},
        }

    def _lay_out(self):
        self.cloud.sign_in(self.folder / "google.json", "editor")
        self.cloud.sign_in(self.folder / "youtube.json")
        for name in ("inbox", "store"):
            (self.folder / name).mkdir()
        for name in self._names:
            (self.folder / "inbox" / f"{name}.mp4").write_bytes(clip(name))

    def _storm(self, ledger, kills, deadline):
        """Kills keep pace with the work: half at any moment, and half just as a service is changed."""
        restarted, items = self._postgres is None, len(self._names)
        self.cloud.hook = lambda call, phase: self._aim(call, phase, kills / 2)
        while time.monotonic() < deadline and self._work_remains(ledger):
            for seat in self._seats:
                if not seat.running:
                    seat.start()
                    self._faults["(processes started)"] += 1
            time.sleep(self._rng.uniform(0.1, 0.5))
            if self._is_due("SIGKILL at any moment", kills / 2):
                self._faults["SIGKILL at any moment"] += self._rng.choice(self._seats).kill()
            if not restarted and len(self._channel.videos) >= items / 3:
                self._postgres.restart()
                restarted = self._faults["PostgreSQL restarted"] = 1
        self.cloud.hook = None

    def _is_due(self, fault, total):
        return self._faults[fault] < total * min(1, (len(self._channel.videos) + 1) / len(self._names))

    def _aim(self, call, phase, total):
        with self._aiming:
            due = call.name in _CHANGES and self._is_due("SIGKILL at a call", total) and self._rng.random() < 0.2
            if due and (seat := self.seat_with.get(call.headers.get("Authorization"))):
                self._faults["SIGKILL at a call"] += seat.kill()

    def _work_remains(self, ledger):
        """Other than on what is uncertain."""
        counts = ledger.topics.count_by_state()
        if sum(counts.get(state, 0) for state in ("rendered", "done", "failed")) < len(self._names):
            return True
        return any(intent.state is not IntentState.UNCERTAIN for intent in self._open(ledger))

    def _open(self, ledger):
        return [i for i in ledger.intents.of([topic.row_id for topic in ledger.topics.active()]) if i.is_open]

    def _calm(self, ledger, deadline):
        """Until a pass changes nothing, though every time-out has run out before it."""
        for seat in self._seats:
            seat.process.wait(max(60, deadline - time.monotonic()))
        for _ in range(_CALM_ROUNDS):
            before = [(intent.id, intent.state) for intent in self._open(ledger)]
            time.sleep(_STORE_SECONDS if before else 0)
            self._seats[0].start("publish").wait(300)
            if before == [(intent.id, intent.state) for intent in self._open(ledger)]:
                return

    def _verdict(self, ledger):
        tally, videos = Tally(1, faults=self._faults), self._channel.videos
        sent = Counter([("youtube", video.title) for video in videos] + [("store", t) for t, _ in self._shelf.books()])
        links = {("youtube", video.title): video.id for video in videos if video.privacy == "public"}
        links |= {("store", title): key for title, key in self._shelf.books()}
        tally.findings += [(DUPLICATE, f"{item} was sent {times} times") for item, times in sent.items() if times > 1]
        told = {(a.facts["lane"], a.row_id) for a in ledger.outbox.open_problems([Kind.UNCERTAIN]) if a.reminder}
        for row in self._book.tab("Topics").records():
            waiting = [lane for lane in ("youtube", "store") if (lane, row["topic"]) not in links]
            tally.out += 2 - len(waiting)
            if all((lane, row["row_id"]) in told and row["note"] and row["status"] != "used" for lane in waiting):
                tally.left["uncertain"] += len(waiting)
            else:
                tally.findings.append((LOSS, f"not out on {waiting}, and nobody was told: {row}"))
            marked = row["status"] == "used" and all(
                links.get((lane, row["topic"]), "") in row["url"] for lane in ("youtube", "store")
            )
            if not waiting and not marked:
                tally.findings.append((BREACH, f"out, but its row reads {row}"))
        for seat in self._seats:
            if "Traceback" in (log := seat.log.read_text()):
                tally.findings.append((BREACH, f"{seat.command} broke: {log[log.index('Traceback') :][:3000]}"))
        return tally


def run_fleet(items, commands, kills, limit, postgres=None, seed=0):
    """Returns the tally, and the calls that each service took."""
    with tempfile.TemporaryDirectory(prefix="sheetcast-drill-") as folder:
        fleet = Fleet(Path(folder), items, commands, postgres, seed)
        return fleet.run(kills, limit), Counter(call.service for call in fleet.cloud.calls)
