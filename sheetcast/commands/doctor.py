"""`doctor`: try every connection, and say what to fix. It publishes nothing and writes nothing to the sheet."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from core.model.failures import Failure, NeedsPerson
from creator.renderers import checks_of
from sheetcast.commands.login import SEVEN_DAYS
from sheetcast.settings import NO_SHEET
from sheetcast.terminal import say
from sheetcast.wiring import App
from sheets.safe import binding
from sheets.safe.session import SheetSession
from sheets.tables.base import Snapshot

if TYPE_CHECKING:
    from alerts.telegram import Telegram

WRITE_AS_YOURSELF = "Turn off Remain anonymous, and write to the bot as yourself."


def doctor(app: App) -> int:
    failed = 0
    for name, check in _checks(app):
        try:
            say(f"ok   {name}: {check()}")
        except (Failure, OSError) as failure:
            say(f"FIX  {name}: {failure}")
            failed += 1
    if any(lane.google_sign_in() for lane in app.settings.lanes.values()):
        say(f"note {SEVEN_DAYS}")
    return int(bool(failed))


def require_all_well(app: App, *, but: str) -> None:
    """Make every check except the named one, and raise the first thing that is to be fixed."""
    for name, check in _checks(app):
        if name != but:
            check()


def _checks(app: App) -> Iterator[tuple[str, Callable[[], str]]]:
    """Yield each check under its name. A check returns what it found, or raises what is to be fixed."""
    yield "ledger", partial(_check_ledger, app)
    yield "sheet", partial(_check_sheet, app)
    yield "media", partial(_check_media, app)
    yield from checks_of(app.settings.creator, app.adapters)
    for name, creator in app.settings.lane_creators.items():
        if app.settings.lanes[name].creator is not None:
            yield from ((f"{what} for {name}", check) for what, check in checks_of(creator, app.adapters))
    for name, source in app.settings.sources.items():
        yield f"source {name}", partial(source.check, app.source_context)
    for lane in app.lanes.values():
        yield f"lane {lane.name}", lane.adapter.diagnose
    yield "telegram", partial(_check_telegram, app)


def _check_ledger(app: App) -> str:
    count = sum(app.ledger.topics.count_by_state().values())
    summary = f"{app.ledger.db.engine.name}, {count:,} topics"
    return f"{summary}; paused" if app.ledger.memos.is_anything_paused() else summary


def _check_sheet(app: App) -> str:
    settings, session = app.settings, app.sheet.session
    if settings.sheet.spreadsheet and not settings.sheet_credentials.exists():
        name = settings.sheet_credentials.name
        raise NeedsPerson(f"Save a service account's key as {name}, or run `sheetcast login --sheet`.")
    robot = app.sheet_account.robot_address if settings.sheet.spreadsheet else None
    if settings.sheet.spreadsheet == NO_SHEET:
        share = f", and share it with {robot} as an Editor" if robot else ""
        raise NeedsPerson(f"Put the sheet's address in [sheet] spreadsheet{share}.")
    snapshot = session.with_retries(session.table.read)
    if not binding.check(app.ledger, snapshot) and _needs_setup(session, snapshot):
        raise NeedsPerson("It can be read, and is not set up yet. Run `sheetcast setup`.")
    rows = f"{len(session.sheet(snapshot).rows):,} rows"
    return f"{rows}, shared with {robot}" if robot else rows


def _needs_setup(session: SheetSession, snapshot: Snapshot) -> bool:
    """Say whether a sheet that no ledger has yet needs `setup`. A CSV file that has our columns doesn't."""
    if session.table.live or session.headers.find_row(snapshot.grid) is None:
        return True
    present = session.headers.layout(snapshot.grid).at
    return any(column not in present for column in session.our_columns)


def _check_media(app: App) -> str:
    app.store.require_space()
    with app.store.scratch() as scratch:
        (scratch / "probe.txt").write_text("sheetcast doctor")
        with app.store.checked(app.store.put(scratch / "probe.txt", "attachment")):
            return f"{app.settings.media.url} can be written and read"


def _check_telegram(app: App) -> str:
    settings = app.settings.telegram
    if not settings.chat and not settings.token_file and not app.settings.telegram_token():
        return "not set, so alerts go to the console"
    from alerts.telegram import SHARED_IDS

    telegram = app.telegram
    name = telegram.name()
    require_no_webhook(telegram)
    if shared := SHARED_IDS.intersection(settings.operators):
        raise NeedsPerson(f"Take {min(shared)} out of operators: strangers share that id. {WRITE_AS_YOURSELF}")
    if not settings.chat:
        raise NeedsPerson(_propose_chats(app, name))
    summary = f"{name} writes to {telegram.chat_name()}"
    return summary if settings.operators else f"{summary}; nobody may command it, since operators is not set"


def require_no_webhook(telegram: "Telegram") -> None:
    if telegram.has_webhook():
        raise NeedsPerson(
            f"{telegram.name()} still has a webhook, so its messages go to another program, such as n8n, and not to "
            "sheetcast. Switch that workflow off, then open https://api.telegram.org/bot<TOKEN>/deleteWebhook with "
            "your token in place of <TOKEN>. Or make a new bot."
        )


def _propose_chats(app: App, bot_name: str) -> str:
    """Write the settings for each chat and person that the bot has lately heard from."""
    senders = {(message.chat, message.user): message for message in app.telegram.poll(None, 0) if message.chat}
    if not senders:
        return f"Send /start to {bot_name}, or in the group that you added it to. Then run doctor again."
    lines = ["Put these lines under [telegram] in the settings, if the chat is yours:"]
    for message in senders.values():
        lines.append(f"       for {message.chat_name}:")
        lines.append(f"         chat = {message.chat}")
        if message.user:
            lines.append(f"         operators = [{message.user}]")
        else:
            lines.append(f"         # No operator, since it was written anonymously. {WRITE_AS_YOURSELF}")
    return "\n".join(lines)
