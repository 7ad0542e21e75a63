"""A study from Python: many debates as one DataFrame, and their rates. See docs/studies.md."""

import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debatewatch.core.errors import DebatewatchError
from debatewatch.monitor import Monitor
from debatewatch.sources import Source

if TYPE_CHECKING:
    import pandas as pd

    from debatewatch.streams.store.database import Database

log = logging.getLogger(__name__)


def analyze_table(
    source: Source, *, output: Source | None = None, monitor: Monitor | None = None, **options: Any
) -> "pd.DataFrame":
    """A row for each sentence of every debate in a folder or a file.

    With `output` it is also written there, and the same call resumes if it is stopped. The options
    are those of `Monitor.analyze`.
    """
    from debatewatch.desk.study.frames import data_frame
    from debatewatch.study.batch import analysed

    path = None if output is None else Path(output)
    with analysed(monitor or Monitor.load(), source, path, **options) as batch:
        return data_frame(batch.rows(), batch.columns)


def chosen_debates(database: "Database", ids: Sequence[str]) -> list[str]:
    """Those named, or else every whole debate that is not left out, once each."""
    from debatewatch.desk.archive import compared
    from debatewatch.streams.store.debates import get_debate, health

    for id in ids:
        if health(database, get_debate(database, id).id).state != "finished":
            log.warning("%s has not been analysed to its end, so this is only part of it.", id)
    if not (chosen := list(dict.fromkeys(ids)) or [each.id for each in compared(database)]):
        raise DebatewatchError("No whole debate is stored. Add one with `replay` or `archive`.")
    return chosen


def stored_table(*ids: str, monitor: Monitor | None = None) -> "pd.DataFrame":
    """What `export` writes. With no ids, every whole debate that is not left out."""
    from debatewatch.desk.study.frames import data_frame
    from debatewatch.desk.study.sentence_table import STORED_COLUMNS, stored_rows
    from debatewatch.streams.store.database import Database

    with contextlib.closing(Database((monitor or Monitor.load()).settings.home)) as database:
        return data_frame(stored_rows(database, chosen_debates(database, ids)), STORED_COLUMNS)


def rates(
    table: "pd.DataFrame | Source",
    *,
    by: str | Sequence[str] = ("debate", "speaker"),
    types: bool = False,
    sample: Source | None = None,
) -> "pd.DataFrame":
    """Rates for each 1,000 words, with 95% intervals, from such a table or its file.

    `sample` is a sheet made by `debatewatch sample` and filled in.
    """
    import pandas as pd

    from debatewatch.desk.study import rates
    from debatewatch.desk.study.sample_sheet import with_answers
    from debatewatch.desk.study.table_files import read_table

    table = table if isinstance(table, pd.DataFrame) else read_table(Path(table))
    table = table if sample is None else with_answers(table, Path(sample))
    return rates.rates(table, [by] if isinstance(by, str) else by, types=types)
