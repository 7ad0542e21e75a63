"""A stored debate as JSON Lines, CSV, Parquet or a self-contained HTML report."""

import csv
import io
import json
import sys
from collections.abc import Iterable
from typing import IO, Any, Literal

from core.records import FALLACY_TYPES, Result
from streams.store.database import Database
from streams.store.debates import get_debate
from streams.store.flags import flags, lines_between
from streams.store.results import read_results
from streams.views import flag_details, render

Format = Literal["jsonl", "csv", "parquet", "html"]
_COLUMNS = {
    "version": "int32",
    "debate": "string",
    "seq": "int64",
    "speaker": "string",
    "start": "float64",
    "text": "string",
    "probability": "float64",
    "flagged": "bool",
    "flag_start": "int64",
    "type": "string",
    **{f"p_{name}": "float64" for name in FALLACY_TYPES},
    "relations": "string",
    "evidence": "string",
    "evidence_status": "string",
    "explanation": "string",
    "model": "string",
    "kb": "string",
}


def _flat(result: Result) -> dict[str, Any]:
    """A column for each type's probability; lists and objects become JSON text."""
    row = result.model_dump(mode="json")
    row |= {f"p_{name}": chance for name, chance in row.pop("type_probabilities").items()}
    nested = (name for name in ("relations", "evidence", "explanation") if row[name] is not None)
    return row | {name: json.dumps(row[name], ensure_ascii=False) for name in nested}


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts with one of these as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def _write_csv(results: Iterable[Result], output: IO[bytes]) -> None:
    # The byte-order mark makes Excel read the file as UTF-8.
    text = io.TextIOWrapper(output, "utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    writer.writerows([_inert(row[name]) for name in _COLUMNS] for row in map(_flat, results))
    text.detach()


def _write_parquet(results: Iterable[Result], output: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(map(_flat, results)), pa.schema(_COLUMNS)), buffer)
    output.write(buffer.getvalue())


def export(database: Database, debate: str, format: Format, output: IO[bytes]) -> None:
    stored = get_debate(database, debate)
    results = read_results(database, debate)
    if format == "jsonl":
        output.writelines(result.model_dump_json().encode() + b"\n" for result in results)
    elif format == "csv":
        _write_csv(results, output)
    elif format == "parquet":
        _write_parquet(results, output)
    else:
        details = [flag_details(database, debate, flag) for flag in flags(database, debate)]
        lines = lines_between(database, debate, 0, sys.maxsize)
        output.write(render("report.html", debate=stored, details=details, lines=lines).encode())
