"""The visible text of a web page, a block to a line."""

import itertools
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag

_FURNITURE = "head script style noscript template nav footer aside select button svg".split()
_BLOCKS = "p div br li tr h1 h2 h3 h4 h5 h6 blockquote pre section article hr dt dd".split()
_BREAK = "\u2029"


def parse_page(html: str | bytes) -> BeautifulSoup:
    """The page without its scripts and menus, with its blocks marked for `lines_of`."""
    page = BeautifulSoup(html, "lxml")
    for element in page.find_all(_FURNITURE):
        element.decompose()
    for element in page.find_all("pre"):
        element.string = element.get_text().replace("\n", _BREAK)
    for element in page.find_all(_BLOCKS):
        element.insert(0, _BREAK)
        element.append(_BREAK)
    for element in page.find_all(["td", "th"]):
        element.append(" ")
    return page


def lines_of(element: Tag) -> list[str]:
    return [line for line, _ in blocks_of(element)]


def blocks_of(element: Tag) -> Iterator[tuple[str, Tag]]:
    """Each line, with the element in which it starts."""
    parts: list[str] = []
    opening: Tag | None = None
    for string in itertools.chain(element.strings, [_BREAK]):
        for index, part in enumerate(string.split(_BREAK)):
            if index:
                if opening is not None:
                    yield " ".join("".join(parts).split()), opening
                parts, opening = [], None
            parts.append(part)
            if opening is None and part.strip():
                opening = getattr(string, "parent", element)
