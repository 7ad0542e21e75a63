"""The transfer experiment: propaganda sentences, and relations predicted between them."""

import collections
import datetime
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from debatewatch.core.corpora.propaganda import NewsSentence, articles
from debatewatch.core.records import Relation, Sentence, Window
from debatewatch.ray_jobs.sweep.data.debate_rows import Parts, context_of, related_window
from debatewatch.ray_jobs.sweep.data.rows import Row, sampled, split_in_tenths
from debatewatch.ray_jobs.sweep.experiment import Experiment

# The corpus gives no dates, and its searches use none.
_UNDATED = datetime.date.max


def _sentence(seq: int, text: str) -> Sentence:
    return Sentence(seq=seq, speaker=None, start=None, text=text)


def propaganda_rows(data: Path | None, experiment: Experiment) -> tuple[Parts, list[Row]]:
    """The sentences, split by article, and every pair whose relation their queries may need."""
    live, pairs = experiment.protocol == "live", {}

    def row(number: int, article: Sequence[NewsSentence], seq: int) -> Row:
        texts = [each.text for each in article]
        last = seq if live else min(len(texts) - 1, seq + experiment.reach)
        for other in set(range(max(0, seq - experiment.reach), last + 1)) - {seq}:
            for source, target in ((seq, other), (other, seq)):
                id = f"{number}#{source}>{target}"
                pairs[id] = Row(id=id, text=texts[source], context=texts[target], label=0)
        sentence = _sentence(seq, texts[seq])
        after = [] if live else texts[seq + 1 :]
        return Row(
            id=f"{number}#{seq}",
            text=sentence.text,
            context=context_of(texts[:seq], after, experiment.turn_words),
            label=bool(article[seq].spans),
            window=Window(debate=str(number), date=_UNDATED, sentence=sentence, earlier=()),
        )

    split = split_in_tenths(list(enumerate(articles(data))), lambda _: None)
    total = sum(map(len, split.values()))
    parts = {}
    for part, members in split.items():
        places = [(n, article, seq) for n, article in members for seq in range(len(article))]
        share = experiment.rows and experiment.rows * len(members) // total
        parts[part] = [row(*place) for place in sampled(places, share)]
    return parts, [pairs[id] for id in sorted(pairs)]


def with_relations(
    rows: Sequence[Row], pairs: Sequence[Row], chances: Sequence[Sequence[float]], *, live: bool
) -> list[Row]:
    """Each row with the relations predicted for it, the likeliest first."""
    found: dict[str, list[Relation]] = collections.defaultdict(list)
    sentences: dict[str, dict[int, Sentence]] = collections.defaultdict(dict)
    for pair, each in zip(pairs, chances, strict=True):
        if label := int(np.argmax(each)):
            article, _, ends = pair.id.partition("#")
            source, target = map(int, ends.split(">"))
            relation = Relation(
                source=source,
                target=target,
                label="support" if label == 1 else "attack",
                probability=each[label],
            )
            for seq, text in ((source, pair.text), (target, pair.context)):
                sentences[article][seq] = _sentence(seq, text)
                if not live or seq == max(source, target):
                    found[f"{article}#{seq}"].append(relation)

    def related(row: Row) -> Row:
        assert row.window is not None
        relations = tuple(sorted(found[row.id], key=lambda each: -each.probability))
        window = related_window(row.window, sentences[row.window.debate], relations)
        return row.model_copy(update={"window": window, "relations": relations})

    return list(map(related, rows))
