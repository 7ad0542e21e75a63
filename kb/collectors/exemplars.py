"""Labelled examples of fallacies, less any that quote the debates and would leak their labels."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.origins import LOGIC, MAFALDA
from debatewatch.core.corpora.outside import logic, mafalda
from debatewatch.core.corpora.overlap import Overlap, words_of
from debatewatch.kb.documents import Document

_CORPORA = (
    (logic, "LOGIC (Jin et al. 2022)", LOGIC.url),
    (mafalda, "MAFALDA (Helwe et al. 2024)", MAFALDA.url),
)


def exemplars(data: Path | None) -> Iterator[Document]:
    spoken = Overlap.with_debates(Archive(data))
    for load, credit, url in _CORPORA:
        for text, kind in load(data):
            if kind and text not in spoken:
                yield Document(
                    collection="exemplars",
                    id=hashlib.sha256(f"{kind}{words_of(text)}".encode()).hexdigest()[:16],
                    title=f"An example of {kind.replace('_', ' ')}",
                    text=text,
                    source=f"A fallacious example, not a fact. From {credit}",
                    url=url,
                    category=kind,
                )
