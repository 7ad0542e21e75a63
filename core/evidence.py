"""The step that gives a result its evidence, and what it needs of a knowledge base."""

import datetime
import logging
from collections.abc import Sequence
from typing import Literal, Protocol

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.queries import Claim, whole_claim
from debatewatch.core.records import Evidence, Result, Window

log = logging.getLogger(__name__)

Effort = Literal["quick", "thorough", "deep"]

# A passage that scores less is a weak match. Only recent fact checks are shown below it.
GOOD_MATCH = 0.4
# The least score at which a recent fact check is shown, unless the user sets another.
CHECK_SCORE = 0.12
_GATE, _FLAG_GATE = 0.05, 0.025
_RESTING_ON_FACTS = ("appeal_to_authority", "false_cause", "faulty_generalization", "straw_man")
_SHORTEST_CLAIM = 5


class EvidenceUnavailableError(DebatewatchError):
    """The knowledge base cannot be reached just now."""


class EvidenceSource(Protocol):
    @property
    def version(self) -> str: ...

    def find(self, claim: Claim, *, before: datetime.date) -> Sequence[Evidence]:
        """Only what is likely to help an editor."""


def needs_search(result: Result) -> bool:
    """Claims are searched for, and on less grounds the flags that rest on facts."""
    if result.checkable is None:
        # A model from before there was a head for claims.
        return len(result.text.split()) >= _SHORTEST_CLAIM
    factual = result.flagged and result.type in _RESTING_ON_FACTS
    return result.checkable >= (_FLAG_GATE if factual else _GATE)


def with_evidence(source: EvidenceSource, window: Window, result: Result) -> Result:
    if not needs_search(result):
        return result
    claim = whole_claim(window, result.relations, result.checkable)
    try:
        found = tuple(source.find(claim, before=window.date))
    except EvidenceUnavailableError as error:
        log.debug("No evidence for sentence %d: %s", result.seq, error)
        return result.model_copy(update={"evidence_status": "unavailable"})
    status = "ok" if found else "none"
    return result.model_copy(
        update={"evidence": found, "evidence_status": status, "kb": source.version}
    )
