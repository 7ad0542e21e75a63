"""Tables as people save them: any usual separator, title rows, and columns found by name."""

import csv
import functools
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from debatewatch.core.errors import DebatewatchError

_TITLE_ROWS = 30
_SEPARATORS = ",;\t|"

Table = Sequence[Sequence[object]]
Cells = dict[str, str]


@functools.lru_cache(1024)
def _key(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]+", "", name).lower()


def cells_at(row: Sequence[object], positions: Mapping[str, int]) -> Cells:
    def cell(index: int) -> str:
        value = row[index] if index < len(row) else None
        return "" if value is None else str(value).strip()

    return {role: cell(index) for role, index in positions.items()}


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

    def no_header(self, found: Iterable[object]) -> DebatewatchError:
        wanted = ", ".join(" or ".join(self.names[role][:2]) for role in self.required)
        names = ", ".join(str(name)[:30] for name in found)[:300]
        return DebatewatchError(
            f"no header names the column {wanted} (it starts with: {names}). {self.advice}"
        )

    def header(self, table: Table) -> tuple[int, dict[str, int]]:
        """The row that names the most known columns, below any title rows."""
        best: tuple[int, dict[str, int]] = (0, {})
        for number, row in enumerate(table[:_TITLE_ROWS]):
            positions = self.positions(row)
            if positions.keys() >= set(self.required) and len(positions) > len(best[1]):
                best = number, positions
        return best

    def separator(self, head: Sequence[str], *, least_columns: int = 1) -> str | None:
        """The separator under which the first lines hold a header."""
        short = [line[:2000] for line in head if line.strip()][:_TITLE_ROWS]
        found = {
            each: len(self.header([next(csv.reader([line], delimiter=each)) for line in short])[1])
            for each in _SEPARATORS
        }
        best = max(found, key=found.__getitem__)
        return best if found[best] >= least_columns else None

    def read(self, table: Table) -> Iterator[Cells]:
        number, positions = self.header(table)
        if not positions:
            raise self.no_header(table[0] if table else [])
        header = table[number]
        width = max(index for index, name in enumerate(header) if str(name).strip()) + 1
        for count, row in enumerate(table[number + 1 :], start=number + 2):
            if any(str(cell).strip() for cell in row[len(header) :]):
                raise DebatewatchError(
                    f"row {count} has {len(row)} cells but the header has {width}. "
                    "Put quotes around text that holds the separator."
                )
            if row != header:
                yield cells_at(row, positions)


def delimited(text: str, separator: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [cells for cells in reader if any(cell.strip() for cell in cells)]
    except csv.Error as error:
        if separator != "\t":
            raise DebatewatchError(
                f"line {reader.line_num} has unbalanced quotes ({error}). "
                'Double each quote inside a cell, as in "she said ""no""".'
            ) from None
        # Tab-separated files often leave quotation marks as they were spoken.
        return [line.split("\t") for line in text.splitlines() if line.strip()]


def sheets(workbook: bytes) -> dict[str, Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        opened = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        return {
            name: opened.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in opened.sheet_names
        }
    except CalamineError as error:
        raise DebatewatchError(
            f"it is not a readable spreadsheet ({error}). Save it as text, CSV or xlsx."
        ) from None
