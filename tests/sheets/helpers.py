from contextlib import suppress

from core.model.failures import Failure

WRITE, READ = "spreadsheets.batchUpdate", "values.batchGetByDataFilter"


def sync(project):
    with project.worker() as app:
        return app.sheet.sync()


def cycle_despite_failures(project):
    for one_pass in (project.create, project.publish):
        with suppress(Failure):
            one_pass()


def writes_topics(call, project):
    """Whether the call changes cells of the Topics tab."""
    requests = call.body["requests"] if call.name == WRITE else []
    return any(r.get("updateCells", {}).get("start", {}).get("sheetId") == project.tab.id for r in requests)


def before_next_write(project, action):
    def hook(call, phase):
        if phase == "before" and writes_topics(call, project):
            project.cloud.hook = None
            return action(call)
        return None

    project.cloud.hook = hook


def deliver(project, call):
    """A write that the network held back reaches Google."""
    url = f"https://sheets.invalid/v4/spreadsheets/{project.book.id}:batchUpdate"
    hook, project.cloud.hook = project.cloud.hook, None
    project.cloud.session().request("post", url, json=call.body)
    project.cloud.hook = hook


def renders(project):
    """The summary by label, and the queue's lines."""
    tab = next(tab for tab in project.book.tabs if tab.cell(2, 1) == "sheetcast")
    return {row[0]: row[1] for row in tab.rows()[1:6]}, tab.records()[6:]
