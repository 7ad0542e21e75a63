"""The Universal Declaration of Human Rights, an article to a document."""

import re
from collections.abc import Iterator

from debatewatch.core.html_text import lines_of, parse_page
from debatewatch.kb.collectors.web import Web
from debatewatch.kb.documents import Document

URL = "https://www.un.org/en/about-us/universal-declaration-of-human-rights"
_LAST_ARTICLE = "30"


def declaration(web: Web) -> Iterator[Document]:
    page = "\n".join(lines_of(parse_page(web.page(""))))
    _, *articles = re.split(r"^Article (\d\d?)\.?\n", page, flags=re.MULTILINE)
    for number, text in zip(articles[::2], articles[1::2], strict=True):
        yield Document(
            collection="legislation",
            id=f"udhr/{number}",
            title=f"Universal Declaration of Human Rights, Article {number}",
            # The last article is one paragraph, and the rest of the page follows it.
            text=text.partition("\n")[0] if number == _LAST_ARTICLE else text,
            source="United Nations",
            url=URL,
            date="1948-12-10",
            license="Free of copyright",
        )
