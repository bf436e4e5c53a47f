"""The two state machines. The ledger refuses any move that is not listed here."""

from enum import StrEnum


class TopicState(StrEnum):
    WAITING = "waiting"
    RENDERING = "rendering"
    RENDERED = "rendered"
    """From here on the topic follows its intents, one for each lane."""
    DONE = "done"
    FAILED = "failed"
    CLOSED = "closed"
    """A person marked it used before it went out."""


class IntentState(StrEnum):
    PENDING = "pending"
    """Nothing of it is on the platform."""
    EXECUTING = "executing"
    """The handle is committed, and sending may have begun."""
    UNCERTAIN = "uncertain"
    """It may have arrived. Only evidence or a person moves it on."""
    SUBMITTED = "submitted"
    """The platform's id is known."""
    VERIFIED = "verified"
    """It is processed and checked, and not yet public."""
    RELEASING = "releasing"
    """It holds a slot, and the switch may have been thrown."""
    RELEASED = "released"
    FAILED = "failed"
    """The platform refused it. The id, if there is one, is kept."""
    DROPPED = "dropped"
    """A person gave it up."""
    SUPERSEDED = "superseded"
    """A person asked for another attempt, which has an intent of its own."""


class IntentTrouble(StrEnum):
    """What a person should know about an intent that is still open."""

    UNCERTAIN = "uncertain"
    """We have looked, and can't tell whether it arrived."""
    STALLED = "stalled"
    """It needs a person, or has not gone through for an hour."""


T, I = TopicState, IntentState  # noqa: E741

TOPIC_MOVES: dict[TopicState, set[TopicState]] = {
    T.WAITING: {T.RENDERING, T.RENDERED},  # claimed; adopted, or left with no lane to go to
    T.RENDERING: {T.RENDERING, T.RENDERED, T.WAITING, T.FAILED},  # taken over; handed over; reset; third failure
    T.RENDERED: {T.DONE, T.FAILED, T.WAITING, T.CLOSED},  # out; refused; redo; marked used
    T.FAILED: {T.WAITING, T.RENDERED},  # redo; keep
    T.CLOSED: {T.RENDERED},  # no longer marked used
    T.DONE: {T.RENDERED},  # a video adopted on another lane; a lane added to its row
}

_BY_A_PERSON = {I.DROPPED, I.SUPERSEDED}
INTENT_MOVES: dict[IntentState, set[IntentState]] = {
    # To submitted: a late receipt. To uncertain: `rebuild`.
    I.PENDING: {I.EXECUTING, I.SUBMITTED, I.UNCERTAIN, I.FAILED, *_BY_A_PERSON},
    I.EXECUTING: {I.SUBMITTED, I.UNCERTAIN},
    # To executing: the same session goes on. To pending: a proven non-event, or `resolve --retry`.
    # To released: a post that was in doubt is out.
    I.UNCERTAIN: {I.SUBMITTED, I.EXECUTING, I.PENDING, I.RELEASED, I.FAILED, *_BY_A_PERSON},
    # To released: it was found public. To uncertain: an error that may hide a live post.
    I.SUBMITTED: {I.VERIFIED, I.RELEASED, I.UNCERTAIN, I.FAILED, *_BY_A_PERSON},
    I.VERIFIED: {I.RELEASING, I.RELEASED, I.FAILED, *_BY_A_PERSON},
    # To verified: an editor called it off before the switch went through.
    I.RELEASING: {I.RELEASED, I.VERIFIED, I.FAILED, *_BY_A_PERSON},
    # An editor typed keep.
    I.FAILED: {I.PENDING, I.SUBMITTED, *_BY_A_PERSON},
    I.DROPPED: {I.SUPERSEDED},
    I.RELEASED: set(),
    I.SUPERSEDED: set(),
}

OPEN_TOPICS = (T.RENDERING, T.RENDERED)
OPEN_INTENTS = (I.PENDING, I.EXECUTING, I.UNCERTAIN, I.SUBMITTED, I.VERIFIED, I.RELEASING)
UNSETTLED_INTENTS = (I.EXECUTING, I.UNCERTAIN, I.RELEASING)
"""In these states a step may have been taken on the platform, and its outcome is not yet recorded."""


def topic_state_after(intents: set[IntentState], *, has_render: bool) -> TopicState:
    """Return where a handed-over topic stands, given the states of its intents."""
    still_open = intents.intersection(OPEN_INTENTS)
    # An upload that a rebuild found may wait for ever, and must not keep the other lanes from their render.
    if still_open - {I.SUBMITTED, I.VERIFIED} == {I.PENDING} and not has_render:
        return T.WAITING
    if still_open:
        return T.RENDERED
    return T.DONE if I.RELEASED in intents and I.FAILED not in intents else T.FAILED
