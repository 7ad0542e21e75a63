"""Reads documents from JSON Lines, files of fact checks, and folders of text, HTML and PDF."""

import gzip
import hashlib
import io
import json
import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.text_files import decode
from debatewatch.kb.document_pages import PAGE_SUFFIXES, page_fields
from debatewatch.kb.document_reviews import reviews_in
from debatewatch.kb.document_tables import TABLE_SUFFIXES, NoFactChecksError, table_rows
from debatewatch.kb.documents import Document

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 100_000_000
_RECORD_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
_JSON_SUFFIXES = (".json", ".jsonld")
_SUFFIXES = (*_RECORD_SUFFIXES, *PAGE_SUFFIXES, *TABLE_SUFFIXES, *_JSON_SUFFIXES)
_BLOCK_BYTES = 1 << 22
_NAMED_IN_A_WARNING = 5

# Where in its file a document is, and its fields.
Placed = tuple[str, dict[str, Any]]


def _document(place: str, fields: dict[str, Any], collection: str, origin: str) -> Document:
    given = {name.strip().lower(): value for name, value in fields.items() if value is not None}
    if "id" not in given:
        given["id"] = hashlib.sha256(ascii(sorted(given.items())).encode()).hexdigest()[:16]
    if "claim" in given and "rating" in given:
        # The claim is what was rated, whatever other text the record has.
        given |= {"text": given["claim"], "kind": "fact_check"}
    given.setdefault("url", given["link"] if isinstance(given.get("link"), str) else None)
    try:
        return Document.model_validate(given | {"collection": collection, "origin": origin})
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


def _records(path: Path) -> Iterator[Placed]:
    for number, line in enumerate(_lines(path), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise DebatewatchError(f"line {number} is not a JSON object. Write one on each line.")
        for fields in list(reviews_in(record)) or [record]:
            yield f"line {number}", fields


def _json_file(path: Path, *, named: bool) -> Iterator[Placed]:
    """Fact checks. A file that was given by name may also be an array of records, or JSON Lines."""
    try:
        whole = json.loads(decode(path.read_bytes()))
    except json.JSONDecodeError as error:
        if named and error.msg != "Extra data":
            raise DebatewatchError(f"it is not JSON ({error}). Correct it there.") from None
        whole = None
    if reviews := list(reviews_in(whole)):
        yield from ((f"fact check {at}", each) for at, each in enumerate(reviews, start=1))
    elif not named:
        raise NoFactChecksError
    elif isinstance(whole, list) and all(isinstance(each, dict) for each in whole):
        yield from ((f"record {at}", each) for at, each in enumerate(whole, start=1))
    elif isinstance(whole, dict):
        yield "its record", whole
    else:
        yield from _records(path)


def _read(file: Path, given: Path) -> Iterator[Document]:
    """A file of many documents names their collection; a single one takes its folder's name."""
    name, origin = file.name.lower(), str(file.resolve())
    collection = re.sub(r"\.\w+(\.gz)?$", "", name)
    if name.endswith(_RECORD_SUFFIXES):
        placed: Iterable[Placed] = _records(file)
    elif file.stat().st_size > MAX_FILE_BYTES:
        raise DebatewatchError(f"it is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
    elif name.endswith(TABLE_SUFFIXES):
        placed = table_rows(file)
    elif name.endswith(_JSON_SUFFIXES):
        placed = _json_file(file, named=file == given)
    else:
        root = given if given.is_dir() else given.parent
        fields = page_fields(file) | {"id": file.relative_to(root).as_posix()}
        undated = "add a `date:` line at its top, or start its name with the date"
        placed = [("its fields" if fields["date"] else undated, fields)]
        collection = root.resolve().name.lower()
    for place, fields in placed:
        yield _document(place, fields, collection, origin)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise DebatewatchError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
        and (file.is_file() or file.is_symlink())
    )


def _read_path(path: Path) -> Iterator[Document]:
    skipped, any_read = [], False
    for file in _files(path):
        count = 0
        try:
            if file.name.lower().endswith(_SUFFIXES):
                for document in _read(file, path):
                    count += 1
                    yield document
        except (DebatewatchError, OSError, EOFError, RecursionError, zlib.error) as error:
            if file == path or not isinstance(error, NoFactChecksError):
                raise DebatewatchError(f"Cannot read {file}: {error}") from None
        any_read |= bool(count)
        if not count:
            skipped.append(str(file))
    if skipped and path.is_dir():
        more = len(skipped) - _NAMED_IN_A_WARNING
        names = ", ".join(skipped[:_NAMED_IN_A_WARNING]) + (f" and {more} more" if more > 0 else "")
        log.warning("Skipped, as they are empty or of a kind that is not read: %s", names)
    elif skipped and path.name.lower().endswith(_SUFFIXES):
        log.warning("Skipped %s, which is empty.", path)
        return
    if not any_read:
        raise DebatewatchError(f"{path} holds no documents. Give {', '.join(_SUFFIXES)} files.")


def read_documents(paths: Iterable[Path]) -> Iterator[Document]:
    for path in paths:
        yield from _read_path(path)
