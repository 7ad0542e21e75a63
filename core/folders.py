"""Where downloads and compiled models are kept, and how a folder is published whole."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from debatewatch.core.errors import DebatewatchError


def cache_folder() -> Path:
    return Path(os.environ.get("DEBATEWATCH_CACHE") or platformdirs.user_cache_path("debatewatch"))


@contextlib.contextmanager
def writing_cache() -> Iterator[None]:
    """Says what to do if the cache turns out to be read-only or full."""
    try:
        yield
    except OSError as error:
        raise DebatewatchError(
            f"Cannot write to the cache, {cache_folder()}: {error.strerror or error}. Set "
            "DEBATEWATCH_CACHE to a folder that is writable and has room."
        ) from error


def _remove_abandoned(parent: Path) -> None:
    """The drafts of killed processes. One killed in mid-swap holds the only copy, and stays."""
    for scratch in (draft.parent for draft in parent.glob(".partial-*/draft")):
        with contextlib.suppress(Timeout, OSError), FileLock(scratch / "lock", timeout=0):
            if not (scratch / "replaced").exists():
                shutil.rmtree(scratch)


@contextlib.contextmanager
def publishing(destination: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `destination` only if the block completes."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(destination.parent)
    with (
        tempfile.TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch,
        FileLock(Path(scratch, "lock")),
    ):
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
