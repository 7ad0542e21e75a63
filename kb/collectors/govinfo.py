"""Bills, laws and the Government Manual from GovInfo."""

import itertools
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from typing import Any

from debatewatch.core.html_text import lines_of, parse_page
from debatewatch.kb.collectors.seeds import Topic
from debatewatch.kb.collectors.web import NotFoundError, Web
from debatewatch.kb.documents import MAX_TEXT_CHARACTERS, Document

_RESULTS_PER_TOPIC = 15
_YEARS = 5
_MANUAL_PAGE, _MANUAL_RESULTS = 100, 300
_PAGE_MARKER = re.compile(r"\[\[Page [^\]]*\]\]|[-_]{5,}")


def _search(web: Web, query: str, page_size: int, sort: str) -> Iterator[dict[str, Any]]:
    mark, seen = "*", set()
    while mark and mark not in seen:
        seen.add(mark)
        order = [{"field": sort, "sortOrder": "DESC"}]
        body = {"query": query, "pageSize": page_size, "offsetMark": mark, "sorts": order}
        reply = web.json("/search", body=body | {"historical": True}) or {}
        yield from reply.get("results") or []
        mark = reply.get("offsetMark", "") if reply.get("results") else ""


def _documents(web: Web, results: Iterable[dict[str, Any]]) -> Iterator[Document]:
    for result in (result for result in results if result.get("dateIssued")):
        ids = [
            urllib.parse.quote(result[name], "")
            for name in ("packageId", "granuleId")
            if result.get(name)
        ]
        text = ""
        if result.get("download", {}).get("txtLink"):
            # The link is not followed: it may name another host, which must not get the key.
            try:
                page = web.page(f"/packages/{'/granules/'.join(ids)}/htm").replace(b"\0", b"")
            except NotFoundError:
                page = b""
            text = " ".join(_PAGE_MARKER.sub("", " ".join(lines_of(parse_page(page)))).split())
        title = result.get("title") or ids[-1]
        is_bill = result.get("collectionCode") == "BILLS"
        yield Document(
            collection="legislation",
            id=f"govinfo/{'/'.join(ids)}",
            title=title[:1000],
            text=text[:MAX_TEXT_CHARACTERS] or title,
            source="GovInfo (a bill, which may never have become law)" if is_bill else "GovInfo",
            url=f"https://www.govinfo.gov/app/details/{'/'.join(ids)}",
            date=result["dateIssued"],
            country="US",
            license="Public domain",
        )


def legislation(web: Web, topics: Iterable[Topic]) -> Iterator[Document]:
    """The best results for each topic, from the five years up to its debate."""
    for topic in topics:
        # Only lower-case words, so that a topic cannot act as a search operator.
        words = [w for w in re.findall(r"\w+", topic.name.lower()) if w not in ("and", "or", "not")]
        period = f"{topic.debate.year - _YEARS + 1}-01-01,{topic.debate}"
        scope = f"collection:(BILLS OR PLAW OR STATUTE) AND publishdate:range({period})"
        query = " AND ".join([scope, *words])
        if words:
            results = _search(web, query, _RESULTS_PER_TOPIC, "score")
            yield from _documents(web, itertools.islice(results, _RESULTS_PER_TOPIC))


def government_manual(web: Web) -> Iterator[Document]:
    """The entries of the newest edition, or editions."""
    results = _search(web, "collection:(GOVMAN)", _MANUAL_PAGE, "publishdate")
    yield from _documents(web, itertools.islice(results, _MANUAL_RESULTS))
