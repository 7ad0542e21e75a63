"""Where downloads and compiled models are kept, and how a folder is published whole."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("DEBATEWATCH_CACHE") or platformdirs.user_cache_path("debatewatch"))


@contextlib.contextmanager
def publishing(destination: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `destination` only if the block completes."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if destination.exists():
            shutil.move(destination, Path(scratch, "replaced"))
        draft.rename(destination)


def fingerprint(folder: Path) -> str:
    """A short digest of a folder's files."""
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
