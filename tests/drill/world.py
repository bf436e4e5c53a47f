"""The real commands, with a point before and after every commit and remote call at which something can go wrong."""

import json
import os
import random
import secrets
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from unittest.mock import patch
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import typer
from telegram.error import NetworkError
from telegram.request import BaseRequest

from core.ledger import Ledger
from core.model.columns import Status
from core.model.failures import Failure, Invalid, Transient
from core.process import ProgramExit
from creator.pipeline import StepResult
from creator.renderers.base import Output
from creator.renderers.file import FileRenderer
from publisher.lanes import folder as folder_lane
from sheetcast import bot, cli
from sheetcast.running import passes
from sheetcast.settings import TOKEN_VARIABLE
from sheetcast.wiring import App
from sheets import setup
from tests.drill import store
from tests.drill.actors import Actor, Scheduler
from tests.drill.judge import Judge
from tests.drill.ledgers import WatchedDatabase, interleaved
from tests.drill.meaning import Sheet, Wish
from tests.drill.platforms import RELAYS, Platforms
from tests.fakes.wire import BLOCK, Drop, Reply
from tests.support.clock import MONDAY
from tests.support.project import Crash, Inline, Project, Worker

CHAT, OPERATOR = -1001, 7
_SIGNED_OUT = {"youtube": Reply(401), "store": Reply(0, "person"), **dict.fromkeys(RELAYS, Reply(401))}
_WISHES = {"hold": Wish.HOLD, "used": Wish.BY_HAND}
# Any other command goes through the command line.
_COMMANDS = {
    "setup": lambda app: setup.set_up(app.sheet.session, app.ledger, existing=Status.HOLD, approval=False),
    "create": lambda app: passes.create(app, None, Inline()),
    "create-one": lambda app: passes.create(app, 1, Inline()),
    "poll": bot.poll,
}


@dataclass
class Scene:
    rows: list
    lanes: dict
    """By name. Each goes to YouTube, the store, a relay or the folder."""
    default_lanes: list = field(default_factory=list)
    """Empty for all of them."""
    zone: str = "UTC"
    start: datetime = MONDAY
    buffer: int = 3
    has_bot: bool = False
    announces: bool = False


class DrillWorker(Worker):
    def __init__(self, world):
        super().__init__(world)
        self.ledger = world.ledger()

    @cached_property
    def creator(self):
        return replace(App.creator.func(self), renderer=self)

    def render(self, job):
        self._project.sheet.by_words[job.content.topic].row_id = job.row_id
        return FileRenderer(self.settings.creator, self.adapters, self._project).render(job)

    def channel(self):
        return self.telegram if self.settings.telegram.chat else self._project


class _ToTheFakeTelegram(BaseRequest):
    """The real library, with no socket."""

    read_timeout = None

    def __init__(self, cloud):
        self._cloud = cloud

    async def initialize(self):
        pass

    async def shutdown(self):
        pass

    async def do_request(self, url, method, request_data=None, **_timeouts):
        path, form = urlsplit(url).path, request_data.json_parameters if request_data else {}
        if "caption" in form:  # The video itself is not judged.
            with_text = "editMessageText" if path.endswith("editMessageCaption") else "sendMessage"
            path, form = f"{path.rpartition('/')[0]}/{with_text}", form | {"text": form["caption"]}
        if (answer := self._cloud.exchange(method, path, [*form.items()], {}, ())) is None:
            raise NetworkError("No answer.")
        return answer.status, answer.content


