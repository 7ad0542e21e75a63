"""The analysis of one sentence. The agents, `analyze` and the evaluation all run these steps."""

import datetime
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from core.errors import DebatewatchError
from core.models.detector import Detector
from core.queries import build_query
from core.records import Evidence, Result, Window

log = logging.getLogger(__name__)


class EvidenceUnavailableError(DebatewatchError):
    """The knowledge base cannot be reached just now."""


class EvidenceSource(Protocol):
    @property
    def version(self) -> str: ...

    def search(
        self, query: str, *, before: datetime.date | None, thorough: bool = True
    ) -> Sequence[Evidence]: ...


@dataclass(frozen=True)
class Analysis:
    detector: Detector
    evidence: EvidenceSource | None

    def retrieve(self, window: Window, result: Result) -> Result:
        """Adds evidence. Flags, which an editor will read, get the slower and better search."""
        if self.evidence is None:
            return result
        query = build_query(window, result.relations)
        try:
            found = tuple(self.evidence.search(query, before=window.date, thorough=result.flagged))
        except EvidenceUnavailableError as error:
            log.debug("No evidence for sentence %d: %s", result.seq, error)
            return result.model_copy(update={"evidence_status": "unavailable"})
        status = "ok" if found else "none"
        return result.model_copy(
            update={"evidence": found, "evidence_status": status, "kb": self.evidence.version}
        )

    def run(self, windows: Iterable[Window]) -> Iterator[Result]:
        previous = None
        for window in windows:
            result = self.detector.detect(window, self.detector.relate(window))
            previous = self.retrieve(window, result).following(previous)
            yield previous
