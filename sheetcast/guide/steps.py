"""The steps of the conversation in their order, from the sheet's address to the person's yes."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from alerts.card_layout import lay_out
from core import secrets_file
from core.files import replace_file
from core.interrupts import Stopped
from core.model.card import Card, Span
from core.model.columns import Column, Status
from core.model.failures import Failure
from core.queue.forecast import releases_ahead
from core.wording import card as wording
from core.wording.common import count, listed, quoted
from publisher.context import one_per_destination
from publisher.lanes.social.platforms import PLATFORMS
from sheetcast.commands import repair, setup
from sheetcast.commands.doctor import require_all_well
from sheetcast.guide import WENT_LIVE, google
from sheetcast.guide.chat import ask_for_chat
from sheetcast.guide.conversation import BACK, Conversation, GoThroughAgain, StopForNow
from sheetcast.guide.draft import Draft
from sheetcast.guide.kinds import VideoKind, ask_for_kinds, recipe
from sheetcast.guide.lanes import ask_for_lanes
from sheetcast.guide.makers import Makers
from sheetcast.guide.reading import Reading, agree_on_reading
from sheetcast.running.delivery import platforms
from sheetcast.terminal import say
from sheetcast.wiring import App
from sheets.read import SheetState
from sheets.tables.base import Change


def guide(settings_file: Path, given: Mapping[str, str]) -> int:
    """Hold the conversation, or the rest of it. `given` has answers by the names of their questions."""
    folder = settings_file.parent
    secrets_file.load(folder)
    talk = Conversation(folder, given)
    if not settings_file.exists():
        say("Nothing goes public until you say yes at the end. Ctrl-C stops, and the same command carries on.")
        say(f"To change an earlier answer, type {BACK}.")
    try:
        while not settings_file.exists():
            with suppress(GoThroughAgain):
                _go_through(talk, settings_file)
        unit = _offer_unit(talk, settings_file)
    except (StopForNow, Stopped, KeyboardInterrupt, EOFError):
        command = (
            "sheetcast init --google" if _is_here(folder) else f"sheetcast init --google {shlex.quote(str(folder))}"
        )
        say(f"\nYour answers are saved, and nothing has gone out. To carry on: {command}")
        return 1
    talk.end()
    _say_how_to_start(folder, unit)
    return 0


def _go_through(talk: Conversation, settings_file: Path) -> None:
    talk.begin()
    draft = Draft(settings_file.parent)
    try:
        reading = _work_out_settings(talk, draft)
        with draft.app() as app, app.working():
            _get_ready(talk, app, reading)
            talk.warn(_first_release(app))
    except (Failure, OSError) as failure:
        talk.warn(str(failure))
        talk.offer_ways_on("Try again")
    if talk.unused_answers:
        talk.tell(f"No question wanted these answers: {', '.join(sorted(talk.unused_answers))}.")
    talk.tell("If another workflow takes this sheet's rows, switch it off first, or both would publish them.")
    # This answer is never taken from an earlier run, since the first release may be another by now.
    if not talk.agree("Go live, and publish in public?", default=False):
        talk.offer_ways_on("Read the sheet again")
    talk.remember(WENT_LIVE, "yes")
    draft.save_as(settings_file)
    talk.tell(f"Wrote {settings_file}.")


def _work_out_settings(talk: Conversation, draft: Draft) -> Reading:
    endpoints = {name: url for name in ("google", "telegram") if (url := talk.recall(f"endpoints.{name}"))}
    if endpoints:
        draft.table["endpoints"] = endpoints
    talk.heading("The sheet")
    reading = agree_on_reading(talk, draft, google.open_sheet(talk, draft))
    talk.heading("The videos")
    kinds = ask_for_kinds(talk, reading.kinds)
    tables, creators = Makers(talk, draft, has_scripts=reading.has_scripts).settings(kinds)
    talk.heading("The accounts")
    lanes = ask_for_lanes(talk, draft, kinds, creators)
    talk.heading("The chat")
    if telegram := ask_for_chat(talk, draft):
        tables["telegram"] = telegram
    if talk.confirm("approval", "Approve each video before it goes out?", default=True):
        for kind in kinds:
            lanes[kind.name]["approval"] = True
    if len(kinds) > 1:
        tables["default_lanes"] = [kinds[0].name]
    draft.table |= tables | {"lanes": lanes}
    talk.heading("Going live")
    talk.tell(_plan_in_words(kinds))
    return reading


def _plan_in_words(kinds: list[VideoKind]) -> str:
    lines = []
    for kind in kinds:
        where = listed([PLATFORMS[platform].name for platform in kind.platforms])
        when = listed([slot if " " in slot else f"daily {slot}" for slot in kind.slots])
        lines.append(f"{kind.name if len(kinds) > 1 else 'Each video'} goes to {where}, {when}.")
        lines.append("  " + "; ".join([recipe(kind.recipe)["title"], *kind.look.values()]))
    if len(kinds) > 1:
        lines.append(f"A row that names no kind counts as {kinds[0].name}.")
    return "\n".join(lines)


def _get_ready(talk: Conversation, app: App, reading: Reading) -> None:
    """Do what `doctor`, `setup` and `adopt --all` do, and send the sample. All of it is safe to do again."""
    require_all_well(app, but="sheet")
    if app.ledger.memos.binding() is None:
        talk.tell("Setting the sheet up adds a few columns at the right, and some tabs. It moves nothing.")
        if not talk.agree("Set the sheet up?", default=True):
            talk.offer_ways_on("Read the sheet again")
    # What these answers decide is about to be in the sheet, and from then on is changed there.
    talk.make_final("sheet", "tab", "rows", "topic.*", "more-topics", "publish.*")
    setup.add_columns_of_sources(app, app.sheet.session.with_retries(app.table.read))
    state = setup.make_ready(app, reading.existing)
    if reading.to_hold:
        state = app.sheet.edit(lambda state: _holding(state, reading.to_hold))
    if any(map(state.sheet.links, state.sheet.rows)):
        _record_what_is_out(talk, app)
    for line in setup.outcome_lines(app.sheet.latest()):
        talk.tell(line)
    chat = str(app.settings.telegram.chat)
    if app.settings.telegram.chat and talk.recall("sample") != chat:
        _send_sample(app)
        talk.remember("sample", chat)
        talk.tell("A sample card is in your chat. It used no topic, and is posted nowhere.")


def _holding(state: SheetState, topics: set[str]) -> Change | None:
    sheet = state.sheet
    hold: dict[int, str | bool] = {sheet.layout.at[Column.STATUS]: sheet.words.spelling(Status.HOLD)}
    cells = {row.at: dict(hold) for row in sheet.rows if row.topic in topics and row.word is Status.UNUSED}
    return Change(cells) if cells else None


def _record_what_is_out(talk: Conversation, app: App) -> None:
    on_youtube = (lane for lane in app.lanes.values() if lane.settings.youtube_channel is not None)
    first = next(on_youtube, app.lanes[app.settings.default_lanes[0]])
    others = [lane for lane in one_per_destination(app.lanes.values()) if lane.destination != first.destination]
    talk.tell("Recording the videos that are already out...")
    # Each lane refuses the links to other platforms. Only what the last one refuses was taken by none.
    adopted = sum(repair.adopt_linked_rows(app, lane, lambda refusal: None) for lane in others)
    refused: list[str] = []
    adopted += repair.adopt_linked_rows(app, first, refused.append)
    if adopted:
        talk.tell(f"Recorded {count(adopted, 'link')}.")
    if refused:
        talk.tell(f"Not recorded: {count(len(refused), 'link')}. Such a row is left as it is. The first:\n{refused[0]}")


def _first_release(app: App) -> str:
    now = app.clock.now()
    turns = (turn for turn in releases_ahead(app.sheet.latest().queue, now) if not turn.lane.leader)
    turn = next(turns, None)
    if turn is None or turn.verdict is None:
        return "No row is waiting yet. The first topic that gets into the sheet goes out at the next of those times."
    when = app.today().time(turn.at) if turn.at and turn.at > now else "as soon as it is made"
    where = listed([platforms(app)[name] for name in app.headers.context.with_followers([turn.lane.name])])
    approved = ", once it is approved" if turn.lane.rules.approval else ""
    return f"First release: {when}, {quoted(turn.verdict.name)}, on {where}{approved}."


def _say_how_to_start(folder: Path, unit: str | None) -> None:
    if unit:
        say(f"\nTo start it, now and at every boot:\n  systemctl --user enable --now {unit}\n  loginctl enable-linger")
    elif _is_here(folder):
        say("\nTo start it: sheetcast run")
    else:
        say(f"\nTo start it: cd {shlex.quote(str(folder))} && sheetcast run")


def _is_here(folder: Path) -> bool:
    return folder.resolve() == Path.cwd()


def _send_sample(app: App) -> None:
    """Show the editors a card like those to come. It belongs to no row, so nothing can come of it."""
    lane = app.lanes[app.settings.default_lanes[0]]
    (slot,) = lane.timetable.coming(app.clock.now(), 1)
    names = platforms(app)
    where = ", ".join(names[name] for name in app.headers.context.with_followers([lane.name]))
    buttons = [(label, wording.SAMPLE_PRESS) for label, _ in wording.BUTTONS] if lane.settings.approval else []
    card = Card("", 0, title=wording.SAMPLE_TITLE, words=wording.SAMPLE_WORDS)
    layout = lay_out(card, [], [[Span(f"{app.today().time(slot)} · {where}")]], buttons)
    app.telegram.send(layout.spans, layout.buttons)


def _offer_unit(talk: Conversation, settings_file: Path) -> str | None:
    """Write a systemd user unit if the person wants one, and return its name. Starting it is left to them."""
    question = "Write a systemd user unit, which keeps it running after you log out?"
    if sys.platform != "linux" or not talk.confirm("systemd", question, default=False):
        return None
    settings_file = settings_file.resolve()
    template = (files("sheetcast") / "starters" / "user.service").read_text(encoding="utf-8")
    text = template.format(python=_quoted(sys.executable), settings=_quoted(str(settings_file)).replace("$", "$$"))
    units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    units.mkdir(parents=True, exist_ok=True)
    stem = "-".join(["sheetcast", *re.findall(r"[a-z0-9]+", settings_file.parent.name.casefold())])
    path, number = units / f"{stem}.service", 1
    # Another channel's folder may have the same name.
    while path.exists() and path.read_bytes() != text.encode():
        number += 1
        path = units / f"{stem}-{number}.service"
    replace_file(path, text.encode())
    talk.tell(f"Wrote {path}.")
    return path.name


def _quoted(argument: str) -> str:
    escaped = argument.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n")
    return f'"{escaped}"'
