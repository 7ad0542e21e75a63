"""Replays that the dashboard starts. Each has a process of its own."""

import dataclasses
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.reader import ReadOptions

MOST_AT_ONCE = 3


@dataclass(frozen=True)
class ReplayRequest:
    """`source` is a file, or an archived debate's date."""

    id: str
    source: str
    reading: ReadOptions
    speed: str
    replace: bool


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
        """Less any sentence about the command line's options."""
        said = Path(self.folder.name, "log").read_text("utf-8", "replace").strip() or "Starting."
        sentences = re.split(r"(?<=\.) (?=[A-Z])", said.splitlines()[-1])
        return " ".join(each for each in sentences if " --" not in each) or sentences[0]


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
