"""A newsroom's own fact checks, as a CSV file or a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from debatewatch.core.dates import column_readings, latest_day, readings
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.tables import Layout, Table, delimited, sheets
from debatewatch.core.text_files import decode

_WORKBOOKS = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
_LAYOUT = Layout(
    names={
        "text": ("claim", "statement", "claim reviewed", "claim text", "quote", "text"),
        "rating": ("rating", "verdict", "ruling", "textual rating", "review rating"),
        # Not the claim's own date, which is before anyone had checked it.
        "date": (
            *("published", "review date", "date published", "publication date", "publish date"),
            *("published at", "published on", "fact check date", "date"),
        ),
        "claimant": ("claimant", "speaker", "claimed by", "said by", "person"),
        "publisher": ("publisher", "fact checker", "outlet"),
        "url": ("url", "link", "review url", "article url"),
        "title": ("title", "headline"),
        "country": ("country",),
        "id": ("id",),
    },
    required=("text", "rating", "date"),
    advice="A table of fact checks needs the claim, its rating, and when the check was published.",
)


class NoFactChecksError(DebatewatchError):
    """The file is about something else, which in a folder of many is no fault."""


def _tables(path: Path) -> list[Table]:
    if path.suffix.lower() in _WORKBOOKS:
        tables = list(sheets(path.read_bytes()).values())
        if found := [table for table in tables if _LAYOUT.header(table)[1]]:
            return found
        first = [str(cell) for table in tables[:1] for row in table[:1] for cell in row]
    else:
        text = decode(path.read_bytes())
        if separator := _LAYOUT.separator(head := text[:100_000].splitlines()):
            return [delimited(text, separator)]
        first = [name for line in head[:1] for name in line.split(",")]
    raise NoFactChecksError(str(_LAYOUT.no_header(first)))


def table_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place and fields."""
    for table in _tables(path):
        rows = [row for row in _LAYOUT.read(table) if row["text"] or row["rating"]]
        places = [f"fact check {at} ({row['text'][:40]!r})" for at, row in enumerate(rows, start=1)]
        for place, row in zip(places, rows, strict=True):
            try:
                if row["date"]:
                    readings(row["date"])
            except DebatewatchError as error:
                raise DebatewatchError(f"{place}: {error}") from None
        days = column_readings({row["date"] for row in rows})
        for place, row in zip(places, rows, strict=True):
            fields: dict[str, Any] = {name: cell for name, cell in row.items() if cell}
            if len(meanings := days.get(row["date"], set())) == 1:
                fields["date"] = latest_day(row["date"], min(meanings))
            yield place, fields | {"kind": "fact_check"}
