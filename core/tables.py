"""Tables as people save them: any usual separator, title rows, and columns found by name."""

import csv
import functools
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from debatewatch.core.transcripts.findings import ReadingError

_TITLE_ROWS = 30
_WIDEST_SHEET = 256
_SEPARATORS = ",;\t|"

Table = Sequence[Sequence[object]]
Cells = dict[str, str]


@functools.lru_cache(1024)
def _key(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]+", "", name).lower()


def _filled(table: Table) -> Iterator[tuple[int, Sequence[object]]]:
    return ((at, row) for at, row in enumerate(table) if row and any(str(c).strip() for c in row))


@dataclass(frozen=True)
class Layout:
    """`names` are what each role's column may be called. `advice` follows a missing header."""

    names: Mapping[str, Sequence[str]]
    required: Collection[str]
    advice: str

    def positions(self, header: Iterable[object]) -> dict[str, int]:
        keys = [_key(str(name)) for name in header]
        return {
            role: keys.index(found)
            for role, names in self.names.items()
            if (found := next((name for name in map(_key, names) if name in keys), None))
        }

    def no_header(self, found: Iterable[object]) -> ReadingError:
        wanted = ", ".join(" or ".join(self.names[role][:2]) for role in self.required)
        names = ", ".join(str(name)[:30] for name in found)[:300]
        problem = f"no header names the column {wanted} (it starts with: {names})."
        return ReadingError(problem, self.advice)

    def header(self, table: Table) -> tuple[int, dict[str, int]]:
        """The row that names the most known columns, below any title rows."""
        best: tuple[int, dict[str, int]] = (0, {})
        for number, row in itertools.islice(_filled(table), _TITLE_ROWS):
            positions = self.positions(row)
            if positions.keys() >= set(self.required) and len(positions) > len(best[1]):
                best = number, positions
        return best

    def likely_header(self, table: Table) -> Sequence[object]:
        """The header, or if none is known, the first of the fullest rows at the top."""
        number, positions = self.header(table)
        if positions:
            return table[number]
        top = (row for _, row in itertools.islice(_filled(table), _TITLE_ROWS))
        return max(top, key=lambda row: sum(bool(str(cell).strip()) for cell in row), default=())

    def separator(self, head: Sequence[str], *, least_columns: int = 1) -> str | None:
        """The separator under which the first lines hold a header."""
        short = [line[:2000] for line in head if line.strip()][:_TITLE_ROWS]
        found = {
            each: len(self.header([next(csv.reader([line], delimiter=each)) for line in short])[1])
            for each in _SEPARATORS
        }
        best = max(found, key=found.__getitem__)
        return best if found[best] >= least_columns else None

    def rows(self, table: Table) -> Iterator[tuple[int, list[str]]]:
        """Each filled row below the header, with its number and a cell for every column."""
        number, positions = self.header(table)
        if not positions:
            raise self.no_header(self.likely_header(table))
        header = table[number]
        for at, row in _filled(table):
            if at <= number or row == header:
                continue
            cells = [str(cell).strip() for cell in row]
            if any(cells[len(header) :]):
                raise ReadingError(
                    f"row {at + 1} has {len(row)} cells but the header has {len(header)}. "
                    "Put quotes around text that holds the separator."
                )
            yield at + 1, cells + [""] * (len(header) - len(cells))

    def read(self, table: Table) -> Iterator[Cells]:
        _, positions = self.header(table)
        for _, cells in self.rows(table):
            yield {role: cells[index] for role, index in positions.items()}


def delimited(text: str, separator: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return list(reader)
    except csv.Error as error:
        if separator != "\t":
            raise ReadingError(
                f"line {reader.line_num} has unbalanced quotes ({error}). "
                'Double each quote inside a cell, as in "she said ""no""".'
            ) from None
        # Tab-separated files often leave quotation marks as they were spoken.
        return [line.split("\t") for line in text.splitlines()]


def _xlsx_sheets(workbook: bytes) -> dict[str, Table]:
    """Row by row. Calamine would first fill the whole rectangle up to the farthest stray cell."""
    import openpyxl

    tables: dict[str, Table] = {}
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            rows = [row[:_WIDEST_SHEET] for row in sheet.iter_rows(values_only=True)]
            width = max(map(len, rows), default=0)
            tables[sheet.title] = [
                ["" if cell is None else cell for cell in row] + [""] * (width - len(row))
                if row
                else ()
                for row in rows
            ]
    return tables


def sheets(workbook: bytes) -> dict[str, Table]:
    from python_calamine import CalamineWorkbook

    try:
        stream = io.BytesIO(workbook)
        if zipfile.is_zipfile(stream) and "xl/workbook.xml" in zipfile.ZipFile(stream).namelist():
            return _xlsx_sheets(workbook)
        opened = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        return {
            name: opened.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in opened.sheet_names
        }
    except Exception as error:  # The zip, the XML and the cells each fail in their own way.
        raise ReadingError(
            f"it is not a readable spreadsheet ({error}). Save it as text, CSV or xlsx."
        ) from None
