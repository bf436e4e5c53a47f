"""The command line. Nothing heavy is imported until a command runs, so `--help` is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer import Argument, Option
from typer.core import TyperGroup

if TYPE_CHECKING:
    from sheetcast.wiring import App

_COMMANDS_BY_USE = {
    "Daily use": ("run", "status", "calendar", "approve", "confirm", "pause", "resume", "create", "publish", "watch"),
    "Setting up": ("init", "login", "doctor", "setup", "preview", "slots"),
    "Repair": ("audit", "adopt", "resolve", "rebuild", "move-ledger"),
}


class _GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for use, names in _COMMANDS_BY_USE.items():
            with formatter.section(use):
                formatter.write_dl([(name.ljust(width), self.commands[name].help or "") for name in names])


cli = typer.Typer(
    cls=_GroupedCommands,
    help="Topics typed in a sheet become videos on a channel, each exactly once.",
    epilog="Exit 0: done, or nothing to do. 1: needs attention; nothing is lost. 2: wrong settings or usage.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# A row's or a video's id may begin with a dash.
_DASHED_IDS = {"ignore_unknown_options": True}
_NEW_LEDGER = "SHEETCAST_NEW_LEDGER_URL"
Context = typer.Context
LaneOption = Annotated[str | None, Option(help="The lane, as a lanes cell would name it.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]


class Existing(StrEnum):
    HOLD = "hold"
    UNUSED = "unused"
    USED = "used"


def _run_and_exit(command: Callable[[], int], *, unattended: bool = False) -> NoReturn:
    """Run a command, and turn its end into an exit code. What an `unattended` one prints is only a log."""
    import logging

    from core.interrupts import Stopped, stop_on_signals
    from core.model.failures import Failure, Misconfigured
    from sheetcast import terminal

    log = logging.getLogger("sheetcast")
    output = terminal.set_up_output()
    try:
        with stop_on_signals():
            code = command()
    except (Failure, OSError) as failure:
        log.error("%s", failure)
        raise typer.Exit(2 if isinstance(failure, Misconfigured) else 1) from None
    except Stopped:
        terminal.clear_bars()
        log.warning("Stopped. The next pass carries on from here.")
        os._exit(1)  # The leases are freed; a render's thread is not waited for.
    output.flush()
    if output.failure and not unattended:
        log.error("The output could not be written: %s", output.failure)
        code = max(code, 1)
    raise typer.Exit(code)


def _with_app(
    context: Context,
    command: "Callable[[App], int]",
    *,
    holds_leases: bool = True,
    finding_channel: bool = False,
    unattended: bool = False,
) -> NoReturn:
    """Load the settings and run a command on them.

    With `holds_leases` the ledger is opened first, and leases are renewed until the command ends. With
    `finding_channel` a lane may still lack its account's id. An `unattended` command tells the chat of a lost ledger.
    """

    def run() -> int:
        from sheetcast import settings, terminal
        from sheetcast.running.last_resort import telling_if_the_ledger_fails
        from sheetcast.running.subprocesses import stop_when_run_ends
        from sheetcast.wiring import App

        stop_when_run_ends()
        loaded = settings.load(context.obj, finding_channel=finding_channel)
        app = App(loaded, meter=terminal.meter(), under_run=terminal.is_under_run())
        with ExitStack() as stack:
            if unattended:
                stack.enter_context(telling_if_the_ledger_fails(app))
            stack.enter_context(app.working() if holds_leases else closing(app))
            return command(app)

    _run_and_exit(run, unattended=unattended)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sheetcast {version('sheetcast')}")
        raise typer.Exit


@cli.callback()
def _options(
    context: Context,
    config: Annotated[Path, Option(help="The settings file.")] = Path("sheetcast.toml"),
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = config


@cli.command()
def init(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path(),
    google: Annotated[bool, Option("--google", help="For Google Sheets, YouTube and Telegram.")] = False,
    narrated: Annotated[bool, Option("--narrated", help="For spoken videos with captions.")] = False,
    sheet: Annotated[str | None, Option(help="With --google: the sheet's address.")] = None,
    timezone: Annotated[str | None, Option(help="Such as Europe/Berlin.")] = None,
    answer: Annotated[list[str] | None, Option(metavar="NAME=ANSWER", help="With --google: skip a question.")] = None,
) -> None:
    """Start a project. With --google it asks for all that it needs."""
    from sheetcast.commands import init as command

    _run_and_exit(
        lambda: command.init(
            folder, google=google, narrated=narrated, sheet=sheet, timezone=timezone, answers=answer or []
        )
    )


@cli.command()
def login(
    context: Context,
    lane: LaneOption = None,
    sheet: Annotated[bool, Option("--sheet", help="Sign in for the sheet, not for a YouTube lane.")] = False,
    client: Annotated[Path | None, Option(help="The OAuth client's file.  [default: client.json]")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Sign in on another device.")] = False,
) -> None:
    """Sign in to Google."""
    from sheetcast.commands import login as command

    _with_app(
        context,
        lambda app: command.login(app, lane, sheet, client, no_browser),
        holds_leases=False,
        finding_channel=True,
    )


@cli.command()
def doctor(
    context: Context,
    live: Annotated[bool, Option("--live", help="Rehearse on a scratch tab and one private video.")] = False,
    yes: Annotated[bool, Option("--yes", help="With --live: don't ask first.")] = False,
) -> None:
    """Check every connection, and say what to fix."""
    from sheetcast.commands import doctor as command
    from sheetcast.commands.doctor_live import rehearse

    def check(app: "App") -> int:
        return rehearse(app, yes=yes) if live else command.doctor(app)

    _with_app(context, check, holds_leases=False, finding_channel=True)


@cli.command()
def setup(
    context: Context,
    dry_run: DryRun = False,
    accept: Annotated[bool, Option("--accept", help="Write the proposed columns and words to the settings.")] = False,
    existing: Annotated[Existing, Option(help="The rows already there, if status is a new column.")] = Existing.HOLD,
) -> None:
    """Show how the sheet is read, and add what it lacks."""
    from sheetcast.commands import setup as command

    _with_app(context, lambda app: command.setup(app, dry_run=dry_run, accept=accept, existing=existing.value))


@cli.command()
def preview(
    context: Context,
    topic: str,
    cell: Annotated[list[str] | None, Option(metavar="HEADER=TEXT", help="A further cell of the row.")] = None,
    lane: Annotated[str | None, Option(help="Make the kind of video that this lane wants.")] = None,
    output: Annotated[Path, Option("--output", "-o", help="The file to write.")] = Path("preview.mp4"),
) -> None:
    """Render one topic to a file, leaving the sheet and the ledger alone."""
    from sheetcast.commands import preview as command

    _with_app(context, lambda app: command.preview(app, topic, cell or [], output, lane), holds_leases=False)


@cli.command()
def create(
    context: Context, limit: Annotated[int | None, Option(min=1, help="Claim at most this many.")] = None
) -> None:
    """One Creator pass: claim topics and render them."""
    from sheetcast.commands import work

    _with_app(context, lambda app: work.create(app, limit), unattended=True)


@cli.command()
def publish(
    context: Context,
    lane: LaneOption = None,
    now: Annotated[bool, Option("--now", help="Release one item outside the slots.")] = False,
    row: Annotated[str | None, Option("--row", metavar="ROW", help="With --now: this row, by id or words.")] = None,
    key: Annotated[str | None, Option(metavar="TEXT", help="With --now: the same key releases only once.")] = None,
    dry_run: DryRun = False,
    look: Annotated[bool, Option("--look", hidden=True)] = False,
    then_at: Annotated[str | None, Option(hidden=True)] = None,
    shared: Annotated[list[str] | None, Option(hidden=True)] = None,
) -> None:
    """One Publisher pass: release what is due."""
    from sheetcast.commands import work

    if shared:
        _with_app(context, lambda app: work.publish_shared(app, shared, then_at), unattended=True)
    _with_app(
        context,
        lambda app: work.publish(app, lane, now=now, row=row, key=key, dry_run=dry_run, then_at=then_at, look=look),
        unattended=not dry_run,
    )


@cli.command()
def watch(
    context: Context, if_due: Annotated[bool, Option("--if-due", help="Only if this week's is still owed.")] = False
) -> None:
    """Send the weekly report now."""
    from sheetcast.commands import work

    _with_app(context, lambda app: work.watch(app, if_due), unattended=True)


@cli.command()
def run(
    context: Context,
    once: Annotated[bool, Option("--once", help="One round, for cron.")] = False,
    loop: Annotated[bool, Option("--loop", hidden=True)] = False,
    after: Annotated[int | None, Option(hidden=True)] = None,
) -> None:
    """Run the passes and the bot on a schedule."""
    if not (once or loop):
        from sheetcast.running.keeper import keep_running

        _run_and_exit(lambda: keep_running(context.obj), unattended=True)
    from sheetcast.commands import work

    _with_app(context, lambda app: work.run(app, once, after), holds_leases=False, unattended=True)


@cli.command(context_settings=_DASHED_IDS)
def status(
    context: Context,
    words: Annotated[list[str] | None, Argument(metavar="[ROW_ID | WORDS...]")] = None,
    as_json: AsJson = False,
) -> None:
    """The overview, or one row's whole story."""
    from sheetcast.commands import show as command

    _with_app(context, lambda app: command.status(app, " ".join(words or ()), as_json))


