"""The analysis of one sentence. The agents, `analyze` and the evaluation all run these steps."""

import collections
import datetime
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, Protocol

from core.errors import DebatewatchError
from core.explanations.explainer import Explainer
from core.explanations.templates import NONE_FITS
from core.models.detector import Detector
from core.models.neutral_text import neutral_text
from core.queries import build_query
from core.records import UNVALIDATED_TYPES, Evidence, Explanation, Relation, Result, Window

log = logging.getLogger(__name__)

Effort = Literal["quick", "thorough", "deep"]
_SURE_OF_UNVALIDATED = 0.9
# About as many sentences as can be scored while one flag's evidence is found.
_LOOK_AHEAD = 16


class EvidenceUnavailableError(DebatewatchError):
    """The knowledge base cannot be reached just now."""


class EvidenceSource(Protocol):
    @property
    def version(self) -> str: ...

    def search(
        self, query: str, *, before: datetime.date | None, effort: Effort = "deep"
    ) -> Sequence[Evidence]: ...


def _explained(explainer: Explainer, window: Window, result: Result) -> Explanation:
    """If no template fits the sentence alone, the speaker's closest related one may complete it."""
    alone = explainer.explain(result.text, result.type)
    own = {each.seq: each.text for each in window.earlier if each.speaker == result.speaker}
    supports = (min(r.source, r.target) for r in result.relations if r.label == "support")
    related = next((own[seq] for seq in supports if seq in own), None)
    if alone.template != NONE_FITS or related is None:
        return alone
    joined = explainer.explain(f"{related}\n{result.text}", result.type)
    return joined if any(words in result.text for words in joined.slots.values()) else alone


@dataclass(frozen=True)
class Analysis:
    """`extra_types` also flags false dilemmas and faulty generalizations, by the explainer."""

    detector: Detector
    evidence: EvidenceSource | None
    explainer: Explainer | None = None
    extra_types: bool = False

    def detect(self, window: Window, relations: tuple[Relation, ...]) -> Result:
        """Scores the sentence, and explains it if it is flagged."""
        result = self.detector.detect(window, relations)
        if self.explainer is None:
            return result
        if self.extra_types and not result.flagged:
            chances = self.explainer.types(neutral_text(result.text))
            for kind in UNVALIDATED_TYPES:
                if chances[kind] >= _SURE_OF_UNVALIDATED:
                    result = result.model_copy(update={"flagged": True, "type": kind})
        if not result.flagged:
            return result
        return result.model_copy(update={"explanation": _explained(self.explainer, window, result)})

    def retrieve(self, window: Window, result: Result) -> Result:
        """Adds evidence. Flags, which an editor will read, get the slower and better search."""
        if self.evidence is None:
            return result
        query = build_query(window, result.relations)
        effort: Effort = "thorough" if result.flagged else "quick"
        try:
            found = tuple(self.evidence.search(query, before=window.date, effort=effort))
        except EvidenceUnavailableError as error:
            log.debug("No evidence for sentence %d: %s", result.seq, error)
            return result.model_copy(update={"evidence_status": "unavailable"})
        status = "ok" if found else "none"
        return result.model_copy(
            update={"evidence": found, "evidence_status": status, "kb": self.evidence.version}
        )

    def _overlapped(self, windows: Iterable[Window]) -> Iterator[Result]:
        """In order, scoring later sentences while the evidence of earlier ones is found."""
        searches: collections.deque[Future[Result]] = collections.deque()
        with ThreadPoolExecutor(1, "evidence") as searcher:
            for window in windows:
                result = self.detect(window, self.detector.relate(window))
                searches.append(searcher.submit(self.retrieve, window, result))
                while searches and (searches[0].done() or len(searches) > _LOOK_AHEAD):
                    yield searches.popleft().result()
            yield from map(Future.result, searches)

    def run(self, windows: Iterable[Window]) -> Iterator[Result]:
        previous = None
        for result in self._overlapped(windows):
            previous = result.following(previous)
            yield previous
