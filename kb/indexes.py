"""Opens the knowledge base that a debate should search."""

import dataclasses
import datetime
import logging
import time

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import Effort, EvidenceUnavailableError
from debatewatch.core.folders import cache_folder
from debatewatch.core.records import Evidence
from debatewatch.kb.build import build
from debatewatch.kb.location import Location
from debatewatch.kb.search import Index, KnowledgeBase
from debatewatch.kb.starter import STARTER_VERSION, how_to_get_a_knowledge_base, starter_documents

log = logging.getLogger(__name__)

_RECONNECT_SECONDS = 15.0


def open_index(location: Location, version: str | None = None) -> Index:
    """The user's index, at `version` if that is still kept. With none built, the starter."""
    if location.server:
        if not (milvus := location.connect()).exists:
            raise EvidenceUnavailableError(
                "The Milvus server holds no knowledge base. Run: debatewatch kb collect --for "
                "DATE --country COUNTRY"
            )
        return milvus
    if snapshot := location.shelf.open(version):
        if version and snapshot.version != version:
            log.warning(
                "The knowledge base %s is not here, so evidence is from %s.",
                *(version, snapshot.version),
            )
        return snapshot
    if built := location.local_indexes:
        raise DebatewatchError(
            f"The knowledge base has no index for the embedder {location.embedder!r}, only "
            f"{', '.join(built)}. Set DEBATEWATCH_EMBEDDER, or run: debatewatch kb build"
        )
    log.info("%s", how_to_get_a_knowledge_base())
    starter = dataclasses.replace(location, folder=cache_folder() / f"starter-{STARTER_VERSION}")
    if (snapshot := starter.shelf.open()) is None:
        log.info("Indexing the starter (first run only)")
        build(starter, starter_documents())
        return open_index(starter)
    return snapshot


class _ServerEvidence:
    """Searches a server. While that is down, sentences do not each wait for a time-out."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._connected: KnowledgeBase | None = None
        self._next_attempt = 0.0
        self.version = ""

    def search(
        self, query: str, *, before: datetime.date | None, effort: Effort = "deep"
    ) -> list[Evidence]:
        if time.monotonic() < self._next_attempt:
            raise EvidenceUnavailableError("Milvus was unreachable a moment ago.")
        try:
            if self._connected is None:
                self._connected = KnowledgeBase(open_index(self._location), self._location.embedder)
            self.version = self._connected.index.version
            return self._connected.search(query, before=before, effort=effort)
        except EvidenceUnavailableError as error:
            log.warning("Going on without evidence. %s", error)
            self._connected, self._next_attempt = None, time.monotonic() + _RECONNECT_SECONDS
            raise


def open_evidence(
    location: Location, version: str | None = None
) -> KnowledgeBase | _ServerEvidence:
    if location.server:
        return _ServerEvidence(location)
    knowledge = KnowledgeBase(open_index(location, version), location.embedder)
    knowledge.warm_up()
    return knowledge
