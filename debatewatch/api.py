"""The public Python API. It reads the same environment variables as the command line."""

import datetime
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import DebatewatchError
from core.records import Evidence, Explanation, Result, Sentence

if TYPE_CHECKING:
    from core.transcripts.reading import Transcript

MAX_QUERY_CHARACTERS = 10_000
Source = str | os.PathLike[str]
Day = str | datetime.date


def archived_day(source: Source) -> datetime.date | None:
    """The day that `source` names, if it is a date and not a file."""
    from core.dates import parse_day

    name = os.fspath(source)
    is_date = re.fullmatch(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\w+\.? \w+,? \d{4}", name)
    return parse_day(name) if is_date and not Path(name).exists() else None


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
    if held := archived_day(source):
        from core.corpora.elecdeb import Archive
        from debatewatch.settings import load_settings

        if day not in (None, held):
            raise DebatewatchError(f"The debate of {held} cannot be dated {day}. Leave out --date.")
        return Transcript(str(held), Archive(load_settings().data).fragments(held), cast, str(held))
    options = ReadOptions(date=day, debate=debate, columns=columns or {}, cast=cast)
    return read_file(Path(source), options)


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
    return load_settings().analysis(backlog=True).run(windower.windows(transcript.sentences()))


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


def explain(text: str, *, type: str | None = None) -> Explanation:
    """The logic of an argument as a fallacy of that type, or of the likeliest type."""
    from core.explanations.explainer import checked_argument
    from core.explanations.templates import named_type
    from debatewatch.settings import load_settings

    argument, kind = checked_argument(text), None if type is None else named_type(type)
    return load_settings().load_explainer().explain(argument, kind)
