"""The public Python API. It reads the same environment variables as the command line."""

import datetime
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import DebatewatchError
from core.records import Evidence, Result, Sentence

if TYPE_CHECKING:
    from core.transcripts.reading import Transcript

MAX_QUERY_CHARACTERS = 10_000
Source = str | os.PathLike[str]
Day = str | datetime.date


def open_transcript(
    source: Source,
    *,
    date: Day | None = None,
    debate: str | None = None,
    columns: Mapping[str, str] | None = None,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
) -> "Transcript":
    """Reads a file, or the archived debate of the day that `source` names."""
    from core.dates import parse_day
    from core.transcripts.reading import ReadOptions, Transcript, read_file
    from core.transcripts.speakers import Cast

    cast = Cast(renames=dict(speakers or {}), moderators=tuple(moderators))
    day = parse_day(date) if date else None
    name = os.fspath(source)
    if (
        re.fullmatch(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\w+\.? \w+,? \d{4}", name)
        and not Path(name).exists()
    ):
        from core.corpora.elecdeb import Archive
        from debatewatch.settings import load_settings

        held = parse_day(name)
        if day not in (None, held):
            raise DebatewatchError(f"The debate of {held} cannot be dated {day}. Leave out --date.")
        return Transcript(str(held), Archive(load_settings().data).fragments(held), cast, str(held))
    options = ReadOptions(date=day, debate=debate, columns=columns or {}, cast=cast)
    return read_file(Path(name), options)


def read_transcript(
    source: Source,
    *,
    date: Day | None = None,
    debate: str | None = None,
    columns: Mapping[str, str] | None = None,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
) -> list[Sentence]:
    """The sentences of a transcript, as `analyze` would see them. Loads no model."""
    transcript = open_transcript(
        source, date=date, debate=debate, columns=columns, speakers=speakers, moderators=moderators
    )
    return list(transcript.sentences())


def results_of(transcript: "Transcript", id: str | None) -> Iterator[Result]:
    from core.windows import Windower
    from debatewatch.settings import load_settings

    windower = Windower(id or transcript.default_id, transcript.date)
    return load_settings().analysis().run(windower.windows(transcript.sentences()))


def analyze(
    source: Source,
    *,
    date: Day | None = None,
    id: str | None = None,
    debate: str | None = None,
    columns: Mapping[str, str] | None = None,
    speakers: Mapping[str, str] | None = None,
    moderators: Iterable[str] = (),
) -> Iterator[Result]:
    """One result for each sentence of a transcript file, or of an archived debate named by date.

    Evidence is dated before `date`. `debate` picks one from a table of several, `columns` names
    a table's columns by role, and `speakers` maps labels to the names to show.
    """
    transcript = open_transcript(
        source, date=date, debate=debate, columns=columns, speakers=speakers, moderators=moderators
    )
    return results_of(transcript, id)


def search(
    query: str, *, before: Day | None, strategy: str = "hybrid", embedder: str | None = None
) -> list[Evidence]:
    """The knowledge base's best five passages dated before that day, or of any date if `None`."""
    from core.dates import parse_day
    from debatewatch.settings import load_settings
    from kb.opening import open_index
    from kb.search import STRATEGIES, KnowledgeBase

    if not 0 < len(query.strip()) <= MAX_QUERY_CHARACTERS:
        raise DebatewatchError(f"Give a query of 1 to {MAX_QUERY_CHARACTERS:,} characters.")
    if strategy not in STRATEGIES:
        raise DebatewatchError(f"No strategy is named {strategy!r}. Use {', '.join(STRATEGIES)}.")
    day = None if before is None else parse_day(before)
    location = load_settings().location(embedder)
    return KnowledgeBase(open_index(location), location.embedder, strategy).search(
        query, before=day
    )
