"""The earlier fact checks that may be of the same claim.

They have an index of their own, so that no other document changes how they rank.
"""

import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debatewatch.core.queries import Claim
from debatewatch.kb import bm25
from debatewatch.kb.claim_encoder import encode, stored_vectors
from debatewatch.kb.documents import first_hidden_day
from debatewatch.kb.overlap import log_age, overlap
from debatewatch.kb.ranker import Candidates, Features, Linear
from debatewatch.kb.snapshot import passages_at

SHORTLIST = 20
# The weights were learned among thousands of checks, and a handful must not look more remote.
_THINNEST_CROWD = 0.81
# Only has to get the right check onto the shortlist.
_ROUGH = Linear(
    weights={"meaning": 40, "whole_meaning": 50, "words": 0.12, "topic_words": 0.05, "age": -0.8}
)


def _as_searched(title: str, claimant: str, claim: str) -> str:
    """A headline usually names the claimant, and where there is none the surname stands in."""
    heading = title or claimant.rpartition(" ")[2]
    return f"{heading}: {claim}" if heading else claim


class FactChecks:
    def __init__(self, table: pa.Table) -> None:
        order = pc.sort_indices(table, [("day", "ascending"), ("key", "ascending")])
        self._table = table.take(order).combine_chunks()
        columns = self._table.select(["title", "claimant", "text", "day"]).to_pydict()
        *wording, days = columns.values()
        texts = list(map(_as_searched, *wording))
        self._days = np.array(days, float)
        self._postings = bm25.count_terms(texts).tocsc()
        self._lengths = self._postings.sum(axis=1).astype(np.float32)
        self._vectors = stored_vectors(texts)

    def candidates(self, claim: Claim, before: datetime.date | None) -> Candidates:
        visible = int(np.searchsorted(self._days, first_hidden_day(before)))
        if not visible:
            return Candidates([], {})
        vectors, lengths = self._vectors[:visible], self._lengths[:visible]
        # einsum stays on one thread: BLAS's idle threads would spin against the models'.
        features: Features = {
            "meaning": np.einsum("ij,j->i", vectors, encode(claim.attributed)),
            "whole_meaning": np.einsum("ij,j->i", vectors, encode(claim.whole)),
        }
        features["age"] = log_age(self._days[:visible], before)
        queries = {"words": claim.text, "whole_words": claim.whole, "topic_words": claim.topic}
        words = {
            name: bm25.scores(claim.unnamed(text), self._postings, lengths)
            for name, text in queries.items()
        }

        rough = _ROUGH(features | words)
        rows = np.argpartition(-rough, min(SHORTLIST, visible) - 1)[:SHORTLIST]
        # Newest first, which then breaks ties.
        rows = np.sort(rows)[::-1]
        passages = passages_at(self._table, rows)
        features = {name: values[rows] for name, values in features.items()}
        features |= {name: np.log1p(values[rows]) for name, values in words.items()}
        surname = claim.speaker.casefold()
        same = [each.claimant.casefold().split()[-1:] == [surname] for each in passages]
        features["same_claimant"] = np.array(same, float)
        # A claim that is like many checks is less likely to be any one of them.
        crowd = max(float(features["whole_meaning"].mean()), _THINNEST_CROWD)
        features["crowd"] = np.full(
            len(passages), crowd if visible > SHORTLIST else _THINNEST_CROWD
        )
        return Candidates(passages, features | overlap(claim, passages, before))
