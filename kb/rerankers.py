"""Cross-encoders that score a passage against a query."""

import functools
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from tokenizers import Tokenizer

from debatewatch.core.models.graph import CORES, CompiledGraph
from debatewatch.kb.embedders import WEIGHTS

RerankerName = Literal["fast", "accurate"]
# The hub model of each, and the most tokens that it reads of query and passage together.
RERANKERS: dict[RerankerName, tuple[str, int]] = {
    "fast": ("cross-encoder/ms-marco-TinyBERT-L2-v2", 160),
    "accurate": ("cross-encoder/ms-marco-MiniLM-L6-v2", 256),
}
_CACHED_WORDS = 1 << 16


class WordPieces:
    """A word's pieces do not depend on its neighbours, and looking them up is far quicker."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._of_word = functools.lru_cache(_CACHED_WORDS)(
            lambda word: tokenizer.encode(word, add_special_tokens=False).ids
        )

    def __call__(self, text: str) -> list[int]:
        return list(itertools.chain.from_iterable(map(self._of_word, text.split(" "))))


class Reranker:
    def __init__(self, folder: str, *, int8: bool = True) -> None:
        self._graph = CompiledGraph(WEIGHTS / folder, int8=int8, threads=1)
        tokenizer = self._graph.tokenizer
        self._opening, self._separator = tokenizer.encode("").ids
        self._room = self._graph.max_tokens - tokenizer.num_special_tokens_to_add(is_pair=True)
        self._ids = WordPieces(tokenizer)
        # A passage on each core is quicker than all the cores on one passage.
        self._pool = ThreadPoolExecutor(CORES, "reranker")

    def _logit(self, query: list[int], passage: str) -> float:
        """Each text has half the room, and what the other leaves of its half."""
        ids = self._ids(passage)
        query = query[: max(self._room - len(ids), self._room // 2)]
        first = [self._opening, *query, self._separator]
        return float(self._graph.run(first, [*ids[: self._room - len(query)], self._separator])[0])

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        return list(self._pool.map(functools.partial(self._logit, self._ids(query)), passages))


reranker = functools.cache(Reranker)
