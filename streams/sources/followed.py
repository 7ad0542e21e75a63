"""A file that is still being written, followed by its name through rotations and edits."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.rows import Columns
from debatewatch.core.transcripts.shapes import MAX_FILE_BYTES
from debatewatch.streams.feed import Feed
from debatewatch.streams.sources.lines import POLL_SECONDS, keyed_fragments, piped, with_plain_ends
from debatewatch.streams.timeline import alike

log = logging.getLogger(__name__)

# A file that is being rewritten is read once it is still, and a last line once it is long still.
SETTLE_SECONDS, LAST_LINE_SECONDS = 0.25, 1.0
_LEAST_OVERLAP = 20


def _content(file: BinaryIO, size: int) -> bytes:
    if size > MAX_FILE_BYTES:
        raise DebatewatchError(f"{file.name} is over {MAX_FILE_BYTES // 10**6} MB. Rotate it.")
    return next(with_plain_ends([os.pread(file.fileno(), size, 0)]))


def _lines(data: bytes, *, complete: bool) -> bytes:
    """Whole lines. To `complete` them is to end the last line, or caption, where it stands."""
    whole, end, rest = data.rpartition(b"\n")
    if not complete or (rest.lstrip().startswith(b"{") and not rest.rstrip().endswith(b"}")):
        return whole + end
    ending = b"\n\n" if b"-->" in data else b"\n"
    return data if data.endswith(ending) or not data else data.rstrip(b"\n") + ending


def _is_replaced(path: Path, status: os.stat_result) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return not os.path.samestat(status, path.stat())
    return False


def _contents(path: Path, feed: Feed) -> Iterator[bytes | None]:
    """The lines under that name whenever they are more, or others, and `None` between times."""
    given = b""
    while not feed.stopping.wait(POLL_SECONDS):
        with contextlib.suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
            version, phase, data, replaced = None, None, b"", False
            changed_at = given_at = time.monotonic()
            while not (replaced or feed.stopping.is_set()):
                # Asked first, so that what was written before a rotation is still read.
                replaced = _is_replaced(path, os.fstat(file.fileno()))
                status, now = os.fstat(file.fileno()), time.monotonic()
                if version != (status.st_size, status.st_mtime_ns):
                    if now - changed_at > SETTLE_SECONDS:
                        given_at = now
                    version, changed_at = (status.st_size, status.st_mtime_ns), now
                    data = _content(file, status.st_size)
                complete = replaced or now - changed_at > LAST_LINE_SECONDS
                # One that is rewritten all the time is never still.
                settled = now - changed_at > SETTLE_SECONDS or now - given_at > 4 * SETTLE_SECONDS
                if phase != (phase := (version, complete, settled)):
                    lines = _lines(data, complete=complete)
                    if (settled or complete or lines.startswith(given)) and not given.startswith(
                        lines
                    ):
                        given, given_at = lines, now
                        yield lines
                yield None
                feed.stopping.wait(POLL_SECONDS)


def _overlap(before: bytes, after: bytes) -> int | None:
    """How much of the end of `before` is the start of `after`, as when old lines roll off."""
    if after.startswith(before):
        return len(before)
    first, position = b"\n" + after[: after.index(b"\n") + 1], 0
    while position := before.find(first, position) + 1:
        if len(before) - position >= _LEAST_OVERLAP and after.startswith(before[position:]):
            return len(before) - position
    return None


def _is_edit(before: Sequence[Fragment], after: Sequence[Fragment]) -> bool:
    """Whether most of what was said is still there, so that this is no new file."""
    texts = {each.text for each in after}
    kept = sum(
        len(old.text)
        for index, old in enumerate(before)
        if old.text in texts or (index < len(after) and alike(old.text, after[index].text))
    )
    return 2 * kept >= sum(len(each.text) for each in before)


class _Follower:
    def __init__(self, feed: Feed, path: Path, columns: Columns) -> None:
        self._feed, self._path, self._columns = feed, path, columns
        self._contents = _contents(path, feed)
        self._rolled_off = self._shown = b""
        self._said: dict[str, Fragment] = {}

    def _blocks(self) -> Iterator[bytes]:
        """The text so far and then its growth, until the file changes in some other way."""
        yield self._rolled_off + self._shown
        for content in self._contents:
            if content is None:
                yield b""
                continue
            before, self._shown = self._shown, content
            if (kept := _overlap(before, content)) is None:
                return
            self._rolled_off += before[: len(before) - kept]
            yield content[kept:]

    def _take_rewrite(self) -> None:
        def read(text: bytes) -> dict[str, Fragment]:
            return dict(keyed_fragments([text], self._columns, lambda *_: None))

        # Lines that rolled off earlier are no sign that this is still the same file.
        rolled = len(read(self._rolled_off))
        now = read(self._rolled_off + self._shown)
        if not _is_edit([*self._said.values()][rolled:], [*now.values()][rolled:]):
            log.info("%s was replaced. Following the new file.", self._path)
            self._rolled_off, self._said = b"", {}
        elif changed := [key for key in self._said if key not in now]:
            self._feed.rewind(changed[0])
            self._said = {key: said for key, said in self._said.items() if key in now}

    def follow(self) -> None:
        feed = self._feed
        while True:
            for key, fragment in keyed_fragments(self._blocks(), self._columns, feed.reject):
                if key not in self._said:
                    feed.write_when_ready([(key, fragment)])
                    self._said[key] = fragment
            if feed.stopping.is_set():
                return
            self._take_rewrite()


def followed_file(feed: Feed, path: Path, columns: Columns) -> None:
    """Waits for the file to exist, reads it from its start, and follows it until stopped."""
    try:
        if path.exists() and not path.is_file():
            with path.open("rb", buffering=0) as pipe:
                return piped(feed, columns, pipe.fileno())
        # A file is read from its start, so one that does not repeat the stored input is another.
        feed.seal()
        _Follower(feed, path, columns).follow()
    except OSError as error:
        raise DebatewatchError(f"Cannot read {path}: {error.strerror}.") from None
