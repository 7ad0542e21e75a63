"""A table as rows, which can be streamed, and as a DataFrame."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import more_itertools

# They take most of a second to import, which an export as text need not wait for.
if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Row = dict[str, Any]
# Each column's type in Arrow.
Columns = Mapping[str, str]
_BATCH_ROWS = 5000


def flat(row: Row) -> Row:
    """With a column for each type's probability."""
    return row | {f"p_{name}": p for name, p in row.get("type_probabilities", {}).items()}


def cells(row: Row, columns: Columns) -> list[Any]:
    """Lists and objects become JSON text."""
    return [
        json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell
        for cell in map(flat(row).get, columns)
    ]


def arrow_table(rows: Iterable[Row], columns: Columns) -> "pa.Table":
    import pyarrow as pa

    schema = pa.schema(dict(columns))
    batches = (
        pa.record_batch(list(zip(*(cells(row, columns) for row in some), strict=True)), schema)
        for some in more_itertools.chunked(rows, _BATCH_ROWS)
    )
    return pa.Table.from_batches(list(batches), schema)


def data_frame(rows: Iterable[Row], columns: Columns) -> "pd.DataFrame":
    return arrow_table(rows, columns).to_pandas(date_as_object=False)


def frame_rows(frame: "pd.DataFrame") -> tuple[list[Row], Columns]:
    """The reverse of `data_frame`, with None for what is missing."""
    import pyarrow as pa

    dates = {name: frame[name].dt.date for name in frame.select_dtypes("datetime")}
    table = pa.Table.from_pandas(frame.assign(**dates), preserve_index=False)
    return table.to_pylist(), {field.name: str(field.type) for field in table.schema}
