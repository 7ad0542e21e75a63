"""Finds what was already known about a claim: its fact checks first, then other passages."""

import datetime
import functools
import itertools
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from debatewatch.core.evidence import CHECK_SCORE, EvidenceUnavailableError
from debatewatch.core.queries import Claim
from debatewatch.core.records import Evidence
from debatewatch.kb import background
from debatewatch.kb.claim_encoder import encode
from debatewatch.kb.document_countries import country_name
from debatewatch.kb.documents import Passage
from debatewatch.kb.embedders import Embedder, load_embedder
from debatewatch.kb.fact_checks import FactChecks
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.kb.ranker import Candidates, Values, shipped_ranker
from debatewatch.kb.search import TOP_K, Index

log = logging.getLogger(__name__)

_LEAST_FOR_OTHERS = 0.4
# A hint of a claim may repeat a checked one, but it takes a plain one for the news to bear on it.
_PLAIN_CLAIM = 0.2
_CLOSELY_READ = 3
_TYPED_SHORTLIST, _TYPED_CLOSELY_READ = 80, 24
_RECONNECT_SECONDS = 15.0

_thread_pools = functools.cache(ThreadpoolController)
_second_core = functools.cache(lambda: ThreadPoolExecutor(thread_name_prefix="checks"))


def _as_evidence(candidates: Candidates, odds: Values) -> list[Evidence]:
    rows = np.argsort(-odds, kind="stable")[:TOP_K]
    return [candidates.passages[row].as_evidence(float(expit(odds[row]))) for row in rows]


@dataclass(frozen=True)
class Preferences:
    """With a `country`, another's documents count only for a claim that names it.

    A fact check is shown from `check_score` up: to miss one costs more than to miss other passages.
    """

    country: str | None
    check_score: float

    def shows(self, evidence: Evidence) -> bool:
        checked = evidence.kind == "fact_check"
        return evidence.score >= (self.check_score if checked else _LEAST_FOR_OTHERS)

    def admits(self, passage: Passage, claim: Claim) -> bool:
        foreign = self.country and passage.country not in ("", self.country)
        return not foreign or country_name(passage.country) in claim.whole


class EvidenceFinder:
    def __init__(self, index: Index, embedder: str, preferences: Preferences) -> None:
        self.index, self.version = index, index.version
        self._embedder_name, self._preferences = embedder, preferences
        table = index.fact_checks()
        self.fact_checks = FactChecks(table) if len(table) else None

    @functools.cached_property
    def _embedder(self) -> Embedder:
        return load_embedder(self._embedder_name)

    def _at_home(self, claim: Claim, candidates: Candidates) -> Candidates:
        admitted = (self._preferences.admits(each, claim) for each in candidates.passages)
        return candidates.rows(itertools.compress(itertools.count(), admitted))

    def check_candidates(self, claim: Claim, before: datetime.date | None) -> Candidates:
        if self.fact_checks is None:
            return Candidates([], {})
        return self._at_home(claim, self.fact_checks.candidates(claim, before))

    def background_candidates(
        self, claim: Claim, before: datetime.date | None, limit: int = background.SHORTLIST
    ) -> Candidates:
        found = background.shortlisted(self.index, self._embedder, claim, before, limit)
        return self._at_home(claim, found)

    def _checks(self, claim: Claim, before: datetime.date | None) -> list[Evidence]:
        found = self.check_candidates(claim, before)
        return _as_evidence(found, shipped_ranker().odds_of_checks(found.features)) if found else []

    def _others(self, claim: Claim, before: datetime.date | None, typed: bool) -> list[Evidence]:
        if claim.checkable is not None and claim.checkable < _PLAIN_CLAIM:
            return []
        limit = _TYPED_SHORTLIST if typed else background.SHORTLIST
        if not (found := self.background_candidates(claim, before, limit)):
            return []
        odds = shipped_ranker().background_screen(found.features)
        found = found.best(odds, _TYPED_CLOSELY_READ if typed else _CLOSELY_READ)
        found = background.closely_read(claim, found)
        return _as_evidence(found, shipped_ranker().background_odds(found.features))

    def ranked(
        self, claim: Claim, before: datetime.date | None, *, typed: bool = False
    ) -> list[Evidence]:
        """The best five dated before that day: first those to show, and of them the fact checks.

        A `typed` query can wait for more passages to be read.
        """

        def place(each: Evidence) -> tuple[bool, bool, float]:
            shown = self._preferences.shows(each)
            return not shown, not (shown and each.kind == "fact_check"), -each.score

        # The products are small, and BLAS's idle threads would spin against the models'.
        with _thread_pools().limit(limits=1, user_api="blas"):
            checks = _second_core().submit(self._checks, claim, before)
            others = self._others(claim, before, typed)
            return sorted([*checks.result(), *others], key=place)[:TOP_K]

    def find(self, claim: Claim, *, before: datetime.date) -> list[Evidence]:
        """Only the passages that are likely to help, which is most often none."""
        return [each for each in self.ranked(claim, before) if self._preferences.shows(each)]

    def search(self, query: str, *, before: datetime.date | None) -> list[Evidence]:
        """`None` turns the date filter off."""
        return self.ranked(Claim(query), before, typed=True)

    def warm_up(self) -> None:
        """Prepares for many searches now, so that the first sentence does not wait."""
        self.index.warm_up()
        self.ranked(Claim("Taxes rose."), None)
        encode("")


class _ServerEvidence:
    """Searches a server. While that is down, sentences do not each wait for a time-out."""

    def __init__(self, connect: Callable[[], EvidenceFinder]) -> None:
        self._connect = connect
        self._connected: EvidenceFinder | None = None
        self._next_attempt = 0.0
        self.version = ""

    def _finder(self) -> EvidenceFinder:
        if self._connected is None or self._connected.index.version != self.version:
            self._connected = self._connect()
            self._connected.warm_up()
            self.version = self._connected.version
        return self._connected

    def find(self, claim: Claim, *, before: datetime.date) -> list[Evidence]:
        if time.monotonic() < self._next_attempt:
            raise EvidenceUnavailableError("Milvus was unreachable a moment ago.")
        try:
            return self._finder().find(claim, before=before)
        except EvidenceUnavailableError as error:
            log.warning("Going on without evidence. %s", error)
            self._connected, self._next_attempt = None, time.monotonic() + _RECONNECT_SECONDS
            raise


def open_finder(
    location: Location,
    version: str | None = None,
    *,
    country: str | None = None,
    check_score: float = CHECK_SCORE,
) -> EvidenceFinder:
    return EvidenceFinder(
        open_index(location, version), location.embedder, Preferences(country, check_score)
    )


def open_evidence(
    location: Location,
    version: str | None = None,
    *,
    country: str | None = None,
    check_score: float = CHECK_SCORE,
) -> EvidenceFinder | _ServerEvidence:
    """What a debate searches: it outlives a server's loss, and is ready for the first sentence."""
    connect = functools.partial(
        open_finder, location, version, country=country, check_score=check_score
    )
    if location.server:
        return _ServerEvidence(connect)
    finder = connect()
    finder.warm_up()
    return finder
