"""The settings of a `command` lane that runs `store_program.py`, and a view of its store."""

import json
import sys
from pathlib import Path

PROGRAM = [sys.executable, "-IS", str(Path(__file__).with_name("store_program.py"))]
LANE = {"kind": "command", "command": PROGRAM, "account": "acme", "slots": "asap"}
FRESH = {"account": "acme", "verdict": "live", "unseen": "not_submitted", "detail": ""}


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
