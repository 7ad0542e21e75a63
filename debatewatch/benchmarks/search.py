"""The default search and build beside the paper's: all-mpnet-base-v2, BM25 and MiniLM-L6."""

import datetime
import functools
import random
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from sentence_transformers import CrossEncoder, SentenceTransformer

from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import load_split
from debatewatch.core.progress import progress_bar
from debatewatch.kb.build import build
from debatewatch.kb.documents import Document, Passage, first_hidden_day
from debatewatch.kb.embedders import PAPER_EMBEDDERS
from debatewatch.kb.location import Location
from debatewatch.kb.rerankers import RERANKERS
from debatewatch.kb.search import CASCADES, LEG, TOP_K, KnowledgeBase, fuse

_SHORTEST_QUERY = 12


def _queries(archive: Archive, count: int) -> list[tuple[str, datetime.date]]:
    sentences = [
        (sentence.text, debate.date)
        for debate in load_split(archive, "dev")
        for sentence in debate.sentences
        if len(sentence.text.split()) >= _SHORTEST_QUERY
    ]
    return random.Random(0).sample(sentences, count)


def _discounted(gains: Iterable[float]) -> float:
    return float(
        sum(gain / np.log2(rank + 2) for rank, gain in zip(range(TOP_K), gains, strict=False))
    )


def compare_search(
    archive: Archive, documents: Iterable[Document], *, one_in: int, queries: int
) -> list[dict[str, Any]]:
    """Both search the same passages. A passage's gain is the reference reranker's probability."""
    subset = [each for each in documents if int(each.key, 16) % one_in == 0]
    mpnet, judge = (
        SentenceTransformer(PAPER_EMBEDDERS["sbert"]),
        CrossEncoder(RERANKERS["accurate"][0]),
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        started = time.perf_counter()
        build(location := Location(Path(folder)), subset)
        our_seconds = time.perf_counter() - started
        snapshot = location.shelf.open()
    assert snapshot is not None
    passages = [Passage(**row) for row in snapshot.table.to_pylist()]
    started = time.perf_counter()
    vectors = mpnet.encode(
        [each.titled_text for each in passages], show_progress_bar=sys.stderr.isatty()
    )
    stock_seconds = time.perf_counter() - started

    knowledge = KnowledgeBase(snapshot, location.embedder)
    gains: dict[str, list[float]] = {name: [] for name in ("reference", *CASCADES)}
    ideals = []
    for query, day in progress_bar(_queries(archive, queries), "Searching"):

        @functools.cache
        def gain(passage: Passage, query: str = query) -> float:
            return float(expit(judge.predict([(query, passage.titled_text)])[0]))

        visible = sum(each.day < first_hidden_day(day) for each in passages)
        nearest = np.argsort(-(vectors[:visible] @ mpnet.encode(query)))[:LEG]
        legs = [(passages[row], 0.0) for row in nearest], snapshot.matching(query, day, LEG)
        found: dict[str, Sequence[Passage]] = {
            "reference": sorted((each for each, _ in fuse(legs)), key=gain, reverse=True)[:TOP_K]
        }
        for effort, cascade in CASCADES.items():
            found[effort] = [each for each, _ in knowledge.ranked(query, day, cascade)]
        pool = {passage for ranking in found.values() for passage in ranking}
        ideals.append(_discounted(sorted(map(gain, pool), reverse=True)))
        for name, ranking in found.items():
            gains[name].append(_discounted(map(gain, ranking)))

    rows: list[dict[str, Any]] = [
        {
            "documents": len(subset),
            "build_seconds": round(our_seconds, 1),
            "stock_embedding_seconds": round(stock_seconds, 1),
            "build_speedup": round(stock_seconds / our_seconds, 1),
        }
    ]
    ndcg = {name: np.mean(np.divide(values, ideals)) for name, values in gains.items()}
    for name, values in gains.items():
        figures: dict[str, Any] = {
            "ndcg_at_5": ndcg[name],
            "share": ndcg[name] / ndcg["reference"],
            # Unnormalised, so that queries with something relevant to find count for more.
            "share_of_gain": sum(values) / sum(gains["reference"]),
        }
        rows.append({"search": name} | {k: round(float(v), 3) for k, v in figures.items()})
    return rows
