"""`rebuild`: make this ledger the sheet's ledger."""

from publisher.rebuild import rebuild as rebuild_ledger
from publisher.rebuild import unsearchable
from sheetcast.terminal import say
from sheetcast.wiring import App


def rebuild(app: App) -> int:
    counts = rebuild_ledger(app.publisher, list(app.lanes.values()), app.routing)
    app.sheet.sync()
    say("This is now the sheet's ledger; any other will refuse to work. The current slot counts as filled.")
    say("Found: " + (", ".join(f"{count} {what}" for what, count in counts.items()) or "nothing of this sheet's") + ".")
    for lane in unsearchable(list(app.lanes.values())):
        say(f"{lane.name} can't be searched, so only the sheet tells what is out there. Check its latest posts.")
    if counts["uncertain"]:
        say("A claimed row that was not found may still have gone up. Look, then use `sheetcast resolve` on each.")
    return 0
