"""Runs the sources one after another. One that fails does not cost the others."""

import contextlib
import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import publishing
from debatewatch.core.progress import progress_bar
from debatewatch.kb.collectors import bioguide, census, govinfo, openalex, udhr, wikipedia
from debatewatch.kb.collectors.exemplars import exemplars
from debatewatch.kb.collectors.mediawiki import Wikipedia
from debatewatch.kb.collectors.seeds import Seeds
from debatewatch.kb.collectors.web import Service, Web
from debatewatch.kb.documents import Document

SERVICES = {
    "wikipedia": Service("https://en.wikipedia.org/w/api.php", 3),
    "govinfo": Service("https://api.govinfo.gov", 8),
    "openalex": Service("https://api.openalex.org", 5),
    "census": Service("https://api.census.gov/data", 2, key_parameter="key"),
    "udhr": Service(udhr.URL, 1),
}
SOURCES = ("exemplars", "udhr", "openalex", "bioguide", "census", "wikipedia", "govinfo")
_DEFAULT_ENTITIES, _DEFAULT_FOLLOWED = 350, 40


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`keys` and `urls` are by source. `everything` lifts the limits that keep a run short."""

    folder: Path
    seeds: Seeds
    contact: str
    sources: tuple[str, ...] = SOURCES
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    urls: Mapping[str, str] = field(default_factory=dict)
    bioguide: Path | None = None
    data: Path | None = None
    everything: bool = False

    @property
    def cache(self) -> Path:
        return self.folder / ".replies.sqlite"

    def web(self, name: str) -> Web:
        service = SERVICES[name]
        service = replace(
            service, url=self.urls.get(name, service.url), key=self.keys.get(name, "")
        )
        return Web(service, self.cache, self.contact)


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


def _missing(plan: Plan, source: str) -> str | None:
    if source in ("govinfo", "census") and not plan.keys.get(source):
        return f"set DEBATEWATCH_{source.upper()}_KEY to a free key"
    if source == "bioguide" and plan.bioguide is None:
        return "download the ZIP from bioguide.congress.gov and give it with --bioguide"
    return None


def _write(documents: Iterable[Document], folder: Path, seen: set[str]) -> None:
    with contextlib.ExitStack() as stack:
        files: dict[str, IO[str]] = {}
        for document in documents:
            if document.key not in seen:
                seen.add(document.key)
                if (name := document.collection) not in files:
                    files[name] = stack.enter_context(
                        (folder / f"{name}.jsonl").open("w", encoding="utf-8")
                    )
                files[name].write(document.model_dump_json(exclude={"collection"}) + "\n")


def _collect(plan: Plan, source: str) -> Outcome:
    if reason := _missing(plan, source):
        return Outcome(source, skipped=reason)
    seen: set[str] = set()
    problem, destination = None, plan.folder / source
    with publishing(destination) as draft:
        try:
            _write(progress_bar(_COLLECTORS[source](plan), source, unit=" documents"), draft, seen)
        except DebatewatchError as error:
            problem = str(error)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            problem = f"its reply had an unexpected shape ({type(error).__name__})."
        if problem and destination.exists():
            # A failed run must not replace a fuller one.
            for kept in destination.iterdir():
                fresh = draft / kept.name
                if not fresh.exists() or fresh.stat().st_size < kept.stat().st_size:
                    shutil.copyfile(kept, fresh)
    return Outcome(source, len(seen), error=problem or (None if seen else "it gave no documents."))


def collect(plan: Plan) -> list[Outcome]:
    """Writes `<source>/<collection>.jsonl` under the plan's folder."""
    return [_collect(plan, source) for source in plan.sources]
