"""What sort of source a document is, for those that do not say."""

import re
from typing import get_args

from debatewatch.core.records import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
UNDATED_COLLECTIONS = ("definitions", "exemplars")

_CATEGORIES: dict[Kind, str] = {
    "statistic": "economic-indicator state-population",
    "news": "news-us event-us event-world",
    "law": """bill-summary constitution executive-order executive-order-title law-summary
        public-law udhr""",
    "speech": "presidential-address",
}
_BY_CATEGORY = {name: kind for kind, names in _CATEGORIES.items() for name in names.split()}
_BY_SOURCE: dict[Kind, re.Pattern[str]] = {
    "speech": re.compile(r"State of the Union|American Presidency Project"),
    "news": re.compile(r"Wikipedia.*(Current events|Events)"),
    "statistic": re.compile(r"\bFRED\b|Census Bureau"),
}


def named_kind(name: str) -> Kind | None:
    """`Fact check` and `fact-check` are both `fact_check`."""
    spelled = "_".join(re.findall(r"[a-z]+", name.lower()))
    return next((kind for kind in KINDS if kind == spelled), None)


def likely_kind(collection: str, source: str, category: str = "") -> Kind:
    if collection in UNDATED_COLLECTIONS:
        return "definition"
    by_source = (kind for kind, pattern in _BY_SOURCE.items() if pattern.search(source))
    otherwise: Kind = "law" if collection == "legislation" else "reference"
    return _BY_CATEGORY.get(category) or named_kind(category) or next(by_source, otherwise)


def added_since_format_1(collection: str, source: str) -> dict[str, str]:
    """The fields that a passage stored in format 1 lacks."""
    unknown = dict.fromkeys(("country", "claimant", "rating", "publisher"), "")
    return {"kind": likely_kind(collection, source), **unknown}
