"""Finds what was already known about a claim: its fact checks first, then other passages."""

import datetime
import functools
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import expit, logit

from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.queries import Claim
from debatewatch.core.records import Evidence
from debatewatch.kb import background
from debatewatch.kb.claim_encoder import encode
from debatewatch.kb.document_countries import country_name
from debatewatch.kb.embedders import Embedder, load_embedder
from debatewatch.kb.fact_checks import FactChecks
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.kb.ranker import Candidates, Values, shipped_ranker
from debatewatch.kb.search import TOP_K, Index

log = logging.getLogger(__name__)

_LEAST_CHECK, _LEAST_OTHER = 0.2, 0.5
# A live claim has time for few passages to be read closely, and only for promising ones.
_CLOSELY_READ, _PROMISING = 3, logit(0.15)
_TYPED_SHORTLIST, _TYPED_CLOSELY_READ = 80, 24
_RECONNECT_SECONDS = 15.0

_second_core = functools.cache(lambda: ThreadPoolExecutor(thread_name_prefix="checks"))


def _as_evidence(candidates: Candidates, odds: Values) -> list[Evidence]:
    rows = np.argsort(-odds, kind="stable")[:TOP_K]
    return [candidates.passages[row].as_evidence(float(expit(odds[row]))) for row in rows]


def is_likely(evidence: Evidence) -> bool:
    return evidence.score >= (_LEAST_CHECK if evidence.kind == "fact_check" else _LEAST_OTHER)


def _place(evidence: Evidence) -> tuple[bool, bool, float]:
    """Those that would be shown come first, and of them the fact checks."""
    likely = is_likely(evidence)
    return not likely, not (likely and evidence.kind == "fact_check"), -evidence.score


class EvidenceFinder:
    """With a `country`, another's documents count only for a claim that names it."""

    def __init__(self, index: Index, embedder: str, country: str | None = None) -> None:
        self.index, self.version = index, index.version
        self._embedder_name, self._country = embedder, country
        table = index.fact_checks()
        self.fact_checks = FactChecks(table) if len(table) else None

    @functools.cached_property
    def _embedder(self) -> Embedder:
        return load_embedder(self._embedder_name)

    def _at_home(self, claim: Claim, candidates: Candidates) -> Candidates:
        if self._country is None:
            return candidates
        return candidates.rows(
            row
            for row, each in enumerate(candidates.passages)
            if each.country in ("", self._country) or country_name(each.country) in claim.whole
        )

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
        limit = _TYPED_SHORTLIST if typed else background.SHORTLIST
        if found := self.background_candidates(claim, before, limit):
            odds = shipped_ranker().background_screen(found.features)
            closely = (_TYPED_CLOSELY_READ, -np.inf) if typed else (_CLOSELY_READ, _PROMISING)
            found = found.best(odds, *closely)
        if not found:
            return []
        found = background.closely_read(claim, found)
        return _as_evidence(found, shipped_ranker().background_odds(found.features))

    def ranked(
        self, claim: Claim, before: datetime.date | None, *, typed: bool = False
    ) -> list[Evidence]:
        """The best five dated before that day, likely or not. A `typed` query can wait longer."""
        checks = _second_core().submit(self._checks, claim, before)
        others = self._others(claim, before, typed)
        return sorted([*checks.result(), *others], key=_place)[:TOP_K]

    def find(self, claim: Claim, *, before: datetime.date) -> list[Evidence]:
        """Only the passages that are likely to help, which is most often none."""
        return list(filter(is_likely, self.ranked(claim, before)))

    def search(self, query: str, *, before: datetime.date | None) -> list[Evidence]:
        """`None` turns the date filter off."""
        return self.ranked(Claim(query, checkable=1), before, typed=True)

    def warm_up(self) -> None:
        """Prepares for many searches now, so that the first sentence does not wait."""
        self.index.warm_up()
        self.ranked(Claim("Taxes rose."), None)
        encode("")


class _ServerEvidence:
    """Searches a server. While that is down, sentences do not each wait for a time-out."""

    def __init__(self, location: Location, country: str | None) -> None:
        self._location, self._country = location, country
        self._connected: EvidenceFinder | None = None
        self._next_attempt = 0.0
        self.version = ""

    def _finder(self) -> EvidenceFinder:
        if self._connected is None or self._connected.index.version != self.version:
            self._connected = open_finder(self._location, country=self._country)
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
    location: Location, version: str | None = None, *, country: str | None = None
) -> EvidenceFinder:
    return EvidenceFinder(open_index(location, version), location.embedder, country)


def open_evidence(
    location: Location, version: str | None = None, *, country: str | None = None
) -> EvidenceFinder | _ServerEvidence:
    """What a debate searches: it outlives a server's loss, and is ready for the first sentence."""
    if location.server:
        return _ServerEvidence(location, country)
    finder = open_finder(location, version, country=country)
    finder.warm_up()
    return finder
