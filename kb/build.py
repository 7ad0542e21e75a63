"""Brings an index up to date with a set of documents. Killed at any point, it resumes."""

import collections
import contextlib
import errno
import hashlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import more_itertools
from filelock import FileLock, Timeout

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.progress import progress_bar
from debatewatch.kb.document_origins import Origins
from debatewatch.kb.documents import Document
from debatewatch.kb.embedders import index_name, load_embedder
from debatewatch.kb.location import Location
from debatewatch.kb.passages import EmbeddedPassage, embed_documents

log = logging.getLogger(__name__)

BATCH_DOCUMENTS = 1000
_BATCH_CHARACTERS = 2_000_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Batches = Iterable[Sequence[Document]]
# Takes batches of documents, the embedder's name, and how many documents there are in all.
Embedding = Callable[[Batches, str, int], Iterable[Sequence[EmbeddedPassage]]]


@dataclass(frozen=True)
class BuildReport:
    documents: int
    indexed: int
    removed_passages: int
    passages: int
    version: str


def embed_here(batches: Batches, embedder: str, count: int) -> Iterator[list[EmbeddedPassage]]:
    loaded = load_embedder(embedder)
    for batch in batches:
        yield embed_documents(batch, loaded)


def _whole_revisions(keys: Iterable[str]) -> set[str]:
    """The revisions that have all their passages stored."""
    stored = collections.Counter((key.rsplit("-", 2)[0], key.rsplit("-", 1)[1]) for key in keys)
    return {revision for (revision, count), have in stored.items() if have == int(count)}


class _Changes:
    """What a build must add. It waits in a file, so that all input is checked before any write."""

    def __init__(self, stored: Iterable[str], origins: Origins, spool: IO[str]) -> None:
        self.count, self._spool, self._origins = 0, spool, origins
        self._held = _whole_revisions(stored)
        self._revisions: dict[tuple[str, str], str] = {}

    def add(self, document: Document) -> None:
        revision = document.revision
        if self._revisions.setdefault((document.origin, document.key), revision) != revision:
            raise DebatewatchError(
                f"Two different documents in {document.origin or document.collection} have the id "
                f"{document.id!r}. Give each its own."
            )
        self._origins.add(document, revision)
        if revision not in self._held:
            self._held.add(revision)
            self._spool.write(document.model_dump_json() + "\n")
            self.count += 1

    def __len__(self) -> int:
        return len(self._revisions)

    def batches(self) -> Batches:
        self._spool.seek(0)
        lines = more_itertools.constrained_batches(
            self._spool, _BATCH_CHARACTERS, BATCH_DOCUMENTS, strict=False
        )
        return (list(map(Document.model_validate_json, batch)) for batch in lines)


@contextlib.contextmanager
def _sole_writer(location: Location) -> Iterator[None]:
    lock = FileLock(location.folder / "build.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another build of this knowledge base to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _writing(location: Location) -> Iterator[None]:
    resume = "Then the same command resumes."
    try:
        yield
    except (OSError, EvidenceUnavailableError) as error:
        # Milvus Lite passes on only the text of its errors.
        if any(os.strerror(code) in str(error) for code in _NO_ROOM):
            raise DebatewatchError(
                f"There is no room left for {location.folder}. Free some space. {resume}"
            ) from None
        if isinstance(error, OSError):
            raise DebatewatchError(
                f"Cannot write to {location.folder}: {error}. Put that right. {resume}"
            ) from None
        raise


def build(
    location: Location,
    documents: Iterable[Document],
    *,
    prune: bool = False,
    always: Iterable[Document] = (),
    embedding: Embedding = embed_here,
) -> BuildReport:
    """Adds documents, in place of what their files gave before.

    `prune` also drops those whose files are gone. `always` is added, but not counted as input.
    """
    with (
        _writing(location),
        _sole_writer(location),
        contextlib.closing(location.connect(building=True)) as milvus,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=location.folder) as spool,
    ):
        previous = None if location.server else location.shelf.open()
        published = previous.keys() if previous else {}
        if published and not milvus.exists:
            raise DebatewatchError(
                f"{location.folder} has snapshots but its Milvus data is gone. Restore it, or "
                "delete the folder and build everything again."
            )
        # Listing Milvus is slow, and needless if the last build finished.
        stored = published if previous and milvus.version == previous.version else milvus.keys()
        origins = Origins(location.origins)
        changes = _Changes(stored, origins, spool)
        collections_given = set()
        for document in documents:
            changes.add(document)
            collections_given.add(document.collection)
        if not collections_given:
            raise DebatewatchError("The files hold no documents, so there is nothing to index.")
        for document in always:
            changes.add(document)
        stale = origins.outdated(stored, pruned=collections_given if prune else ())
        keys = stored.keys() - stale

        origins.save(finished=False)
        milvus.upgrade()
        if milvus.exists:
            milvus.stamp()
        with progress_bar(desc="Indexing", total=changes.count, unit=" documents") as progress:
            added = embedding(changes.batches(), location.embedder, changes.count)
            for rows in added if changes.count else ():
                if not milvus.exists:
                    milvus.create(len(rows[0]["vector"]))
                milvus.upsert(rows)
                keys.update(row["key"] for row in rows)
                progress.update(sum(row["key"].split("-")[2] == "0" for row in rows))
        milvus.delete(stale)

        digest = hashlib.sha256("".join(sorted(keys)).encode()).hexdigest()[:12]
        version = f"{index_name(location.embedder)}-{digest}"
        if not location.server and (previous is None or previous.version != version):
            fetched = milvus.fetch(sorted(keys - published.keys()))
            location.shelf.publish(version, previous, list(published.keys() - keys), fetched)
        milvus.stamp(version)
        origins.save(finished=True)
    return BuildReport(len(changes), changes.count, len(stale), len(keys), version)
