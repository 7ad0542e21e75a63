"""Everything that is known about each sentence of a debate, whoever labelled it."""

import collections
import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from debatewatch.core.corpora.casts import party_of
from debatewatch.core.corpora.editor_labels import (
    EDITOR_DEV,
    LABELS,
    PRIMARY_DEBATES,
    UNLISTED,
    Judgement,
    KeyedLabels,
    transcript_sentences,
)
from debatewatch.core.corpora.elecdeb import Archive, Split, split_of
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate, load_debate
from debatewatch.core.records import RelationLabel, Role, Sentence, Window
from debatewatch.core.windows import Windower

_UNLISTED_IN_CORPUS_STYLE = 0.01
_WRITTEN_LINE = re.compile(r"(?:([A-Z]): )?(.+?)((?: *\{[^{}]*\})*)")


@dataclass
class Labels:
    """`None` is unknown. The types' weights are the chances that were given to each."""

    priority: float | None = None
    types: dict[str, float] = field(default_factory=dict)
    fallacious: bool | None = None
    corpus_type: str | None = None
    styled: Judgement | None = None
    checkable: bool | None = None
    components: list[str] | None = None
    denies: set[int] | None = None
    party: str | None = None

    @property
    def known(self) -> bool:
        return (self.priority, self.fallacious, self.components) != (None, None, None)

    @property
    def type(self) -> str | None:
        return max(self.types, key=self.types.__getitem__, default=None)


@dataclass(frozen=True)
class Taught:
    """`labels` has an entry for each sentence. `relations` is `None` if none were annotated."""

    name: str
    sentences: Sequence[Sentence]
    labels: Sequence[Labels]
    relations: Mapping[tuple[int, int], RelationLabel] | None = None
    written: bool = False

    def windows(self) -> Iterator[Window]:
        # No evidence is searched for here, so the date is never read.
        return Windower(self.name, datetime.date.min).windows(self.sentences)


def _model_labels(debate: str, sentences: Sequence[Sentence]) -> list[Labels]:
    """Where the debate was read twice, the two passes are averaged."""
    keyed = KeyedLabels(debate, sentences)
    files = ("editor-train", "editor-second", "editor-dev")
    passes = [found for name in files if (found := keyed.judgements(name))]
    styled, checkable = keyed.judgements("corpus-style-train"), keyed.checkable()
    labels = [Labels() for _ in sentences]
    for seq, each in enumerate(labels):
        if passes:
            chances = (found[seq].chance if seq in found else UNLISTED for found in passes)
            each.priority = sum(chances) / len(passes)
        for chance, kind in (found[seq] for found in passes if seq in found):
            each.types[kind] = each.types.get(kind, 0) + chance / len(passes)
        if styled:
            each.styled = styled.get(seq, Judgement(_UNLISTED_IN_CORPUS_STYLE, ""))
        if checkable:
            each.checkable, each.denies = seq in checkable, set()
    for seq, target in keyed.denials():
        labels[seq].denies = {*(labels[seq].denies or ()), target}
    return labels


def taught_debate(debate: LabelledDebate) -> Taught:
    labels = _model_labels(str(debate.date), debate.sentences)
    for sentence, each in zip(debate.sentences, labels, strict=True):
        each.party = party_of(debate.date, sentence.speaker)
        if sentence.seq < debate.labelled:
            fallacy = debate.fallacies.get(sentence.seq)
            each.fallacious = fallacy is not None
            each.corpus_type = fallacy.type if fallacy else None
        if debate.argued:
            each.components = sorted(debate.components.get(sentence.seq, ()))
    relations = debate.relations if debate.argued else None
    return Taught(str(debate.date), debate.sentences, labels, relations)


def archived(archive: Archive, split: Split) -> list[Taught]:
    days = (day for day in archive.dates if split_of(day) == split)
    return [taught_debate(load_debate(archive, day)) for day in days]


def _transcribed(debate: str, archive: Archive) -> Taught:
    sentences = transcript_sentences(debate, archive.data)
    return Taught(debate, sentences, _model_labels(debate, sentences))


def primaries(archive: Archive) -> list[Taught]:
    debates = [_transcribed(debate, archive) for debate in PRIMARY_DEBATES]
    for debate in debates:
        for sentence, each in zip(debate.sentences, debate.labels, strict=True):
            each.party = "Democratic" if sentence.role == "candidate" else None
    return debates


def editor_dev(archive: Archive) -> list[Taught]:
    return [_transcribed(debate, archive) for debate in EDITOR_DEV]


def _exchange(name: str, lines: Sequence[str]) -> Taught:
    """A line's marks are `{percent type}`, `{fact}`, `{#n}` and `{denies n}`."""
    sentences, labels, speaker = [], [], "M"
    anchors = collections.defaultdict[str, set[int]](set)
    for seq, line in enumerate(lines):
        match = _WRITTEN_LINE.fullmatch(line.strip())
        assert match is not None
        speaker, marks = match[1] or speaker, match[3]
        role: Role = "moderator" if speaker == "M" else "candidate"
        sentences.append(Sentence(seq=seq, speaker=speaker, role=role, start=None, text=match[2]))
        types = {kind: int(n) / 100 for n, kind in re.findall(r"\{(\d+) (\w+)\}", marks)}
        denies = {each for n in re.findall(r"\{denies (\d+)\}", marks) for each in anchors[n]}
        priority = max(types.values(), default=UNLISTED)
        labels.append(Labels(priority, types, checkable="{fact}" in marks, denies=denies))
        for number in re.findall(r"\{#(\d+)\}", marks):
            anchors[number].add(seq)
    return Taught(name, sentences, labels, written=True)


def written_exchanges() -> list[Taught]:
    """Model-written and fictional, from six countries. Each file opens with a comment."""
    return [
        _exchange(f"{file.stem}-{number}", block.splitlines())
        for file in sorted((LABELS / "written").glob("*.txt"))
        for number, block in enumerate(re.split(r"\n{2,}", file.read_text("utf-8").strip())[1:])
    ]
