"""Runs the sources one after another. One that fails does not cost the others."""

import contextlib
import datetime
import itertools
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import publishing
from debatewatch.core.progress import progress_bar
from debatewatch.kb.collectors import (
    bioguide,
    census,
    fact_checks,
    govinfo,
    news,
    openalex,
    statistics,
    udhr,
    wikipedia,
)
from debatewatch.kb.collectors.exemplars import exemplars
from debatewatch.kb.collectors.mediawiki import Wikipedia
from debatewatch.kb.collectors.seeds import Seeds
from debatewatch.kb.collectors.web import Service, Web
from debatewatch.kb.documents import Document

SERVICES = {
    # Wikimedia allows 200 requests a minute with a contact, and 10 without.
    "wikipedia": Service("https://en.wikipedia.org/w/api.php", 3, without_contact=9),
    "claimreview": Service("https://storage.googleapis.com/datacommons-feeds", 1),
    "factcheck": Service("https://factchecktools.googleapis.com/v1alpha1", 4, key_parameter="key"),
    "fred": Service("https://fred.stlouisfed.org", 1),
    "worldbank": Service("https://api.worldbank.org/v2", 2),
    "govinfo": Service("https://api.govinfo.gov", 8),
    "openalex": Service("https://api.openalex.org", 5),
    "census": Service("https://api.census.gov/data", 2, key_parameter="key"),
    "udhr": Service(udhr.URL, 1),
}
KEYED_SOURCES = ("govinfo", "census", "openalex", "factcheck")
PAPER_SOURCES = ("exemplars", "udhr", "openalex", "bioguide", "census", "wikipedia", "govinfo")
DEBATE_SOURCES = ("claimreview", "factcheck", "fred", "worldbank", "news")
_DEFAULT_ENTITIES, _DEFAULT_FOLLOWED = 350, 40


@dataclass(frozen=True)
class Occasion:
    """A debate's country, its day, and the first day of the years that lead up to it."""

    country: str
    first: datetime.date
    day: datetime.date


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`keys` and `urls` are by source. `everything` lifts the limits that keep a run short."""

    folder: Path
    seeds: Seeds
    contact: str
    sources: tuple[str, ...]
    occasion: Occasion | None = None
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    urls: Mapping[str, str] = field(default_factory=dict)
    bioguide: Path | None = None
    data: Path | None = None
    everything: bool = False
    # Sources that ask the same service share its limit.
    _webs: dict[str, Web] = field(default_factory=dict, init=False, repr=False)

    @property
    def cache(self) -> Path:
        return self.folder / ".replies.sqlite"

    def web(self, name: str) -> Web:
        if name not in self._webs:
            url, key = self.urls.get(name, SERVICES[name].url), self.keys.get(name, "")
            service = replace(SERVICES[name], url=url, key=key)
            self._webs[name] = Web(service, self.cache, self.contact)
        return self._webs[name]


@dataclass(frozen=True)
class Outcome:
    source: str
    documents: int = 0
    skipped: str | None = None
    error: str | None = None


def _from_wikipedia(plan: Plan) -> Iterator[Document]:
    wiki, entities = Wikipedia(plan.web("wikipedia")), plan.seeds.entities
    yield from wikipedia.definitions(wiki)
    yield from wikipedia.history(wiki, everything=plan.everything)
    yield from wikipedia.entity_articles(
        wiki,
        entities if plan.everything else entities[:_DEFAULT_ENTITIES],
        followed=len(entities) if plan.everything else _DEFAULT_FOLLOWED,
        everything=plan.everything,
    )


def _from_govinfo(plan: Plan) -> Iterable[Document]:
    web = plan.web("govinfo")
    return itertools.chain(
        govinfo.legislation(web, plan.seeds.topics), govinfo.government_manual(web)
    )


_COLLECTORS: dict[str, Callable[[Plan], Iterable[Document]]] = {
    "exemplars": lambda plan: exemplars(plan.data),
    "udhr": lambda plan: udhr.declaration(plan.web("udhr")),
    "openalex": lambda plan: openalex.articles(plan.web("openalex")),
    "bioguide": lambda plan: bioguide.biographies(plan.bioguide or Path()),
    "census": lambda plan: census.state_profiles(plan.web("census")),
    "wikipedia": _from_wikipedia,
    "govinfo": _from_govinfo,
}
_FOR_A_DEBATE: dict[str, Callable[[Plan, Occasion], Iterable[Document]]] = {
    "claimreview": lambda plan, at: fact_checks.from_feed(plan.web("claimreview"), at.country),
    "factcheck": lambda plan, at: fact_checks.from_search(plan.web("factcheck"), at.country),
    "fred": lambda plan, at: statistics.from_fred(plan.web("fred"), at.first, at.country),
    "worldbank": lambda plan, at: statistics.from_world_bank(
        plan.web("worldbank"), at.first, at.country
    ),
    "news": lambda plan, at: news.news(
        Wikipedia(plan.web("wikipedia")), at.first, at.day, at.country
    ),
}


def _missing(plan: Plan, source: str) -> str | None:
    if source in ("govinfo", "census", "factcheck") and not plan.keys.get(source):
        return f"set DEBATEWATCH_{source.upper()}_KEY to a free key"
    if source == "bioguide" and plan.bioguide is None:
        return "download the ZIP from bioguide.congress.gov and give it with --bioguide"
    return None


def _write(documents: Iterable[Document], folder: Path, seen: set[tuple[str, str]]) -> None:
    with contextlib.ExitStack() as stack:
        files: dict[str, IO[str]] = {}
        for document in documents:
            if ((name := document.collection), document.id) not in seen:
                seen.add((name, document.id))
                if name not in files:
                    files[name] = stack.enter_context(
                        (folder / f"{name}.jsonl").open("w", encoding="utf-8")
                    )
                files[name].write(document.model_dump_json(exclude={"collection"}) + "\n")


def _carry_over(earlier: Path, draft: Path, seen: set[tuple[str, str]]) -> None:
    """A run adds to those before it, which were for other years or names, or went further."""
    for file in earlier.glob("*.jsonl"):
        with file.open("rb") as lines, (draft / file.name).open("ab") as output:
            output.writelines(
                line
                for line in lines
                if line.strip() and (file.stem, json.loads(line).get("id")) not in seen
            )


def _collect(plan: Plan, source: str) -> Outcome:
    if reason := _missing(plan, source):
        return Outcome(source, skipped=reason)
    if source in _FOR_A_DEBATE and (occasion := plan.occasion):
        documents = _FOR_A_DEBATE[source](plan, occasion)
        destination = plan.folder / f"{source}-{occasion.country}"
    else:
        documents, destination = _COLLECTORS[source](plan), plan.folder / source
    seen: set[tuple[str, str]] = set()
    problem = None
    with publishing(destination) as draft:
        try:
            _write(progress_bar(documents, source, unit=" documents"), draft, seen)
        except DebatewatchError as error:
            problem = str(error)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            problem = f"its reply had an unexpected shape ({type(error).__name__})."
        _carry_over(destination, draft, seen)
    # These have nothing on many countries.
    expected = source not in ("fred", "worldbank", "factcheck")
    if expected and not seen:
        problem = problem or "it gave no documents."
    return Outcome(source, len(seen), error=problem)


def collect(plan: Plan) -> list[Outcome]:
    """Writes `<source>/<collection>.jsonl` under the plan's folder."""
    try:
        return [_collect(plan, source) for source in plan.sources]
    except (OSError, sqlite3.Error) as error:
        raise DebatewatchError(
            f"Cannot write to {plan.folder}: {error}. Put that right. The same command resumes."
        ) from None
