"""The news of the years before a debate, from Wikipedia's monthly Current events pages."""

import calendar
import datetime
import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag

from debatewatch.kb.collectors.mediawiki import Wikipedia
from debatewatch.kb.collectors.wikipedia import year_pages
from debatewatch.kb.document_countries import country_code, names_country, regions_of
from debatewatch.kb.documents import Document

# Earlier years have only a page for each country.
_FIRST_YEAR = 2002
_NOT_POLITICS = re.compile(r"\b(sports?|arts)\b", re.IGNORECASE)
_FEWEST_WORDS = 6
# Editors go on adding to a month for a while after it.
_SETTLED = datetime.timedelta(days=60)


def _own_text(item: Tag) -> str:
    """Without the items under it, or the links to the outlets that reported it."""
    words = "".join(
        text
        for text in item.strings
        if text.find_parent("li") is item and not text.find_parent(class_=["external", "reference"])
    )
    return " ".join(re.sub(r"\([\s,;]*\)", "", words).split()).rstrip(",;")


def _country(item: Tag, words: str, wanted: str) -> str:
    """The debate's if the item concerns it, or else the first that it links to."""
    linked = [str(link["title"]) for link in item.select("a[title]")]
    if names_country(" ".join([words, *linked]), wanted) or regions_of(wanted) & set(linked):
        return wanted
    # Short titles, such as CAR, are not countries' codes.
    return next((code for title in linked if len(title) > 3 and (code := country_code(title))), "")


def _news_of_day(content: Tag, day: datetime.date, country: str) -> Iterator[Document]:
    month, section = calendar.month_name[day.month], ""
    for number, node in enumerate(content.select("li, dt, p, [role=heading]")):
        if node.name != "li":
            section = node.get_text()
        # An item with others under it names their story.
        elif not node.li and not _NOT_POLITICS.search(section):
            story = _own_text(above) if (above := node.find_parent("li")) else ""
            if len((text := _own_text(node)).split()) >= _FEWEST_WORDS:
                page = f"Portal:Current_events/{day.year}_{month}_{day.day}"
                yield Document(
                    collection="news",
                    id=f"{day}/{number}",
                    title=f"{month} {day.day}, {day.year}: {story}".rstrip(": "),
                    text=text,
                    source="Wikipedia, Current events",
                    url=f"https://en.wikipedia.org/wiki/{page}",
                    date=str(day),
                    license="CC BY-SA",
                    hindsight=True,
                    kind="news",
                    country=_country(node, f"{story} {text}", country),
                )


def news_of_month(page: str, country: str) -> Iterator[Document]:
    for box in BeautifulSoup(page, "lxml").select(".vevent"):
        if (day := box.select_one(".bday")) and (content := box.select_one(".description")):
            yield from _news_of_day(content, datetime.date.fromisoformat(day.get_text()), country)


def news(
    wiki: Wikipedia, first: datetime.date, last: datetime.date, country: str
) -> Iterator[Document]:
    """The newest first, so that a run which fails has what matters most."""
    today = datetime.date.today()
    last = min(last, today)
    for year in range(last.year, max(first.year, _FIRST_YEAR) - 1, -1):
        for month in range(12, 0, -1):
            if first.replace(day=1) <= (start := datetime.date(year, month, 1)) <= last:
                title = f"Portal:Current events/{calendar.month_name[month]} {year}"
                page = wiki.rendered(title, changing=today - start < _SETTLED)
                yield from news_of_month(page, country)
    yield from year_pages(wiki, range(first.year, min(last.year + 1, _FIRST_YEAR)), country)
