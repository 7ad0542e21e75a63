"""Official statistics as dated sentences: FRED's series, and the World Bank's for any country."""

import calendar
import contextlib
import csv
import datetime
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from debatewatch.core.dates import last_day
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record
from debatewatch.kb.collectors.web import NotFoundError, Web
from debatewatch.kb.document_countries import country_in_a_sentence
from debatewatch.kb.documents import Document

# A high or a low is worth saying if it is one for this many months.
_NOTABLE_MONTHS = 36
# Before the debate's years, only each year's end is kept, and rates at a high or low this long.
_HISTORIC_MONTHS = 120
_SCALES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))

# Values by the month in which their period starts, counted from year 0.
Values = Mapping[int, float]


class Series(Record):
    """`lag` is the days from a period's end to its publication, rounded up so that none leaks.

    `unit` is what one of the file's units is worth. With `yearly_change`, the series is an index.
    """

    code: str
    name: str
    agency: str
    months: Literal[1, 3, 12]
    lag: int
    form: Literal["percent", "dollars", "number"] = "percent"
    unit: float = 1
    yearly_change: bool = False
    fiscal: bool = False

    def amount(self, value: float) -> str:
        if self.form == "percent":
            return f"{round(value, 1) + 0.0:.1f}%"
        size = abs(value * self.unit)
        scale, word = next((pair for pair in _SCALES if size >= pair[0]), (1, ""))
        digits = f"{size / scale:,.{0 if size / scale >= 1000 else 2}f}{word}"
        return f"{'-' if value < 0 else ''}{'$' if self.form == 'dollars' else ''}{digits}"

    def period(self, start: int) -> str:
        year, month = divmod(start, 12)
        if self.months == 12:
            return f"fiscal year {year}" if self.fiscal else str(year)
        if self.months == 3:
            return f"the {('first', 'second', 'third', 'fourth')[month // 3]} quarter of {year}"
        return f"{calendar.month_name[month + 1]} {year}"

    def published(self, start: int) -> datetime.date:
        year, month = divmod(start + self.months - 1, 12)
        return last_day(f"{year}-{month + 1}") + datetime.timedelta(days=self.lag)


def _catalogue(part: str) -> list[Series]:
    listed = Path(__file__).with_name("statistics.json").read_bytes()
    return TypeAdapter(dict[str, list[Series]]).validate_json(listed)[part]


def _record(series: Series, values: Values, start: int) -> tuple[int, str]:
    """For how many months a value is a high or a low, judged only by those before it."""
    value, earlier = values[start], [at for at in values if at < start]
    if not earlier:
        return 0, ""
    rose = value > values[earlier[-1]]
    word = "highest" if rose else "lowest"
    for at in reversed(earlier):
        if values[at] >= value if rose else values[at] <= value:
            return start - at, f"That was the {word} since {series.period(at)}."
    return start - earlier[0], f"That was the {word} in figures going back to {earlier[0] // 12}."


def _sentences(
    series: Series, values: Values, country: str, url: str, first: datetime.date
) -> Iterator[Document]:
    place = country_in_a_sentence(country)
    if series.yearly_change:
        values = {
            at: 100 * (values[at] / values[at - 12] - 1) for at in values if values.get(at - 12)
        }
    values = {at: round(values[at], 1 if series.form == "percent" else 6) for at in sorted(values)}
    steps = {series.months: "a month" if series.months == 1 else "a quarter", 12: "a year"}
    for start, value in values.items():
        span, record = _record(series, values, start)
        ends_a_year = (start + series.months) % 12 == 0
        historic = series.form == "percent" and span >= _HISTORIC_MONTHS
        if start // 12 < first.year and not ends_a_year and not historic:
            continue
        period = series.period(start)
        text = f"In {place}, {series.name} was {series.amount(value)} in {period}"
        if earlier := [
            f"{series.amount(values[start - months])} {step} earlier"
            for months, step in steps.items()
            if start - months in values
        ]:
            text += f", against {' and '.join(earlier)}"
        subject = series.name.removeprefix("the ").partition(" (")[0]
        yield Document(
            collection="statistics",
            id=f"{country}/{series.code}/{start // 12}-{start % 12 + 1:02}",
            title=f"{subject[0].upper()}{subject[1:]} in {place}, {period.removeprefix('the ')}",
            text=f"{text}. {record if span >= _NOTABLE_MONTHS else ''}",
            source=f"{series.agency} (as since revised)",
            url=url,
            date=str(series.published(start)),
            hindsight=True,
            kind="statistic",
            country=country,
        )


def _fred_values(web: Web, series: Series) -> Values:
    table = web.table("/graph/fredgraph.csv", {"id": series.code})
    header, *rows = list(csv.reader(table.splitlines())) or [[]]
    if header[1:] != [series.code]:
        raise DebatewatchError(f"FRED did not answer with the series {series.code}.")
    # A fiscal year is dated by its last day. A missing value is empty, or a dot.
    return {
        int(day[:4]) * 12 + (int(day[5:7]) - 1) // series.months * series.months: float(value)
        for day, value in filter(None, rows)
        if value not in ("", ".")
    }


def from_fred(web: Web, first: datetime.date, country: str) -> Iterator[Document]:
    """Most series are American. The OECD's exist only for some countries."""
    for listed in _catalogue("fred_us" if country == "US" else "fred_oecd"):
        series = listed.model_copy(update={"code": listed.code.format(country=country)})
        with contextlib.suppress(NotFoundError):
            url = f"https://fred.stlouisfed.org/series/{series.code}"
            yield from _sentences(series, _fred_values(web, series), country, url, first)


def from_world_bank(web: Web, first: datetime.date, country: str) -> Iterator[Document]:
    for series in _catalogue("world_bank"):
        path = f"/country/{country}/indicator/{series.code}"
        # An indicator or a country that it lacks gives a message alone.
        _, *pages = web.json(path, {"format": "json", "per_page": 1000}, changing=True)
        values = {
            int(row["date"]) * 12: float(row["value"])
            for page in pages
            for row in page or ()
            if row["value"] is not None
        }
        url = f"https://data.worldbank.org/indicator/{series.code}?locations={country}"
        yield from _sentences(series, values, country, url, first)
