"""`doctor --live`: rehearse on the user's own accounts what has otherwise met only simulators."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import typer

from core.model.failures import Failure, Misconfigured
from core.model.rehearsal import Observation, RehearsalResult, relied_on
from core.wording import bot as wording
from publisher.context import one_per_destination
from publisher.lanes.protocols import Rehearsable
from sheetcast.terminal import can_ask, say
from sheetcast.wiring import App


@dataclass(frozen=True)
class _RehearsalPart:
    service: str
    plan: str
    rehearse: Callable[[], Iterator[Observation]]


def rehearse(app: App, *, yes: bool) -> int:
    parts = list(_parts(app))
    if not parts:
        say("There is nothing to rehearse: these settings use neither Google nor Telegram.")
        return 0
    say("This takes about two minutes. It changes no topic, uses no slot and makes nothing public. It will:")
    for part in parts:
        say(f"  {part.service}: {part.plan}.")
    if not yes and not can_ask():
        raise Misconfigured("Nothing was done. To go ahead without being asked, add --yes.")
    if not (yes or typer.confirm("Go ahead?")):
        return 0
    say()
    results, width = [], max(len(part.service) for part in parts)
    for part in parts:
        # Each line is printed at once, so that a rehearsal that is killed has named what it left.
        for seen in _observe(part):
            say(f"{seen.result:<8} {part.service:<{width}}  {seen.point:<51} {seen.detail}".rstrip())
            results.append(seen.result)
    if RehearsalResult.FALSE in results:
        say("\nSomething that sheetcast relies on is false here. Please report this table to its maintainers.")
    if RehearsalResult.STOPPED in results:
        say("\nNot everything could be tried. Run `sheetcast doctor`, do what it says, and try again.")
    if RehearsalResult.FALSE in results or RehearsalResult.STOPPED in results:
        return 1
    say("\nEverything that sheetcast relies on, and could try, is ok.")
    return 0


def _parts(app: App) -> Iterator[_RehearsalPart]:
    settings = app.settings
    if settings.sheet.spreadsheet:
        from sheets.tables.google_rehearsal import ScratchTab

        tab = ScratchTab(app.sheet_account, settings.sheet.spreadsheet)
        yield _RehearsalPart("sheet", "add a scratch tab, write to it, read it and remove it", tab.rehearse)
        yield _RehearsalPart(
            "sign-in", "see whether one sign-in serves both Drive and YouTube", partial(_rehearse_shared_sign_in, app)
        )
    for lane in one_per_destination(app.lanes.values()):
        if isinstance(lane.adapter, Rehearsable):
            yield _RehearsalPart(f"lane {lane.name}", lane.adapter.rehearsal_plan, lane.adapter.rehearse)
    if settings.telegram.chat:
        yield _RehearsalPart("telegram", "send one message with a button", partial(_rehearse_telegram, app))


def _observe(part: _RehearsalPart) -> Iterator[Observation]:
    """Run one part of the rehearsal. A failure becomes its last observation, and stops no other part."""
    try:
        yield from part.rehearse()
    except (Failure, OSError) as failure:
        yield Observation("the rest of the rehearsal", RehearsalResult.STOPPED, str(failure))
    except (LookupError, TypeError, ValueError) as error:
        yield Observation("answers have the form that is expected", RehearsalResult.FALSE, repr(error))


def _rehearse_shared_sign_in(app: App) -> Iterator[Observation]:
    point, settings = "one sign-in serves Drive and YouTube", app.settings
    sign_ins = filter(None, (lane.google_sign_in() for lane in settings.lanes.values()))
    if all(sign_in.file != settings.sheet_credentials for sign_in in sign_ins):
        yield Observation(point, RehearsalResult.SKIPPED, "Not needed: the sheet has credentials of its own.")
        return
    answer = app.sheet_account.request("GET", "https://www.googleapis.com/drive/v3/files/sheetcast-rehearsal")
    # Only a sign-in that may read Drive is told that there is no such file.
    may_read = answer.status_code == 404
    lacks_scope = answer.status_code == 403 and "insufficient" in answer.text.casefold()
    if may_read or lacks_scope:
        yield relied_on(point, may_read, "Give [sheet] `credentials` of its own.")
    else:
        yield Observation(
            point, RehearsalResult.SKIPPED, f"Drive answers HTTP {answer.status_code}. Is its API enabled?"
        )


def _rehearse_telegram(app: App) -> Iterator[Observation]:
    app.telegram.send(wording.REHEARSAL, [(wording.REHEARSAL_BUTTON, "rehearsal")])
    yield Observation("a message with a button is accepted", RehearsalResult.OK, "Look for it in the chat.")
