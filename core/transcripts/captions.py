"""SubRip, WebVTT and SBV, including rolling captions that show each line more than once."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from debatewatch.core.transcripts.clock import seconds
from debatewatch.core.transcripts.labels import Line

_TIME = r"\d{1,3}(?::\d\d?){1,2}(?:[.,:]\d{1,7})?"
# Whisper's console puts the words after the times, where a caption file has at most settings.
_TIMING = re.compile(
    rf"\s*({_TIME})\s*(?:--?>|,(?=\d+:))\s*({_TIME})(?:\s+(?:[a-z]+|[XY]\d):\S+)*\s*$"
)
_VOICE = re.compile(
    r"<[vV](?:\.[\w.-]+)?\s+([^<>]{1,100})>|<((?i:speaker|spk)[ _]?(?:\d+|\?|[A-Z]))>"
    r"|(?<!\S)\[([^\[\]]{1,100})\]:"
)
_WORD_TIME = re.compile(r"<[\d:.]+>")
_MARKUP = re.compile(
    r"</?(?:c|i|b|u|s|v|em|strong|span|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]+>"
    r"|\{\\[^{}]{0,100}\}",
    re.IGNORECASE,
)
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)")
_DIALOGUE_DASH = re.compile(r"^[-–] ?(?=[A-Z\[(\"“])")
# A cue this short only holds the screen steady between two others.
_FLASH_SECONDS = 0.05
_LONGEST_OVERLAP = 200


@dataclass
class Cue:
    """`number` is that of its first line in the file."""

    number: int
    start: float | None
    end: float | None
    rows: list[str] = field(default_factory=list)
    voice: str | None = None
    has_word_times: bool = False
    has_empty_row: bool = False

    @property
    def words(self) -> list[str]:
        return " ".join(self.rows).split()


def holds_cues(head: Sequence[str]) -> bool:
    opening = [line.strip() for line in head if line.strip()][:10]
    return any(line.startswith("WEBVTT") or _TIMING.match(line) for line in opening)


def _cue_time(text: str) -> float | None:
    """Some programs write the milliseconds after a third colon."""
    return seconds(re.sub(r"(?<=:\d\d):(?=\d{3}$)", ".", text))


def _blocks(lines: Iterable[str]) -> Iterator[Cue]:
    """Cues with their markup. A cue is given at its blank line, so that a live feed need not wait.

    Text after that line goes on with the cue, unless it is a note or the next cue's identifier.
    """
    cue: Cue | None = None
    counted: int | None = None
    stray: list[str] = []
    closed = in_note = False
    before = previous = ""
    for number, line in enumerate(lines, start=1):
        text = line.strip()
        if timing := _TIMING.match(line):
            rows = stray if closed or cue is None else cue.rows
            expected = str((counted or 0) + 1)
            last = rows[-1].strip() if rows else ""
            numbered = last.isdigit() and (closed or counted is None or not before)
            identifier = last == expected or numbered or (closed and last == previous)
            if rows and (identifier or cue is None):
                rows.pop()
            counted = int(last) if last.isdecimal() and len(last) < 10 else counted
            if cue and (stray or not closed or not cue.rows):
                yield Cue(cue.number, cue.start, cue.end, stray) if closed else cue
            cue = Cue(number + 1, _cue_time(timing[1]), _cue_time(timing[2]))
            stray, closed, in_note = [], False, False
        elif not line.rstrip("\r\n"):
            if cue and not closed and cue.rows:
                yield cue
            closed, in_note = True, False
        elif cue and not closed:
            # YouTube writes a lone space for an empty row, which does not end the cue.
            cue.has_empty_row |= not text
            cue.rows += [text] if text else []
        elif text:
            in_note |= not previous and bool(_NOT_A_CUE.match(text))
            stray += [] if in_note else [text]
        before, previous = previous, text
    if cue and (stray or not closed):
        yield Cue(cue.number, cue.start, cue.end, stray) if closed else cue


def _plain(marked: str) -> list[str]:
    text = html.unescape(_MARKUP.sub("", re.sub(r"<br ?/?>|\[br\]", "\n", marked)))
    return [" ".join(row.split()) for row in text.split("\n") if row.strip()]


def parse_cues(lines: Iterable[str]) -> Iterator[Cue]:
    """Cues of plain text, one for each voice."""
    for block in _blocks(lines):
        marked = "\n".join(block.rows)
        unvoiced, *voiced = _VOICE.split(marked)
        parts: list[tuple[str | None, str]] = [(None, unvoiced)]
        for at in range(0, len(voiced), 4):
            name = html.unescape(next(filter(None, voiced[at : at + 3])))
            parts.append((" ".join(name.split()), voiced[at + 3]))
        timed = bool(_WORD_TIME.search(marked))
        for voice, text in parts:
            rows = _plain(text)
            if voice or not voiced or any(row.strip("->") for row in rows):
                yield Cue(
                    block.number, block.start, block.end, rows, voice, timed, block.has_empty_row
                )


def _overlaps(before: Sequence[str], after: Sequence[str]) -> list[int]:
    """Each size at which the end of `before` is the start of `after`, largest first."""
    sizes = range(min(len(before), len(after), _LONGEST_OVERLAP), 0, -1)
    return [size for size in sizes if before[-size:] == after[:size]]


def _only_holds(previous: Cue, cue: Cue) -> bool:
    """Whether a cue keeps the last row on the screen until the next words come."""
    flash = (cue.end or 0) - (cue.start or 0) <= _FLASH_SECONDS
    untimed = previous.has_word_times and not cue.has_word_times and len(cue.rows) == 1
    return flash or untimed or (cue.has_empty_row and not cue.has_word_times)


def _shown_again(previous: Cue, cue: Cue) -> int:
    """How many of a cue's first words were on the screen already, if the captions roll."""
    if cue.voice and cue.voice != previous.voice:
        return 0
    if cue.rows == previous.rows and len(set(cue.rows)) == 1 and not _only_holds(previous, cue):
        # The same row again is the speaker's repetition: only the rows above it are old.
        return len(" ".join(cue.rows[:-1]).split())
    if rows := _overlaps(previous.rows, cue.rows):
        return len(" ".join(cue.rows[: rows[0]]).split())
    return max(_overlaps(previous.words, cue.words), default=0)


