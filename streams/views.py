"""HTML for the report and the dashboard. Every value is escaped, so users' text stays text."""

import datetime
import itertools
from collections.abc import Iterable

import jinja2

from core.records import CONTEXT_SENTENCES
from streams.store.database import Database
from streams.store.flags import Flag, Line, lines_between
from streams.store.results import get_result

# Below this reranker score, a passage shares little more than words with the sentence.
WEAK_EVIDENCE = 0.1


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=int(seconds))).removeprefix("0:")


def _turns(lines: Iterable[Line]) -> list[list[Line]]:
    return [list(turn) for _, turn in itertools.groupby(lines, lambda line: line.speaker)]


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("streams"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "clock": _clock,
    "turns": _turns,
    "percent": "{:.0%}".format,
    "words": lambda name: name.replace("_", " "),
}
_TEMPLATES.tests["web_address"] = lambda url: bool(url) and url.startswith(("https://", "http://"))
_TEMPLATES.globals["WEAK_EVIDENCE"] = WEAK_EVIDENCE


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def flag_details(database: Database, debate: str, flag: Flag) -> dict[str, object]:
    """What flag.html shows: the flag, its strongest sentence's result, and the lines around it."""
    nearby = lines_between(database, debate, flag.seq - CONTEXT_SENTENCES, flag.lines[-1].seq)
    return {
        "flag": flag,
        "result": get_result(database, debate, flag.strongest.seq),
        "nearby": {line.seq: line for line in nearby},
    }
