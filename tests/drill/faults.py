"""What goes wrong with machines. Each fault is given the point at which it strikes."""

from datetime import timedelta

from tests.drill.platforms import RELAYS
from tests.fakes.wire import Drop, Reply

FAULTS = ("crash", "freeze", "lose", "refuse", "expire", "jump", "reject", "sign out")
_REFUSALS = {
    "youtube": {
        "5xx": Reply(503),
        "429": Reply(429, "rateLimitExceeded"),
        "quota spent": Reply(403, "quotaExceeded"),
    },
    "sheets": {"5xx": Reply(500), "429": Reply(429)},
    "store": {"5xx": Reply(0, "retry"), "quota spent": Reply(0, "wait")},
    **{relay: {"5xx": Reply(503), "quota spent": Reply(429)} for relay in RELAYS},
    "renderer": {"5xx": Reply(0), "render refused": Reply(0, "invalid")},
    "telegram": {"5xx": Reply(502)},
}


class Faults:
    def __init__(self, world, rng, count):
        self._world, self._clock, self._rng, self._count = world, world.clock, rng, count

    def strike(self, kind, service, phase):
        """Returns what the service is to answer, if anything."""
        return getattr(self, "_" + kind.replace(" ", "_"))(service, phase)

    def _crash(self, service, phase):
        self._count("crash")
        self._world.crash()

    def _freeze(self, service, phase):
        self._count("pause past the lease")
        self._clock.freeze(timedelta(minutes=self._rng.choice((3, 3, 15, 50))))

    def _lose(self, service, phase):
        if service == "folder":
            return None
        lost = "lost reply" if phase == "after" else "lost request"
        self._count("ledger unreachable" if service == "ledger" else lost)
        return Drop()

    def _refuse(self, service, phase):
        if service not in _REFUSALS:
            return None
        # Only a server's error can come after the work was done.
        name = self._rng.choice([*_REFUSALS[service]]) if phase == "before" else "5xx"
        self._count(name)
        return _REFUSALS[service][name]

    def _expire(self, service, phase):
        if all(session.expired for session in self._world.cloud.youtube.sessions):
            return None
        self._count("sessions expired")
        self._world.cloud.youtube.expire_sessions()
        return self._lose(service, phase) if service == "youtube" else None

    def _jump(self, service, phase):
        minutes = self._rng.choice((-200, -20, -3, 3, 20, 200))
        self._count("clock jumps forward" if minutes > 0 else "clock jumps back")
        self._clock.jump(timedelta(minutes=minutes))

    def _reject(self, service, phase):
        if service in RELAYS:
            ending = self._world.cloud.social[service].ending = self._rng.choice(("rejected", "hidden"))
            self._count("item rejected" if ending == "rejected" else "error with a live post")
        if service == "store":
            self._count("item rejected")
            self._world.platforms.shelf.rejects_next = True
        for video in self._world.channel.videos if service == "youtube" else ():
            if video.status["uploadStatus"] == "uploaded":
                self._count("item rejected")
                video.status |= {"uploadStatus": "rejected", "rejectionReason": "copyright"}

    def _sign_out(self, service, phase):
        if service in ("youtube", "store", *RELAYS) and self._rng.random() < 0.3:
            self._count("sign-in ended")
            self._world.signed_out.add(service)
