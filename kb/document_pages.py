"""The text and the date of one file of text, Markdown, HTML or PDF."""

import datetime
import re
from pathlib import Path
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.html_text import lines_of, parse_page
from debatewatch.core.text_files import decode

PAGE_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".pdf")
_NAMES = ("title", "date", "source", "url", "license", "hindsight", "kind", "country")
_FIELD = re.compile(rf"^({'|'.join(_NAMES)}) *: *[\"']?(.+?)[\"']?\s*$", re.I | re.M)
_DAY_IN_NAME = re.compile(r"(?<!\d)(1[7-9]|20)\d\d-(0[1-9]|1[0-2])-[0-3]\d(?!\d)")
# A year inside a name, as in budget-2016.pdf, is more often its subject than its date.
_PERIOD_OPENING_NAME = re.compile(r"((?:19|20)\d\d)(-(0[1-9]|1[0-2]))?(?![\d-]?\d)(?![a-zA-Z])")
_PUBLISHED = (
    'meta[property="article:published_time" i], meta[name="date" i], meta[name="dc.date" i]'
)


def _date_in_name(name: str) -> str | None:
    """Forms and bills open their names with numbers too, so a year must be a likely one."""
    if day := _DAY_IN_NAME.search(name):
        return day[0]
    period = _PERIOD_OPENING_NAME.match(name)
    return period[0] if period and int(period[1]) <= datetime.date.today().year else None


def _from_pdf(path: Path) -> dict[str, Any]:
    import pypdf

    try:
        return {"text": "\n".join(page.extract_text() for page in pypdf.PdfReader(path).pages)}
    except pypdf.errors.PyPdfError as error:
        raise DebatewatchError(f"it is not a readable PDF ({error}).") from None


def _from_html(text: str) -> dict[str, Any]:
    from bs4 import BeautifulSoup

    whole = BeautifulSoup(text, "lxml")
    published = whole.select_one(_PUBLISHED)
    return {
        "title": whole.title.get_text() if whole.title else None,
        "date": published.get("content") if published else None,
        "text": "\n".join(lines_of(parse_page(text))),
    }


def _from_text(text: str) -> dict[str, Any]:
    handler, text = YAMLHandler(), text.lstrip()
    if handler.detect(text) and len(handler.FM_BOUNDARY.findall(text)) > 1:
        front, body = handler.split(text)
        try:
            # This loader leaves values as they were written: Norway's NO is not false.
            matter = handler.load(front, Loader=yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise DebatewatchError(
                f"its front matter is not YAML ({getattr(error, 'problem', 'too deep')}). "
                "Put quotes around a value that holds a colon."
            ) from None
        if isinstance(matter, dict):
            named = {name.lower(): value for name, value in matter.items()}
            return {name: named[name] for name in _NAMES if name in named} | {"text": body}
    header = "\n".join(text.split("\n", 5)[:5])
    return {name.lower(): value for name, value in _FIELD.findall(header)} | {"text": text}


def page_fields(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".pdf":
        found = _from_pdf(path)
    else:
        text = decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        found = _from_html(text) if path.suffix.lower() in (".html", ".htm") else _from_text(text)
    if not found["text"].strip():
        raise DebatewatchError("it holds no text. A scanned PDF needs OCR first.")
    defaults = {"title": path.stem, "source": path.name, "date": _date_in_name(path.stem)}
    return defaults | {name: value for name, value in found.items() if value}
