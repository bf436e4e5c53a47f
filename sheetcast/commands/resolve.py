"""`resolve`: a person settles what sheetcast can't."""

from core.model.failures import Misconfigured
from publisher import repair
from sheetcast.commands.lane_meant import lane_meant
from sheetcast.terminal import say
from sheetcast.wiring import App


def resolve(
    app: App, lane_name: str | None, row_id: str, remote_id: str | None, *, retry: bool, drop: bool, gone: bool = False
) -> int:
    if bool(remote_id) + retry + drop + gone != 1:
        raise Misconfigured("Give one of --id REMOTE_ID, --retry, --drop and --gone.")
    binding = app.sheet.sync().binding
    intents, served = app.ledger.intents.of([row_id]), {lane.destination for lane in app.lanes.values()}
    # What is bound for a lane that is no longer in the settings can still be dropped.
    orphans = [intent for intent in intents if intent.is_open and intent.destination not in served]
    if drop and (orphan := next((intent for intent in orphans if lane_name in (None, intent.lane)), None)):
        said = repair.resolve_by_drop(app.ledger, orphan.destination, row_id)
    else:
        lane = lane_meant(app, lane_name, {intent.destination for intent in intents} or served)
        if drop:
            said = repair.drop_unless_queued(app.publisher, lane, binding, row_id)
        elif remote_id:
            said = repair.resolve_with_id(app.publisher, lane, binding, row_id, remote_id)
        else:
            said = (repair.resolve_as_gone if gone else repair.resolve_by_retry)(app.publisher, lane, binding, row_id)
    say(said)
    app.sheet.sync(always_write=True)
    return 0
