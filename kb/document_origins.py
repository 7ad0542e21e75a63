"""Which file gave which documents, so that building a file again replaces only what it gave."""

import hashlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from debatewatch.core.formats import FILE_NAME, Manifest
from debatewatch.kb.documents import Document

# By file: each revision that it gave, and a digest of that revision's text.
Files = dict[str, dict[str, str]]


class _Stored(Manifest):
    format: Literal[1] = 1
    files: Files


class Origins:
    """What earlier builds were given, and what this one is."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = _Stored.load(folder).files if (folder / FILE_NAME).exists() else {}
        self._kept = self._before
        self._now: Files = {}

    def add(self, document: Document, revision: str) -> None:
        text = hashlib.sha256(document.text.encode()).hexdigest()[:8]
        self._now.setdefault(document.origin, {})[revision] = text

    def _moved(self, file: str, texts: Collection[str]) -> bool:
        """Of a file that is gone: this build has at least half its texts, under another name."""
        gave = self._before[file].values()
        return 2 * sum(text in texts for text in gave) >= len(gave)

    def outdated(self, stored: Mapping[str, str], *, pruned: Collection[str]) -> list[str]:
        """The keys to drop, given each stored key's collection and the collections to prune."""
        revisions = {key: key.rsplit("-", 2)[0] for key in stored}
        in_pruned = {revisions[key] for key, name in stored.items() if name in pruned}
        folders = {Path(file).parent for file in self._now if file and pruned}
        texts = {text for gives in self._now.values() for text in gives.values()}

        def is_replaced(file: str) -> bool:
            if file in self._now or os.path.lexists(file):
                return file in self._now
            prunable = Path(file).parent in folders or not in_pruned.isdisjoint(self._before[file])
            return prunable or self._moved(file, texts)

        self._kept = {file: gave for file, gave in self._before.items() if not is_replaced(file)}
        given = {revision for gives in self._now.values() for revision in gives}
        wanted = given.union(*self._kept.values())
        known = set[str]().union(*self._before.values())
        # What no known file gave, as in a knowledge base from before this record, goes by its id.
        ids = {revision.partition("-")[0] for revision in given}
        return [
            key
            for key, revision in revisions.items()
            if revision not in wanted
            and (revision in known or revision in in_pruned or revision.partition("-")[0] in ids)
        ]

    def save(self, *, finished: bool) -> None:
        """Until a build has finished, its files answer for their old documents and their new."""
        earlier = self._kept if finished else self._before
        files = earlier | {
            file: earlier.get(file, {}) | gives for file, gives in self._now.items() if file
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / "draft.json"
        draft.write_text(_Stored(files=files).model_dump_json(), "utf-8")
        draft.replace(self._folder / FILE_NAME)
