"""Writes tables as JSON Lines, CSV, Parquet or workbooks, and a debate as a report."""

import contextlib
import io
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Literal, get_args

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.spreadsheets import write_csv, write_workbook
from debatewatch.desk.study.frames import Columns, Row, arrow_table, cells
from debatewatch.desk.study.sentence_table import STORED_COLUMNS, stored_rows
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import get_debate

TableFormat = Literal["jsonl", "csv", "parquet", "xlsx"]
Format = Literal[TableFormat, "html"]
_ENDINGS: dict[str, Format] = {f".{name}": name for name in get_args(Format)} | {
    ".htm": "html",
    **dict.fromkeys(("", ".json", ".ndjson", ".txt"), "jsonl"),
}


def format_of(path: Path, *, html: bool = False) -> Format:
    found = _ENDINGS.get(path.suffix.lower())
    if found is None or (found == "html" and not html):
        endings = ".csv, .xlsx, .parquet" + ", .html" * html
        raise DebatewatchError(f"Cannot write {path}. End its name with {endings} or .jsonl.")
    return found


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier file is replaced only by a whole one. A pipe or a device is written as it is."""
    special = path.exists() and not path.is_file()
    target = path if special else path.resolve()
    draft = target if special else target.with_name(f".{target.name}.partial")
    try:
        with draft.open("wb") as file:
            yield file
        if not special:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise DebatewatchError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not special and draft.exists():
            draft.unlink()


def write_table(rows: Iterable[Row], columns: Columns, format: Format, output: IO[bytes]) -> None:
    if format == "jsonl":
        lines = (json.dumps(row, ensure_ascii=False, default=str) for row in rows)
        output.writelines(f"{line}\n".encode() for line in lines)
    elif format == "parquet":
        import pyarrow.parquet as pq

        pq.write_table(arrow_table(rows, columns), buffer := io.BytesIO())
        output.write(buffer.getbuffer())
    else:
        write = write_csv if format == "csv" else write_workbook
        write(itertools.chain([list(columns)], (cells(row, columns) for row in rows)), output)


def export(database: Database, debates: str | list[str], format: Format, output: IO[bytes]) -> None:
    debates = [debates] if isinstance(debates, str) else debates
    stored = [get_debate(database, each) for each in debates]
    if format != "html":
        write_table(stored_rows(database, debates), STORED_COLUMNS, format, output)
    elif len(stored) == 1:
        from debatewatch.desk.report import report

        output.write(report(database, stored[0]).encode())
    else:
        raise DebatewatchError(
            "A report is of one debate. To compare several, use: rates ID... --output rates.html"
        )
