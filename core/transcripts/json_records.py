"""JSON and JSON Lines: a service's results, or one record for each turn."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.core.tables import Layout
from debatewatch.core.transcripts.findings import Findings, ReadingError, excerpt
from debatewatch.core.transcripts.labels import Line
from debatewatch.core.transcripts.rows import Columns, Row, Timing, layout_of, row_of
from debatewatch.core.transcripts.vendors import turn_of, vendor_fragments

OPENS_JSON = re.compile(r"\s*(\[\s*)*\{\s*[\"}]")
_RECORD_LISTS = (
    "segments utterances transcription transcript sentences paragraphs chunks results data".split()
)
_TOO_DEEP = "its JSON is nested too deeply, or holds a huge number."

# Told of a bad line in a live feed, which must go on. In a file, a bad line is an error.
Skip = Callable[[DebatewatchError, str], None]
Message = tuple[int, object]


def holds_json(lines: Sequence[str]) -> bool:
    """Whether the text is JSON, perhaps after or among a program's log lines."""
    first = next((at for at, line in enumerate(lines[:200]) if line.lstrip()[:1] in ("{", "[")
        and OPENS_JSON.match("".join(lines[at : at + 3]))), None)  # fmt: skip
    if first is None:
        return False
    filled = [line.strip() for line in lines[first : first + 50] if line.strip()]
    structured = sum(line[0] in '{}[]"' for line in filled)
    return not "".join(lines[:first]).strip() or structured >= len(filled) / 2


def messages_in(text: str, findings: Findings) -> Iterator[Message]:
    """Each value with its line, whether they come one to a line or spread over many."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while opening := re.compile(r"\S").search(text, position):
        at = opening.start()
        line += text.count("\n", position, at)
        if text[at] == "{" or re.compile(r"\[\s*[\[\]{\"]").match(text, at):
            try:
                value, position = decoder.raw_decode(text, at)
            except json.JSONDecodeError as error:
                place = f"line {error.lineno}, column {error.colno}"
                raise ReadingError(f"{place} is not valid JSON ({error.msg}).") from None
            except (RecursionError, ValueError):
                raise ReadingError(_TOO_DEEP) from None
            yield from ((line, each) for each in (value if isinstance(value, list) else [value]))
            line += text.count("\n", at, position)
        else:
            position = end if (end := text.find("\n", at)) >= 0 else len(text)
            if skipped := text[at:position].strip(",\r "):
                findings.leave_out(skipped)
                findings.doubt(line, f"{excerpt(skipped)} is not JSON, and is left out.")


def _latest_versions(messages: Iterable[Message]) -> Iterator[Message]:
    """An unformatted turn waits for the next message, which may be its formatted version."""
    held: Message | None = None
    sent_twice: bool | None = None
    for message in messages:
        turn = turn_of(message[1])
        if held:
            earlier = turn_of(held[1])
            sent_twice = bool(turn and earlier and turn == (earlier[0], True))
            if not sent_twice:
                yield held
            held = None
        if turn and not turn[1] and sent_twice is not False:
            held = message
        else:
            yield message
    if held:
        yield held


def _cell(value: object) -> str | None:
    """`None` for what no cell could hold. A speaker may be an object, and a time a pair."""
    match value:
        case {"name": str(name)} | {"id": str(name)}:
            return name
        case [int() | float() as start, _]:
            return str(start)
        case dict() | list():
            return None
    return "" if value is None else str(value).strip()


def records_in(value: object) -> list[object]:
    if isinstance(value, dict):
        lists = (value[name] for name in _RECORD_LISTS if isinstance(value.get(name), list))
        # A turn may list its own sentences, which are then its speaker's.
        shared = {"speaker": value["speaker"]} if "speaker" in value else {}
        return [shared | each if isinstance(each, dict) else each for each in next(lists, [value])]
    return value if isinstance(value, list) else [value]


def _rows(number: int, value: object, layout: Layout) -> Iterator[Row]:
    for record in records_in(value):
        fields = record if isinstance(record, dict) else {}
        cells = {name: cell for name, each in fields.items() if (cell := _cell(each)) is not None}
        positions = layout.positions(cells)
        if "text" not in positions:
            raise layout.no_header(fields or [record])
        yield row_of(number, list(cells), positions, list(cells.values()))


def _speech(message: Message, layout: Layout) -> list[Row] | list[Fragment]:
    number, value = message
    try:
        fragments = vendor_fragments(value)
        return list(_rows(number, value, layout)) if fragments is None else fragments
    except ReadingError as error:
        raise ReadingError(f"line {number}: {error.problem}", error.hint) from None


def read_json(text: str, chosen: Columns, findings: Findings) -> tuple[list[Row], list[Fragment]]:
    """The records of a table, or else a service's fragments."""
    layout = layout_of(chosen)
    messages = _latest_versions(messages_in(text, findings))
    speech = [each for message in messages for each in _speech(message, layout)]
    rows = [each for each in speech if isinstance(each, Row)]
    fragments = [each for each in speech if isinstance(each, Fragment)]
    if rows and fragments:
        findings.doubt(rows[0].number, "Records unlike the service's results are left out.")
        findings.leave_out(" ".join(row.text for row in rows))
    return rows, fragments


def follow_json(
    lines: Iterable[Line], chosen: Columns, findings: Findings, skip: Skip
) -> Iterator[Fragment]:
    def parsed() -> Iterator[Message]:
        for line in lines:
            try:
                yield line.number, json.loads(line.text)
            except (RecursionError, ValueError) as error:
                cause = error.msg if isinstance(error, json.JSONDecodeError) else _TOO_DEEP
                skip(ReadingError(f"line {line.number} is not valid JSON ({cause})."), line.text)

    layout, timing = layout_of(chosen), Timing(findings)
    for message in _latest_versions(parsed()):
        try:
            speech = _speech(message, layout)
        except ReadingError as error:
            skip(error, json.dumps(message[1], ensure_ascii=False))
            continue
        for each in speech:
            if isinstance(each, Fragment):
                yield each
            elif each.is_speech:
                timing.observe(each)
                yield timing.fragment(each)
