"""The earlier fact checks that may be of the same claim.

They have an index of their own, so that no other document changes how they rank.
"""

import datetime
import operator

import more_itertools
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debatewatch.core.queries import Claim
from debatewatch.kb import bm25
from debatewatch.kb.claim_encoder import encode, stored_vectors
from debatewatch.kb.documents import first_hidden_day
from debatewatch.kb.judge import headed
from debatewatch.kb.overlap import log_age, particulars
from debatewatch.kb.ranker import Candidates, Features, Linear
from debatewatch.kb.shortlist import Shortlist
from debatewatch.kb.snapshot import passages_at

SHORTLIST = 12
# The weights were learned among thousands of checks, and a handful must not look more remote.
_THINNEST_CROWD = 0.27
_UNKNOWN_CHECKABLE, _LEAST_CHECKABLE = 0.5, 0.01
_OLDEST_YEARS = 12
# Only has to get the right check onto the shortlist.
_ROUGH = Linear(
    weights={"meaning": 17, "same_claimant": 1, "words": 0.12, "topic_words": 0.05, "age": -0.8}
)


class FactChecks:
    def __init__(self, table: pa.Table) -> None:
        order = pc.sort_indices(table, [("day", "ascending"), ("key", "ascending")])
        self._table = table.take(order).combine_chunks()
        columns = self._table.select(["title", "claimant", "text", "day"]).to_pydict()
        *wording, days = columns.values()
        texts = list(map(headed, *wording))
        self._days = np.array(days, float)
        surnames = (each.casefold().rpartition(" ")[2] for each in columns["claimant"])
        self._rows_by_claimant = more_itertools.map_reduce(
            enumerate(surnames), operator.itemgetter(1), operator.itemgetter(0), np.array
        )
        self._postings = bm25.count_terms(texts).tocsc()
        self._lengths = self._postings.sum(axis=1).astype(np.float32)
        self._vectors = Shortlist(stored_vectors(texts))

    def candidates(self, claim: Claim, before: datetime.date | None) -> Candidates:
        visible = int(np.searchsorted(self._days, first_hidden_day(before)))
        if not visible:
            return Candidates([], {})
        meaning, _ = self._vectors.rough_products(encode(claim.asked), slice(visible))
        same = np.zeros(len(self._days), np.float32)
        if claim.speaker:
            same[self._rows_by_claimant.get(claim.speaker.casefold(), [])] = 1
        features: Features = {
            "meaning": meaning,
            "same_claimant": same[:visible],
            "age": log_age(self._days[:visible], before),
        }
        queries = {"words": claim.text, "whole_words": claim.whole, "topic_words": claim.topic}
        words = {
            name: bm25.scores(claim.unnamed(text), self._postings, self._lengths[:visible])
            for name, text in queries.items()
        }

        rough = _ROUGH(features | words)
        rows = np.argpartition(-rough, min(SHORTLIST, visible) - 1)[:SHORTLIST]
        # Newest first, which then breaks ties.
        rows = np.sort(rows)[::-1]
        passages = passages_at(self._table, rows)
        features = {name: values[rows] for name, values in features.items()}
        features |= {name: np.log1p(values[rows]) for name, values in words.items()}
        # A claim that is like many checks is less likely to be any one of them.
        crowd = float(features["meaning"].mean()) if visible > SHORTLIST else 0
        features["crowd"] = np.full(len(rows), max(crowd, _THINNEST_CROWD))
        # Beyond a term or two, like words are most often of other people and other figures.
        features["years"] = np.minimum(np.exp(features["age"]) / 365, _OLDEST_YEARS)
        checkable = _UNKNOWN_CHECKABLE if claim.checkable is None else claim.checkable
        features["checkable"] = np.full(len(rows), np.log(max(checkable, _LEAST_CHECKABLE)))
        return Candidates(passages, features | particulars(claim, passages, before))
