"""The two sides. Each has a folder, a sheet and a channel of its own, and is run as real processes over loopback."""

import json
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import tomlkit

from benchmarks.measure import Cost, measure, require
from tests.fakes.cloud import Cloud
from tests.support.clip import clip

SHEETCAST = [sys.executable, "-m", "sheetcast"]
QUOTA_PER_MINUTE = 60


def sheet_rows(*, used: int = 0, unused: int = 0) -> list[list[str]]:
    def row(n: int) -> list[str]:
        status, url = ("used", f"https://youtu.be/old{n:08}") if n < used else ("unused", "")
        return [f"r{n:07}", f"Garden question {n}", status, url, f"A short answer to question {n}.", "garden,howto", ""]

    return [["row_id", "topic", "status", "url", "description", "tags", "publish_at"], *map(row, range(used + unused))]


def widened(rows: list[list[str]], columns: int) -> list[list[str]]:
    """With columns of the editors' own, and a different text in each of their cells."""
    more = range(columns - len(rows[0]))
    return [[*row, *(f"Remark {at} on {n}" if n else f"extra {at}" for at in more)] for n, row in enumerate(rows)]


def far_slot() -> str:
    """A daily slot that is neither near nor still due."""
    return f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}"


class Side:
    def __init__(self, rows: list[list[str]], mebibytes: int = 0) -> None:
        self._rows, self._mebibytes = rows, mebibytes

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(TemporaryDirectory(prefix="sheetcast-bench-")))
            self.cloud = stack.enter_context(Cloud().serve())
            self.cloud.youtube.hash_uploads = False  # Or the fake would set the pace of an upload.
            self.cloud.service_account(self.folder / "google.json")
            self.cloud.sign_in(self.folder / "youtube.json")
            self.book, self.channel = self.cloud.sheets.create({"Topics": self._rows}), self.cloud.youtube.channel()
            self.tab = self.book.tab("Topics")
            (seed := self.folder / "clip.mp4").write_bytes(clip("seed"))
            program = Path(__file__).with_name("renderer.py")
            self.renderer = [sys.executable, "-IS", str(program), str(seed), str(self._mebibytes)]
            self.set_up()
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def set_up(self) -> None:
        raise NotImplementedError

    def create(self, limit: int = 1) -> Cost:
        raise NotImplementedError

    def publish(self) -> Cost:
        raise NotImplementedError

    def count(self, status: str) -> int:
        return sum(row[2] == status for row in self.tab.grid)

    def sheets_calls(self) -> int:
        return sum(call.service == "sheets" for call in self.cloud.calls)

    def require_public(self, count: int) -> None:
        found = [video.privacy for video in self.channel.videos]
        require(found == ["public"] * count, f"{count} public video(s) were expected, but the channel has {found}")


class Script(Side):
    def set_up(self) -> None:
        settings = {"endpoint": self.cloud.url, "spreadsheet": self.book.id, "renderer": self.renderer}
        (self.folder / "script.json").write_text(json.dumps(settings))

    def create(self, limit: int = 1) -> Cost:
        return measure([sys.executable, "-m", "benchmarks.baselines.create", str(limit)], self.folder)

    def publish(self) -> Cost:
        return measure([sys.executable, "-m", "benchmarks.baselines.publish"], self.folder)


class Sheetcast(Side):
    def set_up(self) -> None:
        self.configure()
        self.first_sight = self.command("setup")

    def configure(
        self, slot: str = "asap", *, workers: int = 1, folders: int = 0, every: str = "", settle: str = "", **lane: str
    ) -> None:
        """Every topic goes to YouTube, and to as many folder lanes as `folders` says. `every` also sets up the bot."""
        youtube = {"kind": "youtube", "credentials": "youtube.json", "channel": self.channel.id, "privacy": "public"}
        lanes: dict[str, Any] = {"main": youtube | {"slots": [slot]} | lane}
        for number in range(folders):
            lanes[f"archive{number}"] = {"kind": "folder", "path": f"published{number}", "slots": [slot]}
        settings: dict[str, Any] = {
            "timezone": "UTC",
            "default_lanes": list(lanes),
            "sheet": {"spreadsheet": self.book.id, "credentials": "google.json"},
            "creator": {"renderer": "command", "command": self.renderer, "workers": workers, "buffer": 100},
            "lanes": lanes,
            "endpoints": {"google": self.cloud.url, "telegram": self.cloud.url},
        }
        if every:
            settings |= {"run": {"every": every}, "telegram": {"chat": -1001, "operators": [7]}}
            (self.folder / "secrets.env").write_text(f"SHEETCAST_TELEGRAM_TOKEN={self.cloud.telegram.token}\n")
        if settle:
            settings["sheet"]["settle"] = settle
        (self.folder / "sheetcast.toml").write_text(tomlkit.dumps(settings))

    def command(self, *arguments: str) -> Cost:
        return measure([*SHEETCAST, *arguments], self.folder)

    def create(self, limit: int = 1) -> Cost:
        return self.command("create", "--limit", str(limit))

    def publish(self) -> Cost:
        return self.command("publish")
