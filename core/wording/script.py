"""What editors are told about a narrated video's script.

A text that begins in lower case goes on from "The script cell", which is put before it with the sheet's own header.
"""

from core.wording.common import quoted

NO_WORDS = "has no words to speak. Type some, or clear it."
BLANK = "is blank. Type what the video should say: no writer is set up to do it."
WRITERS_SCRIPT = "The writer's script follows. To correct it, copy it into the row's script cell and type redo."
_DIRECTIONS = "[show: what to see], [pause 3s] and [voice: NAME]"


def about_cell(header: str, text: str) -> str:
    return f"The {header.strip().rstrip(':')} cell {text}"


def too_long(characters: int, most: int) -> str:
    return f"has {characters:,} characters. Shorten it to {most:,}."


def unknown_direction(direction: str) -> str:
    return (
        f"has {quoted(direction)}, which is no direction that sheetcast knows. Delete it, or take the brackets away "
        f"to have it spoken. The directions are {_DIRECTIONS}."
    )


def unfinished_direction(direction: str, example: str) -> str:
    return f"has {quoted(direction)}, which can't be followed as it stands. Type it like {example}, or delete it."


def long_pause(direction: str, most_seconds: int) -> str:
    return (
        f"has {quoted(direction)}, which makes a silence of over {most_seconds} seconds. "
        f"Type [pause {most_seconds}s] or less."
    )


def too_much_silence(most_minutes: int) -> str:
    return f"has over {most_minutes} minutes of pauses in all. Shorten or delete some."


def label(text: str) -> str:
    return (
        f"has the label {quoted(text)}, which the voice would read aloud. Delete such labels, and any words that "
        "are not to be spoken. For a headline, begin a line with # and a space. For a picture, type "
        "[show: what to see], and for another speaker, [voice: NAME]. To have it spoken, change its colon to a comma."
    )


def possible_speaker(text: str) -> str:
    return (
        f"has lines that begin {quoted(text)}, which the voice would read aloud. If that names a speaker, delete it, "
        "or type [voice: NAME] in its place. To have it spoken, change its colon to a comma. Do so for each such line."
    )


def possible_direction(text: str) -> str:
    return (
        f"has {quoted(text)}, which the voice would read aloud. If that is a stage direction, delete it. To have it "
        "spoken, take the asterisks away."
    )


def unexpected_language(language: str, voice: str, its_language: str) -> str:
    return (
        f"seems to be in {language}, but the voice {voice} speaks {its_language}. Name a voice for {language} in the "
        f"voice cell. If {its_language} is right, type that in the language cell."
    )


def about_written_script(text: str) -> str:
    return f"The writer's script {text}"


def only_hashtags(line: str) -> str:
    return (
        f"has the line {quoted(line)}, which the voice would read aloud. For a headline, type a space after the #. "
        "Hashtags go in the description."
    )


def long_headline(headline: str, most: int) -> str:
    return (
        f"has a headline of over {most} characters, which begins {quoted(headline)}. Shorten it, and put what is to "
        "be spoken on the next line."
    )


def unusable_file(name: str, why: str) -> str:
    """`why` is a phrase such as "points outside the inbox folder"."""
    return f"has [show: {name[:80]}], which {why}. Correct it, or type a few words for what to show."


def unshowable_kind_of_file(name: str) -> str:
    return f"has [show: {name[:80]}], a kind of file that can't be shown. Save it as JPEG, PNG or MP4, and name that."


def unfetched_file(name: str, reason: str) -> str:
    return f"has [show: {name[:80]}], which gives no picture or clip. {reason}"


def unknown_voice_in_script(voice: str, reason: str) -> str:
    return f"has [voice: {voice[:60]}], which can't be used. Type another name, or delete it. {reason}"


def unknown_voice_in_cell(voice: str, reason: str) -> str:
    return f"names {voice[:60]!r}. Choose another, or clear it. {reason}"


def unreadable_words(words: str, voice: str, language: str) -> str:
    return (
        f"has {quoted(words)}, which the voice {voice} can't read: it speaks {language}. Write that in {language}, "
        "or name a voice for its language in the voice cell or with [voice: NAME]."
    )


def unreadable_written_script(words: str, voice: str, language: str) -> str:
    return (
        f"The writer's script has {quoted(words)}, which the voice {voice} can't read: it speaks {language}. "
        "Name a voice for that language in the voice cell, or type a script."
    )


def unreadable_topic(voice: str, language: str) -> str:
    return (
        f"The script would be written in the language of the topic, which the voice {voice} can't read: it speaks "
        f"{language}. Name a voice for that language in the voice cell, type {language} in the language cell, or "
        "type a script."
    )


def other_language(wanted: str, voice: str, language: str) -> str:
    return (
        f"This video is to be in {wanted}, but the voice {voice} speaks {language}. Name a voice for {wanted} in the "
        "voice cell, or correct the language cell."
    )
