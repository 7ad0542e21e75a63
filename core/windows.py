"""Gives each sentence its context, so that later steps need no state."""

import collections
import datetime
from collections.abc import Iterable, Iterator

from core.records import CONTEXT_SENTENCES, Sentence, Window


class Windower:
    def __init__(self, debate: str, date: datetime.date) -> None:
        self._debate, self._date = debate, date
        self._earlier: collections.deque[Sentence] = collections.deque(maxlen=CONTEXT_SENTENCES)

    def windows(self, sentences: Iterable[Sentence]) -> Iterator[Window]:
        for sentence in sentences:
            earlier = tuple(self._earlier)
            self._earlier.append(sentence)
            yield Window(debate=self._debate, date=self._date, sentence=sentence, earlier=earlier)
