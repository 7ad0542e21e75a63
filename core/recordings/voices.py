"""The voices heard so far, and which of them a voiceprint is."""

import itertools
from collections.abc import Iterable

from debatewatch.core.recordings.voiceprints import Voiceprint

# Two like voices on one line reach 0.9. To split a person does less harm than to merge two.
_SAME = 0.92
# Short of that, a phrase goes to the nearest voice only if it is this near, and clearly nearest.
_NEAR, _CLEARLY = 0.82, 0.04
_NEW_VOICE_SECONDS = 1.5
# In a long recording, a voice with less speech than this is two people at once, or a shout.
_STRAY_SECONDS, _STRAY_SHARE = 8.0, 0.01


class Voices:
    """Each has a number. Labels are handed out as voices are first named."""

    def __init__(self) -> None:
        self._prints: dict[int, Voiceprint] = {}
        self._numbers = itertools.count()
        self._labels: dict[int, str] = {}

    def remember(self, label: str, print: Voiceprint | None) -> None:
        """A speaker of an earlier run. Without a print, their label is only kept from reuse."""
        self._labels[number := next(self._numbers)] = label
        if print is not None:
            self._prints[number] = print

    def _ranked(self, print: Voiceprint) -> list[tuple[float, int]]:
        return sorted(((print.likeness(p), n) for n, p in self._prints.items()), reverse=True)

    def learn(self, prints: Iterable[Voiceprint]) -> None:
        """The longest come first, since they say most about a voice."""
        for print in sorted(prints, key=lambda each: -each.seconds):
            if print.seconds >= _NEW_VOICE_SECONDS:
                self._add(next(self._numbers), print)

    def _add(self, number: int, print: Voiceprint) -> None:
        """Two voices that have grown alike go on as the one that was named first."""
        while (ranked := self._ranked(print)) and ranked[0][0] >= _SAME:
            other = ranked[0][1]
            print = print.joined(self._prints.pop(other))
            number = next((each for each in self._labels if each in (number, other)), other)
        self._prints[number] = print

    def drop_strays(self) -> None:
        total = sum(each.seconds for each in self._prints.values())
        least = min(_STRAY_SECONDS, _STRAY_SHARE * total)
        self._prints = {n: each for n, each in self._prints.items() if each.seconds >= least}

    def label(self, print: Voiceprint) -> str | None:
        """Words are better given to nobody than to the wrong person."""
        (best, number), (second, _), *_ = [*self._ranked(print), (0.0, -1), (0.0, -1)]
        if best < _NEAR or best - second < _CLEARLY:
            return None
        if number not in self._labels:
            free = (f"Speaker {count}" for count in itertools.count(1))
            self._labels[number] = next(each for each in free if each not in self._labels.values())
        return self._labels[number]
