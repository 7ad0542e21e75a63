"""A stored debate as JSON Lines, CSV, Parquet or a self-contained HTML report."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal

from debatewatch.core.records import CORPUS_TYPES, Result
from debatewatch.core.spreadsheets import write_csv
from debatewatch.desk.flags import Flag, flags, flags_by_line, reviewed_flags
from debatewatch.desk.lines import lines_between
from debatewatch.desk.views import flag_details, render
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import get_debate
from debatewatch.streams.store.results import read_results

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
    **{f"p_{name}": "float64" for name in CORPUS_TYPES},
    "relations": "string",
    "evidence": "string",
    "evidence_status": "string",
    "explanation": "string",
    "model": "string",
    "kb": "string",
    "review": "string",
    "reviewed_type": "string",
    "reviewed_speaker": "string",
    "name": "string",
    "role": "string",
    "end": "float64",
    "priority": "float64",
    "checkable": "float64",
    "question": "string",
}


def _flat(result: Result, speaker: str | None, flag: Flag | None) -> dict[str, Any]:
    """A column for each type's probability; lists and objects become JSON text."""
    row = result.model_dump(mode="json")
    row |= {f"p_{name}": chance for name, chance in row.pop("type_probabilities").items()}
    speaker = flag.speaker if flag else speaker
    row |= {"review": flag and flag.state, "reviewed_type": flag and flag.type}
    row |= {"reviewed_speaker": speaker if speaker != result.speaker else None}
    nested = (
        name
        for name in ("relations", "evidence", "explanation", "question")
        if row[name] is not None
    )
    return row | {name: json.dumps(row[name], ensure_ascii=False) for name in nested}


def _rows(database: Database, debate: str) -> Iterator[dict[str, Any]]:
    reviewed = flags_by_line(reviewed_flags(database, debate))
    speakers = {line.seq: line.speaker for line in lines_between(database, debate)}
    for result in read_results(database, debate):
        yield _flat(result, speakers.get(result.seq, result.speaker), reviewed.get(result.seq))


def _write_csv(rows: Iterable[dict[str, Any]], output: IO[bytes]) -> None:
    cells = ([row[name] for name in _COLUMNS] for row in rows)
    write_csv(itertools.chain([list(_COLUMNS)], cells), output)


def _write_parquet(rows: Iterable[dict[str, Any]], output: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(rows), pa.schema(_COLUMNS)), buffer)
    output.write(buffer.getvalue())


def export(database: Database, debate: str, format: Format, output: IO[bytes]) -> None:
    stored = get_debate(database, debate)
    if format == "jsonl":
        results = read_results(database, debate)
        output.writelines(result.model_dump_json().encode() + b"\n" for result in results)
    elif format == "csv":
        _write_csv(_rows(database, debate), output)
    elif format == "parquet":
        _write_parquet(_rows(database, debate), output)
    else:
        found = flags(database, debate)
        page = render(
            "report.html",
            debate=stored,
            details=[flag_details(database, debate, flag) for flag in found],
            lines=lines_between(database, debate),
            flags=flags_by_line(found),
        )
        output.write(page.encode())
