"""Reads a file into the debates that it holds."""

import collections
import copy
import datetime
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.recordings.kinds import is_recording
from debatewatch.core.records import Fragment, Role
from debatewatch.core.transcripts.choice import Debate, chosen, debates_in
from debatewatch.core.transcripts.findings import Findings, ReadingError
from debatewatch.core.transcripts.habits import Habits
from debatewatch.core.transcripts.labels import LabelReader, Line
from debatewatch.core.transcripts.language import check_english
from debatewatch.core.transcripts.people import check_named, settled
from debatewatch.core.transcripts.roles import role_in_label
from debatewatch.core.transcripts.rows import Row, timed_fragments
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.transcripts.shapes import MAX_FILE_BYTES, Content, read_content, table_columns
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.core.transcripts.transcript import Transcript

__all__ = [
    "ENDINGS",
    "MAX_FILE_BYTES",
    "ReadOptions",
    "Transcript",
    "file_bytes",
    "read_debates",
    "read_transcript",
    "table_columns",
]

ENDINGS = tuple(
    """.txt .md .html .htm .docx .pdf .rtf .srt .vtt .sbv .ass .ssa .smi .ttml .dfxp .xml .srv3 .csv
    .tsv .xlsx .xls .ods .json .jsonl .ndjson .json3""".split()
)
_DATE_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`date` and `debate` also pick one debate from a table of several.

    Options that serve a file `among_others` may name people that it lacks.
    """

    date: datetime.date | None = None
    debate: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    cast: Cast = field(default_factory=Cast)
    among_others: bool = False


def _with_labels(
    pieces: Iterable[tuple[int, Fragment]], cast: Cast, findings: Findings
) -> list[tuple[int, Fragment]]:
    """Where a format names no speakers, its text may. Each piece comes with its line."""
    lines = [
        (index, Line(number, " ".join(text.split()), fragment.start, fragment.end))
        for index, (number, fragment) in enumerate(pieces)
        for text in fragment.text.splitlines()
    ]
    habits = Habits(cast.renames, broken=True)
    for _, line in lines:
        habits.observe(line.text)
    reader = LabelReader(habits, findings)
    return [(index, fragment) for index, line in lines for fragment in reader.read(line)]


def _from_rows(base: Transcript, debate: Debate) -> Transcript:
    rows, findings = debate.rows, copy.deepcopy(base.findings)
    fragments = timed_fragments(rows, findings)
    if not any(fragment.speaker for fragment in fragments):
        numbers = (row.number for row in rows)
        pieces = _with_labels(zip(numbers, fragments, strict=True), base.cast, findings)
        rows, fragments = [rows[index] for index, _ in pieces], [piece for _, piece in pieces]
    elif blank := [row.number for row in rows if not row.speaker]:
        findings.doubt(blank[0], f"{len(blank)} row(s) name no speaker, and are given to nobody.")
    roles: dict[str, Role] = {}
    for row, fragment in zip(rows, fragments, strict=True):
        if fragment.speaker:
            findings.label_lines.setdefault(fragment.speaker, row.number)
            if row.role and (role := role_in_label(row.role)):
                roles.setdefault(fragment.speaker, role)
    return replace(
        base,
        fragments=fragments,
        cast=base.cast.model_copy(update={"roles": roles | base.cast.roles}),
        title=debate.title,
        cells=[row.others for row in rows],
        findings=findings,
    )


def _table_debates(
    base: Transcript, rows: Sequence[Row], options: ReadOptions, *, several: bool
) -> Iterator[Transcript]:
    every = debates_in(rows)
    on_day = collections.Counter(debate.days for debate in every)
    for debate in chosen(every, date=options.date, name=options.debate, several=several):
        stated = str(options.date) if options.date else debate.stated_date
        title = re.sub(r"\W+", "-", debate.title.lower()) if on_day[debate.days] > 1 else ""
        suffix = f"{stated if debate.stated_date else ''}-{title}".strip("-")
        yield replace(
            _from_rows(base, debate), stated_date=stated or base.stated_date, suffix=suffix
        )


def _heard(data: bytes, path: Path | None, findings: Findings) -> Content:
    from debatewatch.core.recordings.transcription import transcribed, transcribed_upload

    if path and not path.is_file():
        raise ReadingError("it is a recording in a pipe. Save it as a file first.")
    return Content(transcribed(path, findings) if path else transcribed_upload(data, findings))


def _debates(
    name: str, data: bytes, options: ReadOptions, path: Path | None, *, several: bool
) -> list[Transcript]:
    findings, cast = Findings(), options.cast
    if recorded := is_recording(name, data):
        content = _heard(data, path, findings)
    else:
        content = read_content(name, data, options.columns, list(cast.renames), findings)
    in_name = _DATE_IN_NAME.search(Path(name).name)
    stated = str(options.date) if options.date else in_name[0] if in_name else None
    fragments = content.fragments
    if content.from_service and not any(fragment.speaker for fragment in fragments):
        pieces = _with_labels(((0, fragment) for fragment in fragments), cast, findings)
        fragments = [piece for _, piece in pieces]
    listed: dict[str, Role] = dict.fromkeys(content.moderators, "moderator")
    cast = cast.model_copy(update={"roles": listed | cast.roles})
    base = Transcript(name, fragments, cast, stated, findings=findings, is_recording=recorded)
    read = _table_debates(base, content.rows, options, several=several) if content.rows else [base]
    spoken = [each for each in read if next(segment(each.fragments), None)]
    if not spoken:
        raise ReadingError("it holds no speech.")
    for each in spoken:
        check_english([fragment.text for fragment in each.fragments], each.findings)
    debates = [replace(each, cast=settled(each.fragments, each.cast)) for each in spoken]
    if not options.among_others:
        check_named(options.cast, [each.cast for each in debates])
    return debates


def read_debates(
    name: str, data: bytes, options: ReadOptions, *, several: bool = True, path: Path | None = None
) -> list[Transcript]:
    """Every debate in a file, or those that the options pick.

    With a `path`, `data` may be only the start of a recording.
    """
    try:
        return _debates(name, data, options, path, several=several)
    except ReadingError as error:
        raise ReadingError(f"Cannot read {name}: {error.problem}", error.hint) from None
    except DebatewatchError as error:
        raise ReadingError(f"Cannot read {name}: {error}") from None


def read_transcript(name: str, data: bytes, options: ReadOptions) -> Transcript:
    """The one debate in a file, or the one that the options pick."""
    return read_debates(name, data, options, several=False)[0]


def file_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ReadingError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
