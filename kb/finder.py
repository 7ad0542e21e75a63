"""Finds what was already known about a claim: its fact checks, and other passages."""

import datetime
import functools
import itertools
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from debatewatch.core.evidence import CHECK_SCORE, GOOD_MATCH, EvidenceUnavailableError
from debatewatch.core.queries import Claim
from debatewatch.core.records import Evidence
from debatewatch.kb import background
from debatewatch.kb.document_countries import country_name
from debatewatch.kb.documents import Passage
from debatewatch.kb.embedders import Embedder, load_embedder
from debatewatch.kb.fact_checks import FactChecks
from debatewatch.kb.indexes import open_index
from debatewatch.kb.judge import Reading
from debatewatch.kb.location import Location
from debatewatch.kb.ranker import Candidates, Ranker, shipped_ranker
from debatewatch.kb.search import TOP_K, Index
from debatewatch.kb.snapshot import Hit

log = logging.getLogger(__name__)

# A hint of a claim may repeat a checked one, but it takes a plain one for the news to bear on it.
_PLAIN_CLAIM = 0.2
_CHECK_READING, _OTHER_READING = Reading(TOP_K, 0.12), Reading(2, 0.04)
_TYPED_SHORTLIST, _TYPED_READING = 80, Reading(24, 0)
_RECENT_DAYS = 365
_RECONNECT_SECONDS = 15.0

_second_core = functools.cache(lambda: ThreadPoolExecutor(thread_name_prefix="checks"))


def check_chances(
    claim: Claim, found: Candidates, ranker: Ranker, reading: Reading = _CHECK_READING
) -> list[Hit]:
    if not found:
        return []
    found = found.given(standing=ranker.standing(found.features))
    return reading.chances(claim, found, ranker.checks)


@dataclass(frozen=True)
class Preferences:
    """With a `country`, another's documents count only for a claim that names it.

    A recent fact check is shown from `check_score` up: to miss one costs more than a wasted glance.
    """

    country: str | None = None
    check_score: float = CHECK_SCORE

    def shows(self, hit: Hit, before: datetime.date | None) -> bool:
        passage, chance = hit
        if passage.kind != "fact_check":
            return chance >= GOOD_MATCH
        recent = before is not None and before.toordinal() - passage.day <= _RECENT_DAYS
        return chance >= self.check_score and (recent or chance >= GOOD_MATCH)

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

    def _checks(self, claim: Claim, before: datetime.date | None, typed: bool) -> list[Hit]:
        reading = _TYPED_READING if typed else _CHECK_READING
        return check_chances(claim, self.check_candidates(claim, before), shipped_ranker(), reading)

    def _others(self, claim: Claim, before: datetime.date | None, typed: bool) -> list[Hit]:
        limit = _TYPED_SHORTLIST if typed else background.SHORTLIST
        found = self.background_candidates(claim, before, limit)
        reading = _TYPED_READING if typed else _OTHER_READING
        return reading.chances(claim, found, shipped_ranker().others)

    def _ranked(self, claim: Claim, before: datetime.date | None, typed: bool) -> list[Hit]:
        def hidden(hit: Hit) -> bool:
            return not self._preferences.shows(hit, before)

        if claim.checkable is not None and claim.checkable < _PLAIN_CLAIM:
            hits = self._checks(claim, before, typed)
        else:
            checks = _second_core().submit(self._checks, claim, before, typed)
            hits = self._others(claim, before, typed) + checks.result()
        return sorted(hits, key=lambda hit: (hidden(hit), -hit[1]))[:TOP_K]

    def ranked(
        self, claim: Claim, before: datetime.date | None, *, typed: bool = False
    ) -> list[Evidence]:
        """The best five dated before that day: the likeliest first, of those to show.

        A `typed` query can wait for more passages to be read.
        """
        return list(itertools.starmap(Passage.as_evidence, self._ranked(claim, before, typed)))

    def find(self, claim: Claim, *, before: datetime.date) -> list[Evidence]:
        """Only the passages that may well help, which is most often none."""
        hits = self._ranked(claim, before, typed=False)
        return [Passage.as_evidence(*hit) for hit in hits if self._preferences.shows(hit, before)]

    def search(self, query: str, *, before: datetime.date | None) -> list[Evidence]:
        """`None` turns the date filter off."""
        return self.ranked(Claim(query), before, typed=True)

    def warm_up(self) -> None:
        """Prepares for many searches now, so that the first sentence does not wait."""
        self.index.warm_up()
        self.search("Taxes rose.", before=None)


class _ServerEvidence:
    """Searches a server. While that is down, sentences do not each wait for a time-out."""

    def __init__(self, connect: Callable[[], EvidenceFinder]) -> None:
        self._connect = connect
        self._connected: EvidenceFinder | None = None
        self._next_attempt, self._turn = 0.0, threading.Lock()
        self.version = ""

    def _finder(self) -> EvidenceFinder:
        if self._connected is None or self._connected.index.version != self.version:
            self._connected = self._connect()
            self._connected.warm_up()
            self.version = self._connected.version
        return self._connected

    def find(self, claim: Claim, *, before: datetime.date) -> list[Evidence]:
        # Another worker must not drop the connection while this one makes it.
        with self._turn:
            return self._attempt(claim, before)

    def _attempt(self, claim: Claim, before: datetime.date) -> list[Evidence]:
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