class World(Project):
    def __init__(self, bench, folder, scene, rng):
        super().__init__(folder, scene.rows, time_zone=scene.zone)
        self.bench, self.scene, self.clock, self.zone = bench, scene, Scheduler(rng, scene.start), ZoneInfo(scene.zone)
        self.cloud.now, self.cloud.hook = lambda: self.clock.true_time, self._at_call
        self.interfere, self.between_statements = lambda service, name, phase: None, lambda: None
        self.lanes, self.default_lanes = scene.lanes, scene.default_lanes or [*scene.lanes]
        self.signed_out, self.refused_calls, self.lock_waits, self.deadlocks = set(), Counter(), 0, 0
        self.topic_in_render = self.store_request = None
        kinds = {
            "youtube": self.table["lanes"]["main"],
            "folder": {"kind": "folder"},
            "store": {"kind": "command", "command": ["store"], "account": "press"},
            **{name: self.cloud.social[name].lane() for name in RELAYS},
        }
        self.table |= {
            "timezone": scene.zone,
            "creator": {"renderer": "command", "command": ["render"], "buffer": scene.buffer},
            "lanes": {name: kinds[lane.platform] | lane.settings for name, lane in scene.lanes.items()},
            "default_lanes": self.default_lanes,
            "telegram": {"chat": CHAT, "operators": [OPERATOR], "announce": scene.announces} if scene.has_bot else {},
        }
        self.sheet, self.platforms = Sheet(self.tab), Platforms(self)
        for row in self.tab.records():
            self.sheet.new_topic(row["topic"], _WISHES.get(row["status"], Wish.GO))
        self.judge = Judge(self)

    @cached_property
    def _settings(self):
        return super().settings()

    def settings(self):
        return self._settings

    def ledger(self):
        """Under a new name. One whose worker has ended is used again, for the statements that it has built."""
        if not self.bench.spare_ledgers:
            with patch("secrets.token_bytes", bytes):  # Whether one was spare must not change the history.
                self.bench.spare_ledgers.append(Ledger(WatchedDatabase(self)))
        ledger = self.bench.spare_ledgers.pop()
        ledger.db.world, ledger.db.clock, ledger.db.holder = self, self.clock, secrets.token_hex(8)
        return ledger

    def lanes_of(self, said):
        """Those that the row names, and their followers."""
        named = said.lanes(self.default_lanes)
        return [*named, *(name for name, lane in self.lanes.items() if lane.follows in named and name not in named)]

    def leader_of(self, lane, said):
        """The platform that a row must be out on before it goes to this lane, if there is one."""
        leader = self.lanes[lane].follows
        return self.lanes[leader].platform if leader in said.lanes(self.default_lanes) else None

    def messages(self):
        return [message.text for message in self.cloud.telegram.messages] or self.chat.texts

    def run(self, *commands, delays=None):
        """Side by side, each from its delay in seconds. Returns the actors, once all have ended."""
        starts = (self.clock.true_time + timedelta(seconds=delay) for delay in delays or [0] * len(commands))
        actors = [Actor(line.split(), DrillWorker(self), start) for line, start in zip(commands, starts, strict=True)]
        self.clock.run(actors, self._perform)
        for actor in actors:
            self.judge.ended(actor)
            self.bench.spare_ledgers.append(vars(actor.app).pop("ledger"))
            with suppress(RuntimeError):
                actor.app.close()
        return actors

    def _perform(self, actor):
        try:
            if command := _COMMANDS.get(actor.command[0]):
                command(actor.app)
            else:
                _command_line().main([*actor.command], standalone_mode=False)
        except Failure as failure:
            actor.error = failure
        actor.app.ledger.leases.free()

    def write(self, text):
        """As standard output."""
        if self.clock.current:
            self.clock.current.printed += text

    def flush(self):
        pass

    def crash(self):
        """Python still runs the worker's `finally` blocks, but each point that they reach raises again."""
        self.clock.current.dead = True
        raise Crash

    def point(self, service, name, phase):
        """Returns a fault for the caller to act out, or None."""
        if (actor := self.clock.current) is None:
            return None
        if actor.dead:
            raise Crash
        if service != "ledger":
            assert not actor.app.ledger.db.open, f"{name} was called inside a transaction"
            actor.naps = 0
        self.judge.step(actor, service, name, phase)
        if service in self.signed_out and phase == "before":
            self.refused_calls[service] += 1
            return _SIGNED_OUT[service]
        fault = self.interfere(service, name, phase)
        self.judge.goes_on(service, name, phase)
        return fault

    def _at_call(self, call, phase):
        if call.service in RELAYS and call.name.endswith("publish") and phase == "after":
            self.cloud.social[call.service].ending = "live"  # A bad ending is for one post.
        # A thumbnail that was cleared after it was set is covered with a frame of the video, which is no PNG.
        if call.name == "thumbnails.set" and phase == "before" and call.body.startswith(b"\x89PNG"):
            self.judge.sets_thumbnail(self.clock.current, call.query["videoId"])
        return self.point(call.service, "upload.last" if call.is_last_chunk else call.name, phase)

    def send(self, text, buttons=(), video=None, **how):
        for phase in ("before", "after"):
            if self.point("chat", "send", phase):
                raise Transient("The chat did not answer.")
            if phase == "before":
                self.chat.send(text)

    def render(self, job):
        """One step that is paid for, and then the video."""
        topic = self.topic_in_render = self.sheet.by_words[job.content.topic]
        made_from = job.content.topic, job.content.fields.get("script", "")

        def pay(_step):
            self._may_fail(topic, "pay", "before")
            self.judge.pays(self.clock.current, topic, made_from)
            self._may_fail(topic, "pay", "after")
            return StepResult("a voice")

        job.step("voice", made_from, pay)
        self.judge.has_paid(topic, made_from)
        self._may_fail(topic, "render", "before")
        job.output.write_bytes(self.platforms.film(topic, made_from))
        return Output(job.output)

    def _may_fail(self, topic, name, phase):
        if fault := self.point("renderer", name, phase):
            topic.causes.add("render failed")
            raise (Invalid if getattr(fault, "reason", None) == "invalid" else Transient)("The renderer broke.")

    def run_program(self, argv, request, *, timeout, **_):
        """A program that is still running at its time-out is ended."""
        clock, verb, reply = self.clock, argv[-1], None
        self.store_request = request
        deadline, latest = clock.now() + timeout, clock.latest
        fault = self.point("store", verb, "before")
        if clock.now() >= deadline or clock.latest >= deadline > latest:
            return ProgramExit(-9, True, "", "")
        if isinstance(fault, Reply):
            reply = {"error": fault.reason}
        elif not isinstance(fault, Drop):
            reply = store.answer(verb, request, self.platforms.shelf)
            reply = None if self.point("store", verb, "after") else reply
        return ProgramExit(0, False, json.dumps(reply), "") if reply else ProgramExit(1, False, "", "The browser died.")

    def on_disk(self, function):
        def watched(*arguments, **options):
            self.point("folder", function.__name__, "before")
            result = function(*arguments, **options)
            self.point("folder", function.__name__, "after")
            return result

        return watched


