"""Picks one debate from a table that may hold several."""

import datetime
from collections.abc import Iterable, Sequence

from debatewatch.core import dates
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.rows import Row


def _column_readings(spellings: set[str]) -> dict[str, set[str]]:
    """What each date may mean. One date such as 26/9/2016 settles the order of its column."""
    read = {spelling: dates.readings(spelling) for spelling in spellings if spelling}
    orders = {0, 1}
    for spelling, (day, other) in read.items():
        first = spelling.replace("-", "/").replace(".", "/").split("/")[0]
        if day == other and first.isdigit() and len(first) <= 2 and int(day[8:] or 0) > 12:
            orders &= {1} if int(first) > 12 else {0}
    return {
        spelling: {both[order] for order in orders or (0, 1)} for spelling, both in read.items()
    }


def choose_debate(
    rows: Iterable[Row], *, date: datetime.date | None, name: str | None
) -> tuple[Sequence[Row], str | None]:
    """The chosen debate's rows, and its date as far as the table says."""
    spoken = [row for row in rows if row.text]
    meanings = _column_readings({row.date for row in spoken})
    debates: dict[tuple[str, str], list[Row]] = {}
    days, spellings, title = "", {}, ""
    for row in spoken:
        # People fill such columns only where the value changes.
        if row.date:
            days = " or ".join(sorted(meanings[row.date]))
            spellings[days] = row.date if " or " in days else days
        title = " ".join(row.debate.split()) or title
        debates.setdefault((days, title), []).append(row)

    keys = list(debates)
    if name is not None:
        wanted = " ".join(name.split()).casefold()
        exact = [key for key in keys if wanted == key[1].casefold()]
        keys = exact or [key for key in keys if wanted in key[1].casefold()]
    if date is not None and len(keys) > 1:
        keys = [key for key in keys if str(date) in key[0]]
    if not debates:
        return [], None
    if len(keys) != 1:
        listing = "".join(f"\n  {days}  {title}".rstrip() for days, title in sorted(debates))
        raise DebatewatchError(
            f"it holds {len(debates)} debate(s). Pick one with --date or --debate:{listing}"
        )
    return debates[keys[0]], spellings.get(keys[0][0])
