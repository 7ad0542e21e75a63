"""CSV files that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable
from typing import IO


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts with one of these as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def write_csv(rows: Iterable[Iterable[object]], output: IO[bytes]) -> None:
    # The byte-order mark makes Excel read the file as UTF-8.
    text = io.TextIOWrapper(output, "utf-8-sig", newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    text.detach()
