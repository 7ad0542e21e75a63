"""Fact checks as they are published: schema.org's ClaimReview, and the Fact Check Tools API's."""

import html
import urllib.parse
from collections.abc import Iterator
from typing import Any

import more_itertools

Fields = dict[str, Any]
_HOLDERS = ("dataFeedElement", "item", "@graph", "claims")


def _first(value: Any) -> Any:
    """JSON-LD allows a list wherever it allows one thing."""
    return next(iter(value), None) if isinstance(value, list) else value


def _text(thing: Any, *path: str) -> str:
    """What lies at the path. A bare string stands for a thing's name."""
    for name in path:
        thing = _first(thing)
        if not isinstance(thing, dict):
            return _text(thing) if name == "name" else ""
        thing = thing.get(name)
    thing = _first(thing)
    return " ".join(html.unescape(thing).split()) if isinstance(thing, str) else ""


def _link(review: Fields) -> str:
    """Not unescaped: `&copy=1` is a parameter."""
    url = _first(review.get("url"))
    return url.strip() if isinstance(url, str) else ""


def _site(url: str) -> str:
    try:
        return (urllib.parse.urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _from_claim_review(review: Fields, listed: str) -> Fields:
    # itemReviewed has a date too, that of the claim, which is before anyone had checked it.
    published = _text(review, "datePublished") or listed
    author = _first(review.get("author"))
    # An author who is a person is a reporter.
    organisation = "" if _text(author, "@type") == "Person" else _text(author, "name")
    return {
        "text": _text(review, "claimReviewed"),
        "title": _text(review, "headline") or _text(review, "name"),
        "claimant": _text(review, "itemReviewed", "author", "name"),
        "rating": _text(review, "reviewRating", "alternateName")
        or _text(review, "reviewRating", "name"),
        "publisher": _text(review, "publisher", "name") or organisation or _site(_link(review)),
        "url": _link(review),
        "date": published,
        "hindsight": _text(review, "dateModified")[:10] > published[:10],
    }


def _from_search_result(claim: Fields, review: Fields) -> Fields:
    return {
        "text": _text(claim, "text"),
        "title": _text(review, "title"),
        "claimant": _text(claim, "claimant"),
        "rating": _text(review, "textualRating"),
        "publisher": _text(review, "publisher", "name") or _site(_link(review)),
        "url": _link(review),
        "date": _text(review, "reviewDate"),
    }


def reviews_in(data: Any, listed: str = "") -> Iterator[Fields]:
    """The fields of each fact check in parsed JSON. `listed` is when a feed took it in."""
    for thing in more_itertools.collapse(data, base_type=dict):
        if not isinstance(thing, dict):
            continue
        if "claimReviewed" in thing:
            yield _from_claim_review(thing, listed) | {"kind": "fact_check"}
        for review in more_itertools.always_iterable(thing.get("claimReview"), base_type=dict):
            if isinstance(review, dict):
                yield _from_search_result(thing, review) | {"kind": "fact_check"}
        for holder in _HOLDERS:
            yield from reviews_in(thing.get(holder), _text(thing, "dateCreated"))
