"""Reads our own tables back, after whatever a spreadsheet has done to them."""

import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.spreadsheets import as_written
from debatewatch.core.tables import Layout, Table, delimited, sheets
from debatewatch.core.text_files import decode
from debatewatch.desk.study.frames import Row, flat
from debatewatch.desk.study.rates import NEEDED
from debatewatch.desk.study.sentence_table import STORED_COLUMNS

_HEAD_CHARACTERS = 100_000
_COUNTS = ("seq", "turn", "words")
_CHANCES = ("probability", *(name for name in STORED_COLUMNS if name.startswith("p_")))
_TERMS = ("role", "finding", "review", "answer", "label")


def _below_header(tables: Sequence[Table], layout: Layout) -> pd.DataFrame:
    """The first of the tables that has the header. Its index is each row's number in the file."""
    table = next((each for each in tables if layout.header(each)[1]), tables[0])
    rows = {at: [as_written(x) or None for x in cells] for at, cells in layout.rows(table)}
    number, positions = layout.header(table)
    ours = {position: name for name, position in positions.items()}
    header = [ours.get(place, str(name).strip()) for place, name in enumerate(table[number])]
    frame = pd.DataFrame([cells[: len(header)] for cells in rows.values()], list(rows), header)
    return frame.loc[:, ~frame.columns.duplicated()]


def _json_rows(text: str) -> pd.DataFrame:
    rows: dict[int, Row] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            rows |= {number: flat(dict(json.loads(line)))} if line.strip() else {}
        except (ValueError, TypeError, AttributeError):
            raise DebatewatchError(f"line {number} is not a row in JSON.") from None
    return pd.DataFrame(rows.values(), list(rows))


def _frame(data: bytes, layout: Layout) -> pd.DataFrame:
    if data.startswith(b"PAR1"):
        try:
            return pd.read_parquet(io.BytesIO(data))
        except ValueError as error:
            raise DebatewatchError(f"it is damaged ({error}). Write it again.") from None
    if zipfile.is_zipfile(io.BytesIO(data)):
        return _below_header(list(sheets(data).values()), layout)
    if (text := decode(data)).lstrip().startswith("{"):
        return _json_rows(text)
    separator = layout.separator(text[:_HEAD_CHARACTERS].splitlines())
    return _below_header([delimited(text, separator or ",")], layout)


def _numbers(cells: pd.Series, most: float, *, optional: bool = False) -> pd.Series:
    # A comma groups the digits of a count, and in any other number it is the decimal one.
    written = cells.astype(str).str.replace(",", "" if cells.name in _COUNTS else ".")
    numbers = pd.to_numeric(written, errors="coerce")
    if (bad := ~numbers.between(0, most) & (cells.notna() | (not optional))).any():
        raise DebatewatchError(
            f"the {cells.name} in row {bad.idxmax()} is "
            f"{written[bad].fillna('').iloc[0]!r}, and not a number from 0 to {most:,}."
        )
    return numbers.astype(int) if cells.name in _COUNTS else numbers


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    for name in frame.columns:
        if name in (*_COUNTS, *_CHANCES):
            frame[name] = _numbers(frame[name], 1 if name in _CHANCES else 10**9)
        elif name == "sample_weight":
            frame[name] = _numbers(frame[name], 10**9, optional=True)
        elif name in _TERMS:
            terms = frame[name].astype(object).map(str, na_action="ignore")
            frame[name] = terms.map(lambda x: "_".join(x.lower().split()), na_action="ignore")
        elif name in ("debate", "text") and (empty := frame[name].isna()).any():
            raise DebatewatchError(f"row {empty.idxmax()} has no {name}.")
    return frame


def read_table(
    path: Path,
    needed: Sequence[str] = NEEDED,
    advice: str = "Make the table with: debatewatch analyze SOURCE --output all.csv",
) -> pd.DataFrame:
    layout = Layout({name: [name] for name in STORED_COLUMNS}, needed, advice)
    try:
        frame = _frame(path.read_bytes(), layout)
        if not set(needed) <= set(frame):
            raise layout.no_header(frame)
        if frame.empty:
            raise DebatewatchError("it has no rows.")
        return _typed(frame)
    except OSError as error:
        raise DebatewatchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except DebatewatchError as error:
        raise DebatewatchError(f"Cannot read {path}: {error}") from None
