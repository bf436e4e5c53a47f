"""Crashing the Creator at each point while it has words written and runs a chain of paid jobs."""

import hashlib
import io
import json
import os
from collections import Counter
from contextlib import AbstractContextManager, ExitStack
from itertools import count
from unittest.mock import patch
from urllib.parse import urlsplit

import requests

from creator.renderers import build_renderer
from tests.drill.sweep import crash_at
from tests.drill.tally import BREACH, DUPLICATE, LOSS, Tally
from tests.drill.timetable import Lane, Slots
from tests.drill.world import Scene, world_on
from tests.fakes.jobs import ENVIRONMENT, Jobs
from tests.fakes.narration import completion
from tests.support.project import topics

_SCENE = Scene(topics("Moss"), {"folder": Lane("folder", Slots())})
_WRITER = "writer"
_PAID_FOR = (_WRITER, "now/flux", "fal-ai/animate", "merge")


def sweep_chain(bench, *, only_after_changes=False):
    """Yield a tally for each crash."""
    for number in count():
        with world_on(bench, _SCENE) as world, ExitStack() as stack:
            died_at = crash_at(world, number, only_after_changes)
            services = _Services(world, stack)
            world.run("create")
            if not died_at:
                return
            services.expect_each_paid_once()
        service, place = died_at[0]
        findings = [(sort, f"chain: died {place} (point {number}): {what}") for sort, what in world.judge.findings]
        yield Tally(1, 0, Counter(), Counter([f"crash ({service})"]), findings)


class _Services(AbstractContextManager):
    """A writer and three jobs, of which the first is answered at once. This stands in for their HTTP session too."""

    def __init__(self, world, stack):
        self._world, self._jobs = world, Jobs("https://jobs.test")
        self._paid, self._unrecorded = Counter(), None
        self._crash_point, world.interfere = world.interfere, self._at_point
        picture = {"start": "/now/flux", "id": "", "body": {"prompt": "${written.prompt}"}, "file": "images[0].url"}
        steps = [
            {"name": "picture", **picture},
            {"name": "clip", "start": "/fal-ai/animate", "body": {"url": "${steps.picture}"}},
            self._jobs.table(
                "kie", name="film", body={"model": "merge", "urls": ["${steps.picture}", "${steps.clip}"]}
            ),
        ]
        world.table["creator"] = {
            "renderer": "http",
            "http": self._jobs.table("fal", poll_every="1s", steps=steps),
            "writer": {"url": "https://writer.test/v1", "model": "model"},
            "write": {"title": "A title", "prompt": "A prompt"},
        }
        vars(world).pop("_settings")
        world.render = lambda job: build_renderer(world.settings().creator, world.clock.current.app.adapters).render(
            job
        )
        stack.enter_context(patch.dict(os.environ, ENVIRONMENT))
        stack.enter_context(patch("creator.renderers.http.job.PlainSession", lambda: self))
        stack.enter_context(patch("creator.writer.chat.ChatModel._post", self._write))

    def __exit__(self, *_):
        pass

    def request(self, method, url, headers=None, json=None, **_):
        name = "start" if method == "POST" else "ask"
        self._world.point("paid service", name, "before")
        status, body = self._jobs.answer(method, urlsplit(url)._replace(scheme="", netloc="").geturl(), headers, json)
        if method == "POST":
            self._pay(self._jobs.jobs[-1].model)
        self._world.point("paid service", name, "after")
        return _response(url, status, body)

    def _write(self, *_):
        self._world.point("paid service", "write", "before")
        self._pay(_WRITER)
        self._world.point("paid service", "write", "after")
        return completion({"title": "On moss", "prompt": f"Draft {self._paid[_WRITER]}"})

    def _pay(self, model):
        self._paid[model] += 1
        self._unrecorded = model

    def _at_point(self, service, name, phase):
        if (service, phase) == ("ledger", "after"):
            self._unrecorded = None
        return self._crash_point(service, name, phase)

    def expect_each_paid_once(self):
        world, judge, was_in_flight = self._world, self._world.judge, self._unrecorded
        world.clock.advance(minutes=10)
        world.run("create")
        for model in _PAID_FOR:
            if self._paid[model] > (2 if model == was_in_flight else 1):
                judge.find(DUPLICATE, f"{model} was paid for {self._paid[model]} times")
        ledger = world.ledger()
        world.bench.spare_ledgers.append(ledger)
        render, film = ledger.topics.get("t1").render, self._jobs.jobs[-1]
        if render is None:
            judge.find(LOSS, "the row is not rendered")
        elif (render.title, render.media.sha256) != ("On moss", hashlib.sha256(self._jobs.file_of(film)).hexdigest()):
            judge.find(BREACH, f"the render is not the last step's file with the written title: {render}")
        elif film.inputs[1].inputs != film.inputs[:1]:
            judge.find(BREACH, "the film was made from one picture, and its clip from another")


def _response(url, status, body):
    response = requests.Response()
    response.url, response.status_code = url, status
    response.raw = io.BytesIO(body if isinstance(body, bytes) else json.dumps(body).encode())
    return response
