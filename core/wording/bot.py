"""What the bot answers, and the two messages that `run` itself has to send."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

# The commands

COMMANDS = {
    "why": "When a row goes out, or what it waits for: /why WORDS",
    "next": "The next releases",
    "calendar": "The next two weeks",
    "status": "What is waiting, and what needs a person",
    "add": "Add topics, one a line",
    "ideas": "Have the writer propose five topics",
    "hold": "Stop a row: /hold WORDS",
    "unhold": "Let it go ahead: /unhold WORDS",
    "approve": "Approve a video: /approve WORDS",
    "redo": "Make another take. In reply to its video, add what to change",
    "publish": "Release a video now: /publish [ROW or LANE]",
    "pause": "Stop everything or a lane: /pause [LANE] [from DATE] [until DATE]",
    "resume": "Carry on: /resume [LANE]",
}
NOT_IN_THIS_CHAT = "Others here would read the answer. Send that in the project's chat, or to me alone."
NOT_A_NEW_MESSAGE = "I act on no edit, and take no file. Send the command as a new message."
ONLY_COMMANDS = "I act only on commands, which /help lists."
HINT_UNDER_A_PREVIEW = "If that was meant for me, press Change, or reply with /redo and what to change."
REST_IS_TOO_LONG = "The rest is too long for a chat. It is in the sheet."
FAILED_UNFORESEEN = "That did not go through. An operator can find why in sheetcast's log."


def list_of_commands(commands: Mapping[str, str]) -> str:
    lines = [f"/{name}: {meaning}" for name, meaning in commands.items()]
    return "\n".join([*lines, "WORDS come from a row's topic. Or reply to a message about the row."])


def no_such_command(sent: str, commands: Iterable[str]) -> str:
    guess = get_close_matches(sent[:30], commands, n=1)
    advice = f"Did you mean /{guess[0]}?" if guess else "/help lists them."
    return f"There is no command /{sent[:30]}. {advice}"


def only_for_operators(command: str) -> str:
    return f"Only operators can use /{command}. Ask one of them, or make the change in the sheet."


def sender_is_anonymous(command: str) -> str:
    return (
        f"Only operators can use /{command}, and you write as the group or a channel, so I can't tell who you are. "
        "Turn off Remain anonymous in your admin rights, or send it as yourself."
    )


def command_has_lapsed(command: str, hours: int) -> str:
    return f"Your /{command} took over {hours} hours to reach me, so it has lapsed. Send it again if you still want it."


def nothing_was_changed(reason: object) -> str:
    return f"Nothing was changed. {reason}"


def did_not_go_through(reason: object) -> str:
    return f"That did not go through. {reason}"


# Rows

NEXT_TAKES_NO_WORDS = "Send /next alone. For one row, send /why and words from its topic."
TAKE_NOT_YET_SHOWN = "It had not been shown here as it is now. Look at its video and words, and approve it there."
NO_ROW_NAMED = "Add words from the row's topic, or reply to a message of mine about that row."
REPLY_NAMES_NO_ROW = f"I can't tell which row that message is about. {NO_ROW_NAMED}"


def feedback_needs_a_reply(reason: object) -> str:
    return f"{reason}\nTo say what to change, send it as a reply to its video."


def row_shares_its_id(row: str) -> str:
    return f"{row} is a copy of another row, or has been copied. Its note says what to do."


def words_fit_another_row(row: str) -> str:
    return (
        f"Your words fit {row}, and you replied to a message about another row. "
        "Reply with the command alone, or send it as a new message."
    )


def how_to_add(longest: int) -> str:
    return f"Send /add and then the topics, one a line, each of at most {longest:,} characters."


def lane_or_topic(lane: str) -> str:
    return (
        f"Is {lane} the lane, or part of the topic? For the lane, put a colon after it: /add {lane}: TOPIC. "
        "Otherwise put the topic on a new line under /add."
    )


def added(lane: str | None) -> str:
    return f"Added for {lane}" if lane else "Added"


def added_but_held(row: str, reason: str) -> str:
    return f"{row} Held: {reason}"


# Lanes

NOTHING_IS_READY = "Nothing is ready to go out. /status says what is waiting."
NOTHING_ELSE_IS_READY = "Nothing else is ready to go out. /status says what is waiting."
_MORE_ABOUT_COMMAND = {
    "pause": ' To set an end, add "until" and a date. For one row, use /hold.',
    "resume": " To resume later, send /pause until DATE.",
}


def not_a_lane(words: str, command: str, lanes: Iterable[str]) -> str:
    usage = f"Send /{command} alone, or with a lane: {', '.join(lanes)}."
    return f'I don\'t understand "{words[:60]}". {usage}{_MORE_ABOUT_COMMAND.get(command, "")}'


def which_lane_to_publish(lanes: Iterable[str]) -> str:
    return f"Say which lane: {', '.join(f'/publish {lane}' for lane in lanes)}. Or name a topic after /publish."


def follower_has_nothing_of_its_own(lane: str, leader: str) -> str:
    return f"{lane} follows {leader}, and has nothing of its own ready. Send /publish {leader}, or name a topic."


def releasing(lane: str, row: str) -> str:
    return f"Releasing on {lane}: {row}"


# Buttons

BUTTON_IS_FOR_OPERATORS = "Only operators can do this."
_FOREIGN_BUTTON = "That button did nothing: it is out of date, or another project's."
FOREIGN_BUTTON = f"{_FOREIGN_BUTTON} /status says what is open."
FOREIGN_BUTTON_AND_NEW_REQUEST = f"{_FOREIGN_BUTTON} A new one follows."
YES_SEND_AGAIN = "Yes, send it again"
YES_DROP = "Yes, drop it"
REHEARSAL = "This is sheetcast's rehearsal. The button changes nothing; while sheetcast runs, a press is answered."
REHEARSAL_BUTTON = "Try me"


def ask_whether_to_send_again(row: str) -> str:
    return f"Send {row} again? If it did arrive, there will be two."


def ask_whether_to_drop(row: str) -> str:
    return f"Give {row} up? Whatever reached the platform stays there."


def with_the_rows_name(outcome: str, row_id: str, name: str) -> str:
    """Return what `resolve` answers at a terminal, with the row's name where that has its id."""
    named, places = re.subn(rf"(?<![\w/=-]){re.escape(row_id)}(?![\w/-])", lambda _: name, outcome, count=1)
    return named if places else f"{name}\n{outcome}"


def press_has_lapsed(row: str, hours: int) -> str:
    button = f"the button for {row}" if row else "a button"
    return (
        f"The press of {button} may be over {hours} hours old, so it has lapsed. Press it again if you still want it."
    )


# Trouble that no pass can tell of

_WORK_OF_PASS = {
    "create": "renders videos",
    "publish": "releases videos",
    "watch": "makes the weekly report",
    "run": "watches the sheet and answers here",
}


def pass_was_killed(command: str, signal_number: int) -> str:
    return (
        f"The part of sheetcast that {_WORK_OF_PASS[command]} was killed before it had finished. "
        "If that goes on, you won't be told each time. "
        f"Whoever runs it should see whether the machine ran out of memory (signal {signal_number})."
    )


def ledger_is_down(reason: object) -> str:
    return (
        "Nothing is rendered or released, because sheetcast can't use its ledger (its record of what went out). "
        f"Whoever runs it should look at the database and the free disk space.\n{reason}"
    )
