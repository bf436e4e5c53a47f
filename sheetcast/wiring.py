"""Building the parts from the settings, each only when a command needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alerts.channel import Channel, Console
from core.adapters import AdapterContext
from core.clock import Clock
from core.ledger import Ledger
from core.ledger.memos import Memo
from core.ledger.upkeep import MOVED
from core.media.fetch import Fetcher
from core.media.store import MediaStore
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.failures import Misconfigured, NeedsPerson, Transient
from core.model.lanes import LaneRules, Routing
from core.model.report import Meter, no_meter
from core.queue.facts import Policy
from core.queue.problems import Code, Problem
from core.queue.row_lanes import possible_lanes
from core.queue.timetable import Timetable
from core.wording.common import Today
from creator.render import CreatorContext, LaneCreator
from creator.renderers import build_renderer
from creator.renderers.file import FileSettings
from creator.sources.base import SourceContext
from publisher.context import ConfiguredLane, PublisherContext
from sheetcast.settings import TOKEN, TOKEN_VARIABLE, Settings
from sheets.cells.columns import Headers, ReadingContext, Words
from sheets.read import QueueReader, SheetState
from sheets.safe.session import SheetSession
from sheets.sync import SheetSync
from sheets.tables.base import Table

if TYPE_CHECKING:
    from alerts.telegram import Telegram
    from core.remote.google import GoogleAccount

_CHAT_MOVED = Memo[int | None]("chat {} is now", None)
_BUCKET_KEYS = {
    "s3": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    "gs": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "gcs": ("GOOGLE_APPLICATION_CREDENTIALS",),
}


class App:
    """The parts of one project, as its settings describe them. Whoever makes an App closes it.

    `under_run` is for work that `run` starts by itself, at a moment when an editor may be in the middle of a row.
    """

    def __init__(
        self, settings: Settings, clock: Clock | None = None, meter: Meter = no_meter, *, under_run: bool = False
    ) -> None:
        self.settings, self.clock, self.meter, self.under_run = settings, clock or Clock(), meter, under_run
        self._google_accounts: list[GoogleAccount] = []

    @contextmanager
    def working(self) -> Iterator[None]:
        """Renew this worker's leases inside the block. At its end, free them and close everything."""
        try:
            with self.ledger.leases.kept_alive():
                yield
        finally:
            self.close()

    def close(self) -> None:
        """Close every connection. A part that is used afterwards is opened again."""
        self.start_afresh()
        for name in ("telegram", "ledger"):
            if part := self.__dict__.pop(name, None):
                part.close()

    def start_afresh(self) -> None:
        """Forget what was learnt of the sheet and the accounts, as a new command would, and read sign-ins anew."""
        for name in ("sheet_account", "table", "sheet", "lanes", "fetcher", "adapters", "creator", "publisher"):
            self.__dict__.pop(name, None)
        self.__dict__.pop("_stored_keys", None)
        while self._google_accounts:
            self._google_accounts.pop().close()

    def open_ledger(self, url: str) -> Ledger:
        return Ledger.open(url, self.settings.folder, self.clock, self.settings.ledger.lease)

    @cached_property
    def ledger(self) -> Ledger:
        ledger = self.open_ledger(self.settings.ledger.url)
        if place := ledger.memos.get(MOVED):
            ledger.close()
            raise Misconfigured(f"This ledger has moved to {place}. Put that in [ledger] url.")
        return ledger

    def google(self, credentials: Path, lane: str | None) -> GoogleAccount:
        """Return the Google account of a lane, or with None the sheet's."""
        from core.remote.google import SHEET_SCOPES, GoogleAccount

        login = "sheetcast login"
        if lane is None:
            login += " --sheet"
        elif len(self.settings.lanes) > 1:
            login += f" --lane {lane}"
        sign_in = self.settings.lanes[lane].google_sign_in() if lane else None
        scopes = sign_in.scopes if sign_in else SHEET_SCOPES
        account = GoogleAccount(credentials, scopes, self.settings.endpoints.google, login)
        self._google_accounts.append(account)
        return account

    @cached_property
    def sheet_account(self) -> GoogleAccount:
        return self.google(self.settings.sheet_credentials, None)

    @cached_property
    def headers(self) -> Headers:
        settings = self.settings
        platforms = {
            name: getattr(lane, "platform", None) or getattr(lane, "kind", "") for name, lane in settings.lanes.items()
        }
        leaders = {name: lane.follows for name, lane in settings.lanes.items() if lane.follows}
        context = ReadingContext(platforms, settings.default_lanes, self.clock.now, settings.sheet.lane_words, leaders)
        return Headers(settings.sheet.columns, settings.sheet.ignore, context)

    @cached_property
    def table(self) -> Table:
        sheet = self.settings.sheet
        if sheet.file:
            from sheets.tables.csv import CsvTable

            return CsvTable(sheet.file, sheet.encoding, self.headers)
        from sheets.tables.google import GoogleTable

        return GoogleTable(self.sheet_account, sheet.spreadsheet or "", sheet.tab)

    @cached_property
    def sheet(self) -> SheetSync:
        settings = self.settings
        session = SheetSession(
            self.table, self.ledger, self.clock, self.headers, Words(settings.sheet.words), settings.timezone
        )
        policy = Policy(
            self.routing,
            {name: lane.timetable for name, lane in self.lanes.items()},
            settings.creator.made_from(),
            settings.creator.buffer,
            settings.sheet.allow_repeats,
            settings.sheet.settle if self.under_run else timedelta(0),
        )
        reader = QueueReader(self.ledger, policy, self._check_source, self._is_kept)
        return SheetSync(session, self.ledger, self.clock, reader)

    def _is_kept(self, media: Media) -> bool:
        return self._stored_keys is None or media.key in self._stored_keys

    @cached_property
    def _stored_keys(self) -> set[str] | None:
        """List the media store once. While it can't be reached, nothing is taken to be gone."""
        with suppress(Transient, NeedsPerson, Misconfigured):
            return self.store.keys()
        return None

    def today(self) -> Today:
        return Today(self.clock.now(), self.settings.timezone)

    def last_reading(self) -> SheetState | None:
        """Return the sheet as it was last read, if it has been. That costs no call, and can't fail."""
        return self.sheet.last if "sheet" in self.__dict__ else None

    def _check_source(self, content: Content) -> Problem | None:
        creators = [self.settings.creator_for(lane.name) for lane in possible_lanes(content.lanes, self.routing)]
        if not content.file and all(isinstance(creator, FileSettings) for creator in creators):
            return Problem(Code.NO_FILE)
        for cell in (Column.FILE, Column.THUMBNAIL, Column.SUBTITLES):
            source = getattr(content, cell)
            fault = self.fetcher.problem(source) if source else None
            if fault:
                return Problem(Code.FILE_OUT_OF_REACH, cell, fault)
        if not content.file and (objection := creators[0].objection(content, self.adapters)):
            return Problem(Code.CANNOT_BE_RENDERED, text=objection)
        return None

    @cached_property
    def routing(self) -> Routing:
        return Routing({name: self._rules_of(name) for name in self.settings.lanes}, self.settings.default_lanes)

    def _rules_of(self, name: str) -> LaneRules:
        settings = self.settings
        creator = settings.creator_for(name)
        rules = replace(settings.lanes[name].rules(name), written_cells=creator.written_cells)
        if name not in settings.lane_creators:
            return rules
        makers = {"": settings.creator} | settings.lane_creators
        video = next(first for first, maker in makers.items() if maker.makes_the_same_video(creator))
        return replace(rules, buffer=rules.buffer or creator.buffer, video=video, made_from=creator.made_from())

    @cached_property
    def lanes(self) -> dict[str, ConfiguredLane]:
        settings = self.settings
        return {
            name: ConfiguredLane(
                name,
                lane,
                Timetable(lane.slots or (), settings.timezone, lane.catch_up),
                partial(lane.open, name, self.adapters),
            )
            for name, lane in settings.lanes.items()
        }

    def lanes_meant(self, words: str) -> list[str]:
        """Return the lanes that the words would name in a `lanes` cell, or none unless each word is for a lane."""
        names = [words] if words in self.lanes else list(self.headers.context.lanes(words.strip()))
        return names if all(name in self.lanes for name in names) else []

    def chosen_lanes(self, words: str | None) -> list[ConfiguredLane]:
        """Return the lanes that the words name, or with None all of them."""
        names = list(self.lanes) if words is None else self.lanes_meant(words)
        if not names:
            known = ", ".join([*self.lanes, *self.settings.sheet.lane_words])
            raise Misconfigured(f"There is no lane {words!r}. There are: {known}.")
        return [each for each in self.lanes.values() if each.name in names]

    def leading_lanes(self, words: str | None) -> list[ConfiguredLane]:
        """Return the chosen lanes, less the followers whose leader is among them."""
        chosen = self.chosen_lanes(words)
        return [each for each in chosen if all(each.settings.follows != other.name for other in chosen)]

    def lane(self, words: str | None) -> ConfiguredLane:
        """Return the one lane that the words name, or with None the only one."""
        chosen = self.chosen_lanes(words)
        if len(chosen) > 1:
            raise Misconfigured(f"Say which lane with --lane: {', '.join(each.name for each in chosen)}.")
        return chosen[0]

    @cached_property
    def _secret_variables(self) -> frozenset[str]:
        """Name the environment variables that reach only the programs whose `pass_env` lists them."""
        lanes = (name for lane in self.settings.lanes.values() for name in lane.secret_variables())
        bucket = _BUCKET_KEYS.get(self.settings.media.url.partition("://")[0], ())
        of_renderers = (creator.secret_names() for creator in self.settings.lane_creators.values())
        return self.settings.creator.secret_names().union(lanes, bucket, *of_renderers)

    @cached_property
    def store(self) -> MediaStore:
        return MediaStore(self.settings.media.url, self.settings.folder)

    @cached_property
    def fetcher(self) -> Fetcher:
        media = self.settings.media
        return Fetcher(media.inbox, self._drive, media.max_size, self.clock)

    @property
    def _drive(self) -> Callable[[], GoogleAccount] | None:
        """A function that gives the account which reads Drive, if there is one."""
        has_google_account = self.settings.sheet.credentials or self.settings.sheet.spreadsheet
        return (lambda: self.sheet_account) if has_google_account else None

    @property
    def source_context(self) -> SourceContext:
        return SourceContext(self.clock, self.settings.media.inbox, self._drive, self.settings.creator.writer)

    @cached_property
    def adapters(self) -> AdapterContext:
        folder, max_bytes = self.settings.folder, self.settings.media.max_size
        return AdapterContext(folder, self.clock, self.fetcher, self._secret_variables, max_bytes, self.google)

    @cached_property
    def creator(self) -> CreatorContext:
        settings = self.settings
        renderer = build_renderer(settings.creator, self.adapters)
        return CreatorContext(
            self.ledger,
            self.sheet,
            self.store,
            self.fetcher,
            renderer,
            settings.creator,
            self.clock,
            self.meter,
            settings.hash,
            {
                name: LaneCreator(own, cache(partial(build_renderer, own, self.adapters)))
                for name, own in settings.lane_creators.items()
            },
        )

    @cached_property
    def publisher(self) -> PublisherContext:
        announce = bool(self.settings.telegram.announce and self.settings.telegram.chat)
        return PublisherContext(
            self.ledger, self.sheet, self.store, self.fetcher, self.clock, self.meter, announce, self.settings.hash
        )

    def require_token(self) -> str:
        """Return the bot's token, or raise `Misconfigured` with where to put it."""
        token = self.settings.telegram_token() or ""
        if TOKEN.fullmatch(token):
            return token
        file = self.settings.telegram.token_file
        where = f"Save it in {file.name}, or set" if file else "Set"
        form = ", and nothing else: digits, a colon, then letters" if token else ""
        raise Misconfigured(f"Telegram needs the bot's token from @BotFather{form}. {where} {TOKEN_VARIABLE}.")

    @cached_property
    def telegram(self) -> Telegram:
        chat, memos = self.settings.telegram.chat, self.ledger.memos
        return self.open_telegram(
            load_new_id=lambda: memos.get(_CHAT_MOVED, chat),
            save_new_id=lambda new_id: memos.put(_CHAT_MOVED, new_id, chat),
        )

    def open_telegram(self, **options: Any) -> Telegram:
        """Open a connection that the caller closes. Without `options` it needs no ledger."""
        from alerts.telegram import Telegram

        chat, thread = self.settings.telegram.chat or "", self.settings.telegram.thread
        return Telegram(self.require_token(), self.settings.endpoints.telegram, chat, thread, self.clock, **options)

    def channel(self) -> Channel:
        """Return where alerts go: the chat, or without one the log."""
        return self.telegram if self.settings.telegram.chat else Console()
