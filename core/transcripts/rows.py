"""Transcripts with one row or record for each turn: CSV, spreadsheets, JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.tables import Layout, cells_at, delimited, sheets
from debatewatch.core.transcripts.clock import seconds
from debatewatch.core.transcripts.labels import LabelReader

_USUAL_NAMES = {
    "text": "text speech utterance transcript sentence statement content dialogue quote words "
    "concatenatedspeech message line",
    "speaker": "speaker speakername name candidate person who speakerlabel speakerid actor voice",
    "start": "start starttime startseconds begin timestamp time timecode",
    "date": "date debatedate day",
    "debate": "debate debatename debateid",
    "final": "final isfinal",
}
_RECORD_LISTS = ("segments", "utterances", "transcription", "transcript", "results", "data")

Columns = Mapping[str, str]
# Told of a bad line in a live feed, which must go on. In a file, a bad line is an error.
Skip = Callable[[DebatewatchError, str], None]


@dataclass(frozen=True)
class Row:
    """A row's cells, by the role of their column."""

    text: str = ""
    speaker: str | None = None
    start: str = ""
    date: str = ""
    debate: str = ""
    final: str = ""


def layout_of(chosen: Columns) -> Layout:
    if unknown := chosen.keys() - _USUAL_NAMES.keys():
        roles = ", ".join(_USUAL_NAMES)
        raise DebatewatchError(f"no column has the role {min(unknown)!r}. Use one of: {roles}.")
    usual = {role: names.split() for role, names in _USUAL_NAMES.items()}
    return Layout(
        names=usual | {role: [name] for role, name in chosen.items()},
        required=list(dict.fromkeys(["text", *chosen])),
        advice="Add a header, or name the column as in --column text=Remarks.",
    )


def delimited_rows(text: str, separator: str, chosen: Columns) -> Iterator[Row]:
    return (Row(**cells) for cells in layout_of(chosen).read(delimited(text, separator)))


def workbook_rows(data: bytes, chosen: Columns) -> Iterator[Row]:
    """Every sheet that has a header. Each counts as a debate of its own."""
    layout, tables = layout_of(chosen), sheets(data)
    headed = {name: table for name, table in tables.items() if layout.header(table)[1]}
    for name, table in (headed or tables).items():
        for cells in layout.read(table):
            unnamed = len(headed) > 1 and not cells.get("debate")
            yield Row(**cells | {"debate": name} if unnamed else cells)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}" if "\n" in text.strip() else f"column {error.colno}"
        raise DebatewatchError(f"{place} is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise DebatewatchError("its JSON is nested too deeply, or holds a huge number.") from None


def _record_rows(value: object, layout: Layout) -> Iterator[Row]:
    if isinstance(value, dict):
        lists = (value[name] for name in _RECORD_LISTS if isinstance(value.get(name), list))
        value = next(lists, [value])
    for record in value if isinstance(value, list) else [value]:
        fields = record if isinstance(record, dict) else {}
        positions = layout.positions(fields)
        if "text" not in positions:
            raise layout.no_header(fields or [record])
        yield Row(**{"speaker": ""} | cells_at(list(fields.values()), positions))


def json_line_rows(
    lines: Iterable[str], chosen: Columns, skip: Skip | None = None
) -> Iterator[Row]:
    layout = layout_of(chosen)
    for number, line in enumerate(lines, start=1):
        try:
            yield from _record_rows(_parse_json(line), layout) if line.strip() else ()
        except DebatewatchError as error:
            placed = DebatewatchError(f"line {number}: {error}")
            if skip is None:
                raise placed from None
            skip(placed, line)


def json_rows(text: str, chosen: Columns) -> Iterator[Row]:
    if re.match(r"\s*\{[^\n]*\}[ \t\r]*\n\s*\S", text):
        return json_line_rows(text.split("\n"), chosen)
    return _record_rows(_parse_json(text), layout_of(chosen))


def fragments_of(rows: Iterable[Row]) -> Iterator[Fragment]:
    """Interim results are dropped. Without a speaker column, the text may hold the labels."""
    labels = LabelReader()
    for row in rows:
        if not row.text or row.final.lower() in ("false", "0", "0.0", "no"):
            continue
        if row.speaker is None:
            yield from labels.read(row.text, seconds(row.start))
        else:
            speaker = row.speaker.rstrip(": ").removesuffix(".0") or None
            yield Fragment(text=row.text, speaker=speaker, start=seconds(row.start))
