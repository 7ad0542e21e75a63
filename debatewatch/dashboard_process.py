"""The dashboard's process, which hands the pages what they need from above them."""

import subprocess
import sys
from pathlib import Path

from debatewatch.dashboard.replays import ReplayRequest
from debatewatch.dashboard.server import serve
from debatewatch.dashboard.services import Services
from debatewatch.monitor import Monitor


def _start_replay(request: ReplayRequest, log: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "debatewatch", "replay", request.source]
    reading = request.reading
    command += [f"--id={request.id}", f"--date={reading.date}", f"--speed={request.speed}"]
    command += ["--no-dashboard", *["--replace"] * request.replace]
    command += [f"--debate={reading.debate}"] if reading.debate else []
    paired = {
        "column": reading.columns,
        "speaker": reading.cast.renames,
        "role": reading.cast.roles,
    }
    for option, pairs in paired.items():
        command += [f"--{option}={name}={value}" for name, value in pairs.items()]
    with log.open("wb") as output:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=output)


def main(host: str, port: str) -> None:
    settings = Monitor.load().settings
    token = settings.token.get_secret_value()
    places = settings.home, settings.data
    serve(
        Services(*places, token, settings.location(), Monitor.load, _start_replay), host, int(port)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
