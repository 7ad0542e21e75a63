"""The paper's search strategies: dense, BM25, or both fused by reciprocal rank and reranked."""

import collections
import datetime
import functools
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import pyarrow as pa
from scipy.special import expit

from debatewatch.core.evidence import Effort
from debatewatch.core.models.heads import Floats
from debatewatch.core.records import Evidence
from debatewatch.kb.bm25 import terms_of
from debatewatch.kb.documents import Passage
from debatewatch.kb.embedders import Embedder, load_embedder
from debatewatch.kb.rerankers import RERANKERS, RerankerName, reranker
from debatewatch.kb.snapshot import Hit, Kinds

STRATEGIES = ("hybrid", "similarity", "bm25")
TOP_K = 5
_RRF_K = 60
LEG = 30
# Each leg looks this deep, to still have its candidates once near-duplicates are dropped.
_LEG_DEPTH = 60
_NEAR_DUPLICATE = 0.6
# A first cross-encoder passes on better candidates if their fused rank still counts a little.
_RANK_WEIGHT = 0.5
# How many candidates each cross-encoder reads, in turn.
Cascade = Sequence[tuple[RerankerName, int]]
CASCADES: dict[Effort, Cascade] = {
    "quick": (("fast", 8),),
    "thorough": (("fast", 2 * LEG), ("accurate", 12)),
    "deep": (("fast", 4 * LEG), ("accurate", 40)),
}
PAPER: Cascade = (("accurate", 2 * LEG),)


class Index(Protocol):
    @property
    def version(self) -> str: ...

    def nearest(
        self,
        vector: Floats,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]: ...

    def matching(
        self,
        query: str,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]: ...

    def fact_checks(self) -> pa.Table: ...

    def summary(self) -> list[dict[str, Any]]: ...

    def warm_up(self) -> None: ...


def fuse(rankings: Iterable[Sequence[Hit]], damping: int = _RRF_K) -> list[Hit]:
    """Reciprocal rank fusion. With less `damping`, one ranking's best hold their own."""
    passages: dict[str, Passage] = {}
    scores: dict[str, float] = collections.defaultdict(float)
    for ranking in rankings:
        for rank, (passage, _) in enumerate(ranking, start=1):
            passages[passage.key] = passage
            scores[passage.key] += 1 / (damping + rank)
    return sorted(
        ((passages[key], score) for key, score in scores.items()), key=lambda hit: -hit[1]
    )


@functools.lru_cache(4096)
def _vocabulary(text: str) -> frozenset[int]:
    return frozenset(terms_of(text))


def distinct(hits: Iterable[Hit], limit: int) -> list[Hit]:
    """The first hits that do not repeat a better one, as editions and reintroduced bills do."""
    kept: list[Hit] = []
    seen: list[frozenset[int]] = []
    for hit in hits:
        words = _vocabulary(hit[0].text)
        if not any(
            (shared := len(words & other)) > _NEAR_DUPLICATE * (len(words) + len(other) - shared)
            for other in seen
        ):
            kept.append(hit)
            seen.append(words)
            if len(kept) == limit:
                break
    return kept


_second_core = functools.cache(lambda: ThreadPoolExecutor(thread_name_prefix="dense"))


class KnowledgeBase:
    def __init__(self, index: Index, embedder: str, strategy: str = "hybrid") -> None:
        self.index = index
        self.version = index.version
        self._embedder_name, self._strategy = embedder, strategy

    @functools.cached_property
    def _embedder(self) -> Embedder:
        return load_embedder(self._embedder_name)

    def search(self, query: str, *, before: datetime.date | None) -> list[Evidence]:
        """The best five passages dated before that day. `None` turns the date filter off."""
        hits = self.ranked(query, before, CASCADES["deep"])
        return [passage.as_evidence(score) for passage, score in hits]

    def _similar(self, query: str, before: datetime.date | None, limit: int) -> list[Hit]:
        (vector,) = self._embedder.embed([query], query=True)
        return self.index.nearest(vector, before, limit)

    def ranked(self, query: str, before: datetime.date | None, cascade: Cascade) -> list[Hit]:
        if self._strategy != "hybrid":
            leg = self.index.matching if self._strategy == "bm25" else self._similar
            return distinct(leg(query, before, _LEG_DEPTH), TOP_K)
        dense = _second_core().submit(self._similar, query, before, _LEG_DEPTH)
        sparse = self.index.matching(query, before, _LEG_DEPTH)
        candidates = cascade[0][1]
        depth = min(2 * candidates, max(LEG, candidates // 2))
        hits = distinct(fuse(distinct(leg, depth) for leg in (dense.result(), sparse)), candidates)
        for stage, (name, count) in enumerate(cascade, start=1):
            passages = [passage for passage, _ in hits[:count]]
            scores = reranker(name).logits(query, [passage.titled_text for passage in passages])
            if stage < len(cascade):
                scores = [s - _RANK_WEIGHT * math.log(rank) for rank, s in enumerate(scores, 1)]
            hits = sorted(zip(passages, scores, strict=True), key=lambda hit: -hit[1])
        return [(passage, float(expit(logit))) for passage, logit in hits[:TOP_K]]

    def warm_up(self) -> None:
        """Prepares for many searches now, which makes each of them quicker."""
        if self._strategy != "bm25":
            self.index.warm_up()
            self._embedder.embed([""])
        if self._strategy == "hybrid":
            for name in RERANKERS:
                reranker(name)
