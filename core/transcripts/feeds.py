"""The shapes that can be read as they arrive: labelled text, captions and JSON Lines."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence

import more_itertools

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.captions import caption_lines, holds_cues, parse_cues
from debatewatch.core.transcripts.findings import Findings, ReadingError
from debatewatch.core.transcripts.json_records import OPENS_JSON, Skip, follow_json
from debatewatch.core.transcripts.labels import Line, read_broken_lines
from debatewatch.core.transcripts.language import check_english
from debatewatch.core.transcripts.prose import Prose, numbered
from debatewatch.core.transcripts.rows import Columns

log = logging.getLogger(__name__)

HEAD_LINES = 100
_CHECKED_WORDS = 200


def _shows_its_shape(head: Sequence[str]) -> bool:
    if holds_cues(head) or any(map(OPENS_JSON.match, head)):
        return True
    return Prose(list(numbered(head)), (), Findings()).has_begun


def _needed(head: Sequence[str]) -> int | None:
    """How many first lines settle the shape and the preamble, however many came at once."""
    counts = (at + 1 for at, line in enumerate(head[:HEAD_LINES]) if line.strip())
    return next((count for count in counts if _shows_its_shape(head[:count])), None)


def head_is_enough(head: Sequence[str]) -> bool:
    """Whether more lines could not change how these are read."""
    return len(head) >= HEAD_LINES or _needed(head) is not None


def _refuse(error: DebatewatchError, line: str) -> None:
    raise error


def _fragments(
    lines: Iterable[str], head: Sequence[str], columns: Columns, skip: Skip, findings: Findings
) -> Iterator[Fragment]:
    head = head[: _needed(head) or HEAD_LINES]
    if holds_cues(head):
        yield from read_broken_lines(caption_lines(parse_cues(lines)), (), findings, whole=False)
        return

    def is_prose(line: Line) -> bool:
        return not OPENS_JSON.match(line.text)

    source, opening = iter(lines), list(numbered(head))
    more_itertools.consume(source, len(head))
    later = numbered(source, len(head) + 1)
    if all(map(is_prose, opening)):
        # A program's log may have looked like speech, and its results come after.
        prose, rest = more_itertools.before_and_after(is_prose, later)
        yield from Prose(opening, (), findings).fragments(prose)
    else:
        rest = itertools.chain(opening, later)
    yield from follow_json(rest, columns, findings, skip)


def read_lines(
    lines: Iterable[str], head: Sequence[str], columns: Columns, skip: Skip = _refuse
) -> Iterator[Fragment]:
    """`head` is the first of `lines`. Doubts are logged, and only the opening must be English."""
    findings = Findings(lambda doubt: log.warning("%s", doubt))
    words: list[str] | None = []
    for fragment in _fragments(lines, head, columns, skip, findings):
        if words is not None and len(words := words + fragment.text.split()) >= _CHECKED_WORDS:
            try:
                check_english(words, findings)
            except ReadingError as error:
                raise ReadingError(f"Cannot read the feed: {error.problem}") from None
            words = None
        yield fragment
