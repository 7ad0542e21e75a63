"""Recognises a file's shape from its content, and reads it as speech or as a table."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import filetype

from debatewatch.core.recordings.kinds import is_recording
from debatewatch.core.records import Fragment
from debatewatch.core.tables import Layout, Table, delimited, sheets
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts import documents
from debatewatch.core.transcripts.captions import caption_lines, holds_cues, parse_cues
from debatewatch.core.transcripts.findings import Findings, ReadingError
from debatewatch.core.transcripts.json_records import holds_json, messages_in, read_json, records_in
from debatewatch.core.transcripts.labels import read_broken_lines
from debatewatch.core.transcripts.pages import page_lines
from debatewatch.core.transcripts.prose import Prose, numbered
from debatewatch.core.transcripts.rows import Columns, Row, layout_of, table_rows
from debatewatch.core.transcripts.subtitles import subtitle_cues

MAX_FILE_BYTES = 50_000_000
_HEAD_LINES = 400
_HTML = re.compile(
    r"\s*<(!|\?xml|(html|head|body|main|div|p|h[1-6]|article|section|meta|span|b|strong|table)\b)",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"\r{1,2}\n|\r")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\xad\u202a-\u202e\x1a]")
# An apostrophe that an earlier program lost in saving.
_LOST_APOSTROPHE = re.compile(
    r"(?<=\w)�(?=(?:[stdm]|re|ve|ll)\b)|(?<=s)�(?=\s[a-z])|(?<=\bO)�(?=[A-Z])"
)

Kind = Literal["text", "sheets", "docx", "pdf"]


@dataclass(frozen=True)
class Content:
    """A table has `rows`, and any other shape `fragments`."""

    fragments: Sequence[Fragment] = ()
    rows: Sequence[Row] = ()
    moderators: Sequence[str] = ()
    from_service: bool = False


def _archive_kind(data: bytes) -> Kind:
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except zipfile.BadZipFile:
        raise ReadingError("it is cut short or damaged. Save it again.") from None
    if sum(member.file_size for member in members) > 4 * MAX_FILE_BYTES:
        raise ReadingError(f"it unpacks to over {4 * MAX_FILE_BYTES // 10**6} MB. Split it.")
    return "docx" if any(member.filename.startswith("word/") for member in members) else "sheets"


def _kind(data: bytes) -> Kind:
    if len(data) > MAX_FILE_BYTES:
        raise ReadingError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    if data.startswith(b"%PDF-"):
        return "pdf"
    kind = filetype.guess(data)
    if kind is None or (data[:200].isascii() and b"\0" not in data[:200]):
        return "text"
    if kind.extension in ("docx", "xlsx", "ods", "zip"):
        return _archive_kind(data)
    if kind.extension == "xls":
        return "sheets"
    raise ReadingError(f"it is a {kind.extension} file. Save the transcript as text or docx.")


def _cleaned(text: str) -> str:
    if text.isascii():
        return text.removesuffix("\x1a")
    return _LOST_APOSTROPHE.sub("’", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))


def _text(data: bytes, kind: Kind, findings: Findings) -> str:
    if kind == "docx":
        text = "\n".join(documents.word_lines(data))
    elif kind == "pdf":
        text = "\n".join(documents.pdf_lines(data, findings))
    elif (text := decode(data)).startswith("{\\rtf"):
        text = "\n".join(documents.rtf_lines(text))
    return _LINE_END.sub("\n", _cleaned(text))


def _lines(text: str, findings: Findings) -> list[str]:
    if _HTML.match(text):
        return [_cleaned(line) for line in page_lines(text, findings)]
    pages = [re.split("[\n\x0b\x85\u2028\u2029]", page) for page in text.split("\f")]
    return list(documents.without_running_heads(pages, findings)) if pages[1:] else pages[0]


def _sheet_rows(tables: dict[str, Table], layout: Layout) -> list[Row]:
    """Every sheet that has a header. Each counts as a debate of its own."""
    headed = {name: table for name, table in tables.items() if layout.header(table)[1]}
    return [
        replace(
            row, text=_cleaned(row.text), debate=row.debate or (name if len(headed) > 1 else "")
        )
        for name, table in (headed or tables).items()
        for row in table_rows(table, layout)
    ]


def _is_named_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def read_content(
    name: str,
    data: bytes,
    columns: Columns,
    told: Sequence[str],
    findings: Findings,
) -> Content:
    """`told` are labels that the user has named."""
    kind, layout = _kind(data), layout_of(columns)
    if kind == "sheets":
        return Content(rows=_sheet_rows(sheets(data), layout))
    text = _text(data, kind, findings)
    if not text.strip():
        raise ReadingError("it is empty.")
    if (cues := subtitle_cues(text)) is None:
        lines = _lines(text, findings)
        head = lines[:_HEAD_LINES]
        if holds_json(head) or (name.endswith((".json", ".jsonl")) and text.lstrip()[0] in "[{"):
            rows, fragments = read_json(text, columns, findings)
            return Content(fragments, from_service=True) if fragments else Content(rows=rows)
        if not holds_cues(head):
            is_table = bool(columns) or _is_named_table(name)
            separator = layout.separator(head, least_columns=1 if is_table else 2)
            if separator or is_table:
                table = delimited(text, separator or _likely_separator(head))
                return Content(rows=list(table_rows(table, layout)))
            prose = Prose(list(numbered(lines)), told, findings)
            return Content(list(prose.fragments()), moderators=prose.moderators)
        cues = list(parse_cues(lines))
    return Content(list(read_broken_lines(caption_lines(cues), told, findings, whole=True)))


def _likely_separator(head: Sequence[str]) -> str:
    """For a table whose header is not known."""
    return max(",;\t|", key=lambda each: sum(each in line for line in head[:30]))


def table_columns(name: str, data: bytes) -> list[str]:
    """The names in a table's header, known or not. Any other file has none."""
    if is_recording(name, data):
        return []
    kind, layout = _kind(data), layout_of({})
    if kind == "sheets":
        tables = list(sheets(data).values())
    else:
        text = _text(data, kind, Findings())
        head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
        if holds_json(head):
            records = (
                each for _, value in messages_in(text, Findings()) for each in records_in(value)
            )
            record = next(records, None)
            return list(record) if isinstance(record, dict) else []
        separator = layout.separator(head, least_columns=2)
        if not separator and not _is_named_table(name):
            return []
        tables = [delimited(text, separator or _likely_separator(head))]
    names = (str(cell).strip() for table in tables for cell in layout.likely_header(table))
    return list(dict.fromkeys(filter(None, names)))
