"""Puts a debate's input in the order spoken, with its corrections. docs/live.md has the rules."""

import difflib
from dataclasses import dataclass, field

from debatewatch.core.records import Fragment
from debatewatch.streams.store.inputs import Entry

# A message may reword one of the last so many, or say something else in place of the last few.
_REWORDABLE, _REPLACEABLE = 50, 5
_REWORDED_SECONDS, _REPLACED_SECONDS = 5.0, 0.5
# Further back than this, a message is not late: the producer has started counting again.
LATEST_SECONDS, _LATEST_IDS = 30.0, 10
_ALIKE, _COMPARED_CHARACTERS = 0.6, 200


def alike(one: str, other: str) -> bool:
    """Whether these could be two hearings of the same speech."""
    one, other = (text[:_COMPARED_CHARACTERS].casefold().strip(" .,?!") for text in (one, other))
    if one and other and (one.startswith(other) or other.startswith(one)):
        return True
    return difflib.SequenceMatcher(None, one, other, autojunk=False).ratio() >= _ALIKE


@dataclass(eq=False, slots=True)
class _Item:
    position: int
    fragment: Fragment | None
    start: float | None = None
    number: int | None = None

    def precedes(self, other: "_Item") -> bool:
        if self.start is not None and other.start is not None and self.start != other.start:
            return self.start < other.start
        if self.number is not None and other.number is not None:
            return 0 < other.number - self.number <= _LATEST_IDS
        return False


@dataclass
class _Connection:
    """A producer's messages, for as long as its ids and its clock have not started again."""

    name: str | None = None
    items: list[_Item] = field(default_factory=list)
    by_id: dict[str, _Item] = field(default_factory=dict)

    def is_corrected_by(self, old: _Item, new: Fragment) -> bool:
        if self.name is not None or old.fragment is None or old.fragment.text == new.text:
            return self.name is not None or _moved(old, new) <= _REWORDED_SECONDS
        if alike(old.fragment.text, new.text):
            return old in self.items[-_REWORDABLE:] and _moved(old, new) <= _REWORDED_SECONDS
        starts_again = old is self.items[0] and len(self.items) > 1
        recent = old in self.items[-_REPLACEABLE:]
        return recent and not starts_again and _moved(old, new) <= _REPLACED_SECONDS

    def is_clock_reset(self, start: float | None) -> bool:
        if self.name is not None or start is None or not self.items:
            return False
        first, behind = self.items[0].start or 0, (self.items[-1].start or 0) - start
        return behind > LATEST_SECONDS or (behind > 2 and max(start, first) < 1)


def _moved(old: _Item, new: Fragment) -> float:
    return 0 if old.start is None or new.start is None else abs(old.start - new.start)


class Timeline:
    """The same entries always give the same fragments. `None` among them ends a sentence."""

    def __init__(self) -> None:
        self._items: list[_Item] = []
        self._connection = _Connection()
        self._named: dict[str, _Connection] = {}

    def __len__(self) -> int:
        return len(self._items)

    def fragments(self, start: int, stop: int | None = None) -> list[Fragment | None]:
        return [item.fragment for item in self._items[start:stop]]

    def add(self, entry: Entry) -> int:
        """Returns the first index that the entry changed, which is mostly the end."""
        end = len(self._items)
        if entry.rewind is not None:
            taken = (i for i, item in enumerate(self._items) if item.position >= entry.rewind)
            del self._items[next(taken, end) :]
            return len(self._items)
        if entry.sent is None or entry.fragment is None:
            self._items.append(_Item(entry.position, entry.fragment))
            return end
        id, session, fragment = entry.sent.id, entry.sent.session, entry.fragment
        connection = self._connection
        if session is not None:
            connection = self._named.setdefault(session, _Connection(session))
        old = connection.by_id.get(id or "")
        if old and connection.is_corrected_by(old, fragment):
            old.fragment = fragment
            return self._index(old)
        if old or connection.name != session or connection.is_clock_reset(fragment.start):
            connection = _Connection()
        if connection is not self._connection:
            # Words may have been lost in between.
            self._items.append(_Item(entry.position, None))
            self._connection = connection
        item = _Item(entry.position, fragment, fragment.start)
        if id is not None:
            item.number = int(id) if id.isdecimal() else None
            connection.by_id[id] = item
        return min(end, self._place(item, connection.items))

    def _place(self, item: _Item, others: list[_Item]) -> int:
        rank = len(others)
        while rank and item.precedes(others[rank - 1]):
            rank -= 1
        if rank == len(others):
            index = len(self._items)
        else:
            # Straight after the words before it, since it was their wait for it that timed out.
            index = self._index(others[rank - 1]) + 1 if rank else self._index(others[0])
        others.insert(rank, item)
        self._items.insert(index, item)
        return index

    def _index(self, item: _Item) -> int:
        return next(i for i in reversed(range(len(self._items))) if self._items[i] is item)