class _Roll:
    """Captions roll if most cues repeat part of the one before. Otherwise a repeat was spoken."""

    def __init__(self, known: Iterable[Cue]) -> None:
        self._balance = 0
        for previous, cue in itertools.pairwise(known):
            self.repeated_words(previous, cue)

    def repeated_words(self, previous: Cue, cue: Cue) -> int:
        count = _shown_again(previous, cue)
        if previous.rows and cue.rows and (count or cue.rows != previous.rows):
            self._balance += 1 if count else -1
        return count if self._balance > 0 else 0


def _without_first_words(rows: Sequence[str], count: int) -> Iterator[str]:
    for row in rows:
        words = row.split()
        if words[count:]:
            yield " ".join(words[count:])
        count = max(0, count - len(words))


def caption_lines(cues: Iterable[Cue]) -> Iterator[Line]:
    """Each spoken word once. Given a list, whether the captions roll is judged from all of it."""
    roll = _Roll(cues if isinstance(cues, list) else ())
    previous, diarized = Cue(0, None, None), False
    for cue in cues:
        rows = list(_without_first_words(cue.rows, roll.repeated_words(previous, cue)))
        # WhisperX names the speaker of every cue in which it knows one.
        diarized = cue.voice.upper().startswith("SPEAKER_") if cue.voice else diarized
        if cue.voice or diarized:
            yield Line(cue.number, " ".join(rows), cue.start, cue.end, cue.voice or "")
        else:
            for row in rows:
                yield Line(cue.number, _DIALOGUE_DASH.sub(">> ", row), cue.start, cue.end)
        previous = cue
