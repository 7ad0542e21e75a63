"""The debates of a table, and the choice of one among them."""

import datetime
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from debatewatch.core import dates
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.findings import ReadingError
from debatewatch.core.transcripts.rows import Row


class Debate(NamedTuple):
    """`days` are what its date may mean, and `stated_date` is the one day or else the spelling."""

    days: str
    title: str
    stated_date: str | None
    rows: list[Row]


def _meanings(rows: Sequence[Row]) -> dict[str, set[str]]:
    for spelling, number in {row.date: row.number for row in reversed(rows) if row.date}.items():
        try:
            dates.readings(spelling)
        except DebatewatchError as error:
            raise ReadingError(f"row {number}: {error}") from None
    return dates.column_readings({row.date for row in rows})


def debates_in(rows: Iterable[Row]) -> list[Debate]:
    spoken = [row for row in rows if row.is_speech]
    meanings = _meanings(spoken)
    debates: dict[tuple[str, str], Debate] = {}
    days, stated, title = "", None, ""
    for row in spoken:
        # People fill such columns only where the value changes.
        if row.date:
            days = " or ".join(sorted(meanings[row.date]))
            stated = row.date if " or " in days else days
        title = " ".join(row.debate.split()) or title
        debates.setdefault((days, title), Debate(days, title, stated, [])).rows.append(row)
    return list(debates.values())


def chosen(
    debates: Sequence[Debate], *, date: datetime.date | None, name: str | None, several: bool
) -> Sequence[Debate]:
    """Those that match. A `date` that no debate states is the date of those left."""
    kept = debates
    if name is not None:
        wanted = " ".join(name.split()).casefold()
        exact = [each for each in kept if wanted == each.title.casefold()]
        kept = exact or [each for each in kept if wanted in each.title.casefold()]
    if date is not None and len(kept) > 1 and any(each.days for each in kept):
        kept = [each for each in kept if str(date) in each.days]
    if debates and (not kept or (len(kept) > 1 and not several)):
        names = sorted((each.days, each.title) for each in debates)
        listing = "".join(f"\n  {days}  {title}".rstrip() for days, title in names)
        raise ReadingError(
            f"it holds {len(debates)} debate(s):{listing}", "Pick one with --date or --debate."
        )
    return kept
