"""Recognises a transcript's shape from its content, and reads it."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import filetype

from debatewatch.core.dates import parse_day
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment, Sentence
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts import rows
from debatewatch.core.transcripts.captions import TIMING, read_captions
from debatewatch.core.transcripts.choice import choose_debate
from debatewatch.core.transcripts.people import settled
from debatewatch.core.transcripts.prose import listed_moderators, page_lines, read_prose
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.transcripts.speakers import Cast, Roster

MAX_FILE_BYTES = 50_000_000
HEAD_LINES = 400
_HTML = re.compile(
    r"\s*<(!|\?xml|(html|head|body|div|p|h[1-3]|article|section|meta|span|b|strong)\b)", re.I
)
_JSON = re.compile(r"\s*(\[\s*)*\{\s*[\"}]")
_DATE_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`date` and `debate` also pick one debate from a table of several."""

    date: datetime.date | None = None
    debate: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    cast: Cast = field(default_factory=Cast)


@dataclass(frozen=True)
class Transcript:
    name: str
    fragments: Sequence[Fragment]
    cast: Cast
    stated_date: str | None
    from_table: bool = False

    @property
    def default_id(self) -> str:
        """The file's name. A table may hold several debates, so its date is added."""
        stem = Path(self.name).stem
        return f"{stem}-{self.date}" if self.from_table and str(self.date) not in stem else stem

    @property
    def date(self) -> datetime.date:
        if self.stated_date is None:
            raise DebatewatchError(
                f"{self.name} does not say when the debate took place, and evidence must predate "
                "it. Give the day, as in --date 2016-09-26."
            )
        return parse_day(self.stated_date)

    def sentences(self) -> Iterator[Sentence]:
        return segment(self.fragments, Roster(self.cast))


def read_lines(
    lines: Iterable[str], head: Sequence[str], columns: rows.Columns, skip: rows.Skip | None = None
) -> Iterator[Fragment]:
    """The shapes that can be read as they arrive. `head` is the first of `lines`."""
    opening = [line.strip() for line in head if line.strip()][:10] or [""]
    if opening[0].startswith("WEBVTT") or opening == ["1"] or any(map(TIMING.match, opening)):
        return read_captions(lines, head)
    if _JSON.match(opening[0]):
        return rows.fragments_of(rows.json_line_rows(lines, columns, skip))
    return read_prose(lines, head)


def _check_kind(data: bytes) -> bool:
    """Whether the file is a spreadsheet. Other binary files are refused by name."""
    if len(data) > MAX_FILE_BYTES:
        raise DebatewatchError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    kind = filetype.guess(data)
    if kind is None or (data[:200].isascii() and b"\0" not in data[:200] and data[:1] not in b"%{"):
        return False
    if kind.mime.startswith(("audio/", "video/")):
        raise DebatewatchError("it is a recording. Use: debatewatch live --id ID --audio FILE")
    if kind.extension not in ("xlsx", "xls", "ods", "zip"):
        raise DebatewatchError(f"it is a {kind.extension} file. Save the transcript as plain text.")
    archive = io.BytesIO(data)
    members = zipfile.ZipFile(archive).infolist() if zipfile.is_zipfile(archive) else []
    if sum(member.file_size for member in members) > 4 * MAX_FILE_BYTES:
        raise DebatewatchError(f"it unpacks to over {4 * MAX_FILE_BYTES // 10**6} MB. Split it.")
    return True


def _read(name: str, data: bytes, options: ReadOptions) -> Transcript:
    columns, cast, stated = options.columns, options.cast, None
    table: Iterable[rows.Row] | None = None
    if _check_kind(data):
        table = rows.workbook_rows(data, columns)
    elif _JSON.match(text := decode(data)) or (name.endswith((".json", ".jsonl")) and text.strip()):
        table = rows.json_rows(text, columns)
    else:
        lines = page_lines(text) if _HTML.match(text) else re.split(r"\r\n|[\r\n\f]", text)
        head = lines[:HEAD_LINES]
        is_table = bool(columns) or (name.lower().endswith((".csv", ".tsv")) and bool(text.strip()))
        separator = rows.layout_of(columns).separator(head, least_columns=1 if is_table else 2)
        if separator or is_table:
            table = rows.delimited_rows(text, separator or ",", columns)
        else:
            fragments = list(read_lines(lines, head, columns))
            moderators = (*cast.moderators, *listed_moderators(head))
            cast = cast.model_copy(update={"moderators": moderators})
    if table is not None:
        chosen, stated = choose_debate(table, date=options.date, name=options.debate)
        fragments = list(rows.fragments_of(chosen))
    if next(segment(fragments), None) is None:
        raise DebatewatchError("it holds no speech." if data.strip() else "it is empty.")
    from_table = stated is not None
    in_name = _DATE_IN_NAME.search(Path(name).name)
    stated = str(options.date) if options.date else stated or (in_name[0] if in_name else None)
    return Transcript(name, fragments, settled(fragments, cast), stated, from_table)


def read_transcript(name: str, data: bytes, options: ReadOptions) -> Transcript:
    try:
        return _read(name, data, options)
    except DebatewatchError as error:
        raise DebatewatchError(f"Cannot read {name}: {error}") from None


def read_file(path: Path, options: ReadOptions) -> Transcript:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise DebatewatchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return read_transcript(str(path), data, options)
