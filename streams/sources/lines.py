"""Standard input and pipes, read by the same code as finished files."""

import itertools
import os
import re
import select
import time
from collections.abc import Callable, Iterable, Iterator

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts.reader import HEAD_LINES, read_lines
from debatewatch.core.transcripts.rows import Columns
from debatewatch.streams.feed import Feed, chained, fragment_key

MAX_LINE_BYTES = 1_000_000
POLL_SECONDS = 0.05
_BLOCK_BYTES = 1 << 16
# How long the first lines wait for a speaker's label, unless they could all be headings.
_HEAD_SECONDS = 2.0
_HEADING = re.compile(r"[^a-z].{0,100}(?<![.?!…])")
_MOST_HEADINGS = 8

Reject = Callable[[str, str, bytes], None]


def _decoded(block: bytes, reject: Reject) -> list[str]:
    """The lines of a block, each of which has its line end."""
    with_ends = block.splitlines(keepends=True)
    try:
        if any(len(line) > MAX_LINE_BYTES for line in with_ends):
            raise DebatewatchError(f"it is over the limit of {MAX_LINE_BYTES:,} bytes")
        return re.split(r"\r\n|[\r\n]", decode(block))[:-1] if block else []
    except DebatewatchError as error:
        if len(with_ends) > 1:
            return [line for part in with_ends for line in _decoded(part, reject)]
        reject(f"a line starting {block[:40]!r}", str(error), block)
        return []


def head_is_enough(head: list[str]) -> bool:
    return any(re.match(r"\W*\{|WEBVTT|.*-->|[A-Z .]+: ", line) for line in head)


def _head(blocks: Iterator[list[str]]) -> list[str]:
    """Enough lines to tell a title from speech, however they are split as they arrive."""
    head: list[str] = []
    began = None
    for block in blocks:
        head += block
        if written := [line.strip() for line in head if line.strip()]:
            began = began or time.monotonic()
            titles = len(written) <= _MOST_HEADINGS and all(map(_HEADING.fullmatch, written))
            waited = time.monotonic() - began > _HEAD_SECONDS and not titles
            if waited or len(head) >= HEAD_LINES or head_is_enough(head):
                break
    return head


def keyed_fragments(
    blocks: Iterable[bytes], columns: Columns, reject: Reject
) -> Iterator[tuple[str, Fragment]]:
    """Reads blocks of whole lines as they come. An empty block says that time has passed."""
    decoded = (_decoded(block, reject) for block in blocks)
    head, key = _head(decoded), ""

    def skip(error: DebatewatchError, line: str) -> None:
        reject(f"line {chained(key, line)[:8]}", str(error), line.encode(errors="replace"))

    lines = itertools.chain(head, itertools.chain.from_iterable(decoded))
    for fragment in read_lines(lines, head[:HEAD_LINES], columns, skip):
        key = fragment_key(key, fragment)
        yield key, fragment


def _blocks(descriptor: int, feed: Feed) -> Iterator[bytes]:
    pending, after_return = b"", False
    while not feed.stopping.is_set():
        if not select.select([descriptor], [], [], POLL_SECONDS)[0]:
            yield b""
        elif data := os.read(descriptor, _BLOCK_BYTES):
            # A read may fall between the two halves of a Windows line end.
            new, after_return = data.removeprefix(b"\n" * after_return), data.endswith(b"\r")
            whole, end, rest = re.sub(rb"\r\n?", b"\n", new).rpartition(b"\n")
            if end:
                yield pending + whole + end
                pending = b""
            # The rest of a line that is too long need not be kept to be refused.
            pending += rest if len(pending) <= MAX_LINE_BYTES else b""
        else:
            yield pending + b"\n" if pending else b""
            return


def piped(feed: Feed, columns: Columns, descriptor: int = 0) -> None:
    """Reads standard input, or another descriptor, to its end."""
    for keyed in keyed_fragments(_blocks(descriptor, feed), columns, feed.reject):
        feed.write_when_ready([keyed])
