"""Published fact checks: Data Commons' ClaimReview feeds, and Google's Fact Check Tools API."""

import hashlib
import logging
from collections.abc import Iterable, Iterator

import ijson
from pydantic import ValidationError

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.collectors.web import NotFoundError, Web
from debatewatch.kb.document_countries import country_name, names_country, publishers_in
from debatewatch.kb.document_reviews import Fields, reviews_in
from debatewatch.kb.documents import Document

log = logging.getLogger(__name__)

# The feed has been published under both names. A check that is in both is kept once.
_FEEDS = ("/factcheck/latest/data.json", "/claimreview/latest/data.json")
_PAGE_SIZE, _MOST_PAGES = 100, 300
# Before the first fact-checking site. Such dates are placeholders, and would show a check early.
_EARLIEST = "1994"


def _documents(reviews: Iterable[Fields], country: str) -> Iterator[Document]:
    """The checks that were published in the country, or that name it."""
    unusable = 0
    for fields in reviews:
        name = hashlib.sha256(ascii([fields["url"], fields["text"]]).encode()).hexdigest()[:16]
        try:
            check = Document(collection="fact-checks", id=name, **fields)
        except ValidationError:
            check = None
        if check is None or not check.rating or str(check.date) < _EARLIEST:
            unusable += 1
        elif check.country == country or names_country(f"{check.title} {check.text}", country):
            yield check.model_copy(update={"country": country})
    if unusable:
        log.info("Left out %d fact checks with no claim, rating or day of publication.", unusable)


def _feed_reviews(web: Web) -> Iterator[Fields]:
    failures = []
    for path in _FEEDS:
        try:
            with web.stream(path) as feed:
                for element in ijson.items(feed, "dataFeedElement.item"):
                    yield from reviews_in(element)
        except ijson.JSONError:
            failures.append(f"{path} is cut short, or is not JSON.")
        except NotFoundError:
            continue
        except DebatewatchError as error:
            failures.append(str(error))
    if failures:
        raise DebatewatchError(" ".join(failures))


def from_feed(web: Web, country: str) -> Iterator[Document]:
    return _documents(_feed_reviews(web), country)


def _searched_reviews(web: Web, country: str) -> Iterator[Fields]:
    searches = [{"reviewPublisherSiteFilter": site} for site in publishers_in(country)]
    for search in (*searches, {"query": country_name(country)}):
        parameters = search | {"languageCode": "en", "pageSize": str(_PAGE_SIZE)}
        for _ in range(_MOST_PAGES):
            reply = web.json("/claims:search", parameters, changing=True) or {}
            yield from reviews_in(reply)
            if (token := reply.get("nextPageToken")) in (None, "", parameters.get("pageToken")):
                break
            parameters["pageToken"] = token


def from_search(web: Web, country: str) -> Iterator[Document]:
    return _documents(_searched_reviews(web, country), country)
