"""A finished transcript, delivered at the pace of speech or faster."""

import itertools
from collections.abc import Iterable, Iterator

import more_itertools

from debatewatch.core.records import WORDS_PER_SECOND, Fragment
from debatewatch.core.transcripts.directions import spoken_words
from debatewatch.streams.feed import Feed, fragment_key

_LONGEST_PAUSE = 20.0
_LONGEST_PIECE = 40
_UNPACED_BATCH = 20


def _pieces(fragment: Fragment) -> Iterator[Fragment]:
    """A long turn arrives a little at a time. The segmenter gives the same sentences either way."""
    clauses = more_itertools.split_after(spoken_words(fragment.text), lambda w: w[-1] in ".?!")
    runs = [run for clause in clauses for run in more_itertools.sliced(clause, _LONGEST_PIECE)]
    for index, words in enumerate(runs or [[]]):
        changes = {"text": " ".join(words), "new_turn": fragment.new_turn and index == 0}
        yield fragment.model_copy(update=changes)


class Replay:
    """`speed` is a multiple of the pace of speech, or `None` for as fast as possible."""

    def __init__(self, fragments: Iterable[Fragment], speed: float | None) -> None:
        self._pieces = [piece for fragment in fragments for piece in _pieces(fragment)]
        self._speed = speed
        self.keys = list(itertools.accumulate(self._pieces, fragment_key, initial=""))[1:]

    def __call__(self, feed: Feed) -> None:
        keyed = zip(self.keys, self._pieces, strict=True)
        remaining = [(key, piece) for key, piece in keyed if not feed.repeats(key)]
        clock, start, spoken = 0.0, None, 0.0
        for batch in more_itertools.chunked(remaining, 1 if self._speed else _UNPACED_BATCH):
            piece = batch[0][1]
            due = clock + spoken
            if piece.start is not None and piece.start != start:
                due = start = piece.start
            pause = min(max(due - clock, 0.0), _LONGEST_PAUSE) if spoken else 0.0
            if feed.stopping.wait(pause / self._speed if self._speed else 0):
                return
            feed.write_when_ready(batch)
            clock, spoken = due, max(len(piece.text.split()), 1) / WORDS_PER_SECOND
