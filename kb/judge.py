"""A cross-encoder that reads a passage beside a claim, and says whether it helps to check it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from debatewatch.core.queries import Claim
from debatewatch.kb.bm25 import terms_of
from debatewatch.kb.documents import Passage, titled
from debatewatch.kb.ranker import Candidates, Stage, Values
from debatewatch.kb.rerankers import reranker

JUDGE_FOLDER = "judge"
_EXCERPT_WORDS, _STRIDE = 48, 12


def headed(title: str, claimant: str, claim: str) -> str:
    """A check's headline usually names the claimant, and where there is none the surname does."""
    heading = title or claimant.rpartition(" ")[2]
    return f"{heading}: {claim}" if heading else claim


def excerpt(passage: Passage, claim: Claim) -> str:
    """The stretch that has most of the claim's words."""
    if passage.kind == "fact_check":
        return headed(passage.title, passage.claimant, passage.text)
    words, wanted = passage.text.split(), set(terms_of(claim.text))
    starts = range(0, max(1, len(words) - _EXCERPT_WORDS + _STRIDE), _STRIDE)
    stretches = (" ".join(words[start : start + _EXCERPT_WORDS]) for start in starts)
    return titled(passage.title, max(stretches, key=lambda each: len(wanted & {*terms_of(each)})))


def verdicts(claim: Claim, passages: Sequence[Passage]) -> Values:
    """Logits, which the ranker calibrates."""
    excerpts = [excerpt(each, claim) for each in passages]
    return np.array(reranker(JUDGE_FOLDER).logits(claim.asked, excerpts))


class Reading(NamedTuple):
    """The judge is slow, so of the screen's `most` best it reads only those with some chance."""

    most: int
    least_chance: float

    def chances(self, claim: Claim, found: Candidates, stage: Stage) -> list[tuple[Passage, float]]:
        """Of helping, for those `most`."""
        if not found:
            return []
        found = found.best(stage.screen(found.features), self.most)
        chances = expit(stage.screen(found.features))
        if read := found.rows(np.flatnonzero(chances >= self.least_chance)):
            judged = read.given(verdict=verdicts(claim, read.passages))
            chances[: len(read)] = expit(stage.odds(judged.features))
        return list(zip(found.passages, chances.tolist(), strict=True))
