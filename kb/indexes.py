"""Opens the knowledge base that a debate should search."""

import dataclasses
import logging

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.folders import cache_folder, writing_cache
from debatewatch.kb.build import build
from debatewatch.kb.location import Location
from debatewatch.kb.search import Index
from debatewatch.kb.starter import STARTER_VERSION, how_to_get_a_knowledge_base, starter_documents

log = logging.getLogger(__name__)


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
        with writing_cache():
            build(starter, starter_documents())
        return open_index(starter)
    return snapshot
