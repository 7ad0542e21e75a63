"""Transcripts with one row or record for each turn: CSV, spreadsheets, JSON and JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from core.errors import DebatewatchError
from core.records import Fragment
from core.transcripts.clock import seconds
from core.transcripts.labels import LabelReader

USUAL_NAMES = {
    "text": "text speech utterance transcript sentence statement content dialogue quote words "
    "concatenatedspeech message line",
    "speaker": "speaker speakername name candidate person who speakerlabel speakerid actor voice",
    "start": "start starttime startseconds begin timestamp time timecode",
    "date": "date debatedate day",
    "debate": "debate debatename debateid",
    "final": "final isfinal",
}
_TITLE_ROWS = 30
_SEPARATORS = ",;\t|"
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


def _key(name: object) -> str:
    return re.sub(r"\(.*\)|[\W_]+", "", str(name)).lower()


def _positions(header: Sequence[object], chosen: Columns) -> dict[str, int]:
    keys = [_key(name) for name in header]
    positions = {}
    for role, usual in USUAL_NAMES.items():
        names = [_key(chosen[role])] if role in chosen else usual.split()
        if name := next((name for name in names if name in keys), None):
            positions[role] = keys.index(name)
    return positions


def _row(cells: Sequence[object], positions: Mapping[str, int]) -> Row:
    def cell(index: int) -> str:
        value = cells[index] if index < len(cells) else None
        return "" if value is None else str(value).strip()

    return Row(**{role: cell(index) for role, index in positions.items()})


def _no_text_column(chosen: Columns, found: Iterable[object]) -> DebatewatchError:
    wanted = ", ".join(chosen.values()) or "text or speech"
    names = ", ".join(str(name)[:30] for name in found)[:300]
    return DebatewatchError(
        f"no header names the column {wanted} (it starts with: {names}). "
        "Add a header, or name the column as in --column text=Remarks."
    )


def _header(table: Sequence[Sequence[object]], chosen: Columns) -> tuple[int, dict[str, int]]:
    """The row that names the most known columns, below any title rows."""
    best: tuple[int, dict[str, int]] = (0, {})
    for number, cells in enumerate(table[:_TITLE_ROWS]):
        positions = _positions(cells, chosen)
        if {"text", *chosen} <= positions.keys() and len(positions) > len(best[1]):
            best = number, positions
    return best


def table_rows(table: Sequence[Sequence[object]], chosen: Columns) -> Iterator[Row]:
    number, positions = _header(table, chosen)
    if not positions:
        raise _no_text_column(chosen, table[0] if table else [])
    header = table[number]
    width = max(index for index, name in enumerate(header) if str(name).strip()) + 1
    for count, cells in enumerate(table[number + 1 :], start=number + 2):
        if any(str(cell).strip() for cell in cells[len(header) :]):
            raise DebatewatchError(
                f"row {count} has {len(cells)} cells but the header has {width}. "
                "Put quotes around text that holds the separator."
            )
        if cells != header:
            yield _row(cells, positions)


def find_separator(head: Sequence[str], chosen: Columns, *, least_columns: int) -> str | None:
    """The separator under which the first lines hold a header."""
    short = [line[:2000] for line in head if line.strip()][:_TITLE_ROWS]
    found = {
        separator: _header(
            [next(csv.reader([line], delimiter=separator)) for line in short], chosen
        )
        for separator in _SEPARATORS
    }
    best = max(found, key=lambda separator: len(found[separator][1]))
    return best if len(found[best][1]) >= least_columns else None


def delimited_rows(text: str, separator: str, chosen: Columns) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        table = [cells for cells in reader if any(cell.strip() for cell in cells)]
    except csv.Error as error:
        if separator != "\t":
            raise DebatewatchError(
                f"line {reader.line_num} has unbalanced quotes ({error}). "
                'Double each quote inside a cell, as in "she said ""no""".'
            ) from None
        # Tab-separated files often leave quotation marks as they were spoken.
        table = [line.split("\t") for line in text.splitlines() if line.strip()]
    return table_rows(table, chosen)


def workbook_rows(data: bytes, chosen: Columns) -> Iterator[Row]:
    """Every sheet that has a header. Each counts as a debate of its own."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise DebatewatchError(
            f"it is not a readable spreadsheet ({error}). Save it as text, CSV or xlsx."
        ) from None
    headed = {name: table for name, table in sheets.items() if _header(table, chosen)[1]}
    for name, table in (headed or sheets).items():
        for row in table_rows(table, chosen):
            yield row if row.debate or len(headed) < 2 else Row(**vars(row) | {"debate": name})


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}" if "\n" in text.strip() else f"column {error.colno}"
        raise DebatewatchError(f"{place} is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise DebatewatchError("its JSON is nested too deeply, or holds a huge number.") from None


def _record_rows(value: object, chosen: Columns) -> Iterator[Row]:
    if isinstance(value, dict):
        lists = (value[name] for name in _RECORD_LISTS if isinstance(value.get(name), list))
        value = next(lists, [value])
    for record in value if isinstance(value, list) else [value]:
        fields = record if isinstance(record, dict) else {}
        positions = _positions(list(fields), chosen)
        if "text" not in positions:
            raise _no_text_column(chosen, fields or [record])
        row = _row(list(fields.values()), positions)
        yield row if row.speaker is not None else Row(**vars(row) | {"speaker": ""})


def json_line_rows(
    lines: Iterable[str], chosen: Columns, skip: Skip | None = None
) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        try:
            yield from _record_rows(_parse_json(line), chosen) if line.strip() else ()
        except DebatewatchError as error:
            placed = DebatewatchError(f"line {number}: {error}")
            if skip is None:
                raise placed from None
            skip(placed, line)


def json_rows(text: str, chosen: Columns) -> Iterator[Row]:
    if re.match(r"\s*\{[^\n]*\}[ \t\r]*\n\s*\S", text):
        return json_line_rows(text.split("\n"), chosen)
    return _record_rows(_parse_json(text), chosen)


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
