"""Supervision from beyond the debates, for the detector."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from debatewatch.core.corpora import outside, propaganda
from debatewatch.core.corpora.arguments import flee_the_flaw, model_written
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import Fallacy
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.records import CORPUS_TYPES, CorpusType
from debatewatch.ray_jobs.training.examples import Example

# Longer texts are slow to learn from, and unlike a spoken sentence.
_WORDS = range(3, 36)


def _example(text: str, kind: CorpusType | None, words: str | None = None) -> Example:
    return Example(text, Fallacy(kind, None, words) if kind else None, None, outside=True)


def _news(data: Path | None) -> Iterator[Example]:
    for text, spans in itertools.chain.from_iterable(propaganda.articles(data)):
        typed = [(kind, words) for name, words in spans if (kind := outside.type_of(name))]
        if typed:
            yield _example(text, *typed[0])
        elif not spans:
            yield _example(text, None)


def outside_examples(archive: Archive) -> dict[str, list[Example]]:
    """By corpus, with no more negatives than positives. MAFALDA quotes debates: it is unused."""
    data = archive.data
    corpora = {
        name: [_example(*each) for each in load(data)]
        for name, load in (
            ("logic", outside.logic),
            ("cocolofa", outside.cocolofa),
            ("argotario", outside.argotario),
        )
    }
    corpora["propaganda"] = list(_news(data))
    corpora["model-written"] = [
        _example(each.text, next((kind for kind in CORPUS_TYPES if kind == each.type), None))
        for each in model_written()
        if each.type is None or (each.type in CORPUS_TYPES and each.slots)
    ]
    spoken = Overlap.with_debates(archive)
    held_out = Overlap(each.text for each in flee_the_flaw(data, "Dev"))
    rng = random.Random(0)
    for name, examples in corpora.items():
        usable = [
            each
            for each in examples
            if len(each.text.split()) in _WORDS
            and each.text not in spoken
            and each.text not in held_out
        ]
        positives = [each for each in usable if each.fallacy]
        negatives = [each for each in usable if not each.fallacy]
        corpora[name] = positives + rng.sample(negatives, min(len(negatives), len(positives)))
    return corpora
