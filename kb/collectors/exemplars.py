"""Labelled examples of fallacies, less any that quote the debates and would leak their labels."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import more_itertools

from core.corpora.elecdeb import Archive
from core.corpora.exemplars import load_exemplars
from kb.documents import Document

_SHARED_WORDS = 8


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def exemplars(data: Path | None) -> Iterator[Document]:
    archive = Archive(data)
    spoken = [
        w for day in archive.dates for each in archive.fragments(day) for w in _words(each.text)
    ]
    runs = set(map(hash, more_itertools.sliding_window(spoken, _SHARED_WORDS)))
    everything = f" {' '.join(spoken)} "
    for exemplar in load_exemplars(data):
        words = _words(exemplar.text)
        if len(words) < _SHARED_WORDS:
            overlaps = f" {' '.join(words)} " in everything
        else:
            overlaps = not runs.isdisjoint(
                map(hash, more_itertools.sliding_window(words, _SHARED_WORDS))
            )
        if words and not overlaps:
            yield Document(
                collection="exemplars",
                id=hashlib.sha256(f"{exemplar.type}{words}".encode()).hexdigest()[:16],
                title=f"An example of {exemplar.type.replace('_', ' ')}",
                text=exemplar.text,
                source=f"A fallacious example, not a fact. From {exemplar.credit}",
                url=exemplar.url,
                category=exemplar.type,
            )
