"""The phrases of flags in the train debates, model-labelled in `slots.tsv`.

A slot reads `name=key:start:end`. The key names a sentence near the flag, and the offsets count
ASCII letters and digits from its start, so the file holds no outside text and outlasts a change of
punctuation. A question's end may lie in a later sentence.
"""

import csv
import datetime
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import more_itertools

from debatewatch.core.corpora.editor_labels import key_of
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.explanations.context import Line, lines_of
from debatewatch.core.records import FallacyType

LETTER = re.compile(r"[A-Za-z0-9]")


class Marked(NamedTuple):
    """`spans` count letters and digits through all the lines. A slot that is absent has none."""

    type: FallacyType
    lines: list[Line]
    spans: dict[str, tuple[int, int]]


def _spans(slots: str, lines: list[Line]) -> dict[str, tuple[int, int]]:
    sizes = [len(LETTER.findall(line.text)) for line in lines]
    keys = (key_of(line.text) for line in lines)
    starts = dict(zip(keys, itertools.accumulate(sizes, initial=0), strict=False))
    places = (re.split("[=:]", slot) for slot in slots.split())
    return {
        name: (starts[key] + int(start), starts[key] + int(end))
        for name, key, start, end in places
        if key in starts and starts[key] + int(end) <= sum(sizes)
    }


def labelled_flags(archive: Archive) -> Iterator[Marked]:
    with Path(__file__).with_name("slots.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for day, labelled in itertools.groupby(rows, lambda row: row["debate"]):
        debate = load_debate(archive, datetime.date.fromisoformat(day))
        windows = more_itertools.map_reduce(debate.windows(), lambda w: key_of(w.sentence.text))
        for row in labelled:
            if alike := windows.get(row["key"]):
                distances = [abs(each.sentence.seq - int(row["seq"])) for each in alike]
                kind = cast(FallacyType, row["type"])
                lines = lines_of(alike[distances.index(min(distances))], kind)
                yield Marked(kind, lines, _spans(row["slots"], lines))
