"""The side of a running debate that a source writes to, from a thread of its own."""

import collections
import hashlib
import logging
import re
import threading
from collections.abc import Callable, Iterable, Sequence

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.streams.events import DeadLetter, Debate, unreadable
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import Entry, Input, InputLog
from debatewatch.streams.store.results import save
from debatewatch.streams.supervision import patiently

log = logging.getLogger(__name__)

MAX_BACKLOG = 2000
_SENTENCE_END = re.compile(r"[.?!…]\S?(?:\s|$)")
_UNPUNCTUATED_CHARACTERS = 100
_IDENTIFYING = {"text", "speaker", "start", "new_turn"}

Keyed = tuple[str | None, Fragment | None] | Input


class AnotherDebateError(DebatewatchError):
    def __init__(self, debate: str) -> None:
        super().__init__(
            f"The debate {debate!r} is already stored, and this input does not repeat it. Give "
            "another --id, add --replace to start afresh, or add --append if this is more of it."
        )


def chained(previous: str, content: str) -> str:
    """A key for content and all that preceded it: a repeat gets a new one, a resend the same."""
    return hashlib.sha256(f"{previous}{content}".encode(errors="replace")).hexdigest()[:24]


def fragment_key(previous: str, fragment: Fragment) -> str:
    return chained(previous, fragment.model_dump_json(include=_IDENTIFYING))


def likely_sentences(fragments: Iterable[Fragment | None]) -> float:
    texts = (fragment.text for fragment in fragments if fragment)
    return sum(max(len(_SENTENCE_END.findall(t)), len(t) / _UNPUNCTUATED_CHARACTERS) for t in texts)


class Feed:
    """A `sealed` one takes new speech only after its last stored words have been sent again.

    With `appending`, the user has said that whatever comes is more of the debate.
    """

    def __init__(
        self,
        database: Database,
        run: Debate,
        on_input: Callable[[], object],
        *,
        sealed: bool = False,
        appending: bool = False,
    ) -> None:
        self.database, self.debate, self.log = database, run.id, InputLog(database, run.id)
        self.stopping, self.appending = threading.Event(), appending
        self.rejected: collections.deque[DeadLetter] = collections.deque()
        self.has_grown = False
        # Sentences that await their result, as the ingester last counted them.
        self.awaited = 0
        self._run, self._on_input = run, on_input
        self._unread: collections.deque[Entry] = collections.deque()
        self._unread_sentences = 0.0
        self._writing, self._counting = threading.RLock(), threading.Lock()
        keys = self.log.keys()
        self._stored, self._last = set(keys), keys[-1] if keys else None
        self._sealed = sealed

    def seal(self) -> None:
        self._sealed = True

    def repeats(self, key: str) -> bool:
        """Whether a chained key was logged before. A resend has to go on to the stored end."""
        if repeated := key in self._stored and not self.has_grown:
            self._sealed = key != self._last
        return repeated

    def has_room(self, sentences: float = 0) -> bool:
        return self.awaited + self._unread_sentences + sentences <= MAX_BACKLOG

    def write(self, inputs: Sequence[Keyed]) -> int:
        """Returns, once they are durable, how many were new."""
        new = []
        for each in (Input(*each) for each in inputs):
            if each.key is not None and each.sent is None and self.repeats(each.key):
                continue
            if each.key in self._stored:
                self._sealed &= each.key != self._last
            elif self._sealed and self._stored and not self.appending:
                raise AnotherDebateError(self.debate)
            new.append(each)
        with self._writing:
            added = patiently(self.log.append)(new) if new else []
            self._deliver(added)
        return len(added)

    def write_when_ready(self, inputs: Sequence[Keyed]) -> None:
        """Back-pressure, for sources that can be made to wait."""
        while not (self.has_room() or self.stopping.wait(0.1)):
            pass
        if not self.stopping.is_set():
            self.write(inputs)

    def rewind(self, key: str) -> None:
        """Takes back what was written from that key on."""
        with self._writing:
            self._deliver([patiently(self.log.rewind)(key)])

    def flush(self, position: int) -> None:
        """Ends the sentence in progress, unless more has come since that position."""
        with self._writing:
            if len(self.log) == position:
                self._deliver(patiently(self.log.append)([Input(None, None)]))

    def _deliver(self, entries: Sequence[Entry]) -> None:
        if entries:
            self.has_grown |= any(entry.fragment or entry.rewind for entry in entries)
            with self._counting:
                self._unread += entries
                self._unread_sentences += likely_sentences(entry.fragment for entry in entries)
            self._on_input()

    def read(self) -> list[Entry]:
        """The entries since the last call, which count as awaited until they are counted again."""
        with self._counting:
            entries = list(self._unread)
            self.awaited += int(self._unread_sentences)
            self._unread.clear()
            self._unread_sentences = 0
        return entries

    def reject(self, place: str, error: str, payload: bytes | None, *, ours: bool = True) -> None:
        """Records a dead letter. One that is not `ours` counts against no debate."""
        log.warning("Skipped %s: %s", place, error)
        letter = unreadable(place, error, payload, self._run if ours else None)
        patiently(save)(self.database, letter)
        self.rejected.append(letter)


Source = Callable[[Feed], None]
