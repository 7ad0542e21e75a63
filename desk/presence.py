"""Which editor has which flag open, so that two are not sent to the same one."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from debatewatch.desk.flags import Flag

_GONE_AFTER_SECONDS = 10


class Place(NamedTuple):
    debate: str
    seq: int
    editor: str


class Presence:
    """A place for each browser tab, which lapses unless the tab keeps reporting it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._places: dict[str, tuple[Place, float]] = {}

    def enter(self, tab: str, place: Place) -> None:
        with self._lock:
            self._places[tab] = place, time.monotonic() + _GONE_AFTER_SECONDS

    def others(self, tab: str, debate: str) -> list[Place]:
        with self._lock:
            now = time.monotonic()
            self._places = {key: held for key, held in self._places.items() if held[1] > now}
            places = (place for key, (place, _) in self._places.items() if key != tab)
            return [place for place in places if place.debate == debate]

    def take(self, tab: str, editor: str, choices: Sequence[Flag]) -> Flag | None:
        """The first that nobody else has open. Two who ask at once get different ones."""
        with self._lock:
            for flag in choices:
                if not editors_at(flag, self.others(tab, flag.debate)):
                    self.enter(tab, Place(flag.debate, flag.seq, editor))
                    return flag
            self._places.pop(tab, None)
        return None


def editors_at(flag: Flag, places: Sequence[Place]) -> list[str]:
    return sorted({place.editor or "A colleague" for place in places if place.seq in flag.seqs})
