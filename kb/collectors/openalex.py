"""Abstracts of research on fallacies and political rhetoric, from OpenAlex."""

import re
from collections.abc import Iterator
from typing import Any

from debatewatch.kb.collectors.web import Web
from debatewatch.kb.documents import Document

_SEARCHES = ("fallacy political debate", "informal fallacies argumentation", "political rhetoric")
_RELEVANT = re.compile(r"fallac|argumentation|rhetoric|political discourse", re.IGNORECASE)
_PAGES_WITH_A_KEY = 5


def _works(web: Web, search: str) -> Iterator[dict[str, Any]]:
    cursor = "*"
    # Without a key the allowance is a few searches a day.
    for _ in range(_PAGES_WITH_A_KEY if web.has_key else 1):
        parameters = {
            "search": search,
            "filter": "type:article,from_publication_date:2015-01-01",
            "select": "id,doi,title,publication_date,abstract_inverted_index",
            "per_page": 100,
            "cursor": cursor,
        }
        reply = web.json("/works", parameters) or {}
        yield from reply.get("results") or []
        if not (cursor := reply.get("meta", {}).get("next_cursor")):
            return


def abstract_of(work: dict[str, Any]) -> str:
    places = (work.get("abstract_inverted_index") or {}).items()
    return " ".join(word for _, word in sorted((at, word) for word, ats in places for at in ats))


def articles(web: Web) -> Iterator[Document]:
    for work in (work for search in _SEARCHES for work in _works(web, search)):
        abstract, title = abstract_of(work), work.get("title") or ""
        if abstract and work.get("publication_date") and _RELEVANT.search(f"{title} {abstract}"):
            yield Document(
                collection="definitions",
                id=f"openalex/{work['id'].rpartition('/')[2]}",
                title=title,
                text=abstract,
                source="OpenAlex",
                url=work.get("doi") or work["id"],
                date=work["publication_date"],
                license="CC0",
            )
