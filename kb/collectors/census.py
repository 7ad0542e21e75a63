"""State profiles from the Census Bureau's American Community Survey."""

import datetime
from collections.abc import Iterator

from debatewatch.kb.collectors.web import NotFoundError, Web
from debatewatch.kb.documents import Document

_FIRST_YEAR = 2009
_VARIABLES = {
    "B01001_001E": "The population was {:,.0f}.",
    "B01002_001E": "The median age was {:.1f}.",
    "B19013_001E": "Median household income was ${:,.0f}.",
    "B17001_002E": "{:,.0f} people lived below the poverty line.",
    "B25077_001E": "The median home was worth ${:,.0f}.",
}


def state_profiles(web: Web) -> Iterator[Document]:
    for year in range(_FIRST_YEAR, datetime.date.today().year - 1):
        try:
            table = web.json(
                f"/{year}/acs/acs5", {"get": ",".join(["NAME", *_VARIABLES]), "for": "state:*"}
            )
        except NotFoundError:
            continue
        for cells in (table or [])[1:]:
            row = dict(zip(table[0], cells, strict=True))
            # Large negative numbers mean that a figure is not available.
            facts = [
                sentence.format(float(row[name]))
                for name, sentence in _VARIABLES.items()
                if float(row.get(name) or -1) >= 0
            ]
            if facts:
                yield Document(
                    collection="geography",
                    id=f"census/{year}/{row['NAME']}",
                    title=f"{row['NAME']}, {year - 4} to {year}",
                    text=f"Five-year estimates for {row['NAME']}. {' '.join(facts)}",
                    source="US Census Bureau, American Community Survey",
                    url=f"https://api.census.gov/data/{year}/acs/acs5.html",
                    # Estimates come out late in the next year, and have slipped into the spring.
                    date=f"{year + 2}-03",
                    country="US",
                    license="Public domain",
                )
