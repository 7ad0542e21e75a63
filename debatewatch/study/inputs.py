"""The debates in a folder or a table, each with a name of its own, and the user's own columns."""

import collections
import dataclasses
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.progress import progress_bar
from debatewatch.core.transcripts.people import check_named
from debatewatch.core.transcripts.reader import ENDINGS, Transcript, file_bytes, table_columns
from debatewatch.core.transcripts.speakers import Roster
from debatewatch.desk.study.sentence_table import STORED_COLUMNS
from debatewatch.sources import Day, Source, open_debates, told_cast

log = logging.getLogger(__name__)

# Every sentence table, table of rates and sheet of a sample has one of these sets of columns.
_OUR_HEADERS = (
    ("seq", "finding", "probability"),
    ("seq", "before", "answer"),
    ("measure", "rate", "turns"),
)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(?P<fraction>\.(0|\d{0,8}[1-9]))?", re.ASCII)


class Input(NamedTuple):
    id: str
    file: str
    transcript: Transcript


class OwnColumn(NamedTuple):
    """One of the user's. `name` differs from theirs only where one of ours has it."""

    name: str
    type: str

    def value(self, cell: str | None) -> object:
        return {"int64": int, "float64": float}.get(self.type, str)(cell) if cell else None


def _header(path: Path) -> set[str]:
    try:
        return set(table_columns(path.name, file_bytes(path)))
    except DebatewatchError:
        return set()  # Reading it says what is wrong.


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if hidden or path.is_dir():
            continue
        if path.suffix.lower() in ENDINGS:
            yield path
        else:
            log.info("Skipped %r, which is not a kind of transcript.", str(path))


def _in_file(path: Path, date: Day | None, **reading: Any) -> list[Transcript]:
    """`date` is only for a file that gives none, and `columns` only for a table."""
    if not (header := _header(path)):
        reading["columns"] = None
    if any(map(header.issuperset, _OUR_HEADERS)):
        log.info("Skipped %r, which debatewatch wrote.", str(path))
        return []
    debates = open_debates(path, among_others=True, **reading)
    if date and all(each.stated_date is None for each in debates):
        debates = open_debates(path, among_others=True, date=date, **reading)
    if any(each.stated_date is None for each in debates):
        raise DebatewatchError(
            f"{path} does not say when its debate took place. Put the day in its name, as in "
            f"2016-09-26-{path.name}, or give --date for all such files."
        )
    return debates


def _in_folder(folder: Path, **reading: Any) -> list[tuple[str, Transcript]]:
    """All are read before any is analysed, so that every fault is known at once."""
    found, faults = [], []
    for path in progress_bar(list(_files(folder)), desc="Reading", unit=" files", leave=False):
        try:
            found += [(str(path.relative_to(folder)), x) for x in _in_file(path, **reading)]
        except DebatewatchError as error:
            faults.append(str(error))
    if faults:
        raise DebatewatchError("\n".join([*faults, f"Mend these, or move them out of {folder}."]))
    if not found:
        raise DebatewatchError(f"{folder} holds no transcript: {', '.join(ENDINGS)}.")
    told = told_cast(moderators=reading.get("moderators", ()), roles=reading.get("roles"))
    check_named(told, [each.cast for _, each in found])
    return found


def _with_own_renames(debates: Sequence[Transcript]) -> Iterator[Transcript]:
    """A correction meant for another debate is no slip, and should raise no doubt in this one."""
    used = [set(filter(Roster(each.cast).find, each.cast.renames)) for each in debates]
    anywhere = set().union(*used)
    for debate, own in zip(debates, used, strict=True):
        kept = {old: new for old, new in debate.cast.renames.items() if old not in anywhere - own}
        yield dataclasses.replace(debate, cast=debate.cast.model_copy(update={"renames": kept}))


def find_inputs(
    source: Source,
    output: Path | None,
    *,
    id: str | None = None,
    date: Day | None = None,
    **reading: Any,
) -> list[Input]:
    """The oldest first."""
    path = Path(source)
    if path.is_dir():
        found = _in_folder(path, date=date, **reading)
    else:
        found = [(path.name, each) for each in open_debates(source, date=date, **reading)]
    read = {Path(each.name).resolve() for _, each in found}
    if output and output.resolve() in read:
        raise DebatewatchError(f"{output} is one of the transcripts. Give the table another name.")
    if id and len(found) > 1:
        raise DebatewatchError(f"{source} holds {len(found)} debates, and --id can name only one.")
    uses = collections.Counter(each.default_id for _, each in found)
    debates = _with_own_renames([each for _, each in found])
    inputs = [
        Input(id or each.default_id + f" ({file})" * (uses[each.default_id] > 1), file, each)
        for (file, _), each in zip(found, debates, strict=True)
    ]
    return sorted(inputs, key=lambda each: each.transcript.date)


def _type_of(cells: Iterable[str]) -> str:
    """A column is of numbers only if none would change, as a code like 007 or 1.10 would."""
    numbers = [_NUMBER.fullmatch(cell) for cell in set(cells) - {""}]
    if not numbers or not all(numbers):
        return "string"
    return "float64" if any(each and each["fraction"] for each in numbers) else "int64"


def own_columns(cells: Sequence[dict[str, str]]) -> dict[str, OwnColumn]:
    """By the user's name for each. Files that differ only in its case share a column."""
    spellings = collections.defaultdict(list)
    for name in dict.fromkeys(name for row in cells for name in row):
        spellings[name.casefold()].append(name)
    taken = {*STORED_COLUMNS, "file", "type_probabilities"} - {"party"}
    columns: dict[str, OwnColumn] = {}
    for key, names in spellings.items():
        name = "party" if key == "party" else names[0]
        while name.casefold() in taken:
            name = f"own_{name}"
        taken.add(name.casefold())
        kind = _type_of(row.get(each, "") for row in cells for each in names)
        columns |= dict.fromkeys(names, OwnColumn(name, kind))
    return columns
