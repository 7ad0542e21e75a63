"""The passages other than fact checks that may bear on a claim: news, figures, laws, speeches."""

import datetime

import numpy as np

from debatewatch.core.queries import Claim
from debatewatch.kb.claim_encoder import encode
from debatewatch.kb.embedders import Embedder
from debatewatch.kb.overlap import figures_in, kindred_names, overlap
from debatewatch.kb.ranker import Candidates, Features
from debatewatch.kb.search import Index, distinct, fuse

SHORTLIST = 24
_LATELY, _IN_MEMORY = 550, 8 * 365
_KINDS = ("statistic", "news", "law", "speech")


def shortlisted(
    index: Index, embedder: Embedder, claim: Claim, before: datetime.date | None, limit: int
) -> Candidates:
    """Recent years get searches of their own, or the older and larger rest would crowd them out."""

    def since(days: int) -> datetime.date | None:
        return before and datetime.date.fromordinal(max(1, before.toordinal() - days))

    depth, lately, in_memory = limit // 2, since(_LATELY), since(_IN_MEMORY)
    # The news of what "we" did names the speaker.
    legs = [(f"{claim.speaker} {claim.text}", lately), (claim.text, in_memory), (claim.text, None)]
    legs.append((claim.whole, in_memory))
    if figures := figures_in(claim.text):
        # In a long sentence the other words would outvote the figure.
        legs.append((" ".join([*sorted(figures), *kindred_names(claim.text)]), in_memory))
    rankings = [
        index.matching(query, before, depth, first, checks=False)
        for query, first in dict.fromkeys(legs)
    ]
    (vector,) = embedder.embed([claim.text], query=True)
    rankings.append(index.nearest(vector, before, depth, in_memory, checks=False))
    hits = distinct(fuse(rankings), limit)
    if not hits:
        return Candidates([], {})

    passages = [passage for passage, _ in hits]
    features: Features = overlap(claim, passages, before)
    features["fused"] = np.array([score for _, score in hits])
    features |= {kind: np.array([each.kind == kind for each in passages], float) for kind in _KINDS}
    features["statistic_age"] = features["statistic"] * features["age"]
    named = [bool(claim.speaker) and claim.speaker in each.titled_text for each in passages]
    features["speaker_named"] = np.array(named, float)
    return Candidates(passages, features)


def closely_read(claim: Claim, candidates: Candidates) -> Candidates:
    """Adds what only the slow encoder can say."""
    vectors = np.array([encode(each.titled_text) for each in candidates.passages])
    # Not as attributed: the name of someone in office is in half the news.
    read = {
        "substance": vectors @ encode(claim.unnamed(claim.text)),
        "whole_meaning": vectors @ encode(claim.whole),
    }
    return Candidates(candidates.passages, candidates.features | read)
