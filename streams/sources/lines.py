"""Standard input and growing files, read by the same code as finished files."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts.reader import HEAD_LINES, read_lines
from debatewatch.core.transcripts.rows import Columns
from debatewatch.streams.feed import Feed, chained

MAX_LINE_BYTES = 1_000_000
_BLOCK_BYTES = 1 << 16
_POLL_SECONDS = 0.05


def _blocks(descriptor: int, feed: Feed, *, follow: bool) -> Iterator[bytes]:
    """Whole lines, as many as are there each time."""
    pending, skipping = b"", False
    while not feed.stopping.is_set():
        if data := os.read(descriptor, _BLOCK_BYTES):
            if skipping:
                _, newline, data = data.partition(b"\n")
                skipping = not newline
            whole, newline, pending = (pending + data).rpartition(b"\n")
            if len(pending) > MAX_LINE_BYTES:
                place = f"a line starting {pending[:40]!r}"
                feed.reject(place, f"over the limit of {MAX_LINE_BYTES:,} bytes", pending)
                pending, skipping = b"", True
            if newline:
                yield whole
        elif not follow:
            yield from filter(None, [pending])
            return
        elif os.fstat(descriptor).st_size < os.lseek(descriptor, 0, os.SEEK_CUR):
            raise DebatewatchError("The file was cut short or rewritten. It may only grow.")
        else:
            feed.stopping.wait(_POLL_SECONDS)


def _decoded(block: bytes, feed: Feed) -> list[str]:
    try:
        return re.split(r"\r\n|[\r\n]", decode(block).removesuffix("\r"))
    except DebatewatchError as error:
        if b"\n" in block:
            return [line for part in block.split(b"\n") for line in _decoded(part, feed)]
        feed.reject(f"a line starting {block[:40]!r}", str(error), block)
        return []


def _read(descriptor: int, feed: Feed, columns: Columns, *, follow: bool) -> None:
    blocks = (_decoded(block, feed) for block in _blocks(descriptor, feed, follow=follow))
    head: list[str] = []
    for block in blocks:
        head += block
        if "".join(head).strip():
            break
    key, count = "", itertools.count()

    def keyed_lines() -> Iterator[str]:
        nonlocal key, count
        for line in itertools.chain(head, itertools.chain.from_iterable(blocks)):
            key, count = chained(key, line), itertools.count()
            yield line

    def skip(error: DebatewatchError, line: str) -> None:
        feed.reject(f"line {key[:8]}", str(error), line.encode())

    for fragment in read_lines(keyed_lines(), head[:HEAD_LINES], columns, skip):
        if feed.stopping.is_set():
            return
        feed.write_when_ready([(f"{key}-{next(count)}", fragment)])


def standard_input(feed: Feed, columns: Columns) -> None:
    _read(0, feed, columns, follow=False)


def growing_file(feed: Feed, path: Path, columns: Columns) -> None:
    """Waits for the file to exist, reads it from its start, and follows it until stopped."""
    while not path.exists():
        if feed.stopping.wait(_POLL_SECONDS):
            return
    with path.open("rb", buffering=0) as file:
        _read(file.fileno(), feed, columns, follow=path.is_file())
