"""Reads documents from JSON Lines files, and from folders of text, Markdown, HTML and PDF."""

import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.html_text import lines_of, parse_page
from debatewatch.core.text_files import decode
from debatewatch.kb.documents import Document

MAX_FILE_BYTES = 100_000_000
_RECORD_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
_PAGE_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".pdf")
_FIELD = re.compile(
    r"^(title|date|source|url|license|hindsight) *: *[\"']?(.+?)[\"']?\s*$", re.I | re.M
)
_FRONT_MATTER = re.compile(r"\A\s*---\s*\n(.*?)\n---\s*\n", re.DOTALL)
_DAY_IN_NAME = re.compile(r"(?<!\d)[12]\d{3}-\d\d-\d\d(?!\d)")
# A year inside a name, as in budget-2016.pdf, is more often its subject than its date.
_PERIOD_OPENING_NAME = re.compile(r"[12]\d{3}(-(0[1-9]|1[0-2]))?(?![\d-]?\d)")
_PUBLISHED = (
    'meta[property="article:published_time" i], meta[name="date" i], meta[name="dc.date" i]'
)
_BLOCK_BYTES = 1 << 22


def _document(place: str, collection: str, fields: dict[str, Any]) -> Document:
    given = {name.strip().lower(): value for name, value in fields.items() if value is not None}
    if "id" not in given:
        given["id"] = hashlib.sha256(ascii(sorted(given.items())).encode()).hexdigest()[:16]
    try:
        return Document.model_validate(given | {"collection": collection})
    except ValidationError as error:
        raise DebatewatchError(f"{place}: {describe(error)}") from None


def _lines(path: Path) -> Iterator[str]:
    """A large file is decoded a block of lines at a time, so that memory stays flat."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            block += file.readline(MAX_FILE_BYTES)
            if len(block) >= MAX_FILE_BYTES:
                raise DebatewatchError(f"a line is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
            yield from io.StringIO(decode(block), newline=None)


def _read_records(path: Path) -> Iterator[Document]:
    collection = re.sub(r"\.(jsonl|ndjson|json)(\.gz)?$", "", path.name.lower())
    for number, line in enumerate(_lines(path), start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise DebatewatchError(f"line {number} is not a JSON object. Write one on each line.")
        yield _document(f"line {number}", collection, fields)


def _page_fields(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise DebatewatchError(f"it is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
    if path.suffix.lower() == ".pdf":
        import pypdf

        try:
            return {"text": "\n".join(page.extract_text() for page in pypdf.PdfReader(path).pages)}
        except pypdf.errors.PyPdfError as error:
            raise DebatewatchError(f"it is not a readable PDF ({error}).") from None
    text = decode(path.read_bytes()).replace("\r\n", "\n")
    if path.suffix.lower() in (".html", ".htm"):
        from bs4 import BeautifulSoup

        whole = BeautifulSoup(text, "lxml")
        published = whole.select_one(_PUBLISHED)
        return {
            "title": whole.title.get_text() if whole.title else None,
            "date": published.get("content") if published else None,
            "text": "\n".join(lines_of(parse_page(text))),
        }
    front = _FRONT_MATTER.match(text)
    header = front[1] if front else "\n".join(text.lstrip().split("\n", 5)[:5])
    fields = {name.lower(): value for name, value in _FIELD.findall(header)}
    return fields | {"text": text[front.end() :] if front else text}


def _read_page(path: Path, root: Path) -> Iterator[Document]:
    named = _DAY_IN_NAME.search(path.stem) or _PERIOD_OPENING_NAME.match(path.stem)
    defaults = {"title": path.stem, "source": path.name, "date": named[0] if named else None}
    found = {name: value for name, value in _page_fields(path).items() if value}
    if not found.get("text", "").strip():
        raise DebatewatchError("it holds no text. A scanned PDF needs OCR first.")
    fields = defaults | found | {"id": path.relative_to(root).as_posix()}
    place = (
        "add a `date:` line at its top, or start its name with the date"
        if not fields["date"]
        else "its fields"
    )
    yield _document(place, root.resolve().name.lower(), fields)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise DebatewatchError(f"{path} does not exist. Check the path.")
    suffixes = _RECORD_SUFFIXES + _PAGE_SUFFIXES
    if path.is_file():
        files = [path] if path.name.lower().endswith((*suffixes, ".json")) else []
    else:
        files = sorted(
            file
            for file in path.rglob("*")
            if file.name.lower().endswith(suffixes)
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
    if not files:
        raise DebatewatchError(f"{path} holds no documents. Give {', '.join(suffixes)} files.")
    return files


def read_documents(paths: Iterable[Path]) -> Iterator[Document]:
    """A JSON Lines file's name is its collection; loose files take their folder's name."""
    for path in paths:
        for file in _files(path):
            try:
                if file.name.lower().endswith(_PAGE_SUFFIXES):
                    yield from _read_page(file, path if path.is_dir() else path.parent)
                else:
                    yield from _read_records(file)
            except (DebatewatchError, OSError, EOFError, zlib.error) as error:
                raise DebatewatchError(f"Cannot read {file}: {error}") from None
