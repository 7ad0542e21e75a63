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

# Enough to keep the other workers busy while one has a slow sentence.
_LOOK_AHEAD = 16


@dataclass(frozen=True)
class Analysis:
    """`run` takes `workers` sentences at once, which is quicker than sharing one among cores."""

    detector: Detector
    evidence: EvidenceSource | None
    explainer: Explainer | None = None
    workers: int = 1

    def detect(self, window: Window) -> Result:
        """Relates and scores the sentence, and explains it if it is flagged."""
        result = self.detector.detect(window)
        if self.explainer is None or not result.flagged:
            return result
        explanation = explain_flag(self.explainer, window, result)
        return result.model_copy(update={"explanation": explanation})

    def retrieve(self, window: Window, result: Result) -> Result:
        return result if self.evidence is None else with_evidence(self.evidence, window, result)

    def _analyse(self, window: Window) -> Result:
        return self.retrieve(window, self.detect(window))

    def _in_order(self, windows: Iterable[Window]) -> Iterator[Result]:
        begun: collections.deque[Future[Result]] = collections.deque()
        with ThreadPoolExecutor(self.workers, "analysis") as pool:
            for window in windows:
                begun.append(pool.submit(self._analyse, window))
                while begun and (begun[0].done() or len(begun) > _LOOK_AHEAD):
                    yield begun.popleft().result()
            yield from map(Future.result, begun)

    def run(self, windows: Iterable[Window]) -> Iterator[Result]:
        previous = None
        for result in self._in_order(windows):
            previous = result.following(previous)
            yield previous
