"""What chatbots put in a script beside its words: emphasis, labels and stage directions."""

import re

from creator.renderers.narrated.script import has_words

_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{2,3}|`)(?=[^\s*])([^\n]{1,400}?)(?<=[^\s*])\1")
_LOOSE_ASTERISKS = re.compile(r"\*{2,}")
_BULLET = re.compile(r"^\s*(?:[-*•>]\s+)+")

_ROLES = (
    r"(?:narrator|voice[ -]?over|host)(?: ?\d)?|narration|v\.?o\.?|presenter|announcer|speaker(?: \w)?|script|dialogue|"
    r"hook|intro|introduction|outro|cta|call[ -]to[ -]action|(?:opening|closing|final) (?:scene|shot|hook|line)|"
    r"(?:scene|shot|slide|segment)(?: ?\d+)?|(?:person|character|guest) ?\d"
)
_THINGS_NOT_SAID = (
    r"visuals?|b[ -]?roll|on[ -]screen(?: text)?|text on[ -]screen|text overlay|overlay|caption|sfx|sound effects?|"
    r"(?:background )?music|audio|(?:video )?title|hashtags|thumbnail|transition"
)
_TIMES = r"\d+(?::\d\d)?\s*s?\s*(?:[-–—]|to)\s*\d+(?::\d\d)?\s*(?:s|secs?|seconds)?"
_ASIDE = r"\s*[(\[][^()\[\]\n]{1,40}[)\]]"
_NUMBERING = r"(?:[^\w\s(\[\"“]+\s*|\d+[.)]\s+)?"
LABEL = re.compile(
    rf"""{_NUMBERING}(?:
        (?:(?P<not_said>(?-x:{_THINGS_NOT_SAID}))|(?-x:{_ROLES}))(?:{_ASIDE})?\s*[:：]
        | (?-x:{_ROLES})(?:{_ASIDE})\s*(?:[-–—]\s|$)
        | (?:narrator|voice[ -]?over|hook|outro|cta)\s*(?:[-–—]\s|$)
        | 0?0:\d\d(?:\s*[-–—]\s*\d+:\d\d)?\s*[-–—]?\s*(?-x:{_ROLES})\s*(?::|$)
        | (?:\w+[!,.]\s)?here(?:['’]s|\sis)\s[^.!?:]{{0,80}}\bscript\b[^.!?:]{{0,80}}:$
        | (?:scene|shot)\s\d+\s*(?:[-–—]\s|$)
        | (?:\w+\s){{0,3}}\((?=[^)]*[s:]){_TIMES}\)\s*(?::|$)
        | (?:0?0:\d\d\s*[-–—]\s*\d+:\d\d|\d+\s*[-–—]\s*\d+\s*s)\s*:
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
"""A label at the start of a line. Its group `not_said` is set if the words after it are no speech either."""
_STAGE_TERMS = (
    r"music|pauses?|beat|sfx|sound effects?|b-?roll|voice-?over|laughs|sighs|whispers|whispering|"
    r"chuckles|giggles|gasps|clears throat|applause|drum ?roll|"
    rf"cut to|fades? (?:in|out|to)|zooms? (?:in|out)|close-up|on[ -]screen|scene \d+|visuals?:|{_TIMES}(?<=[s\d])$"
)
STAGE_WORDS = re.compile(rf"\W*(?:\w+ ){{0,2}}(?:{_STAGE_TERMS})(?!\w)", re.IGNORECASE)
"""The start of what stands in round brackets, if that is a direction and no aside."""
_ONLY_STAGE_WORDS = re.compile(
    rf"(?:(?:upbeat|dramatic|soft|background|long|short) )*(?:{_STAGE_TERMS})(?: plays| playing)?", re.IGNORECASE
)
_NAME_AND_COLON = re.compile(rf"(?P<name>[^\W\d_]+(?:(?:\.? |[-'’])[^\W\d_]+)?)(?:{_ASIDE})?:(?= |$)")
_RECURRING_LEAD_IN = re.compile(
    r"\b(?:myth|fact|question|answer|true|false|wrong|correct|pro|con|before|after|problem|solution|tip)\b",
    re.IGNORECASE,
)
"""A word that begins many lines of a quiz or a list, as a speaker's name would."""
_BARE_WORDS = re.compile(r"[^\W\d_][\w ,'’-]*")
_ENDS_OF_SENTENCES = (".", "!", "?", "…", "]")


def possible_speaker(text: str) -> str:
    """Return the name in a line such as `Alice: Hello`, which may be a speaker's or a word to speak."""
    found = _NAME_AND_COLON.match(text)
    if not found or len(found["name"]) == 1 or _RECURRING_LEAD_IN.search(found["name"]):
        return ""
    name, following = found["name"], text[found.end() :].lstrip()[:1]
    is_a_name = all(word[0].isupper() for word in name.split())
    starts_a_sentence = following.isupper() or following in ("", '"', "“", "'", "‘")
    is_in_capitals = name.isupper() and following.isalpha()
    return name if is_a_name and (starts_a_sentence or is_in_capitals) else ""


def possible_starred_direction(line: str) -> str:
    """Return the first words between single asterisks that may be a direction, as `*music*` is, and no emphasis."""
    for found in _EMPHASIS.finditer(line):
        marks, words = found.groups()
        if not (marks == "*" and _BARE_WORDS.fullmatch(words)):
            continue
        before, following = line[: found.start()].rstrip(" *\"'”’"), line[found.end() :].lstrip()[:1]
        starts_there = not has_words(before) or before.endswith(_ENDS_OF_SENTENCES)
        ends_there = following in ("", "[", "*") or following.isupper()
        if starts_there and ends_there:
            is_doubtful = words[0].islower() or bool(_ONLY_STAGE_WORDS.fullmatch(words))
        else:
            stage_words = STAGE_WORDS if words[0].islower() else _ONLY_STAGE_WORDS
            is_doubtful = not following and bool(stage_words.fullmatch(words))
        if is_doubtful:
            return found[0]
    return ""


def without_emphasis(line: str) -> str:
    """Remove the marks of *emphasis* and of a list, which a voice would read aloud."""
    line = _BULLET.sub("", line)
    for _ in range(2):  # One emphasis may lie within another.
        line = _EMPHASIS.sub(r"\2", line)
    return _LOOSE_ASTERISKS.sub("", line)
