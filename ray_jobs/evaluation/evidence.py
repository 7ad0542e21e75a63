"""Scores the evidence against the earlier fact checks that journalists linked to sentences."""

import collections
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import more_itertools
import numpy as np

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.checked_events import CheckedEvents, Pair
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import needs_search
from debatewatch.core.progress import progress_bar
from debatewatch.core.queries import Claim, build_query, whole_claim
from debatewatch.core.records import Result, Window
from debatewatch.kb.documents import Passage
from debatewatch.kb.finder import EvidenceFinder
from debatewatch.kb.search import TOP_K

Figures = dict[str, dict[str, float]]
_RESAMPLES = 1000
# Neighbours share their context, so a run costs little more than one of its sentences alone.
_RUN = 25
_MONITORS = "the whole claim, as the monitor asks"
_QUERIES: dict[str, Callable[[Window, Result], Claim]] = {
    _MONITORS: lambda window, result: whole_claim(window, result.relations, result.checkable),
    "the sentence alone": lambda _, result: Claim(result.text, checkable=result.checkable),
    "the paper's relation query": lambda window, result: Claim(
        build_query(window, result.relations), checkable=result.checkable
    ),
}


def reciprocal_rank(pair: Pair, found: Iterable[Any]) -> float:
    """Of the first right check among the top five passages."""
    ranks = zip(range(1, TOP_K + 1), found, strict=False)
    return next((1 / rank for rank, each in ranks if is_right(pair, each)), 0.0)


def is_right(pair: Pair, passage: Passage) -> bool:
    return passage.kind == "fact_check" and passage.id in pair.gold


def _mean(values: Sequence[float]) -> dict[str, float]:
    """With its 95% interval."""
    rng = np.random.default_rng(0)
    means = [rng.choice(values, len(values)).mean() for _ in range(_RESAMPLES)]
    figures = np.mean(values), *np.quantile(means, [0.025, 0.975])
    return dict(zip(("value", "low", "high"), np.round(figures, 3).tolist(), strict=True))


def ranking_figures(reciprocal_ranks: Sequence[float]) -> Figures:
    found = [float(each > 0) for each in reciprocal_ranks]
    return {"mrr_at_5": _mean(reciprocal_ranks), "in_top_5": _mean(found)}


def require_gold(pairs: Iterable[Pair], finder: EvidenceFinder) -> None:
    held = set(finder.index.fact_checks()["id"].to_pylist())
    if lacking := [each for each in pairs if held.isdisjoint(each.gold)]:
        raise DebatewatchError(
            f"The knowledge base lacks the fact checks of {len(lacking)} pairs, such as "
            f"{lacking[0].gold[0]!r}. Add them with: debatewatch kb build FACT-CHECKS.jsonl"
        )


def _shown_shares(analysis: Analysis, windows: Sequence[Window]) -> dict[str, Any]:
    results = list(progress_bar(analysis.run(windows), "Analysing the events", len(windows)))
    kinds = [{each.kind for each in result.evidence} for result in results]
    return {
        "group": "the events' sentences",
        "sentences": len(results),
        "searched": _mean(list(map(needs_search, results))),
        "shown_a_fact_check": _mean(["fact_check" in each for each in kinds]),
        "shown_anything": _mean(list(map(bool, kinds))),
    }


def evaluate_evidence(
    events: CheckedEvents, analysis: Analysis, finder: EvidenceFinder, *, one_in: int = 1
) -> list[dict[str, Any]]:
    """`analysis` must search with `finder`. `one_in` samples the events' other sentences."""
    require_gold((pair for pair, _ in events.pairs), finder)
    ranks: dict[str, list[float]] = {name: [] for name in _QUERIES}
    outcomes: dict[str, list[float]] = {"searched": [], "shown": []}
    for pair, window in progress_bar(events.pairs, "Searching"):
        result = analysis.retrieve(window, analysis.detect(window))
        outcomes["searched"].append(needs_search(result))
        outcomes["shown"].append(reciprocal_rank(pair, result.evidence) > 0)
        for name, query in _QUERIES.items():
            found = finder.ranked(query(window, result), window.date)
            ranks[name].append(reciprocal_rank(pair, found))

    def scored(group: str, rows: Sequence[int]) -> dict[str, Any]:
        figures = ranking_figures([ranks[_MONITORS][row] for row in rows])
        figures |= {name: _mean([each[row] for row in rows]) for name, each in outcomes.items()}
        return {"group": group, "sentences": len(rows), **figures}

    # One speaker may have most of the pairs, and would hide how the others fare.
    speakers = [(window.sentence.speaker or "").split()[-1:] for _, window in events.pairs]
    ((most, _),) = collections.Counter(map(tuple, speakers)).most_common(1)
    report = [scored("all pairs", range(len(speakers)))]
    if most and (others := [row for row, each in enumerate(speakers) if tuple(each) != most]):
        report.append(scored(f"pairs of speakers other than {most[0]}", others))
    runs = list(more_itertools.chunked(events.spoken.values(), _RUN))[::one_in]
    if runs:
        report.append(_shown_shares(analysis, list(more_itertools.flatten(runs))))
    return report + [{"variant": name, **ranking_figures(each)} for name, each in ranks.items()]
