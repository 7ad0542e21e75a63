"""The passages other than fact checks that may bear on a claim: news, figures, laws, speeches."""

import datetime
from collections.abc import Iterable, Iterator

import numpy as np

from debatewatch.core.queries import Claim
from debatewatch.kb.embedders import Embedder
from debatewatch.kb.overlap import coverage, figures_in, kindred_names, particulars
from debatewatch.kb.ranker import Candidates, Features
from debatewatch.kb.search import Index, distinct, fuse
from debatewatch.kb.snapshot import Hit, Kinds

SHORTLIST = 12
_LATELY, _IN_MEMORY = 550, 8 * 365
_FIGURE_DEPTH = 80
_DAMPING = 2
# The months of one series score almost alike.
_SAME_SERIES = 0.85
# Speeches use a debate's own words, and would fill every ranking.
_REPORTS: Kinds = ("statistic", "news", "law", "reference")
_BACKGROUND: Kinds = (*_REPORTS, "speech", "definition")
_KINDS = ("statistic", "news", "law", "speech")


def _newest_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit[0].day)


def _rankings(
    index: Index, embedder: Embedder, claim: Claim, before: datetime.date | None, limit: int
) -> Iterator[list[Hit]]:
    """Recent years get searches of their own, or the older and larger rest would crowd them out."""

    def since(days: int) -> datetime.date | None:
        return before and datetime.date.fromordinal(max(1, before.toordinal() - days))

    lately, in_memory = since(_LATELY), since(_IN_MEMORY)
    # The news of what "we" did names the speaker.
    yield index.matching(f"{claim.speaker} {claim.text}", before, limit, lately, _REPORTS)
    yield index.matching(claim.whole, before, limit, in_memory, _REPORTS)
    yield index.matching(claim.text, before, limit, None, _BACKGROUND)
    (vector,) = embedder.embed([claim.whole], query=True)
    yield index.nearest(vector, before, limit, in_memory, _REPORTS)
    series = index.matching(claim.text, before, 2 * limit, lately, ("statistic",))
    yield _newest_first(hit for hit in series if hit[1] >= _SAME_SERIES * series[0][1])[:1]
    if figures := figures_in(claim.text):
        # In a long sentence the other words would outvote the figure.
        query = " ".join([*sorted(figures), *kindred_names(claim.text)])
        hits = index.matching(query, before, _FIGURE_DEPTH, in_memory, _REPORTS)
        stating = [hit for hit in hits if figures & figures_in(hit[0].text)]
        yield _newest_first(stating[:limit])


def shortlisted(
    index: Index, embedder: Embedder, claim: Claim, before: datetime.date | None, limit: int
) -> Candidates:
    hits = distinct(fuse(_rankings(index, embedder, claim, before, limit), _DAMPING), limit)
    if not hits:
        return Candidates([], {})

    passages = [passage for passage, _ in hits]
    features: Features = particulars(claim, passages, before) | coverage(claim, passages)
    features["fused"] = np.array([score for _, score in hits])
    features |= {kind: np.array([each.kind == kind for each in passages], float) for kind in _KINDS}
    features["statistic_age"] = features["statistic"] * features["age"]
    named = [bool(claim.speaker) and claim.speaker in each.titled_text for each in passages]
    features["speaker_named"] = np.array(named, float)
    return Candidates(passages, features)
