"""How a reader of the chat tells one kind of message from another: by the titles that the runbook lists."""

IS_REWORDED = "the same video in other words"
"""From the note on a row whose topic has other words than those that went out."""
IS_UPDATE_OF_REWORDED = "and then update again"
"""From the note on such a row, if it says `update` as well."""
_REMINDER = "Reminder. "
_LACK_OF_TOPICS = ("Queue empty", "Fewer than three days of topics")


def title_of(text):
    return text.partition("\n")[0].removeprefix(_REMINDER)


def is_reminder(text):
    return text.startswith(_REMINDER)


def is_about_a_missed_slot(text):
    return title_of(text).startswith("Missed")


def is_a_summary(text):
    """Say whether the message lists several rows, which its title doesn't name."""
    return title_of(text).endswith("):")


def is_about_a_failed_render(text):
    return title_of(text).startswith("The render failed")


def is_about_topics_that_left(text):
    return title_of(text).startswith("These topics will not go out")


def is_a_request_for_approval(text):
    return "\nReady for approval" in text


def is_about_an_approval_that_is_due(text):
    return title_of(text).startswith("Still not approved")


def is_about_a_stalled_video(text):
    return title_of(text).startswith("Not going through")


def is_about_a_hold(text):
    return title_of(text).startswith("Held in the sheet")


def is_about_a_doubt(text):
    return title_of(text).startswith("It may or may not have arrived")


def is_about_a_stop(text):
    return title_of(text).startswith(("The lane has stopped", "Rendering has stopped"))


def is_about_the_render_limit(text):
    return title_of(text).startswith("No more videos are rendered")


def is_about_supply(text):
    """Say whether the message is one that an empty sheet causes, with nothing broken."""
    return title_of(text).startswith(_LACK_OF_TOPICS) or is_about_a_missed_slot(text)
