"""Transcripts with one row or record for each turn."""

import collections
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from debatewatch.core.records import Fragment
from debatewatch.core.tables import Layout, Table
from debatewatch.core.transcripts.clock import seconds
from debatewatch.core.transcripts.findings import Findings, ReadingError, excerpt

_USUAL_NAMES = {
    "text": "text speech utterance transcript sentence statement content dialogue quote words "
    "concatenatedspeech message line",
    "speaker": "speaker speakername name candidate person who speakerlabel speakerid actor voice",
    "start": "start starttime startseconds startms starttimems begin timestamp time timecode",
    "end": "end endtime endseconds endms endtimems",
    "date": "date debatedate day",
    "debate": "debate debatename debateid",
    "role": "role speakerrole",
    "final": "final isfinal",
}
_IN_MILLISECONDS = re.compile(r"(?:[\W_]ms|(?<=[a-z])Ms|(?i:millis\w*))\W*$")
# Nobody takes a minute over each word, and no recording is three years long.
_SLOWEST_WORD, _EPOCH = 60, 1e8

Columns = Mapping[str, str]


@dataclass(frozen=True)
class Row:
    """A row's cells, by the role of their column. `others` are the user's own, by their names."""

    number: int
    text: str = ""
    speaker: str | None = None
    start: str = ""
    end: str = ""
    date: str = ""
    debate: str = ""
    role: str = ""
    final: str = ""
    others: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_speech(self) -> bool:
        return bool(self.text) and self.final.lower() not in ("false", "0", "0.0", "no")


def layout_of(chosen: Columns) -> Layout:
    if unknown := chosen.keys() - _USUAL_NAMES.keys():
        roles = ", ".join(_USUAL_NAMES)
        raise ReadingError(f"no column has the role {min(unknown)!r}. Use one of: {roles}.")
    usual = {role: names.split() for role, names in _USUAL_NAMES.items()}
    return Layout(
        names=usual | {role: [name] for role, name in chosen.items()},
        required=list(dict.fromkeys(["text", *chosen])),
        advice="Add a header, or name the column as in --column text=Remarks.",
    )


def row_of(
    number: int, header: Sequence[str], positions: Mapping[str, int], values: Sequence[str]
) -> Row:
    cells = {role: values[index] for role, index in positions.items()}
    for role in ("start", "end"):
        if cells.get(role, "")[-1:].isdigit() and _IN_MILLISECONDS.search(header[positions[role]]):
            cells[role] += "ms"
    taken = set(positions.values())
    others = {name: values[at] for at, name in enumerate(header) if name and at not in taken}
    return Row(number, **cells, others=others)


def table_rows(table: Table, layout: Layout) -> Iterator[Row]:
    at, positions = layout.header(table)
    header = [str(name).strip() for name in table[at]] if table else []
    for number, values in layout.rows(table):
        yield row_of(number, header, positions, values)


class Timing:
    """Tells what a column of bare numbers counts from the pace of speech that it would mean."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._votes = collections.Counter[int]()
        self._previous: tuple[float, int] | None = None
        self._origin: float | None = None
        self._warned = False

    def observe(self, row: Row) -> None:
        if not re.fullmatch(r"[\d.]+", row.start) or (start := seconds(row.start)) is None:
            return
        words, end = len(row.text.split()), seconds(row.end)
        pace = 0.0
        if end is not None:
            pace = (end - start) / words
        elif self._previous:
            pace = (start - self._previous[0]) / self._previous[1]
        self._previous = start, words
        if start > 1000 * _EPOCH:
            # A moment of this century has ten digits of seconds.
            self._votes[round((len(str(int(start))) - 10) / 3)] += 1
        elif not start.is_integer():
            self._votes[0] += 1
        elif pace > 0:
            self._votes[sum(pace > _SLOWEST_WORD * 1000**power for power in range(3))] += 1

    def _seconds(self, row: Row, cell: str) -> float | None:
        if (time := seconds(cell)) is None:
            return None
        power = self._votes.most_common(1)[0][0] if self._votes else 0
        if power and re.fullmatch(r"[\d.]+", cell):
            unit = ("milli", "micro", "nano")[min(power, 3) - 1]
            self._findings.doubt(row.number, f"Times are read as {unit}seconds, by their pace.")
            time /= 1000**power
        if time > _EPOCH:
            self._origin = self._origin or time
            time -= self._origin
        return round(time, 3) if 0 <= time < _EPOCH else None

    def fragment(self, row: Row) -> Fragment:
        start, end = self._seconds(row, row.start), self._seconds(row, row.end)
        if start is None and row.start and row.start.upper() not in ("NA", "N/A", "NAN"):
            if not self._warned:
                self._findings.doubt(row.number, f"{excerpt(row.start)} cannot be read as a time.")
            self._warned = True
        self._findings.check_characters(row.number, row.text)
        speaker = (row.speaker or "").rstrip(": ").removesuffix(".0") or None
        return Fragment(text=row.text, speaker=speaker, start=start, end=end)


def timed_fragments(rows: Iterable[Row], findings: Findings) -> list[Fragment]:
    timing, listed = Timing(findings), list(rows)
    for row in listed:
        timing.observe(row)
    return [timing.fragment(row) for row in listed]
