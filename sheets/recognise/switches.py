"""The editors' yes/no columns that switch a row off, such as `Draft`, or switch a platform off, such as `YouTube`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from core.model.text import lookup_key
from sheets import vocabulary
from sheets.cells import values
from sheets.cells.columns import Layout, ReadingContext
from sheets.recognise.guesses import LONGEST_GUESSED_HEADER, Evidence, Guess, Guesser
from sheets.recognise.header_words import is_one_of, without_remarks, word_set, words_of


@dataclass(frozen=True)
class Switch:
    """A yes/no column that can say stop. None of our columns can stand for it, so it holds the rows that it stops."""

    at: int
    header: str
    stops_at: bool
    """The answer that means stop."""
    blank_means: bool | None
    """A column that only ever says yes says no by a blank."""
    lanes: tuple[str, ...] = ()
    """The lanes that the column is named for. With none, it is about the whole row."""

    def disagrees(self, text: str, lanes_of_row: Collection[str]) -> bool:
        """Return whether a cell of this column asks for something else than that the row goes to its lanes."""
        answer = self.blank_means if values.is_nothing(text) else values.answer(text)
        if answer is None:
            return False
        would_go = not self.lanes or any(lane in lanes_of_row for lane in self.lanes)
        if answer is self.stops_at:
            return would_go
        return answer and not would_go


def switches(layout: Layout, guesser: Guesser, guesses: Collection[Guess]) -> Iterator[Switch]:
    """Yield the switches among the unknown columns, leaving out those that seem to be one of ours."""
    taken = {guess.at for guess in guesses if guess.is_whole_column and guess.evidence is not Evidence.SIGN}
    for at in layout.unknown:
        header, sample = layout.header[at].strip(), guesser.sample(at)
        answers = [values.answer(text) for text in sample]
        if at in taken or len(header) > LONGEST_GUESSED_HEADER or answers.count(None) >= len(answers) / 2:
            continue
        words = words_of(without_remarks(header))
        padding = word_set(vocabulary.words("header_padding")) | word_set(vocabulary.switch_words("padding"))
        blank_means = None if False in answers else False
        lanes = _lanes_named(header, layout.context)
        # `Skip TikTok` is about one platform, so any platform's name may stand beside a stop if a lane goes there.
        beside = padding | word_set(vocabulary.words("platforms")) if lanes else padding
        if is_one_of(words, vocabulary.switch_words("stop"), beside):
            yield Switch(at, header, stops_at=True, blank_means=None, lanes=lanes)
        elif is_one_of(words, vocabulary.switch_words("go"), padding):
            yield Switch(at, header, stops_at=False, blank_means=blank_means)
        elif lanes and _says_where_to_post(words, sample):
            yield Switch(at, header, stops_at=False, blank_means=blank_means, lanes=lanes)


def _lanes_named(header: str, context: ReadingContext) -> tuple[str, ...]:
    """Return the lane that the header is the name of, or else the lanes to a platform that it mentions."""
    whole = lookup_key(without_remarks(header)).rstrip("?")
    by_name = tuple(lane for lane in context.platforms if lookup_key(lane) == whole)
    mentioned = {vocabulary.meanings("platform").get(word, word) for word in words_of(header)}
    known = vocabulary.keys("platforms").union(vocabulary.meanings("platform").values())
    by_platform = tuple(
        lane
        for lane, platform in context.platforms.items()
        if platform in known and mentioned.issuperset(words_of(platform))
    )
    return by_name or by_platform


def _says_where_to_post(words: tuple[str, ...], sample: list[str]) -> bool:
    if not word_set(vocabulary.switch_words("not_a_destination")).isdisjoint(words):
        return False
    # Beside a word that we don't know, a 0 is more likely a count than a no.
    return len(words) == 1 or not all(map(str.isdecimal, sample)) or set(sample) == {"0", "1"}
