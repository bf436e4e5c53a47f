"""The cutting of a text into words, also where it is written without spaces."""

import re
from functools import cache
from typing import Any

_LONGEST_WORD = 300
"""Anything longer is no word and no link, and is cut so that it can be laid out and spoken at all."""
_KANA = re.compile("[\u3040-\u30ff]")
_THAI = re.compile("[\u0e00-\u0e7f]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
# 10 000 and No. 5 are one word each. A dash that joins two clauses ends one.
_BETWEEN_SPACES = re.compile(r"[^\w\s]*\d{1,3}(?:\s\d{3})+(?!\d)\S*|No\.\s\d\S*|[^\s—]*—+(?=\w)|\S+")
_NEVER_CUT = re.compile(r"[$£€¥￥]?[A-Za-z0-9０-９](?:[!-~０-９．]*[A-Za-z0-9０-９/%％])?[万亿億千百]*")
_ENDS_A_WORD = re.compile(r"[、。，！？；：]+[」』）”]*")


def written_words(text: str) -> list[str]:
    """Return the words, each with the space after it if there is one. A number or a link is always one word."""
    text = " ".join(text.split()) + " "
    words = []
    for found in _BETWEEN_SPACES.finditer(text):
        pieces = _unspaced_words(found[0], text) if _UNSPACED.search(found[0]) else [found[0]]
        words += [piece[at : at + _LONGEST_WORD] for piece in pieces for at in range(0, len(piece), _LONGEST_WORD)]
        if text[found.end()] == " ":
            words[-1] += " "
    return words


def is_unspaced(text: str) -> bool:
    """Tell whether the text has Chinese, Japanese or Thai letters, which no spaces part into words."""
    return bool(_UNSPACED.search(text))


def _unspaced_words(run: str, whole_text: str) -> list[str]:
    cuts, position = set(), 0
    for phrase in _parser(_language_of(run, whole_text)).parse(run):
        position += len(phrase)
        cuts.add(position)
    for marks in _ENDS_A_WORD.finditer(run):
        cuts -= set(range(marks.start(), marks.end()))
        cuts.add(marks.end())
    for whole in _NEVER_CUT.finditer(run):
        cuts -= set(range(whole.start() + 1, whole.end()))
    ends = sorted((cuts | {len(run)}) - {0})
    return [run[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _language_of(run: str, whole_text: str) -> str:
    """Return BudouX's name for the language of a run of letters."""
    if _THAI.search(run):
        return "thai"
    if _KANA.search(whole_text):
        return "japanese"
    # This character set has the simplified forms alone.
    is_simplified = len(run.encode("gb2312", "ignore")) >= len(run.encode("big5", "ignore"))
    return "simplified_chinese" if is_simplified else "traditional_chinese"


@cache
def _parser(language: str) -> Any:
    import budoux

    return getattr(budoux, f"load_default_{language}_parser")()