@cache
def _command_line():
    return typer.main.get_command(cli.cli)


# Python 3.11 builds a cached property under one lock for all instances, so a frozen worker would stop every other.
_NO_LOCK = property(lambda _: nullcontext(), lambda self, lock: vars(self).update(lock=lock))


@contextmanager
def world_on(bench, scene, seed=0):
    """Set up and ready. Ids and tokens come from the seed too."""
    tokens = random.Random(f"tokens {seed}")
    with bench.fresh_folder() as folder, ExitStack() as stack:
        world = World(bench, folder, scene, random.Random(f"turns {seed}"))
        replaced = {
            "secrets.token_bytes": tokens.randbytes,
            "secrets.choice": tokens.choice,
            "alerts.telegram.HTTPXRequest": lambda **_: _ToTheFakeTelegram(world.cloud),
            "core.media.store.MIN_FREE_BYTES": 0,
            "publisher.lanes.youtube.upload.CHUNK": BLOCK,
            "publisher.lanes.social.api.open_session": world.cloud.session,
            "publisher.lanes.command.run_program": world.run_program,
            "publisher.lanes.folder.flush": world.on_disk(folder_lane.flush),
            "publisher.lanes.folder.replace_file": world.on_disk(folder_lane.replace_file),
            "sheetcast.cli._with_app": lambda _context, command, **_: command(world.clock.current.app),
            # With eight slots a day, two weeks of them are a sixth of all the work.
            "core.queue.forecast.CALENDAR_DAYS": 2,
        }
        for target, replacement in replaced.items():
            stack.enter_context(patch(target, replacement))
        stack.enter_context(patch.object(cached_property, "lock", _NO_LOCK, create=True))
        stack.enter_context(redirect_stdout(world))
        stack.enter_context(patch.dict(os.environ, {r.variable: r.key for r in world.platforms.relays.values()}))
        if scene.has_bot:
            stack.enter_context(patch.dict(os.environ, {TOKEN_VARIABLE: world.cloud.telegram.token}))
        if bench.is_postgres:
            stack.enter_context(interleaved(world))
        (actor,) = world.run("setup")
        assert actor.error is None, actor.error
        world.sheet.find_columns()
        yield world
