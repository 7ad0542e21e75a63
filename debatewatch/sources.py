"""Opens what a user names: a file, or an archived debate by its date."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from debatewatch.core.errors import DebatewatchError

if TYPE_CHECKING:
    from debatewatch.core.transcripts.reader import Transcript

Source = str | os.PathLike[str]
Day = str | datetime.date


def archived_day(source: Source) -> datetime.date | None:
    """The day that `source` names, if it is a date and not a file."""
    from debatewatch.core.dates import parse_day

    name = os.fspath(source)
    is_date = re.fullmatch(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\w+\.? \w+,? \d{4}", name)
    return parse_day(name) if is_date and not Path(name).exists() else None


def open_transcript(
    source: Source,
    *,
    data: Path | None,
    date: Day | None = None,
    debate: str | None = None,
    columns: Mapping[str, str] | None = None,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
) -> "Transcript":
    """Reads a file, or the archived debate of the day that `source` names."""
    from debatewatch.core.dates import parse_day
    from debatewatch.core.transcripts.reader import ReadOptions, Transcript, read_file
    from debatewatch.core.transcripts.speakers import Cast

    cast = Cast(renames=dict(speakers or {}), moderators=tuple(moderators))
    day = parse_day(date) if date else None
    if held := archived_day(source):
        from debatewatch.core.corpora.elecdeb import Archive

        if day not in (None, held):
            raise DebatewatchError(f"The debate of {held} cannot be dated {day}. Leave out --date.")
        archive = Archive(data)
        return Transcript(str(held), archive.fragments(held), archive.cast(held, cast), str(held))
    options = ReadOptions(date=day, debate=debate, columns=columns or {}, cast=cast)
    return read_file(Path(source), options)
