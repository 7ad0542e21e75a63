"""The connection, the format version and transactions."""

import contextlib
import sqlite3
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


class Database:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._lock = threading.RLock()
        path = home / "results.sqlite"
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            with self.lock("schema"):
                self._prepare(path)
        except (OSError, sqlite3.DatabaseError) as error:
            raise DebatewatchError(
                f"Cannot open {path}: {error}. Check DEBATEWATCH_HOME."
            ) from None

    def _prepare(self, path: Path) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise DebatewatchError(
                f"{path} was written by a newer debatewatch. Upgrade to open it."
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

    def lock(self, name: str) -> FileLock:
        """A lock between the processes that use this store. It ends with its holder."""
        return FileLock(self.home / "locks" / f"{name}.lock", thread_local=False)

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()