@cli.command()
def calendar(context: Context, lane: LaneOption = None, as_json: AsJson = False) -> None:
    """What goes out in the next 14 days, and the gaps."""
    from sheetcast.commands import show as command

    _with_app(context, lambda app: command.calendar(app, lane, as_json))


@cli.command()
def slots(
    context: Context,
    lane: LaneOption = None,
    at: Annotated[str | None, Option(metavar="ISO", help="As of this time.")] = None,
    as_json: AsJson = False,
) -> None:
    """The due and coming slots, by the clock alone."""
    from sheetcast.commands import show as command

    _with_app(context, lambda app: command.slots(app, lane, at, as_json), holds_leases=False)


@cli.command()
def pause(
    context: Context,
    lane: LaneOption = None,
    start: Annotated[str | None, Option("--from", metavar="DATE", help="Begin only then, as for a holiday.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="End by itself then, such as 2027-04-03 15:00.")] = None,
) -> None:
    """Stop rendering and releasing, or only releasing on one lane."""
    from sheetcast.commands import work

    _with_app(context, lambda app: work.pause(app, lane, start, until))


@cli.command()
def resume(context: Context, lane: LaneOption = None) -> None:
    """Carry on after a pause."""
    from sheetcast.commands import work

    _with_app(context, lambda app: work.resume(app, lane))


@cli.command()
def confirm(context: Context) -> None:
    """Publish the rows that were held because they look like an accident."""
    from sheetcast.commands import work

    _with_app(context, work.confirm)


@cli.command(context_settings=_DASHED_IDS)
def approve(context: Context, row_id: str) -> None:
    """Approve a rendered topic."""
    from sheetcast.commands import work

    _with_app(context, lambda app: work.approve(app, row_id))


@cli.command()
def audit(
    context: Context,
    lane: LaneOption = None,
    as_json: AsJson = False,
    fix: Annotated[bool, Option("--fix", help="Offer to make the newer of each pair private.")] = False,
    retitle: Annotated[bool, Option("--retitle", help="With --fix: retitle it instead.")] = False,
    yes: Annotated[bool, Option("--yes", help="With --fix: confirm every proposal.")] = False,
) -> None:
    """Compare the channel with the ledger."""
    from sheetcast.commands import repair as command

    _with_app(context, lambda app: command.audit(app, lane, as_json=as_json, fix=fix, retitle=retitle, yes=yes))


@cli.command(context_settings=_DASHED_IDS)
def adopt(
    context: Context,
    row_id: Annotated[str | None, Argument()] = None,
    remote_id: Annotated[str | None, Argument()] = None,
    everything: Annotated[bool, Option("--all", help="Every row with a link in url.")] = False,
    lane: LaneOption = None,
) -> None:
    """Record a video that went up another way."""
    from sheetcast.commands import repair as command

    _with_app(context, lambda app: command.adopt(app, lane, row_id, remote_id, everything))


@cli.command(context_settings=_DASHED_IDS)
def resolve(
    context: Context,
    row_id: str,
    remote_id: Annotated[str | None, Option("--id", help="It arrived, and this is its id or link.")] = None,
    retry: Annotated[bool, Option("--retry", help="It did not arrive: send it again.")] = False,
    drop: Annotated[bool, Option("--drop", help="Give it up.")] = False,
    gone: Annotated[bool, Option("--gone", help="It went out, and was deleted on purpose.")] = False,
    lane: LaneOption = None,
) -> None:
    """Settle an uncertain item, or acknowledge a deleted video."""
    from sheetcast.commands import repair as command

    _with_app(context, lambda app: command.resolve(app, lane, row_id, remote_id, retry=retry, drop=drop, gone=gone))


@cli.command()
def rebuild(context: Context) -> None:
    """Make this ledger the sheet's ledger."""
    from sheetcast.commands import repair as command

    _with_app(context, command.rebuild)


@cli.command("move-ledger")
def move_ledger(
    context: Context, url: Annotated[str | None, Argument(help=f"[default: ${_NEW_LEDGER}]")] = None
) -> None:
    """Move the ledger whole into an empty database."""
    from sheetcast.commands import repair as command

    def move(app: "App") -> int:
        # The variable is read only now, since it may come from secrets.env.
        target = url or os.environ.get(_NEW_LEDGER)
        if not target:
            raise typer.BadParameter(f"Give the new ledger's URL, or set {_NEW_LEDGER}.")
        return command.move_ledger(app, target)

    _with_app(context, move, holds_leases=False)


def main() -> None:
    # What is still alive at exit is mostly modules: collecting it would only delay the end.
    atexit.register(gc.freeze)
    cli(_with_config_first(sys.argv[1:]), prog_name="sheetcast")


def _with_config_first(arguments: list[str]) -> list[str]:
    """Move --config and its value to the front, so that it may also be typed after the command."""
    for start, argument in enumerate(arguments):
        if argument.partition("=")[0] == "--config":
            end = start + (1 if "=" in argument else 2)
            return arguments[start:end] + arguments[:start] + arguments[end:]
    return arguments
