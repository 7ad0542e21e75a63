"""The analysis of one sentence. The agents, `analyze` and the evaluation all run these steps."""

import collections
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from debatewatch.core.evidence import EvidenceSource, with_evidence
from debatewatch.core.explanations.explainer import Explainer
from debatewatch.core.explanations.flags import explain_flag
from debatewatch.core.models.detector import Detector
from debatewatch.core.records import (
    Result,
    Window,
)

# About as many sentences as can be scored while one flag's evidence is found.
_LOOK_AHEAD = 16


@dataclass(frozen=True)
class Analysis:
    detector: Detector
    evidence: EvidenceSource | None
    explainer: Explainer | None = None

    def detect(self, window: Window) -> Result:
        """Relates and scores the sentence, and explains it if it is flagged."""
        result = self.detector.detect(window)
        if self.explainer is None or not result.flagged:
            return result
        explanation = explain_flag(self.explainer, window, result)
        return result.model_copy(update={"explanation": explanation})

    def retrieve(self, window: Window, result: Result) -> Result:
        return result if self.evidence is None else with_evidence(self.evidence, window, result)

    def _overlapped(self, windows: Iterable[Window]) -> Iterator[Result]:
        """In order, scoring later sentences while the evidence of earlier ones is found."""
        searches: collections.deque[Future[Result]] = collections.deque()
        with ThreadPoolExecutor(1, "evidence") as searcher:
            for window in windows:
                result = self.detect(window)
                searches.append(searcher.submit(self.retrieve, window, result))
                while searches and (searches[0].done() or len(searches) > _LOOK_AHEAD):
                    yield searches.popleft().result()
            yield from map(Future.result, searches)

    def run(self, windows: Iterable[Window]) -> Iterator[Result]:
        previous = None
        for result in self._overlapped(windows):
            previous = result.following(previous)
            yield previous
