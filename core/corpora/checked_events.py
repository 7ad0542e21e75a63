"""Sentences of past events, each tied to the fact checks that had already covered its claim."""

import datetime
import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import more_itertools
from pydantic import ConfigDict, Field, ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.records import Fragment, Record, Sentence, Window
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts.people import settled
from debatewatch.core.transcripts.segmenter import Segmenter
from debatewatch.core.transcripts.speakers import Cast, Roster
from debatewatch.core.windows import Windower

_PAIRS_FILE = "fact-checks/pairs.jsonl"
_EVENTS_FILES = ("events.jsonl.gz", "events.jsonl")


class Line(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    event: str
    line: int | None = None
    speaker: str | None = None
    sentence: str
    event_date: datetime.date | None = None


class Pair(Line):
    event_date: datetime.date
    gold: tuple[str, ...] = Field(min_length=1)


Place = tuple[str, int | None]
Row = TypeVar("Row", bound=Line)


@dataclass(frozen=True)
class CheckedEvents:
    """`spoken` holds every sentence of the transcripts, by its event and line."""

    pairs: list[tuple[Pair, Window]]
    spoken: dict[Place, Window]


def _rows(path: Path, kind: type[Row]) -> Iterator[Row]:
    try:
        data = path.read_bytes()
        text = decode(gzip.decompress(data) if path.suffix == ".gz" else data)
    except (OSError, EOFError, DebatewatchError) as error:
        raise DebatewatchError(f"Could not read {path}: {error}") from None
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            if line.strip():
                yield kind.model_validate_json(line)
        except ValidationError as error:
            raise DebatewatchError(
                f"{path}, line {number}: {describe(error)}. Each line must be a JSON object with "
                f"{', '.join(name for name, f in kind.model_fields.items() if f.is_required())}."
            ) from None


def _windows(lines: Sequence[Line], date: datetime.date) -> Iterator[tuple[Line, Window]]:
    """As the monitor would hear the lines, but for one sentence to a line."""
    fragments = [Fragment(speaker=each.speaker, text=each.sentence) for each in lines]
    segmenter = Segmenter(Roster(settled(fragments, Cast())))
    heard: list[Line] = []
    sentences: list[Sentence] = []
    for line, fragment in zip(lines, fragments, strict=True):
        if parts := segmenter.feed(fragment) + segmenter.flush():
            text = " ".join(each.text for each in parts)
            sentences.append(parts[0].model_copy(update={"seq": len(heard), "text": text}))
            heard.append(line)
    return zip(heard, Windower(lines[0].event, date).windows(sentences), strict=True)


def _date_of(lines: Sequence[Line], events: Path) -> datetime.date:
    try:
        return lines[0].event_date or datetime.date.fromisoformat(lines[0].event[:8])
    except ValueError:
        raise DebatewatchError(
            f"{events}: the event {lines[0].event!r} has no date. Give its first line an "
            "event_date, or begin its name with one, as in 20161019."
        ) from None


def load_checked_events(
    data: Path | None, pairs_file: Path | None = None, events_file: Path | None = None
) -> CheckedEvents:
    """A pair whose line is in no transcript is heard alone."""
    if pairs_file is None:
        if data is None:
            raise DebatewatchError(
                "No file of pairs was given, and none is downloaded. Set DEBATEWATCH_DATA to a "
                f"folder that holds {_PAIRS_FILE}, in the format that docs/evidence.md gives."
            )
        pairs_file = data / _PAIRS_FILE
    beside = (pairs_file.with_name(name) for name in _EVENTS_FILES)
    events_file = events_file or next(filter(Path.exists, beside), None)
    pairs = list(_rows(pairs_file, Pair))
    if not pairs:
        raise DebatewatchError(f"{pairs_file} holds no pairs.")
    dates = {each.event: each.event_date for each in pairs}
    spoken: dict[Place, Window] = {}
    written: dict[Place, str] = {}
    if events_file:
        events = more_itertools.map_reduce(_rows(events_file, Line), lambda each: each.event)
        for event, lines in events.items():
            for line, window in _windows(lines, dates.get(event) or _date_of(lines, events_file)):
                key = event, window.sentence.seq + 1 if line.line is None else line.line
                spoken[key], written[key] = window, line.sentence

    def window_of(pair: Pair) -> Window:
        if written.get((pair.event, pair.line)) == pair.sentence:
            return spoken[pair.event, pair.line].model_copy(update={"date": pair.event_date})
        if pair.line is not None and (pair.event, pair.line) in written:
            raise DebatewatchError(
                f"Line {pair.line} of {pair.event} reads differently in {pairs_file} and "
                f"{events_file}. Correct the pair's line or its sentence."
            )
        for _, window in _windows([pair], pair.event_date):
            return window
        raise DebatewatchError(f"{pairs_file}: a sentence of {pair.event} has no spoken words.")

    return CheckedEvents([(each, window_of(each)) for each in pairs], spoken)
