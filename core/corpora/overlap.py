"""Finds outside text that quotes held-out text, and would leak its labels."""

import re
from collections.abc import Iterable

import more_itertools

from debatewatch.core.corpora.elecdeb import Archive

_SHARED_WORDS = 8


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


class Overlap:
    def __init__(self, texts: Iterable[str]) -> None:
        words = [word for text in texts for word in words_of(text)]
        self._runs = set(map(hash, more_itertools.sliding_window(words, _SHARED_WORDS)))
        self._everything = f" {' '.join(words)} "

    @classmethod
    def with_debates(cls, archive: Archive) -> "Overlap":
        return cls(each.text for day in archive.dates for each in archive.fragments(day))

    def __contains__(self, text: str) -> bool:
        """Whether it shares eight words in a row, or all of its words if it has fewer."""
        words = words_of(text)
        if len(words) < _SHARED_WORDS:
            return not words or f" {' '.join(words)} " in self._everything
        runs = more_itertools.sliding_window(words, _SHARED_WORDS)
        return not self._runs.isdisjoint(map(hash, runs))
