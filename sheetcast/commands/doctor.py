"""`doctor`: try every connection, and say what to fix. It publishes nothing and writes nothing to the sheet."""

from collections.abc import Callable, Iterator
from functools import partial

from core.model.columns import OURS, Column
from core.model.failures import Failure, NeedsPerson
from sheetcast.commands.init import NO_SHEET
from sheetcast.commands.login import SEVEN_DAYS
from sheetcast.terminal import say
from sheetcast.wiring import App
from sheets.safe import binding

_AS_ONESELF = "Turn off Remain anonymous, and write to the bot as yourself."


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
    app.close()
    return int(bool(failed))


def _checks(app: App) -> Iterator[tuple[str, Callable[[], str]]]:
    yield "ledger", partial(_ledger, app)
    yield "sheet", partial(_sheet, app)
    yield "media", partial(_media, app)
    yield from app.settings.creator.checks(app.adapters)
    for lane in app.lanes.values():
        yield f"lane {lane.name}", lane.adapter.diagnose
    yield "telegram", partial(_telegram, app)


def _ledger(app: App) -> str:
    count = sum(app.ledger.topics.count_by_state().values())
    return f"{app.ledger.db.engine.name}, {count:,} topics{'; paused' * bool(app.ledger.memos.pauses())}"


def _sheet(app: App) -> str:
    settings, session = app.settings, app.sheet.session
    if settings.sheet.spreadsheet and not settings.sheet_credentials.exists():
        name = settings.sheet_credentials.name
        raise NeedsPerson(f"Save a service account's key as {name}, or run `sheetcast login --sheet`.")
    robot = app.sheet_account.robot_address if settings.sheet.spreadsheet else None
    if settings.sheet.spreadsheet == NO_SHEET:
        share = f", and share it with {robot} as an Editor" if robot else ""
        raise NeedsPerson(f"Put the sheet's address in [sheet] spreadsheet{share}.")
    snapshot = session.with_retries(session.table.read)
    if not binding.check(app.ledger, snapshot):
        at = session.headers.layout(snapshot.grid).at if session.headers.find_row(snapshot.grid) is not None else {}
        if session.table.live or any(column not in at for column in OURS if column is not Column.WRITE_TOKEN):
            raise NeedsPerson("It can be read, and is not set up yet. Run `sheetcast setup`.")
    return f"{len(session.sheet(snapshot).rows):,} rows" + (f", shared with {robot}" if robot else "")


def _media(app: App) -> str:
    app.store.require_space()
    with app.store.scratch() as scratch:
        (scratch / "probe.txt").write_text("sheetcast doctor")
        with app.store.checked(app.store.put(scratch / "probe.txt", "attachment")):
            return f"{app.settings.media.url} can be written and read"


def _telegram(app: App) -> str:
    settings = app.settings.telegram
    if not settings.chat and not settings.token_file and not app.settings.telegram_token():
        return "not set, so alerts go to the console"
    from alerts.telegram import SHARED_IDS

    telegram = app.telegram
    name = telegram.name()
    if telegram.has_webhook():
        raise NeedsPerson(
            f"{name} still has a webhook, so its messages go to another program, such as n8n, and not to sheetcast. "
            "Switch that workflow off, then open https://api.telegram.org/bot<TOKEN>/deleteWebhook with your token in "
            "place of <TOKEN>. Or make a new bot."
        )
    if shared := SHARED_IDS.intersection(settings.operators):
        raise NeedsPerson(f"Take {min(shared)} out of operators: strangers share that id. {_AS_ONESELF}")
    if settings.chat:
        nobody = "; nobody may command it, since operators is not set" * (not settings.operators)
        return f"{name} writes to {telegram.chat_name()}{nobody}"
    seen = {(m.chat, m.user): m for m in telegram.poll(None, 0) if m.chat}
    if not seen:
        raise NeedsPerson(f"Send /start to {name}, or in the group that you added it to. Then run doctor again.")
    choices = (
        f"       for {m.chat_name}:\n         chat = {m.chat}\n         "
        + (f"operators = [{m.user}]" if m.user else f"# No operator, since it was written anonymously. {_AS_ONESELF}")
        for m in seen.values()
    )
    raise NeedsPerson("\n".join(["Put these lines under [telegram] in the settings, if the chat is yours:", *choices]))
