"""Opens what a user names: a file, or an archived debate by its date."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from debatewatch.core.errors import DebatewatchError

if TYPE_CHECKING:
    from debatewatch.core.transcripts.speakers import Cast
    from debatewatch.core.transcripts.transcript import Transcript

Source = str | os.PathLike[str]
Day = str | datetime.date


def archived_day(source: Source) -> datetime.date | None:
    """The day that `source` names, if it is a date and not a file."""
    from debatewatch.core.dates import parse_day

    name = os.fspath(source)
    is_date = re.fullmatch(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\w+\.? \w+,? \d{4}", name)
    return parse_day(name) if is_date and not Path(name).exists() else None


def told_cast(
    *,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
) -> "Cast":
    """A user's corrections: `speakers` maps labels to names, and `roles` names to roles."""
    from debatewatch.core.records import Role
    from debatewatch.core.transcripts.speakers import Cast

    lowered = {name: role.lower() for name, role in (roles or {}).items()}
    if unknown := set(lowered.values()) - set(get_args(Role)):
        known = ", ".join(get_args(Role))
        raise DebatewatchError(f"No role is named {min(unknown)!r}. Use one of: {known}.")
    told = {"renames": speakers or {}, "moderators": tuple(moderators), "roles": lowered}
    return Cast.model_validate(told)


def open_debates(
    source: Source,
    *,
    data: Path | None,
    date: Day | None = None,
    debate: str | None = None,
    columns: Mapping[str, str] | None = None,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
    several: bool = True,
    among_others: bool = False,
) -> list["Transcript"]:
    """Every debate in a file, or the archived debate of the day that `source` names."""
    from debatewatch.core.dates import parse_day
    from debatewatch.core.transcripts import reader
    from debatewatch.core.transcripts.people import check_named

    cast = told_cast(speakers=speakers, moderators=moderators, roles=roles)
    day = parse_day(date) if date else None
    if held := archived_day(source):
        from debatewatch.core.corpora.elecdeb import Archive

        if day not in (None, held):
            raise DebatewatchError(f"The debate of {held} cannot be dated {day}. Leave out --date.")
        transcript = Archive(data).transcript(held, cast)
        if not among_others:
            check_named(cast, [transcript.cast])
        return [transcript]
    options = reader.ReadOptions(
        date=day, debate=debate, columns=columns or {}, cast=cast, among_others=among_others
    )
    path = Path(source)
    content = reader.file_bytes(path)
    return reader.read_debates(str(path), content, options, several=several, path=path)


def open_transcript(source: Source, **options: Any) -> "Transcript":
    """As `open_debates`, but a table of several is an error unless the options pick one."""
    return open_debates(source, **options, several=False)[0]
