"""CSV files and workbooks in which a spreadsheet takes text as text."""

import csv
import datetime
import io
import re
from collections.abc import Iterable
from typing import IO, Any

from debatewatch.core.errors import DebatewatchError

# Spreadsheets run a cell that starts like this as a formula.
_FORMULA = r"\s*[=+@-]"
_WIDTHS = {"debate": 24, "date": 11, "name": 20, "finding": 20, "answer": 20}
_PASSAGES = ("before", "text", "after")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def as_written(cell: str) -> str:
    """A cell of `write_csv`, less the apostrophe that made it inert."""
    return cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell[1:]) else cell


def write_csv(rows: Iterable[Iterable[object]], output: IO[bytes]) -> None:
    # The byte-order mark makes Excel read the file as UTF-8.
    text = io.TextIOWrapper(output, "utf-8-sig", newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    text.detach()


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> object:
    """Returns what is true if the cell does not fit."""
    if not isinstance(cell, str):
        return cell is not None and sheet.write(row, column, cell)
    # XlsxWriter takes a string of this shape for its own markup.
    if cell.startswith("<r>") and cell.endswith("</r>"):
        return sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    return sheet.write_string(row, column, cell)


def write_workbook(rows: Iterable[Iterable[object]], output: IO[bytes]) -> None:
    """The first row is the header."""
    import xlsxwriter

    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(packed := io.BytesIO(), options) as book:
        # Without a fixed date, the same table would give another file on each run.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet, wrapped = book.add_worksheet(), book.add_format({"text_wrap": True})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if number == 0:
                    shape = (60, wrapped) if cell in _PASSAGES else (_WIDTHS.get(str(cell), 12),)
                    sheet.set_column(column, column, *shape)
                if _write_cell(sheet, number, column, cell):
                    raise DebatewatchError(
                        f"Row {number + 1} does not fit in a workbook, which holds 1,048,576 rows "
                        "and 32,767 characters in a cell. Write CSV or Parquet instead."
                    )
    output.write(packed.getbuffer())
