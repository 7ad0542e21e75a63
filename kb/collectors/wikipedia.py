"""People, places, history and definitions from Wikipedia, dated by when they could be known."""

import calendar
import collections
import datetime
import re
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence

from debatewatch.kb.collectors.hindsight import latest_year
from debatewatch.kb.collectors.mediawiki import Page, Wikipedia
from debatewatch.kb.collectors.seeds import Entity
from debatewatch.kb.document_countries import country_in_a_sentence
from debatewatch.kb.document_kinds import UNDATED_COLLECTIONS
from debatewatch.kb.documents import Document

_COLLECTIONS = {
    "person": "people",
    "organisation": "people",
    "place": "geography",
    "event": "history",
}
_FIRST_YEAR, _WIKIPEDIA_FOUNDED = 1900, 2001
_ERA = re.compile(r"History of the United States \(\d{4}")
_HEADING = re.compile(r"\s*(={2,6})\s*(.*?)\s*=+\s*")
_BACK_MATTER = ("see also", "references", "notes", "further reading", "external links")
_MONTHS = list(calendar.month_name)[1:]
_DAY = re.compile(rf"\b({'|'.join(_MONTHS)})(?: (\d\d?)(?:[–-](\d\d?))?\b)?")
_ON_FALLACIES = re.compile(r"fallac|appeal to|argument|ad hominem|rhetoric|slippery|slogan", re.I)
_SHORTEST_PARAGRAPH = 80
_LINKS_PER_PAGE = 30


def _paragraphs(page: Page) -> Iterator[tuple[str, str]]:
    """Each paragraph with the top-level heading above it."""
    section = ""
    for line in page.text.splitlines():
        if heading := _HEADING.fullmatch(line):
            section = heading[2].lower() if len(heading[1]) == 2 else section
        elif line.strip() and section not in _BACK_MATTER:
            yield section, line.strip()


def _document(page: Page, collection: str, part: object, text: str, date: str | None) -> Document:
    path = f"wiki/{urllib.parse.quote(page.title.replace(' ', '_'))}"
    path = f"w/index.php?oldid={page.revision}" if page.revision else path
    return Document(
        collection=collection,
        id=f"wikipedia/{page.title}/{part}",
        title=page.title,
        text=text,
        source=f"Wikipedia, as of {page.written}" if page.written else "Wikipedia",
        url=f"https://en.wikipedia.org/{path}",
        date=None if collection in UNDATED_COLLECTIONS else date,
        license="CC BY-SA",
        hindsight=not page.written and collection not in UNDATED_COLLECTIONS,
    )


def _documents(page: Page, collection: str, label: str = "") -> Iterator[Document]:
    """An old revision has its own date. Of today's text, a paragraph takes its latest year."""
    prose = [text for _, text in _paragraphs(page) if len(text) >= _SHORTEST_PARAGRAPH]
    if page.written and prose:
        yield _document(
            page, collection, f"revision-{page.revision}", "\n".join(prose), page.written
        )
    elif not page.written:
        for number, text in enumerate(prose):
            year = latest_year(text) or datetime.date.today().year
            yield _document(page, collection, f"{label}{number}", text, str(year))


def _linked(
    wiki: Wikipedia, titles: Sequence[str], collection: str, everything: bool
) -> Iterator[Document]:
    """The introductions of the pages that these link to, those most linked first."""
    counts = collections.Counter(link for title in titles for link in wiki.links(title))
    chosen = counts.most_common(None if everything else _LINKS_PER_PAGE * len(titles))
    for page in wiki.introductions(title for title, _ in chosen if title not in titles):
        yield from _documents(page, collection, "introduction-")


def entity_articles(
    wiki: Wikipedia, entities: Sequence[Entity], *, followed: int, everything: bool
) -> Iterator[Document]:
    """Links are followed from the first `followed` people and places."""
    to_follow: dict[str, list[str]] = {"people": [], "geography": []}
    for rank, entity in enumerate(entities):
        collection = _COLLECTIONS[entity.kind]
        if (page := wiki.today(entity.name)) is None:
            continue
        yield from _documents(page, collection)
        for day in (day for day in entity.debates if day.year > _WIKIPEDIA_FOUNDED):
            if old := wiki.before(page.title, day):
                yield from _documents(old, collection)
        if entity.kind in ("person", "place") and rank < followed:
            to_follow[collection].append(page.title)
    for collection, titles in to_follow.items():
        yield from _linked(wiki, titles, collection, everything)


def event_date(year: int, line: str) -> str:
    """The last day that a year page's line mentions, or the whole year if it names no day."""
    if (later := latest_year(line) or 0) > year:
        return str(later)
    mentions = [
        (_MONTHS.index(month) + 1, int(until or day or 32))
        for month, day, until in _DAY.findall(line)
    ]
    if not mentions or not _DAY.match(line):
        return str(year)
    month, day = max(mentions)
    known = 0 < day <= calendar.monthrange(year, month)[1]
    return f"{year}-{month:02}-{day:02}" if known else f"{year}-{month:02}"


def year_pages(wiki: Wikipedia, years: Iterable[int], country: str = "US") -> Iterator[Document]:
    for year in years:
        if page := wiki.today(f"{year} in {country_in_a_sentence(country)}"):
            events = (text for section, text in _paragraphs(page) if section == "events")
            for number, line in enumerate(events):
                if len(line.split()) > 4:
                    event = _document(page, "history", number, line, event_date(year, line))
                    yield event.model_copy(update={"kind": "news", "country": country})


def history(wiki: Wikipedia, *, everything: bool) -> Iterator[Document]:
    yield from year_pages(wiki, range(_FIRST_YEAR, datetime.date.today().year + 1))
    eras = [title for title in wiki.links("History of the United States") if _ERA.match(title)]
    for page in filter(None, map(wiki.today, eras)):
        yield from _documents(page, "history")
    yield from _linked(wiki, eras, "history", everything)


def definitions(wiki: Wikipedia) -> Iterator[Document]:
    if page := wiki.today("Fallacy"):
        yield from _documents(page, "definitions")
    for page in wiki.introductions(filter(_ON_FALLACIES.search, wiki.links("Fallacy"))):
        yield from _documents(page, "definitions", "introduction-")
