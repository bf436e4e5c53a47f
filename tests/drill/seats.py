"""Each release needs a right of its own: a slot that was due while it was on its way, its own time, or a request."""

from collections import defaultdict


class Seats:
    def __init__(self, world):
        self._world, self._moments, self._begun_at = world, [], {}
        self._requests = defaultdict(set)
        self._slots, self._days = {}, {}
        """The seats that each released item could have had."""

    def note_time(self, actor):
        if actor.command[0] in ("publish", "poll") and self._moments[-1:] != [now := self._world.clock.now()]:
            self._moments.append(now)

    def note_begun(self, item, *, from_the_start):
        """A slot is taken just before the release, and kept through any delay after that."""
        self._begun_at.setdefault(item, 0 if from_the_start else max(0, len(self._moments) - 1))

    def request(self, lane, key):
        self._requests[lane].add(("request", lane, key))

    def forget_requests(self):
        """A lost ledger can't know a key again."""
        for keys in self._requests.values():
            keys |= {("again", len(keys), *key) for key in keys}

    def seat(self, item, readings, *, daily):
        """Yields what is wrong with this release, given those before it."""
        world, (platform, topic) = self._world, item
        moments = self._moments[self._begun_at[item] :]
        slots, days = set(), set()
        # A row that is moved or dated once it has its slot keeps that slot.
        lanes = topic.lanes_named | {lane for said in readings for lane in said.lanes(world.default_lanes)}
        followers = {name for name, lane in world.lanes.items() if lane.follows in lanes}
        for name in (name for name in {*lanes, *followers} if world.lanes[name].platform == platform):
            lane = world.lanes[name]
            slots |= self._requests[name]
            if lane.slots is None or topic.had_a_time or name in followers:
                slots.add(item)
            else:
                slots |= {(name, slot) for moment in moments if (slot := lane.slots.due(moment, world.zone))}
            dates = {moment.astimezone(world.zone).date() for moment in moments}
            days |= {(name, date, n) for date in dates for n in range(lane.max_per_day or 0)} or {item}
        self._slots[item], self._days[item] = slots, days
        if not slots:
            yield f"{topic} was released outside any slot on {platform}"
        elif not _all_seated(self._slots):
            yield f"two releases share a slot on {platform}"
        if daily and not _all_seated(self._days):
            yield f"{platform} had more releases in a day than max_per_day"


def _all_seated(choices):
    owners = {}

    def seat(claimant, tried):
        for choice in choices[claimant] - tried:
            tried.add(choice)
            if choice not in owners or seat(owners[choice], tried):
                owners[choice] = claimant
                return True
        return False

    return all(seat(claimant, set()) for claimant in choices if choices[claimant])
