"""Dates text that was written after the time that it describes."""

import datetime
import re

_YEAR = re.compile(r"(?<![\d,.$])(1[5-9]\d\d|20\d\d)(s|[–-]\d\d)?(?![\d,]\d|\w)")


def latest_year(text: str) -> int | None:
    """The earliest year in which the text could have been true: the last one that it mentions."""
    years = []
    for year, ending in _YEAR.findall(text):
        # "The 1960s" runs to 1969, and "1961-63" to 1963.
        last = year[:3] + "9" if ending == "s" else year[:2] + ending[1:] if ending else year
        years += [int(year), int(last)]
    return min(max(years), datetime.date.today().year) if years else None
