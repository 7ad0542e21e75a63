"""The few calls of Wikipedia's API that the collectors use."""

import datetime
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import more_itertools
import mwparserfromhell
import tenacity

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.collectors.web import Web

# TextExtracts gives at most 20 introductions a reply.
_INTRODUCTIONS_PER_REQUEST = 20


class Page(NamedTuple):
    """`text` is plain, with headings as `== Heading ==`."""

    title: str
    text: str
    revision: int | None = None
    written: str | None = None


class _BusyError(DebatewatchError):
    pass


def _plain(wikitext: str) -> str:
    code = mwparserfromhell.parse(wikitext)
    # strip_code would keep footnotes, captions and tables as if they were prose, and drop headings.
    for node in code.filter(recursive=False):
        is_tag = isinstance(node, mwparserfromhell.nodes.Tag) and node.tag in ("ref", "table")
        if is_tag or (isinstance(node, mwparserfromhell.nodes.Wikilink) and ":" in node.title):
            code.remove(node, recursive=False)
        elif isinstance(node, mwparserfromhell.nodes.Heading):
            code.replace(node, mwparserfromhell.nodes.Text(str(node)), recursive=False)
    return str(code.strip_code())


class Wikipedia:
    def __init__(self, web: Web) -> None:
        self._web = web

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(_BusyError),
        wait=tenacity.wait_exponential(max=30),
        stop=tenacity.stop_after_attempt(7),
        reraise=True,
    )
    def _call(self, parameters: dict[str, Any], *, changing: bool = False) -> dict[str, Any]:
        common = {"action": "query", "format": "json", "redirects": "", "maxlag": 5}
        reply: dict[str, Any] = self._web.json("", common | parameters, changing=changing) or {}
        if (error := reply.get("error")) and error.get("code") != "missingtitle":
            kind = (
                _BusyError if error.get("code") in ("maxlag", "ratelimited") else DebatewatchError
            )
            raise kind(f"Wikipedia answered {error.get('code')}: {error.get('info')}")
        return reply

    def _pages(
        self, parameters: dict[str, Any], *, follow: bool = True
    ) -> Iterator[dict[str, Any]]:
        """Pages that exist and are about one thing."""
        onward: dict[str, Any] | None = {}
        while onward is not None:
            reply = self._call(parameters | onward)
            for page in reply.get("query", {}).get("pages", {}).values():
                if not {"missing", "invalid", "disambiguation"} & {
                    *page,
                    *page.get("pageprops", {}),
                }:
                    yield page
            onward = reply.get("continue") if follow else None

    def _extracts(self, titles: Iterable[str], **options: str) -> Iterator[Page]:
        parameters = {"prop": "extracts|pageprops", "ppprop": "disambiguation", "explaintext": ""}
        # A bar would split a title in two, and no title has one.
        parameters["titles"] = "|".join(title.replace("|", " ") for title in titles)
        for page in self._pages(parameters | options):
            if page.get("extract"):
                yield Page(page["title"], page["extract"])

    def today(self, title: str) -> Page | None:
        return next(self._extracts([title], exsectionformat="wiki"), None)

    def introductions(self, titles: Iterable[str]) -> Iterator[Page]:
        for batch in more_itertools.chunked(titles, _INTRODUCTIONS_PER_REQUEST):
            yield from self._extracts(batch, exintro="", exlimit="max")

    def before(self, title: str, day: datetime.date) -> Page | None:
        """The article as it stood at the end of the day before."""
        parameters = {
            "prop": "revisions",
            "titles": title,
            "rvstart": f"{day - datetime.timedelta(days=1)}T23:59:59Z",
            "rvdir": "older",
            "rvlimit": 1,
            "rvprop": "ids|timestamp|content",
            "rvslots": "main",
        }
        # Continuing would walk back through the whole history.
        for page in self._pages(parameters, follow=False):
            for revision in page.get("revisions", []):
                text = _plain(revision.get("slots", {}).get("main", {}).get("*", ""))
                return Page(page["title"], text, revision["revid"], revision["timestamp"][:10])
        return None

    def rendered(self, title: str, *, changing: bool) -> str:
        """A page's HTML, with the pages that it includes. It is empty if there is no such page."""
        parameters = {"action": "parse", "page": title, "prop": "text"}
        reply = self._call(parameters, changing=changing)
        return str(reply["parse"]["text"]["*"]) if "error" not in reply else ""

    def links(self, title: str) -> Iterator[str]:
        parameters = {"prop": "links", "titles": title, "plnamespace": 0, "pllimit": "max"}
        for page in self._pages(parameters):
            yield from (link["title"] for link in page.get("links", []))
