"""How a person says prices, years, units and the like in English, for a voice that would read them sign by sign.

Plain numbers stay in digits, which Piper reads well. That is why no library for number words is needed.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable

from creator.renderers.narrated.spoken import Rule, always

_Found = re.Match[str]


def _table(text: str) -> dict[str, str]:
    """Read entries such as `km kilometre`, which commas part."""
    return dict(entry.strip().split(" ", 1) for entry in text.split(","))


# A name's plural ending follows a bar, where it is not a plain s at the end.
_UNITS = _table("""
    km/h kilometre|s per hour, kph kilometre|s per hour, mph mile|s per hour, m/s metre|s per second,
    mpg mile|s per gallon, rpm revolution|s per minute, bpm beat|s per minute, fps frame|s per second,
    km kilometre, m metre, cm centimetre, mm millimetre, nm nanometre, µm micrometre, μm micrometre, mi mile,
    ft foot, yd yard, km² square kilometre, m² square metre, cm² square centimetre, m³ cubic metre, ha hectare,
    kg kilogram, g gram, mg milligram, lb pound, lbs pound, oz ounce, ml millilitre, mL millilitre, l litre, L litre,
    tsp teaspoon, tbsp tablespoon, gal gallon, ms millisecond, s second, sec second, secs second, min minute,
    mins minute, h hour, hr hour, hrs hour, yr year, yrs year, °C degree|s Celsius, °F degree|s Fahrenheit, ° degree,
    KB kilobyte, kB kilobyte, MB megabyte, GB gigabyte, TB terabyte, Mbps megabit|s per second, MP megapixel,
    Gbps gigabit|s per second, Hz hertz|, kHz kilohertz|, MHz megahertz|, GHz gigahertz|, W watt, kW kilowatt,
    MW megawatt, GW gigawatt, kWh kilowatt hour, V volt, mAh milliamp hour, dB decibel, kcal kilocalorie, cal calorie,
    hp horsepower|, px pixel, % percent|, ¢ cent
""") | {
    "sq ft": "square foot",
    "sq. ft": "square foot",
    "sq km": "square kilometre",
    "fl oz": "fluid ounce",
    "in.": "inch|es",
}
_PERIODS = _table("mo month, yr year, wk week, hr hour, h hour, min minute, s second")
_CURRENCIES = {
    "$": ("dollar", "cent"),
    "£": ("pound", "pence|"),
    "€": ("euro", "cent"),
    "¥": ("yen|", ""),
    "₹": ("rupee", ""),
    "A$": ("Australian dollar", "cent"),
    "C$": ("Canadian dollar", "cent"),
    "NZ$": ("New Zealand dollar", "cent"),
    "HK$": ("Hong Kong dollar", "cent"),
    "R$": ("Brazilian real", ""),
}
_CURRENCY_CODES = {
    "USD": "$",
    "GBP": "£",
    "EUR": "€",
    "JPY": "¥",
    "INR": "₹",
    "AUD": "A$",
    "CAD": "C$",
    "AU$": "A$",
    "CA$": "C$",
}
_SCALES = _table("k thousand, K thousand, m million, M million, B billion, bn billion, T trillion")
_FRACTIONS = _table("2 half, 3 third, 4 quarter, 5 fifth, 6 sixth, 8 eighth, 10 tenth, 16 sixteenth")
_DECADES = _table("""
    10 tens, 20 twenties, 30 thirties, 40 forties, 50 fifties, 60 sixties, 70 seventies, 80 eighties, 90 nineties,
    00 hundreds
""")
_MONTHS = _table("""
    Jan January, Feb February, Mar March, Apr April, May May, Jun June, Jul July, Aug August, Sep September,
    Oct October, Nov November, Dec December
""")
_TITLES = _table("""
    Mr Mister, Mrs Missus, Ms Miz, Prof Professor, Mt Mount, Capt Captain, Gen General, Sgt Sergeant, Lt Lieutenant,
    Col Colonel, Rev Reverend, Sen Senator, Gov Governor, Pres President, Ft Fort
