"""Replays that the dashboard starts. Each is the ordinary command, in a process of its own."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from core.errors import DebatewatchError

MOST_AT_ONCE = 3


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


def start(debate: str, source: str, content: bytes | None, options: list[str]) -> None:
    """`source` is an archived debate's date, or the name of an upload with this `content`."""
    if debate in STARTED and STARTED[debate].running:
        raise DebatewatchError("That debate is being replayed already.")
    if sum(each.running for each in STARTED.values()) >= MOST_AT_ONCE:
        raise DebatewatchError(f"{MOST_AT_ONCE} replays are running. Stop one, or let it finish.")
    folder = tempfile.TemporaryDirectory(prefix="debatewatch-replay-")
    if content is not None:
        source = str(Path(folder.name, f"upload{Path(source).suffix[:10]}"))
        Path(source).write_bytes(content)
    command = [sys.executable, "-P", "-m", "debatewatch", "replay", source, f"--id={debate}"]
    with Path(folder.name, "log").open("wb") as log:
        command += ["--no-dashboard", *options]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
    STARTED[debate] = Replay(process, folder)


def stop_all() -> None:
    for replay in list(STARTED.values()):
        replay.process.terminate()
        replay.folder.cleanup()
