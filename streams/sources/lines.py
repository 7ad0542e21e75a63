"""Standard input and pipes, read by the same code as finished files."""

import codecs
import itertools
import os
import re
import select
import time
from collections.abc import Callable, Iterable, Iterator

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts.feeds import HEAD_LINES, head_is_enough, read_lines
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
        return decode(block).split("\n")[:-1]
    except DebatewatchError as error:
        if len(with_ends) > 1:
            return [line for part in with_ends for line in _decoded(part, reject)]
        reject(f"a line starting {block[:40]!r}", str(error), block)
        return []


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
            if waited or head_is_enough(head):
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


def with_plain_ends(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text with one byte for each line end, which takes UTF-16 out of the way too."""
    wide, after_return, opening = None, False, True
    for chunk in chunks:
        if opening and chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            wide = codecs.getincrementaldecoder("utf-16")("replace")
        opening &= not chunk
        data = wide.decode(chunk).encode() if wide else chunk
        # A read may fall between the two halves of a Windows line end.
        yield re.sub(rb"\r\n?", b"\n", data.removeprefix(b"\n" * after_return))
        after_return = data.endswith(b"\r") if data else after_return


def _chunks(descriptor: int, feed: Feed) -> Iterator[bytes]:
    while not feed.stopping.is_set():
        if not select.select([descriptor], [], [], POLL_SECONDS)[0]:
            yield b""
        elif data := os.read(descriptor, _BLOCK_BYTES):
            yield data
        else:
            return


def _blocks(descriptor: int, feed: Feed) -> Iterator[bytes]:
    pending = b""
    for chunk in with_plain_ends(_chunks(descriptor, feed)):
        whole, end, rest = chunk.rpartition(b"\n")
        yield pending + whole + end if end else b""
        pending = b"" if end else pending
        # The rest of a line that is too long need not be kept to be refused.
        pending += rest if len(pending) <= MAX_LINE_BYTES else b""
    if pending:
        yield pending + b"\n"


def piped(feed: Feed, columns: Columns, descriptor: int = 0) -> None:
    """Reads standard input, or another descriptor, to its end."""
    for keyed in keyed_fragments(_blocks(descriptor, feed), columns, feed.reject):
        feed.write_when_ready([keyed])