""")
_SHORT_FORMS = _table("""
    etc et cetera, Jr Junior, Sr Senior, Inc Incorporated, Ltd Limited, Corp Corporation, Ave Avenue, Rd Road,
    Blvd Boulevard, Dept Department, dept department, Bros Brothers, Ph.D PhD
""")
_NEVER_LAST = _table("""
    e.g. for example, E.g. For example, i.e. that is, I.e. That is, vs. versus, vs versus, Vs. versus, Vs versus,
    VS versus, approx. approximately, Approx. Approximately, w/o without, w/ with, and/or and or, 24/7 24 7,
    50/50 50 50, 50-50 50 50, 401k 4 oh 1 K, 401(k) 4 oh 1 K,
    9/11 9 11, WWII World War 2, WWI World War 1, WW2 World War 2, WW1 World War 1
""")
_BEFORE_A_NUMBER = _table("No number, Vol volume, vol volume, Fig figure, Ch chapter, p page, pp pages")
_RULERS = (
    "Alexander|Alfonso|Benedict|Catherine|Charles|Clement|Cleopatra|Constantine|Darius|Edward|Elizabeth|Ferdinand|"
    "Francis|Frederick|George|Gregory|Henry|Ivan|James|John|Leo|Louis|Mary|Mehmed|Napoleon|Nicholas|Paul|Peter|Philip|"
    "Pius|Ptolemy|Ramesses|Ramses|Richard|Thutmose|Wilhelm|William"
)
_COUNTED = "war|part|chapter|act|scene|book|volume|episode|phase|stage|type|class|level|mark|bowl|title|grade|apollo"
_NUMBERED_THINGS = "room|seat|gate|flat|apartment|unit|class|platform|terminal|row|size|section|figure|type|exit"
_COUNTED_IN_THOUSANDS = r"likes|views|subs\w*|followers|people|steps"
_COUNTED_IN_MILLIONS = (
    "people|views|users|subs|subscribers|followers|years|copies|likes|dollars|pounds|euros|units|downloads|streams|visitors|"
    "viewers|fans|players|homes|tons|tonnes"
)
_WORDS_BEFORE_A_YEAR = "in|since|by|from|until|till|before|after|year|during|circa|early|late|mid|the|of|a|his|her"
_VERBS_AFTER_I = "am|have|think|know|said|told|will|would|can|do|don['’]t|love|need|want|called|asked|met|saw"
_WORDS_THAT_START_SENTENCES = "The|It|They|We|He|She|You|I|But|And|So|That|This|Then|Now|In|A"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def _any_of(names: Iterable[str]) -> str:
    """Return a pattern for any key of a table, the longest first."""
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_START = r"(?<![\w.,:/])"
_NUMBER = r"(?:\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_TO = r"\s?[-–—]\s?"
_END = r"(?!\w|[.,:]\d)"
_SCALE = rf"(?:{_any_of(_SCALES)})\b| (?:thousand|million|billion|trillion)\b"
_PER = r"(?:/(?P<per>[A-Za-z]+)\b)?"
_MONTH = "|".join(f"{name}|{short}t?\\.?" for short, name in _MONTHS.items())
_YEAR = r"(?:1\d|20)\d\d"
_CLOCK = r"\d\d?(?::[0-5]\d)?"
_HALF_OF_DAY = r"\s?(?:[ap]\.m\.?|[ap]m\b|[AP]\.M\.?|[AP]M\b)"
_ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})\b(?<=[IVXLCDM])"
_ENDINGS_OF_SITES = "com|org|net|edu|gov|io|co|ai|app|dev|tv|me|ly|gg|fm|uk|us|ca|au|de|eu|info|shop|store|xyz|example"
_LINK = (
    r"(?<![\w.@-])(?:https?://[^\s,;]+|www\.\S+|[\w.+-]+@(?:[\w-]+\.)+[a-z]{2,}"
    rf"|(?:[A-Za-z0-9-]+\.)+(?:[a-z]{{2,}}/\S*|(?:{_ENDINGS_OF_SITES})\b))(?<![.,;:!?)\"'”’])"
)
_SIGNS_IN_LINKS = str.maketrans({".": " dot ", "/": " slash ", "-": " dash ", "_": " underscore ", "@": " at "})


def _word_before(found: _Found) -> str:
    return (found.string[: found.start()].split() or [""])[-1].strip("\"'“‘(")


def _after(found: _Found) -> str:
    return found.string[found.end() :]


def _full_stop(found: _Found) -> str:
    """Return the full stop that an abbreviation shares with its sentence, if the sentence ends there."""
    ends_sentence = re.match(r"[\"'”’)]*(?:$|\s+[\"'“‘(]?[A-Z])", _after(found))
    return "." if found[0].endswith(".") and ends_sentence else ""


def _counted(name: str, *, is_one: bool) -> str:
    stem, bar, rest = name.partition("|")
    if not is_one:
        return (stem + rest if bar else f"{name}s").replace("foots", "feet")
    _, space, others = rest.partition(" ")
    return stem + space + others


def _describes_a_noun(found: _Found) -> bool:
    """Tell "a 5 km walk", where the unit stays singular, from "walk 5 km"."""
    return _word_before(found).lower() in ("a", "an", "this") and bool(re.match(r" [a-z]", _after(found)))


def _counts(found: _Found, things: str) -> bool:
    return bool(re.match(rf" (?:{things})\b", _after(found)))


def _digits(number: str) -> str:
    return number.replace(" ", ",")


def _scale(short: str | None) -> str:
    return f" {_SCALES.get(short, short.strip())}" if short else ""


def _per(found: _Found) -> str:
    if not (name := found["per"]):
        return ""
    return f" per {_PERIODS.get(name) or _counted(_UNITS.get(name, name), is_one=True)}"


def _say_link(found: _Found) -> str:
    """Leave out the scheme and the query, as a person would."""
    link = re.sub(r"^(?:https?://)?(?:www\.)?|/?(?:[?#].*)?$", "", found[0])
    words = link.translate(_SIGNS_IN_LINKS).split()
    is_spelled = [before == "dot" and len(word) == 2 for before, word in zip(["", *words], words, strict=False)]
    return " ".join(
        word.upper() if spelled and word not in ("co", "me") else word
        for word, spelled in zip(words, is_spelled, strict=True)
    )


def _amount(number: str, scale: str, sign: str, *, is_one: bool) -> str:
    name, small_name = _CURRENCIES[_CURRENCY_CODES.get(sign, sign)]
    number = re.sub(r",(?=\d\d$)", ".", number)  # As in €5,99.
    whole, _, cents = _digits(number).partition(".")
    whole = whole or "0"
    if scale or not small_name or len(cents) not in (0, 2):
        return f"{_digits(number)}{scale} {_counted(name, is_one=is_one)}"
    if int(cents or 0) and whole == "0":
        return f"{int(cents)} {_counted(small_name, is_one=is_one or cents == '01')}"
    large = f"{whole} {_counted(name, is_one=is_one or whole == '1')}"
    if cents.startswith("0") and int(cents):
        return f"{large} and {int(cents)} {_counted(small_name, is_one=cents == '01')}"
    return f"{large} {cents}" if int(cents or 0) else large


def _say_price(found: _Found) -> str:
    sign = found["sign"]
    price = _amount(found["high"], _scale(found["scale"]), sign, is_one=_describes_a_noun(found))
    if low := found["low"]:
        has_cents = "." in low and not found["scale"]
        start = _amount(low, "", sign, is_one=False) if has_cents else _digits(low) + _scale(found["low_scale"])
        price = f"{start} to {price}"
    return price + _per(found)


def _say_measure(found: _Found) -> str | None:
    unit, number = found["unit"], found["high"]
    if unit == "m" and _counts(found, _COUNTED_IN_MILLIONS):
        return f"{number} million"
    if unit == "in." and not re.match(r" [a-z]", _after(found)):
        return None  # As in "let 2 in."
    is_one = (number == "1" and not found["low"]) or _describes_a_noun(found) or found["gap"] == "-"
    low = f"{_digits(found['low'])} to " if found["low"] else ""
    return f"{low}{_digits(number)} {_counted(_UNITS[unit], is_one=is_one)}{_per(found)}"


def _year(digits: str) -> str:
    century, rest = digits[:2], digits[2:]
    if century in ("10", "20") and rest.startswith("0"):
        return digits
    if rest == "00":
        return f"{century} hundred"
    return f"{century} oh {rest[1]}" if rest.startswith("0") else f"{century} {rest}"


def _say_year(found: _Found) -> str | None:
    """Say a year in two halves, unless the number seems to count something."""
    counts = re.match(r" (?:people|men|women|children|feet|[a-z]+[^su\W]s)\b(?<! was)(?<! has)", _after(found))
    is_dated = re.fullmatch(f"(?i:{_WORDS_BEFORE_A_YEAR})|{_MONTH}|\\d+\\w*,", _word_before(found))
    if counts and not is_dated:
        return None
    if not (last := found["last"]):
        return _year(found["first"])
    return f"{_year(found['first'])} to {_year(last) if len(last) == 4 else last}"


def _say_decade(found: _Found) -> str | None:
    century, decade = found["century"], found["decade"]
    if century:
        return "2 thousands" if century + decade == "2000" else f"{century} {_DECADES[decade]}"
    is_an_age = _word_before(found).lower() in ("the", "my", "your", "his", "her", "their", "our", "early", "late")
    is_an_era = re.match(
        r" (?:kids?|music|songs?|movies?|films?|fashion|style|toys?|cartoons?|nostalgia)\b", _after(found)
    )
    follows_a_decade = re.search(r"\d0s(?:,| and| or) $", found.string[: found.start()]) and decade in ("60", "90")
    is_a_decade = is_an_age or is_an_era or follows_a_decade
    return _DECADES[decade] if found["mark"] or is_a_decade or decade in ("70", "80") else None


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _days(found: _Found) -> str:
    return " to ".join(_ordinal(int(day)) for day in re.findall(r"\d+", found["days"]))


def _say_day_and_month(found: _Found) -> str:
    article = "" if _word_before(found).lower() == "the" else "the "
    return f"{article}{_days(found)} of {_MONTHS[found['month'][:3]]}{_full_stop(found)}"


def _say_iso_date(found: _Found) -> str:
    return f"{list(_MONTHS.values())[int(found[2]) - 1]} {_ordinal(int(found[3]))}, {_year(found[1])}"


def _say_times(found: _Found) -> str:
    spoken = []
    for hour, minutes, half in re.findall(r"(\d+)(?::(\d\d))?\s?([ap])?", found[0], re.IGNORECASE):
        words = [str(int(hour))]
        if minutes == "00" and not half:
            words.append("o'clock" if int(hour) <= 12 else "hundred")
        elif minutes and minutes != "00":
            words.append(f"oh {minutes[1]}" if minutes.startswith("0") else minutes)
        spoken.append(" ".join([*words, f"{half.upper()}M"] if half else words))
    return " to ".join(spoken) + _full_stop(found)


def _say_fraction(found: _Found) -> str | None:
    whole, unit = found["whole"], found["unit"]
    top, below = re.split("[/⁄]", unicodedata.normalize("NFKC", found["fraction"]))
    above = int(top)
    if below in ("5", "10", "100") and not (whole or unit or _after(found).startswith(" of")):
        return f"{above} out of {below}"
    if below not in _FRACTIONS or above >= int(below):
        return None
    fraction = f"1 {_FRACTIONS[below]}" if above == 1 else f"{above} {_FRACTIONS[below]}s"
    if whole:
        fraction = f"{whole} and {fraction.replace('1 half', 'a half')}"
    if not unit:
        is_half_of_one = fraction == "1 half" and re.match(r" (?:cup|teaspoon|tablespoon|pound|mile)\b", _after(found))
        return "half a" if is_half_of_one else fraction
    if whole:
        return f"{fraction} {_counted(_UNITS[unit], is_one=False)}"
    return f"{'half' if below == '2' else fraction + ' of'} a {_counted(_UNITS[unit], is_one=True)}"


def _roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < later else value for value, later in zip(values, [*values[1:], 0], strict=True))


def _is_the_pronoun(found: _Found) -> bool:
    """Tell "Tell John I called" and "After the war I left" from "Queen Mary I" and "World War I"."""
    if re.search(r"(?:World War|(?:King|Queen|Pope|Tsar|Emperor) \w+) $", found.string[: found.start()]):
        return False
    is_before_its_verb = re.match(rf"['’](?!s)| (?:{_VERBS_AFTER_I})\b", _after(found))
    return bool(is_before_its_verb) or not _word_before(found).istitle()


def _say_roman(found: _Found) -> str | None:
    numeral, before = found[0], _word_before(found)
    if numeral == "I" and _is_the_pronoun(found):
        return None
    number, is_small = _roman_value(numeral), set(numeral) <= set("IVX")
    if is_small and re.fullmatch(_RULERS, before):
        return f"the {_ordinal(number)}"
    if re.fullmatch(_COUNTED, before, re.IGNORECASE) and (is_small or len(numeral) > 1):
        return str(number)
    if numeral in ("IV", "XXX") and (not before.istitle() or before in ("An", "The")):
        return "-".join(numeral)
    # Short words such as MIX, CD and XL are numerals too.
    if len(numeral) > 4:
        return _year(str(number)) if re.fullmatch(_YEAR, str(number)) else str(number)
    return str(number) if is_small and len(numeral) > 1 else None


def _say_saint_or_street(found: _Found) -> str:
    """Tell "St. Paul" and "Dr. Lee" from "Baker St." and "Elm Dr."."""
    title, place = ("Saint", "Street") if found[1] == "St" else ("Doctor", "Drive")
    words_before = found.string[: found.start()].split()
    follows_a_name = len(words_before) > 1 and re.fullmatch(r"[A-Z][a-z]+|\d+\w\w", words_before[-1])
    is_within_sentence = len(words_before) > 1 and not words_before[-2].endswith((".", "!", "?"))
    precedes_a_name = re.match(r" [A-Z]", _after(found))
    if precedes_a_name and not (follows_a_name and is_within_sentence and found[1] == "St"):
        return title
    return (place if follows_a_name or found[1] == "St" else title) + _full_stop(found)


def _say_initials(found: _Found) -> str:
    """Spell the letters with no full stop, at which Piper would end the sentence."""
    letters = "-".join(re.findall("[A-Z]", found[0]))
    starts_another = re.match(rf"\s*$| (?:{_WORDS_THAT_START_SENTENCES})\b", _after(found))
    return f"{letters}." if starts_another else letters


def _say_middle_initial(found: _Found) -> str | None:
    ends_sentence = re.match(rf" (?:{_WORDS_THAT_START_SENTENCES})\b", _after(found))
    return None if ends_sentence else found[1]


def _say_large_number(found: _Found) -> str | None:
    """Tell "10M views" and "5K likes" from "room 2B" and "run a 5K", which are said as written."""
    if re.fullmatch(_NUMBERED_THINGS, _word_before(found), re.IGNORECASE):
        return None
    if re.fullmatch(r"\dK", found[0]) and not _counts(found, _COUNTED_IN_THOUSANDS):
        return None
    return found[1] + _scale(found[2])


def _say_temperature(found: _Found) -> str | None:
    if re.fullmatch(_NUMBERED_THINGS, _word_before(found), re.IGNORECASE):
        return None
    return f"{found[1]} {_counted(_UNITS[f'°{found[2]}'], is_one=False)}"


def _say_slashed_date(found: _Found) -> str | None:
    """Name the month only where the day is over 12, since countries differ in which comes first."""
    month, day = sorted([int(found[1]), int(found[2])])
    if not 1 <= month <= 12 < day <= 31:
        return None
    return f"{list(_MONTHS.values())[month - 1]} {_ordinal(day)}, {_year(found[3])}"


def _say_range(found: _Found) -> str:
    return f"{_digits(found[1])} to {_digits(found[2])}"


_PRICES = rf"(?P<high>\d+,\d\d(?!\d)|{_NUMBER}|\.\d\d)(?P<scale>{_SCALE})?"
_SIGNS = r"(?:\b(?:AU?|CA?|NZ|HK|R)\$|[$£€¥₹])"
_RULES: tuple[tuple[str, Callable[[_Found], str | None]], ...] = (
    (_LINK, _say_link),
    (rf"(?<!\w)(?:{_any_of(_NEVER_LAST)})(?!\w)", lambda found: _NEVER_LAST[found[0]]),
    (
        rf"(?:US)?(?P<sign>{_SIGNS})\s?(?:(?P<low>{_NUMBER})(?P<low_scale>{_SCALE})?(?:[-–]|{_TO}(?={_SIGNS})){_SIGNS}?)?"
        rf"{_PRICES}{_PER}",
        _say_price,
    ),
    (
        rf"{_START}(?:(?P<low>{_NUMBER})(?P<low_scale>{_SCALE})?{_TO})?{_PRICES}\s?"
        rf"(?P<sign>{_SIGNS}|{_any_of(_CURRENCY_CODES)})(?!\w){_PER}",
        _say_price,
    ),
    (rf"{_START}({_YEAR})-(0[1-9]|1[0-2])-([0-3]\d)\b", _say_iso_date),
    (rf"{_START}(\d\d?)[/.](\d\d?)[/.]({_YEAR})\b", _say_slashed_date),
    (
        rf"{_START}(?:\d-)?(?:\d{{3}}-\d{{3}}-\d{{4}}|\d{{3}}-(?!\d\d00)\d{{4}})\b",
        lambda found: ", ".join(" ".join(group) for group in found[0].split("-")),
    ),
    (rf"{_START}(?:{_CLOCK}(?:{_HALF_OF_DAY})?{_TO})?(?:{_CLOCK}{_HALF_OF_DAY}|\d\d?:[0-5]\d{_END})", _say_times),
    (
        rf"\b(?P<month>{_MONTH}) (?P<days>[0-3]?\d(?:[-–][0-3]?\d)?)(?:st|nd|rd|th)?{_END}",
        lambda found: f"{_MONTHS[found['month'][:3]]} {_days(found)}",
    ),
    (rf"{_START}(?P<days>[0-3]?\d(?:[-–][0-3]?\d)?)(?:st|nd|rd|th)? (?P<month>{_MONTH})(?!\w)", _say_day_and_month),
    (rf"\b(?:{_MONTH})(?= {_YEAR})", lambda found: _MONTHS[found[0][:3]]),
    (rf"{_START}(?:(?P<century>1\d|20)|(?P<mark>['’]))?(?P<decade>\d0)['’]?s\b", _say_decade),
    (
        rf"{_START}(?:(?P<whole>\d+)(?: |(?=[¼½¾⅓⅔⅛])))?(?P<fraction>\d\d?/\d{{1,3}}|[¼½¾⅓⅔⅛])(?![/\d])"
        rf"(?: ?(?P<unit>{_any_of(_UNITS)})(?!\w))?",
        _say_fraction,
    ),
    (rf"{_START}(\d)['’′] ?(\d\d?)[\"”″]", lambda found: f"{found[1]} foot {found[2]}"),
    (rf"{_START}(\d) ?ft\.? (\d\d?) ?in\b", lambda found: f"{found[1]} foot {found[2]}"),
    (
        rf"{_START}({_NUMBER})[\"”″](?= (?:screen|display|TV|monitor|laptop|tablet|pizza|pan)\b)",
        lambda found: f"{found[1]} inch",
    ),
    (r"(?<=\d) ?[x×] ?(?=\d)", always(" by ")),
    (
        rf"(?:{_START}|(?<=\dx))(?:(?P<low>{_NUMBER})%?{_TO})?(?P<high>{_NUMBER})(?P<gap>[ -]?)"
        rf"(?P<unit>{_any_of(_UNITS)})(?![\w'’]){_PER}(?:\.(?= [a-z]))?",
        _say_measure,
    ),
    (rf"{_START}({_NUMBER})([kKMB]|bn)\b", _say_large_number),
    (rf"{_START}(\d\d?)p\b", lambda found: f"{found[1]} pence"),
    (rf"{_START}(\d{{2,3}})([CF])\b", _say_temperature),
    (rf"{_START}({_NUMBER})[x×](?!\w)", lambda found: f"{found[1]} times"),
    (r"\b1080p\b", always("10 80 p")),
    (rf"{_START}(?P<first>{_YEAR})(?:{_TO}(?P<last>{_YEAR}|\d\d))?{_END}", _say_year),
    (rf"(?<![\w.,:/-])({_NUMBER})(?:[-–]| – )({_NUMBER})(?![\w-])", _say_range),
    (rf"{_START}(\d+):(\d+){_END}", _say_range),
    (rf"{_START}\d{{1,3}}(?: \d{{3}})+\b", lambda found: _digits(found[0])),
    (r"\b(St|Dr)\b\.?", _say_saint_or_street),
    (rf"\b({_any_of(_TITLES)})(?:\.|(?<!Gen)(?<!Col))(?= [A-Z]| (?:and|&) M)", lambda found: _TITLES[found[1]]),
    (rf"\b({_any_of(_SHORT_FORMS)})\b\.?", lambda found: _SHORT_FORMS[found[1]] + _full_stop(found)),
    (rf"\b({_any_of(_BEFORE_A_NUMBER)})\. ?(?=\d)", lambda found: f"{_BEFORE_A_NUMBER[found[1]]} "),
    (r"\bc(?:a)?\. ?(?=\d)", always("circa ")),
    (r"(?<![\w.])(?:[A-Z]\. ?)+[A-Z]\.", _say_initials),
    (rf"(?<![\w.'’-]){_ROMAN}(?!-\w)", _say_roman),
    (r"\b(?!Plan|Vitamin|Type|Option|Gen)([A-Z][a-z]+ [B-HJ-Z])\.(?= [A-Z][a-z])", _say_middle_initial),
    (r"(?<!\w)#(?=\d)", always("number ")),
    (r"(?<!\w)#(?=\w)", always("hashtag ")),
    (r"(?<=[A-G])#", always(" sharp")),
    (r"[~≈] ?(?=[\d$£€])", always("about ")),
    (r"< ?(?=[\d$£€])", always("less than ")),
    (r"> ?(?=[\d$£€])", always("more than ")),
    (r"(?<![\w,.])[-−](?=\d)", always("minus ")),
    (r"(?<=[a-z]{2})/(?=[a-z]{2})", always(" or ")),
    (r"…(?= ?\w)| ?(?:→|->) ?", always(", ")),
)
ENGLISH_RULES: list[Rule] = [(re.compile(pattern), spoken_form) for pattern, spoken_form in _RULES]
"""The rules in order: one that takes in more of the text comes before those that take its parts."""
