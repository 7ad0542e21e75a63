"""The paper's 42 ways to retrieve."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from debatewatch.core.queries import QueryForm, build_query
from debatewatch.core.records import Relation, Window
from debatewatch.kb.embedders import PAPER_EMBEDDERS
from debatewatch.kb.search import PAPER, Cascade, Index, KnowledgeBase
from debatewatch.kb.snapshot import Hit


@dataclass(frozen=True)
class Configuration:
    """BM25 uses no embedder: it names one only to say whose passages it searches."""

    query: QueryForm
    embedder: str
    strategy: str
    dated: bool

    def __str__(self) -> str:
        retriever = "bm25" if self.strategy == "bm25" else f"{self.embedder} {self.strategy}"
        return f"{self.query} query, {retriever}, {'dated' if self.dated else 'any date'}"

    def open(self, index: Index) -> KnowledgeBase:
        return KnowledgeBase(index, self.embedder, self.strategy)

    def retrieve(
        self,
        knowledge: KnowledgeBase,
        window: Window,
        relations: Sequence[Relation],
        cascade: Cascade = PAPER,
    ) -> list[Hit]:
        query = build_query(window, relations, self.query)
        return knowledge.ranked(query, window.date if self.dated else None, cascade)


def configurations(embedders: Sequence[str] = tuple(PAPER_EMBEDDERS)) -> list[Configuration]:
    retrievers = [*itertools.product(embedders, ("similarity", "hybrid")), (embedders[0], "bm25")]
    return [
        Configuration(query, embedder, strategy, dated)
        for query in get_args(QueryForm)
        for embedder, strategy in retrievers
        for dated in (True, False)
    ]
