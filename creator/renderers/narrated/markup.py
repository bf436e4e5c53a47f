"""What chatbots put in a script beside its words: emphasis, labels and stage directions."""

import re

_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{2,3}|`)(?=[^\s*])([^\n]{1,400}?)(?<=[^\s*])\1")
_LOOSE_ASTERISKS = re.compile(r"\*{2,}")
_BULLET = re.compile(r"^\s*(?:[-*•>]\s+)+")

_ROLES = (
    r"(?:narrator|voice[ -]?over|host)(?: ?\d)?|narration|v\.?o\.?|presenter|announcer|speaker(?: \w)?|script|dialogue|"
    r"hook|intro|introduction|outro|cta|call[ -]to[ -]action|(?:opening|closing|final) (?:scene|shot|hook|line)|"
    r"(?:scene|shot|slide|segment)(?: ?\d+)?"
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
STAGE_WORDS = re.compile(
    r"\W*(?:\w+ ){0,2}(?:music|pauses?|beat|sfx|sound effects?|b-?roll|voice-?over|laughs|sighs|whispers|whispering|"
    rf"cut to|fades? (?:in|out|to)|zooms? (?:in|out)|close-up|on[ -]screen|scene \d+|visuals?:|{_TIMES}(?<=[s\d])$)"
    r"(?!\w)",
    re.IGNORECASE,
)
"""The start of what stands in round brackets, if that is a direction and no aside."""


def without_emphasis(line: str) -> str:
    """Remove the marks of *emphasis* and of a list, which a voice would read aloud."""
    line = _BULLET.sub("", line)
    for _ in range(2):  # One emphasis may lie within another.
        line = _EMPHASIS.sub(r"\2", line)
    return _LOOSE_ASTERISKS.sub("", line)
