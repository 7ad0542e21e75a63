"""Places the corpus's fallacies, components and relations on the monitor's own sentences."""

import bisect
import csv
import datetime
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from debatewatch.core.corpora.elecdeb import Archive, Split, split_of
from debatewatch.core.records import CorpusType, RelationLabel, Sentence, Window
from debatewatch.core.transcripts.directions import spoken_words
from debatewatch.core.windows import Windower

_TYPES: dict[str, CorpusType] = {
    "Ad Hominem": "ad_hominem",
    "Appeal to Authority": "appeal_to_authority",
    "Appeal to Emotion": "appeal_to_emotion",
    "False Cause": "false_cause",
    "Slippery Slope": "slippery_slope",
    "Slogans": "slogan",
}
_RELATIONS: dict[str, RelationLabel] = {"Support": "support", "Attack": "attack"}
_BARELY_LABELLED = {"2008-10-07"}
_PARTLY_LABELLED = {"1976-09-23", "2016-10-19"}
_COMPONENT = re.compile(r"^(T\d+)\t(Claim|Premise) (\d+)[\d ;]*\t(.+)$", re.MULTILINE)
_RELATION = re.compile(r"^R\d+\t(Support|Attack) Arg1:(T\d+) Arg2:(T\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Fallacy:
    """`words` are the labelled ones, if they are only a part of the sentence.

    `span` is all that was labelled, which may run over several sentences.
    """

    type: CorpusType
    words: str | None = None
    span: str = ""


@dataclass(frozen=True)
class LabelledDebate:
    """Labels are keyed by `seq`. Only the first `labelled` sentences were read for fallacies."""

    date: datetime.date
    sentences: list[Sentence]
    labelled: int
    fallacies: dict[int, Fallacy]
    components: dict[int, set[str]]
    relations: dict[tuple[int, int], RelationLabel]

    @property
    def argued(self) -> bool:
        """Whether its arguments were annotated throughout; a few debates have only a sample."""
        return len(self.components) > len(self.sentences) / 2

    def windows(self) -> Iterator[Window]:
        return Windower(str(self.date), self.date).windows(self.sentences)


def letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


class _Locator:
    """Finds quoted spans by letters and digits alone, since the corpus's offsets are unusable."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        parts = [letters_and_digits(sentence.text) for sentence in sentences]
        self._text = "".join(parts)
        self._ends = list(itertools.accumulate(map(len, parts)))

    def find(self, quote: str) -> list[range]:
        """The sentences that each occurrence of the quote overlaps."""
        needle = letters_and_digits(" ".join(spoken_words(quote)))
        places = []
        start = self._text.find(needle) if needle else -1
        while start >= 0:
            first = bisect.bisect_right(self._ends, start)
            places.append(range(first, bisect.bisect_left(self._ends, start + len(needle)) + 1))
            start = self._text.find(needle, start + len(needle))
        return places


def _fallacies(
    archive: Archive, date: datetime.date, sentences: Sequence[Sentence], locator: _Locator
) -> dict[int, Fallacy]:
    table = (archive.root / "fallacies/fallacy_second_version.csv").read_text("utf-8")
    fallacies: dict[int, Fallacy] = {}
    for row in csv.DictReader(io.StringIO(table), delimiter=";"):
        if row["real_date"] != f"{date.day} {date.month} {date.year}":
            continue
        places = locator.find(row["text"])
        by_speaker = [p for p in places if sentences[p.start].speaker == row["Speaker"].upper()]
        for seq in (by_speaker or places or [range(0)])[0]:
            quote, text = row["text"].strip(), sentences[seq].text
            words = quote if quote in text and len(quote) < 0.8 * len(text) else None
            fallacy = Fallacy(_TYPES[row["fallacy"]], words, quote)
            fallacies.setdefault(seq, fallacy)
    return fallacies


def _components(brat: str, locator: _Locator) -> Iterator[tuple[str, str, int]]:
    """Each component's id, kind and sentence. A repeated phrase goes beside its neighbours."""
    found = [
        (name, kind, int(offset), places)
        for name, kind, offset, quote in _COMPONENT.findall(brat)
        if (places := locator.find(quote))
    ]
    anchors = [(offset, places[0].start) for _, _, offset, places in found if len(places) == 1]
    for name, kind, offset, places in found:
        near = 0
        if len(places) > 1 and anchors:
            near = min((abs(at - offset), seq) for at, seq in anchors)[1]
        yield name, kind.lower(), min((abs(p.start - near), p.start) for p in places)[1]


def load_debate(archive: Archive, date: datetime.date) -> LabelledDebate:
    sentences = archive.sentences(date)
    locator = _Locator(sentences)
    fallacies = _fallacies(archive, date, sentences, locator)
    if not fallacies or str(date) in _BARELY_LABELLED:
        labelled = 0
    else:
        labelled = max(fallacies) + 1 if str(date) in _PARTLY_LABELLED else len(sentences)

    components: dict[int, set[str]] = {}
    relations: dict[tuple[int, int], RelationLabel] = {}
    for file in archive.annotations.get(date, []):
        brat = file.read_text("utf-8")
        seq_of = {}
        for name, kind, seq in _components(brat, locator):
            seq_of[name] = seq
            components.setdefault(seq, set()).add(kind)
        for label, *ends in _RELATION.findall(brat):
            # 2020's files name the target first: read as written, claims support their premises.
            source, target = reversed(ends) if date.year == 2020 else ends
            if source in seq_of and target in seq_of and seq_of[source] != seq_of[target]:
                relations.setdefault((seq_of[source], seq_of[target]), _RELATIONS[label])
    return LabelledDebate(date, sentences, labelled, fallacies, components, relations)


def load_split(archive: Archive, split: Split) -> list[LabelledDebate]:
    """The debates of a split that have fallacy labels."""
    debates = (load_debate(archive, date) for date in archive.dates if split_of(date) == split)
    return [debate for debate in debates if debate.labelled]
