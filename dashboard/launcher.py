"""Starts the dashboard in a process of its own, which ends with the one that started it."""

import contextlib
import dataclasses
import logging
import socket
import subprocess
import sys
import threading
import time
import urllib.parse
import webbrowser
from collections.abc import Iterator

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.listener import Listener

log = logging.getLogger(__name__)

_USUAL_PORT = 8501


def choose_port(listener: Listener) -> Listener:
    """Port 0 asks for the usual port, or a free one if that is taken."""
    family = socket.AF_INET6 if ":" in listener.host else socket.AF_INET
    for port in [listener.port] if listener.port else [_USUAL_PORT, 0]:
        with (
            contextlib.suppress(OSError),
            socket.create_server((listener.host, port), family=family) as probe,
        ):
            return dataclasses.replace(listener, port=probe.getsockname()[1])
    raise DebatewatchError(f"Cannot listen at {listener.url}. Give another --port or --host.")


def _announce(server: subprocess.Popen[bytes], listener: Listener, url: str, browse: bool) -> None:
    while server.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection((listener.host, listener.port)):
            log.info("Dashboard: %s", url)
            if browse:
                webbrowser.open(url)
            break
        time.sleep(0.1)
    if status := server.wait():
        log.error("The dashboard died (status %d). For another, run: debatewatch dashboard", status)


@contextlib.contextmanager
def serving(
    module: str, listener: Listener, debate: str | None, *, open_browser: bool
) -> Iterator[None]:
    """`module` is run with the host and the port, and calls `server.serve`."""
    url = listener.url + (f"/?{urllib.parse.urlencode({'debate': debate})}" if debate else "")
    with subprocess.Popen(
        # -P keeps files in the user's working directory from being imported.
        [sys.executable, "-P", "-m", module, listener.host, str(listener.port)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as server:
        arguments = server, listener, url, open_browser
        threading.Thread(target=_announce, args=arguments, daemon=True).start()
        # Leaving the block closes the server's pipe, on which it stops its replays and ends.
        yield
