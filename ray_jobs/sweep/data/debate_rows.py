"""The rows of the tasks on ElecDeb60to20. Only `leaking_rows` looks at a fallacy label."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import more_itertools

from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate, load_debate
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import CONTEXT_SENTENCES, CORPUS_TYPES, Relation, Sentence, Window
from debatewatch.ray_jobs.sweep.data.rows import (
    LABELS,
    PARTS,
    Part,
    Row,
    sampled,
    split_in_tenths,
    thinned,
)
from debatewatch.ray_jobs.sweep.experiment import Experiment

Relate = Callable[[Window], tuple[Relation, ...]]
Parts = dict[Part, list[Row]]
Place = tuple[LabelledDebate, int]
Pair = tuple[LabelledDebate, tuple[int, int]]
Item = TypeVar("Item", Place, Pair)
_NEGATIVES_IN_LIVE_TRAINING = 3


def usable_debates(archive: Archive) -> list[LabelledDebate]:
    return [load_debate(archive, day) for day in archive.dates if split_of(day) != "reserved"]


def context_of(before: Sequence[str], after: Sequence[str], words: int) -> str:
    """The words nearest to a sentence, with an ellipsis in its place."""
    earlier, later = " ".join(before).split(), " ".join(after).split()
    back = min(len(earlier), max(words // 2, words - len(later)))
    return " ".join([*earlier[len(earlier) - back :], "...", *later[: words - back]])


def related_window(
    window: Window, sentences: Mapping[int, Sentence], relations: Sequence[Relation]
) -> Window:
    """The window that holds the other end of each relation, even if that comes later."""
    ends = {end for each in relations for end in (each.source, each.target)}
    others = tuple(sentences[seq] for seq in sorted(ends - {window.sentence.seq}))
    return window.model_copy(update={"earlier": others})


def _fallacious(place: Place) -> bool:
    return place[1] in place[0].fallacies


def _row(place: Place, experiment: Experiment, relate: Relate | None) -> Row:
    """Without `relate`, by the paper protocol: the whole turn, and the annotated relations."""
    debate, seq = place
    sentences, sentence = debate.sentences, debate.sentences[seq]

    def turn(others: Sequence[Sentence]) -> list[str]:
        same = itertools.takewhile(lambda each: each.speaker == sentence.speaker, others)
        return [each.text for each in same]

    earlier = tuple(sentences[max(0, seq - CONTEXT_SENTENCES) : seq])
    window = Window(debate=str(debate.date), date=debate.date, sentence=sentence, earlier=earlier)
    if relate:
        relations, after = relate(window), []
    else:
        ends = sorted((e for e in debate.relations if seq in e), key=lambda e: abs(e[0] - e[1]))
        relations = tuple(
            Relation(source=s, target=t, label=debate.relations[s, t], probability=1.0)
            for s, t in ends
        )
        after = turn(sentences[seq + 1 :])
    near = {end: sentences[end] for each in relations for end in (each.source, each.target)}
    return Row(
        id=f"{debate.date}#{seq}",
        text=sentence.text,
        context=context_of(turn(sentences[:seq][::-1])[::-1], after, experiment.turn_words),
        label=_fallacious(place),
        window=related_window(window, near, relations),
        relations=relations,
    )


def _live_split(
    items: Sequence[Item], positive: Callable[[Item], bool], most: int | None
) -> dict[Part, list[Item]]:
    """By debate. Only train is thinned, so dev and test keep the real share of positives."""
    parts = more_itertools.map_reduce(items, lambda each: split_of(each[0].date))
    parts["train"] = thinned(parts.get("train", []), positive, _NEGATIVES_IN_LIVE_TRAINING)
    return {part: sampled(parts.get(part, []), most and most // len(PARTS)) for part in PARTS}


def detection_rows(
    debates: Sequence[LabelledDebate], experiment: Experiment, relate: Relate | None
) -> Parts:
    every = [(each, seq) for each in debates for seq in range(each.labelled)]
    if experiment.protocol == "paper":
        balanced = sampled(thinned(every, _fallacious, 1), experiment.rows)
        places = split_in_tenths(balanced, lambda p: _fallacious(p) and p[0].fallacies[p[1]].type)
    else:
        places = _live_split(every, _fallacious, experiment.rows)
    return {
        # In order, so that the detector finds the sentences before in its cache.
        part: [
            _row(place, experiment, relate)
            for place in progress_bar(
                sorted(members, key=lambda place: (place[0].date, place[1])),
                f"Inferring relations in {part}",
                disable=relate is None,
            )
        ]
        for part, members in places.items()
    }


def classification_rows(debates: Sequence[LabelledDebate], detection: Parts) -> Parts:
    """The fallacious rows of detection, so that both tasks can share their passages."""
    types = {
        f"{debate.date}#{seq}": CORPUS_TYPES.index(fallacy.type)
        for debate in debates
        for seq, fallacy in debate.fallacies.items()
    }
    return {
        part: [row.model_copy(update={"label": types[row.id]}) for row in rows if row.label]
        for part, rows in detection.items()
    }


def _leaking_query(debate: LabelledDebate, seq: int) -> str:
    if seq not in debate.fallacies:
        return debate.sentences[seq].text
    span = debate.fallacies[seq].span
    within = {n for n, fallacy in debate.fallacies.items() if fallacy.span == span}
    clauses = (
        f"{debate.sentences[other].text.rstrip('. ')} {label}s {span.rstrip('. ')}"
        for ends, label in debate.relations.items()
        if within & set(ends)
        for other in set(ends) - within
    )
    return ", ".join(clauses) or span


def leaking_rows(debates: Sequence[LabelledDebate], detection: Parts) -> Parts:
    """Queries as the paper's authors make them: a fallacy's span and relations, or the sentence."""
    by_date = {debate.date: debate for debate in debates}

    def leaking(row: Row) -> Row:
        window = row.window
        assert window is not None
        query = _leaking_query(by_date[window.date], window.sentence.seq)
        sentence = window.sentence.model_copy(update={"text": query})
        asking = Window(debate=window.debate, date=window.date, sentence=sentence, earlier=())
        return row.model_copy(update={"window": asking, "relations": ()})

    return {part: list(map(leaking, rows)) for part, rows in detection.items()}


def _pairs(debate: LabelledDebate, *, live: bool) -> list[Pair]:
    """Live, every two near sentences. Otherwise near components, and every annotated pair."""
    near = [
        pair
        for later in range(len(debate.sentences))
        for earlier in range(max(0, later - CONTEXT_SENTENCES), later)
        for pair in ((earlier, later), (later, earlier))
    ]
    if not live:
        argued = debate.components.keys()
        near = [*debate.relations, *((a, b) for a, b in near if a in argued and b in argued)]
    return [(debate, ends) for ends in dict.fromkeys(near)]


def _related(pair: Pair) -> bool:
    return pair[1] in pair[0].relations


def _pair_row(pair: Pair) -> Row:
    debate, (source, target) = pair
    return Row(
        id=f"{debate.date}#{source}>{target}",
        text=debate.sentences[source].text,
        context=debate.sentences[target].text,
        label=LABELS["relations"].index(debate.relations.get((source, target), "no_relation")),
    )


def relation_rows(debates: Sequence[LabelledDebate], experiment: Experiment) -> Parts:
    live = experiment.protocol == "live"
    every = [pair for each in debates if each.argued for pair in _pairs(each, live=live)]
    if not live:
        balanced = sampled(thinned(every, _related, 1), experiment.rows)
        return split_in_tenths(list(map(_pair_row, balanced)), lambda row: row.label)
    pairs = _live_split(every, _related, experiment.rows)
    return {part: list(map(_pair_row, members)) for part, members in pairs.items()}
