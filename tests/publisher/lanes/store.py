"""The settings of a `command` lane that runs `store_program.py`, and a view of its store."""

import json
import sys
from pathlib import Path

from core.process import ProgramExit
from tests.publisher.lanes import store_program

PROGRAM = [sys.executable, "-IS", str(Path(__file__).with_name("store_program.py"))]
LANE = {"kind": "command", "command": PROGRAM, "account": "acme", "slots": "asap"}
FRESH = {"account": "acme", "verdict": "live", "unseen": "not_submitted", "detail": ""}


def run_in_this_process(argv, request, *, cwd, **_):
    """Stand in for `run_program`, since starting Python for each verb would be most of a test's time."""
    printed, code = store_program.run(cwd, argv[-1], json.loads(json.dumps(request)))
    return ProgramExit(code, False, printed, "")


class Store:
    def __init__(self, folder):
        self._file = folder / "store.json"
        self._file.write_text(json.dumps(FRESH | {"faults": {}, "items": {}, "asked": [], "submits": []}))

    def __getitem__(self, name):
        return json.loads(self._file.read_text())[name]

    def set(self, **values):
        self._file.write_text(json.dumps(json.loads(self._file.read_text()) | values))

    def decide(self, state, detail=""):
        self.set(items=self["items"] | {self["submits"][-1]: state}, detail=detail)

    def asked(self, verb):
        return [request for name, request in self["asked"] if name == verb]
