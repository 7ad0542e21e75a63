"""Brings an index up to date with a set of documents. Killed at any point, it resumes."""

import collections
import contextlib
import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import more_itertools
from filelock import FileLock, Timeout
from tqdm import tqdm

from core.errors import DebatewatchError
from kb.chunking import EmbeddedPassage, embed_documents
from kb.documents import Document
from kb.embedders import index_name, load_embedder
from kb.location import Location

log = logging.getLogger(__name__)

BATCH_DOCUMENTS = 1000
_BATCH_CHARACTERS = 2_000_000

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


def _revisions(documents: Iterable[Document]) -> tuple[dict[str, str], set[str]]:
    """Each document's revision by its key, and the collections. Checks all input before writing."""
    revisions: dict[str, str] = {}
    names = set()
    for document in documents:
        revision = document.revision
        if revisions.setdefault(document.key, revision) != revision:
            raise DebatewatchError(
                f"Two different documents in {document.collection} have the id {document.id!r}. "
                "Give each its own."
            )
        names.add(document.collection)
    if not revisions:
        raise DebatewatchError("The files hold no documents, so there is nothing to index.")
    return revisions, names


def _whole_revisions(keys: Iterable[str]) -> set[str]:
    """The revisions that have all their passages stored."""
    stored = collections.Counter((key.rsplit("-", 2)[0], key.rsplit("-", 1)[1]) for key in keys)
    return {revision for (revision, count), have in stored.items() if have == int(count)}


def _batches(documents: Iterable[Document], wanted: set[str]) -> Batches:
    def once(document: Document) -> bool:
        chosen = document.key in wanted
        wanted.discard(document.key)
        return chosen

    return more_itertools.constrained_batches(
        filter(once, documents),
        _BATCH_CHARACTERS,
        BATCH_DOCUMENTS,
        get_len=lambda document: len(document.text),
        strict=False,
    )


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


def build(
    location: Location,
    documents: Callable[[], Iterable[Document]],
    *,
    prune: bool = False,
    embedding: Embedding = embed_here,
) -> BuildReport:
    """Adds and updates documents. `prune` also drops what their collections no longer hold.

    `documents` is called twice, so that their text is never all in memory.
    """
    revisions, names = _revisions(documents())
    with _sole_writer(location), contextlib.closing(location.connect()) as milvus:
        stored = milvus.keys()
        whole = _whole_revisions(stored)
        wanted = {key for key, revision in revisions.items() if revision not in whole}
        indexed = len(wanted)

        def is_stale(key: str) -> bool:
            current = revisions.get(key.partition("-")[0])
            return not key.startswith(current) if current else prune and stored[key] in names

        stale = list(filter(is_stale, stored))
        keys = stored.keys() - stale
        if wanted:
            with tqdm(desc="Indexing", total=indexed, unit=" documents") as progress:
                for rows in embedding(_batches(documents(), wanted), location.embedder, indexed):
                    if not milvus.exists:
                        milvus.create(len(rows[0]["vector"]))
                    milvus.upsert(rows)
                    keys.update(row["key"] for row in rows)
                    progress.update(sum(row["key"].split("-")[2] == "0" for row in rows))
        milvus.delete(stale)

        digest = hashlib.sha256("".join(sorted(keys)).encode()).hexdigest()[:12]
        version = f"{index_name(location.embedder)}-{digest}"
        if location.server:
            milvus.stamp(version)
        elif (previous := location.shelf.open()) is None or previous.version != version:
            published = set(previous.table["key"].to_pylist()) if previous else set()
            added = milvus.fetch(sorted(keys - published))
            location.shelf.publish(version, previous, list(published - keys), added)
    return BuildReport(len(revisions), indexed, len(stale), len(keys), version)
