"""Replays that the dashboard starts. Each has a process of its own."""

import dataclasses
import datetime
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from debatewatch.core.errors import DebatewatchError

MOST_AT_ONCE = 3


@dataclass(frozen=True)
class ReplayRequest:
    """`source` is a file or an archived debate's date, and `debate` picks one from a table."""

    id: str
    source: str
    date: datetime.date
    speed: str
    replace: bool
    debate: str


# Starts the replay, which writes what it has to say to that file.
StartReplay = Callable[[ReplayRequest, Path], subprocess.Popen[bytes]]


@dataclass(frozen=True)
class Replay:
    process: subprocess.Popen[bytes]
    folder: tempfile.TemporaryDirectory[str]

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    @property
    def last_words(self) -> str:
        said = Path(self.folder.name, "log").read_text("utf-8", "replace").strip()
        return said.splitlines()[-1] if said else "Starting."


STARTED: dict[str, Replay] = {}


def start(request: ReplayRequest, content: bytes | None, launch: StartReplay) -> None:
    """With `content`, the request's source is the name of that upload."""
    debate = request.id
    if debate in STARTED and STARTED[debate].running:
        raise DebatewatchError("That debate is being replayed already.")
    if sum(each.running for each in STARTED.values()) >= MOST_AT_ONCE:
        raise DebatewatchError(f"{MOST_AT_ONCE} replays are running. Stop one, or let it finish.")
    folder = tempfile.TemporaryDirectory(prefix="debatewatch-replay-")
    if content is not None:
        upload = Path(folder.name, f"upload{Path(request.source).suffix[:10]}")
        upload.write_bytes(content)
        request = dataclasses.replace(request, source=str(upload))
    STARTED[debate] = Replay(launch(request, Path(folder.name, "log")), folder)


def stop_all() -> None:
    for replay in list(STARTED.values()):
        replay.process.terminate()
        replay.folder.cleanup()
