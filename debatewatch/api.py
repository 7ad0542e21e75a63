"""One-call functions. Each call reads the environment and the knowledge base afresh."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from debatewatch import sources
from debatewatch.core.records import Evidence, Explanation, Result, Sentence
from debatewatch.monitor import Monitor
from debatewatch.sources import Day, Source

if TYPE_CHECKING:
    from debatewatch.core.transcripts.reader import Transcript


def open_transcript(source: Source, **options: Any) -> "Transcript":
    return sources.open_transcript(source, data=Monitor.load().settings.data, **options)


def read_transcript(source: Source, **options: Any) -> list[Sentence]:
    """The sentences of a transcript, with the options of `Monitor.analyze`. Loads no model."""
    return list(open_transcript(source, **options).sentences())


def analyze(source: Source, **options: Any) -> Iterator[Result]:
    """As `Monitor.analyze`."""
    return Monitor.load().analyze(source, **options)


def search(query: str, *, before: Day | None, **options: Any) -> list[Evidence]:
    """As `Monitor.search`."""
    return Monitor.load().search(query, before=before, **options)


def explain(text: str, *, type: str | None = None) -> Explanation:
    """As `Monitor.explain`."""
    return Monitor.load().explain(text, type=type)
