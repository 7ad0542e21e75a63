"""One debate as it was read, with what the reader found out about it."""

import datetime
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debatewatch.core.dates import parse_day
from debatewatch.core.records import Fragment, Sentence
from debatewatch.core.transcripts.findings import Doubt, Findings, ReadingError
from debatewatch.core.transcripts.people import Person, doubts_about, people_in
from debatewatch.core.transcripts.segmenter import Segmenter
from debatewatch.core.transcripts.speakers import Cast, Roster


@dataclass(frozen=True)
class Transcript:
    """`suffix` tells it from a table's other debates. `cells` are each fragment's own columns."""

    name: str
    fragments: Sequence[Fragment]
    cast: Cast
    stated_date: str | None
    suffix: str = ""
    title: str = ""
    cells: Sequence[Mapping[str, str]] = ()
    findings: Findings = field(default_factory=Findings)
    is_recording: bool = False

    @property
    def default_id(self) -> str:
        stem = Path(self.name).stem
        return stem if self.suffix in stem else f"{stem}-{self.suffix}"

    @property
    def date(self) -> datetime.date:
        if self.stated_date is None:
            raise ReadingError(
                f"{self.name} does not say when the debate took place, and evidence must predate "
                "it.",
                "Give the day, as in --date 2016-09-26.",
            )
        return parse_day(self.stated_date)

    @functools.cached_property
    def _cut(self) -> tuple[list[Sentence], list[int]]:
        origins: list[int] = []
        return list(Segmenter(Roster(self.cast), origins).sentences(self.fragments)), origins

    def sentences(self) -> Iterator[Sentence]:
        return iter(self._cut[0])

    @property
    def extra_columns(self) -> list[str]:
        return list(dict.fromkeys(name for cells in self.cells for name in cells))

    def sentences_with_cells(self) -> Iterator[tuple[Sentence, dict[str, str]]]:
        """Each sentence with the user's own columns, from the row in which it starts."""
        blank = dict.fromkeys(self.extra_columns, "")
        for sentence, origin in zip(*self._cut, strict=True):
            yield sentence, {**blank, **self.cells[origin]} if self.cells else {}

    @functools.cached_property
    def people(self) -> list[Person]:
        return people_in(self.fragments, self.cast, self.sentences())

    @functools.cached_property
    def doubts(self) -> list[Doubt]:
        lines = self.findings.label_lines
        named = [
            Doubt(lines.get(label), said) for label, said in doubts_about(self.people, self.cast)
        ]
        return sorted([*self.findings.doubts, *named], key=lambda doubt: doubt.line or 0)

    @functools.cached_property
    def words(self) -> int:
        return sum(len(sentence.text.split()) for sentence in self.sentences())

    @functools.cached_property
    def left_out_words(self) -> int:
        """Titles, furniture and stage directions. Labels, times and markup are not counted."""
        read = sum(len(fragment.text.split()) for fragment in self.fragments)
        return self.findings.left_out_words + max(0, read - self.words)

    @property
    def left_out(self) -> float:
        return self.left_out_words / (self.left_out_words + self.words or 1)
