"""Cross-encoders that score a passage against a query."""

from collections.abc import Sequence
from typing import Literal

from scipy.special import expit

from core.models.graph import CompiledGraph
from kb.embedders import WEIGHTS

RerankerName = Literal["fast", "accurate"]
# The hub model of each, and the most tokens that it reads of query and passage together.
RERANKERS: dict[RerankerName, tuple[str, int]] = {
    "fast": ("cross-encoder/ms-marco-TinyBERT-L2-v2", 160),
    "accurate": ("cross-encoder/ms-marco-MiniLM-L6-v2", 256),
}


class Reranker:
    def __init__(self, name: RerankerName) -> None:
        self._graph = CompiledGraph(WEIGHTS / name)

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Relevance from 0 to 1."""
        return [float(expit(self._graph(query, passage)[0])) for passage in passages]
