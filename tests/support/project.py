"""One user's project, with its passes run in this process against the fakes and a clock that the test moves."""

import json
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from alerts.channel import plain
from core.ledger import Ledger
from core.model.columns import Status
from core.model.failures import Failure
from core.model.text import plain_header
from creator.renderers.base import Output
from creator.renderers.file import FileRenderer
from sheetcast import settings
from sheetcast.running import passes, weekly
from sheetcast.wiring import App
from sheets import setup
from tests.fakes.cloud import Cloud
from tests.support.clip import clip
from tests.support.clock import FakeClock
from tests.support.engines import QuickDatabase

ROBOT = "robot@garden.iam.gserviceaccount.com"


def topics(*names, **columns):
    """A clean tab, with ids t1, t2... Each keyword is a further column, as a list of its cells."""
    rows = [[f"t{n + 1}", name, "unused", *(cells[n] for cells in columns.values())] for n, name in enumerate(names)]
    return [["row_id", "topic", "status", *columns], *rows]


class Crash(BaseException):
    """The process dies here. Raise it from a hook inside `Project.crashing`."""


class Inline(Executor):
    """Renders at once and in the caller's thread, so that a run is repeatable."""

    def submit(self, function, /, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class ClipRenderer:
    """`during` is called with the job. It may raise, or return fields of the output."""

    def __init__(self):
        self.rendered, self.padding, self.during = [], 0, lambda job: None
        self.upright = False

    def render(self, job):
        self.rendered.append(job.content.topic)
        job.output.write_bytes(clip(job.content.topic, self.padding, upright=self.upright))
        return Output(job.output, **self.during(job) or {})


class Chat:
    """Stands where Telegram or the console would."""

    def __init__(self):
        self.texts = []

    def send(self, text, buttons=(), video=None, **how):
        self.texts.append(plain(text))


class Worker(App):
    """The real wiring, but for the transport to Google, the renderer and the chat."""

    def __init__(self, project, **options):
        super().__init__(project.settings(), project.clock, **options)
        self._project = project

    def open_ledger(self, url):
        return Ledger(QuickDatabase.open(url, self.settings.folder, self.clock, self.settings.ledger.lease))

    def google(self, credentials, lane):
        account = super().google(credentials, lane)
        account.session = self._project.cloud.session(self._project.account if lane else ROBOT)
        return account

    @cached_property
    def creator(self):
        if self._project.renderer is None:  # The test wants the renderer that the settings name.
            return App.creator.func(self)
        renderer = FileRenderer(self.settings.creator, self.adapters, self._project.renderer)
        return replace(App.creator.func(self), renderer=renderer)

    def channel(self):
        return super().channel() if self.settings.telegram.chat else self._project.chat


class Project:
    """`table` is the settings file's content; `lane` and the other keywords add to its tables."""

    def __init__(self, folder, rows, *, ledger_url=None, lane=None, time_zone="Etc/GMT", **sections):
        self.folder, self.clock, self.renderer, self.chat = folder, FakeClock(), ClipRenderer(), Chat()
        self.cloud, self.account = Cloud(self.clock.now), "main"
        self.book = self.cloud.sheets.create({"Topics": rows}, time_zone)
        self.tab, self.channel = self.book.tab("Topics"), self.cloud.youtube.channel()
        (folder / "google.json").write_text(json.dumps({"client_email": ROBOT}))
        youtube = {"kind": "youtube", "credentials": "youtube.json", "channel": self.channel.id, "privacy": "public"}
        self.table = {
            "timezone": "UTC",
            "sheet": {"spreadsheet": self.book.id, "credentials": "google.json"},
            "ledger": {"url": ledger_url or "sqlite:///sheetcast.db"},
            "creator": {"renderer": "command", "command": ["true"]},
            "lanes": {"main": youtube | {"slots": "asap"} | (lane or {})},
        }
        self.configure(**sections)

    def configure(self, **sections):
        for name, value in sections.items():
            self.table[name] = self.table.get(name, {}) | value if isinstance(value, dict) else value

    def settings(self):
        return settings.parse(self.table, self.folder / "sheetcast.toml")

    @contextmanager
    def worker(self, **options):
        """As one run of the command: nothing is remembered from the last, and its leases are freed at the end."""
        app = Worker(self, **options)
        try:
            yield app
        finally:
            if "ledger" in vars(app):
                with suppress(Failure):
                    app.ledger.leases.free()
            app.close()

    @contextmanager
    def crashing(self):
        """A worker that must die of `Crash`. From then on it commits nothing, and its leases are left to run out."""
        app, dead = Worker(self), []
        hook = self.cloud.hook

        def watch(call, phase):
            try:
                return hook and hook(call, phase)
            except Crash:
                dead.append(call)
                raise

        def transaction_unless_dead(**options):
            if dead:
                raise Crash
            return transaction(**options)

        transaction, app.ledger.db.transaction = app.ledger.db.transaction, transaction_unless_dead
        self.cloud.hook = watch
        try:
            yield app
        except Crash:
            self.clock.sleep(app.settings.ledger.lease.total_seconds() + 1)
        else:
            raise AssertionError("it never crashed")
        finally:
            self.cloud.hook = None
            app.close()

    def set_up(self, existing="hold"):
        with self.worker() as app:
            approval = all(lane.approval for lane in app.settings.lanes.values())
            setup.set_up(app.sheet.session, app.ledger, existing=Status(existing), approval=approval)
            app.sheet.sync()
        return self

    def create(self, limit=None):
        with self.worker() as app:
            return passes.create(app, limit, Inline())

    def publish(self, lane=None, **options):
        with self.worker() as app:
            return passes.publish(app, app.chosen_lanes(lane), **options)

    def watch(self, **options):
        with self.worker() as app:
            return weekly.watch(app, **options)

    def cycle(self, times=1):
        for _ in range(times):
            self.create()
            self.publish()
        return self

    def rows(self):
        """By plain header, with each row's number under `#`."""
        grid = self.tab.rows()
        top = next(n for n, cells in enumerate(grid) if "sheetcast" in cells)
        names = [plain_header(name) for name in grid[top]]
        lines = enumerate(grid[top + 1 :], top + 2)
        return [dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)) | {"#": n} for n, cells in lines]

    def row(self, topic, column="topic"):
        (row,) = (row for row in self.rows() if row[column] == topic)
        return row

    def status(self, topic):
        return self.row(topic)["status"] or "unused"

    def type(self, topic, column, value):
        self.tab.set(self.row(topic)["#"], column, value)

    def intent(self, row_id, lane="main"):
        with self.worker() as app:
            return next(intent for intent in app.ledger.intents.of([row_id]) if intent.lane == lane)

    def uploaded(self):
        return sorted(video.title for video in self.channel.videos)

    def public(self):
        return sorted(video.title for video in self.channel.videos if video.privacy == "public")

    def told(self, words):
        return [text for text in self.chat.texts if words.casefold() in text.casefold()]

    def calls(self, name_or_service):
        return [call for call in self.cloud.calls if name_or_service in (call.name, call.service)]
