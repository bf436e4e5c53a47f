"""A store with no API that takes a second submit as a second book. As a program, it is a `command` lane."""

import json
import os
import sys
import time

_CLICK_SECONDS = 0.02  # On each side of a submit, so that some kills land there.


def answer(verb, request, shelf):
    """`shelf` keeps drafts and submits, and says what the store can show and prove."""
    if verb == "account":
        return {"account": "press"}
    key = request["key"]
    book = {"id": f"book-{key}", "url": f"https://store.example.test/{key}"}
    if verb == "prepare":
        shelf.draft(key, request)
        return {"id": book["id"]}
    if verb == "submit":
        shelf.submit(key)
        return book
    if state := shelf.state(key):
        return {"state": state} | (book if state != "draft" else {})
    return {"state": "not_submitted" if shelf.can_prove(key) else "draft"}


class MemoryShelf:
    """While it `lags`, new submits still show as drafts; in `review`, as processing."""

    def __init__(self):
        self.drafts, self.submits, self.shown = {}, [], {}
        self.proves, self.lags, self.review, self.rejects_next = True, False, False, False

    def draft(self, key, request):
        import hashlib

        with open(request["file"], "rb") as file:  # noqa: PTH123
            self.drafts[key] = hashlib.sha256(file.read()).hexdigest(), request["title"]

    def submit(self, key):
        self.submits.append((key, *self.drafts[key], self.rejects_next))
        verdict, self.rejects_next = "rejected" if self.rejects_next else "live", False
        self.shown[key] = "draft" if self.lags else "processing" if self.review else verdict

    def state(self, key):
        return self.shown.get(key)

    def can_prove(self, key):
        return self.proves

    def catch_up(self):
        self.shown = {key: "rejected" if rejected else "live" for key, _, _, rejected in self.submits}


class DiskShelf:
    """A file for each draft and a line for each submit. It has proof for half of the keys."""

    def __init__(self, folder):
        self._folder = folder

    def draft(self, key, request):
        self._append(f"{key}.draft", request["title"])

    def submit(self, key):
        time.sleep(_CLICK_SECONDS)
        self._append(f"{key}.submits", "submitted")
        time.sleep(_CLICK_SECONDS)

    def state(self, key):
        return "live" if self._lines(f"{key}.submits") else None

    def can_prove(self, key):
        return sum(key.encode()) % 2 == 0

    def books(self):
        """The title and key of each submit."""
        keys = [name.removesuffix(".submits") for name in os.listdir(self._folder) if name.endswith(".submits")]  # noqa: PTH208
        return [(self._lines(f"{key}.draft")[0], key) for key in keys for _ in self._lines(f"{key}.submits")]

    # Without pathlib, which would double the time that the program takes to start.
    def _append(self, name, line):
        with open(f"{self._folder}/{name}", "a") as file:  # noqa: PTH123
            file.write(line + "\n")

    def _lines(self, name):
        try:
            with open(f"{self._folder}/{name}") as file:  # noqa: PTH123
                return file.read().splitlines()
        except FileNotFoundError:
            return []


if __name__ == "__main__":
    print(json.dumps(answer(sys.argv[2], json.load(sys.stdin), DiskShelf(sys.argv[1]))))
