"""Cross-encoders that score a passage against a query."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from core.models.graph import CORES, CompiledGraph
from kb.embedders import WEIGHTS

RerankerName = Literal["fast", "accurate"]
# The hub model of each, and the most tokens that it reads of query and passage together.
RERANKERS: dict[RerankerName, tuple[str, int]] = {
    "fast": ("cross-encoder/ms-marco-TinyBERT-L2-v2", 160),
    "accurate": ("cross-encoder/ms-marco-MiniLM-L6-v2", 256),
}


class Reranker:
    def __init__(self, name: RerankerName) -> None:
        self._graph = CompiledGraph(WEIGHTS / name, threads=1)
        # A passage on each core is quicker than all the cores on one passage.
        self._pool = ThreadPoolExecutor(CORES, "reranker")

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        outputs = self._pool.map(functools.partial(self._graph, query), passages)
        return [float(output[0]) for output in outputs]
