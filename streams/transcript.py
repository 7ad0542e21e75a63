"""A running debate's sentences, cut again from wherever a correction or a late message lands."""

import copy
from collections.abc import Iterable, Sequence

from debatewatch.core.records import Fragment, Window
from debatewatch.core.transcripts.segmenter import Segmenter
from debatewatch.core.transcripts.speakers import Roster
from debatewatch.core.windows import Windower
from debatewatch.streams.events import Debate
from debatewatch.streams.store.inputs import Entry
from debatewatch.streams.timeline import Timeline

# Corrections seldom reach back further, and one that does is cut from the debate's start.
_UNSETTLED_FRAGMENTS = 60


class _Cursor:
    """The state after reading so many fragments."""

    def __init__(self, debate: Debate) -> None:
        self.roster = Roster(debate.cast)
        self.segmenter = Segmenter(self.roster)
        self._windower = Windower(debate.id, debate.date)
        self.fragments = self.sentences = 0

    def read(self, fragments: Iterable[Fragment | None]) -> list[Window]:
        windows: list[Window] = []
        for fragment in fragments:
            sentences = self.segmenter.feed(fragment) if fragment else self.segmenter.flush()
            windows += self._windower.windows(sentences)
            self.fragments += 1
        self.sentences += len(windows)
        return windows


class RunningTranscript:
    """The only state of a run. The same entries give the same windows, however they are batched."""

    def __init__(self, debate: Debate) -> None:
        self._debate, self._timeline = debate, Timeline()
        self._cursor, self._settled = _Cursor(debate), _Cursor(debate)
        self.windows: list[Window] = []

    @property
    def holding(self) -> bool:
        """Whether an unfinished sentence is waiting for more words."""
        return self._cursor.segmenter.holding

    @property
    def roster(self) -> Roster:
        return self._cursor.roster

    def add(self, entries: Sequence[Entry]) -> list[Window]:
        """Returns the windows that are new or different. Those at the end may also have gone."""
        changed = min(map(self._timeline.add, entries), default=len(self._timeline))
        if changed < self._cursor.fragments:
            self._go_back(changed)
        first = self._cursor.sentences
        windows = self._cursor.read(self._timeline.fragments(self._cursor.fragments))
        before, self.windows[first:] = self.windows[first:], windows
        return [each for i, each in enumerate(windows) if i >= len(before) or each != before[i]]

    def _go_back(self, index: int) -> None:
        if index < self._settled.fragments:
            self._settled = _Cursor(self._debate)
        stop = max(0, index - _UNSETTLED_FRAGMENTS)
        self._settled.read(self._timeline.fragments(self._settled.fragments, stop))
        self._cursor = copy.deepcopy(self._settled)
