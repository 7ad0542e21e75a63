"""Times the paper's recipe: stock PyTorch in fp32, one sentence at a time, search not counted."""

import functools
import statistics
import time
from collections.abc import Callable, Sequence

import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer

from debatewatch.core.queries import build_query
from debatewatch.core.records import Window
from debatewatch.kb.embedders import PAPER_EMBEDDERS
from debatewatch.kb.rerankers import RERANKERS
from debatewatch.kb.search import LEG, TOP_K, Index

_CLASSIFIER = "answerdotai/ModernBERT-base"


@torch.no_grad()
def time_reference(windows: Sequence[Window], index: Index) -> dict[str, float]:
    """The median milliseconds of each step. Speed needs the classifier's shape, not its weights."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(_CLASSIFIER)
    config = transformers.AutoConfig.from_pretrained(_CLASSIFIER)
    classifier = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    embedder = SentenceTransformer(PAPER_EMBEDDERS["sbert"], device="cpu")
    reranker = CrossEncoder(RERANKERS["accurate"][0], device="cpu")

    def classify(firsts: list[str], seconds: list[str]) -> None:
        classifier(**tokenizer(firsts, seconds, padding=True, return_tensors="pt"))

    spent: dict[str, list[float]] = {}
    for window in windows:
        text, earlier = window.sentence.text, [each.text for each in window.earlier]
        query = build_query(window, ())
        passages = [each.text for each, _ in index.matching(query, window.date, 2 * LEG)]
        context = " ".join([*earlier, *passages[:TOP_K]])
        steps: dict[str, Callable[[], object]] = {
            "relate": functools.partial(classify, earlier, [text] * len(earlier)),
            "embed": functools.partial(embedder.encode, query),
            "rerank": functools.partial(reranker.predict, [(query, each) for each in passages]),
            "detect": functools.partial(classify, [text], [context]),
        }
        for name, step in steps.items():
            started = time.perf_counter()
            step()
            spent.setdefault(name, []).append(1000 * (time.perf_counter() - started))
    return {name: statistics.median(times) for name, times in spent.items()}
