"""Situations that several of the Publisher's tests start from."""

from core.model.states import IntentState
from sheetcast.commands import repair as repair_commands
from sheetcast.running import passes
from sheetcast.steering import pauses
from tests.fakes.cloud import Drop
from tests.support.project import Crash

PNG = b"\x89PNG a picture"
FOLDER = {"kind": "folder", "path": "published", "slots": "asap"}


def publish_at(project, hour, minute=0, **options):
    project.clock.go_to(hour, minute)
    return project.publish(**options)


def die_at(project, name, phase="after", *, nth=1, doing=None, **options):
    """A Publisher, or whatever is `doing`, dies at this call. Its leases have run out by the time this returns."""

    def die(call, when):
        if (call.name, when) == (name, phase) and len(project.calls(name)) - before == nth:
            raise Crash

    before, project.cloud.hook = len(project.calls(name)), die
    with project.crashing() as app:
        doing(app) if doing else passes.publish(app, app.chosen_lanes(None), **options)


def once_after(project, name, action):
    """`action` happens when this call has taken effect, and before its answer is heard."""

    def hook(call, phase):
        if (call.name, phase) == (name, "after"):
            project.cloud.hook = None
            return action()
        return None

    project.cloud.hook = hook


def make_uncertain(project, *, arrived):
    """The first upload's last chunk gets no answer, its session expires, and the listing lags."""
    youtube = project.cloud.youtube

    def hook(call, phase):
        if call.is_last_chunk and phase == ("after" if arrived else "before"):
            project.cloud.hook, youtube.listing_lags = None, False
            youtube.expire_sessions()
            return Drop()
        return None

    youtube.listing_lags, project.cloud.hook = True, hook
    project.cycle()
    assert project.intent("t1").state is IntentState.UNCERTAIN
    return project


def video(project, title):
    (found,) = (each for each in project.channel.videos if each.title == title)
    return found


def link(video):
    return f"https://youtu.be/{video.id}"


def put_in_inbox(project, name, content):
    path = project.folder / "inbox" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def delivered(project, pattern="*.mp4"):
    return sorted(path.name.partition("-sc-")[0] for path in (project.folder / "published").glob(pattern))


def adopt(project, row_id=None, remote_id=None, lane=None):
    with project.worker() as app:
        return repair_commands.adopt(app, lane, row_id, remote_id, row_id is None)


def resolve(project, row_id, remote_id=None, *, retry=False, drop=False, lane=None):
    with project.worker() as app:
        return repair_commands.resolve(app, lane, row_id, remote_id, retry=retry, drop=drop)


def rebuild(project):
    with project.worker() as app:
        return repair_commands.rebuild(app)


def lose_ledger(project):
    for path in project.folder.glob("sheetcast.db*"):
        path.unlink()


def set_paused(project, paused):
    with project.worker() as app:
        (pauses.pause if paused else pauses.resume)(app)
