"""The connection, the format version and transactions."""

import contextlib
import fcntl
import sqlite3
import stat
import threading
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from filelock import FileLock

from debatewatch.core.errors import DebatewatchError

# Each file brings the store to the version that begins its name.
_MIGRATIONS = {
    int(file.name.partition("-")[0]): file
    for file in (resources.files(__package__) / "migrations").iterdir()
}
FORMAT_VERSION = max(_MIGRATIONS)
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class StoreError(DebatewatchError):
    """The store cannot be read or written. That may pass, as a full disk does."""


def _keep_private(path: Path) -> None:
    """It holds unpublished decisions. A store that a group may write is shared on purpose."""
    if not path.exists():
        path.touch(mode=0o600)
    for file in path.parent.glob(f"{path.name}*"):
        with contextlib.suppress(FileNotFoundError, PermissionError):
            mode = stat.S_IMODE(file.stat().st_mode)
            file.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))


class Database:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._path = home / "results.sqlite"
        self._lock = threading.RLock()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.lock("schema"), self._explaining():
                _keep_private(self._path)
                self._connection = sqlite3.connect(
                    self._path, timeout=60, isolation_level=None, check_same_thread=False
                )
                self._connection.row_factory = sqlite3.Row
                self._prepare()
        except OSError as error:
            raise StoreError(
                f"Cannot open {self._path}: {error.strerror}. Check DEBATEWATCH_HOME."
            ) from None

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
                raise DebatewatchError(
                    f"{self._path} is damaged ({error}). Restore a copy, salvage it with sqlite3's "
                    ".recover, or move it away to start an empty store."
                ) from error
            raise StoreError(
                f"Cannot use {self._path}: {error}. Check that its disk has room and is writable."
            ) from error

    def _prepare(self) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise DebatewatchError(
                f"{self._path} was written by a newer debatewatch. Upgrade to open it."
            )
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        for number in sorted(number for number in _MIGRATIONS if number > version):
            steps = _MIGRATIONS[number].read_text("utf-8")
            self._connection.executescript(
                f"BEGIN; {steps} PRAGMA user_version = {number}; COMMIT;"
            )

    @property
    def identity(self) -> str:
        """Tells this store from the others that consume the same Kafka topics."""
        return str(self.query("SELECT id FROM identity")[0][0])

    def _lock_file(self, name: str) -> Path:
        return self.home / "locks" / f"{name}.lock"

    def lock(self, name: str) -> FileLock:
        """A lock between the processes that use this store. It ends with its holder."""
        return FileLock(self._lock_file(name), thread_local=False)

    def is_locked(self, name: str) -> bool:
        """Asks with a shared lock, so that two who ask at once do not see each other."""
        try:
            with self._lock_file(name).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError) as error:
            return isinstance(error, BlockingIOError)
        return False

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._explaining():
            return self._connection.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """One inside another is part of it.

        What can be computed again need not be `durable`. It then outlasts a crash of the process
        but perhaps not a power cut, and the commit does not wait for the disk.
        """
        with self._lock, self._explaining(), contextlib.ExitStack() as stack:
            if not self._connection.in_transaction:
                if not durable:
                    self._connection.execute("PRAGMA synchronous = NORMAL")
                    stack.callback(self._connection.execute, "PRAGMA synchronous = FULL")
                stack.enter_context(self._connection).execute("BEGIN IMMEDIATE")
            yield

    def sync(self) -> None:
        """Makes the commits so far durable: a durable one waits for the whole log."""
        with self.transaction():
            (version,) = self.query("PRAGMA user_version")[0]
            self.query(f"PRAGMA user_version = {version}")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
