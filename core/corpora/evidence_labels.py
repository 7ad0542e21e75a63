"""A model's grades of passages for real sentences, and its spoken restatements of passages.

Neither holds outside text: a sentence is named by its place and key, and a passage by a digest.
"""

import csv
import datetime
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from debatewatch.core.corpora.checked_events import CheckedEvents, Place
from debatewatch.core.corpora.editor_labels import (
    LABELS,
    PRIMARY_DEBATES,
    key_of,
    transcript_sentences,
)
from debatewatch.core.records import Window
from debatewatch.core.windows import Windower

GRADES_FILE, RESTATED_FILE = LABELS / "evidence.tsv", LABELS / "written-restatements.tsv"
# Most checks were years old by then, so it shows how often an old one misleads.
RECENT_DEBATE = "2024-06-27"
# 0 is unrelated, 1 on the same subject, 2 helps to check the sentence, and 3 is the same claim.
HELPS = 2


class Graded(NamedTuple):
    event: str
    window: Window
    grades: dict[str, int]


class Restated(NamedTuple):
    passage: str
    lead_up: str
    sentence: str


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def graded_sentences(
    events: CheckedEvents, data: Path | None, path: Path = GRADES_FILE
) -> Iterator[Graded]:
    """In the order spoken. A sentence that reads differently now has lost its grades."""
    rows = _rows(path)
    spoken: Mapping[Place, Window] = events.spoken
    for day in sorted({row["event"] for row in rows} & {*PRIMARY_DEBATES, RECENT_DEBATE}):
        windower = Windower(day, datetime.date.fromisoformat(day))
        windows = windower.windows(transcript_sentences(day, data))
        spoken = {**spoken, **{(day, each.sentence.seq): each for each in windows}}
    for row in rows:
        window = spoken.get((row["event"], int(row["line"])))
        if window and key_of(window.sentence.text) == row["key"]:
            grades = (each.split(":") for each in row["grades"].split())
            yield Graded(row["event"], window, {digest: int(grade) for digest, grade in grades})


def restatements(path: Path = RESTATED_FILE) -> list[Restated]:
    return [Restated(**row) for row in _rows(path)]
