"""SubRip and WebVTT, including rolling captions that show each line more than once."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.clock import CLOCK, seconds
from debatewatch.core.transcripts.labels import LabelReader

TIMING = re.compile(rf"\s*({CLOCK})\s*-->\s*({CLOCK})")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]{1,100})>", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?(?:c|i|b|u|v|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]+>|\{\\[^{}]{0,50}\}",
    re.IGNORECASE,
)
# A cue this short only holds the screen steady between two others.
_FLASH_SECONDS = 0.05
_LONGEST_OVERLAP = 200


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]

    @property
    def words(self) -> list[str]:
        return " ".join(self.lines).split()


def _cues(lines: Iterable[str]) -> Iterator[_Cue]:
    cue, numbered = None, 0
    for line in lines:
        timing = TIMING.match(line)
        # YouTube writes a lone space for an empty row, which does not end the cue.
        if cue and (timing or not line.rstrip("\r\n")) and (timing or cue.lines):
            if timing and cue.lines[-1:] == [str(numbered + 1)]:
                cue.lines.pop()
            yield cue
            cue = None
        if timing:
            cue = _Cue(seconds(timing[1]) or 0.0, seconds(timing[2]) or 0.0, [])
            numbered += 1
        elif cue:
            voiced = _VOICE.sub(lambda voice: f" [{voice[1]}]:\t", line)
            if text := " ".join(html.unescape(_MARKUP.sub("", voiced)).split()):
                cue.lines.append(text)
    if cue:
        yield cue


def _overlaps(before: Sequence[str], after: Sequence[str]) -> list[int]:
    """Each size at which the end of `before` is the start of `after`, largest first."""
    sizes = range(min(len(before), len(after), _LONGEST_OVERLAP), 0, -1)
    return [size for size in sizes if before[-size:] == after[:size]]


def _shown_again(previous: _Cue, cue: _Cue) -> int:
    """How many of a cue's first words were on the screen already, if the captions roll."""
    flash = cue.end - cue.start <= _FLASH_SECONDS
    if cue.lines == previous.lines and len(set(cue.lines)) == 1 and not flash:
        # The same line again is the speaker's repetition: only the rows above it are old.
        return len(" ".join(cue.lines[:-1]).split())
    if rows := _overlaps(previous.lines, cue.lines):
        return len(" ".join(cue.lines[: rows[0]]).split())
    return max(_overlaps(previous.words, cue.words), default=0)


class _Roll:
    """Captions roll if most cues repeat part of the one before. Otherwise a repeat was spoken."""

    def __init__(self, head: Sequence[str]) -> None:
        self._balance = 0
        for previous, cue in itertools.pairwise(_cues(head)):
            self.repeated_words(previous, cue)

    def repeated_words(self, previous: _Cue, cue: _Cue) -> int:
        count = _shown_again(previous, cue)
        if previous.lines and cue.lines and (count or cue.lines != previous.lines):
            self._balance += 1 if count else -1
        return count if self._balance > 0 else 0


def _without_first_words(lines: Sequence[str], count: int) -> Iterator[str]:
    for line in lines:
        words = line.split()
        if words[count:]:
            yield " ".join(words[count:])
        count = max(0, count - len(words))


def read_captions(lines: Iterable[str], head: Sequence[str]) -> Iterator[Fragment]:
    reader, roll = LabelReader(), _Roll(head)
    previous, diarized = _Cue(0.0, 0.0, []), False
    for cue in _cues(lines):
        # Rolling captions repeat a cue's bracketed speaker too; it is not part of what rolls.
        voice = re.match(r"\[[^\[\]]{1,100}\]: ?", "".join(cue.lines[:1]))
        if voice:
            cue.lines[0] = cue.lines[0][voice.end() :]
            name = voice[0].strip("[]: ")
            if name != reader.speaker:
                previous = _Cue(0.0, 0.0, [])
            reader.speaker, diarized = name, name.upper().startswith("SPEAKER_")
        elif diarized:
            # WhisperX names the speaker of every cue in which it knows one.
            reader.speaker = None
        for line in _without_first_words(cue.lines, roll.repeated_words(previous, cue)):
            turns = re.sub(r"^- ?(?=[A-Z])|(?<= )(?=\[[^\[\]]{1,100}\]: )", ">> ", line)
            yield from reader.read(turns, cue.start)
        previous = cue
