"""The dashboard's process: Streamlit, kept from contacting anything outside."""

import functools
import os
import sys
import threading
from pathlib import Path

from streamlit import net_util
from streamlit.web import bootstrap

from streams.listening import is_loopback


def _exit_with_parent() -> None:
    """The pipe closes however the parent ends, even by kill -9."""
    os.read(0, 1)
    os._exit(0)


def main(host: str, port: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # A request with a foreign Origin makes Streamlit ask an outside service for its address.
    net_util.get_external_ip = net_util.get_internal_ip = functools.cache(lambda: None)
    options = {
        "server.address": host,
        "server.port": int(port),
        "server.headless": True,
        "server.fileWatcherType": "none",
        # Stops a web page from reaching a loopback dashboard by DNS rebinding.
        "server.allowedHosts": [host, "localhost"] if is_loopback(host) else [],
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
        "global.developmentMode": False,
        "logger.level": "error",
        "runner.magicEnabled": False,
        "theme.primaryColor": "#2f6fb3",
    }
    bootstrap.load_config_options(options)
    bootstrap.run(str(Path(__file__).with_name("app.py")), False, [], options)


if __name__ == "__main__":
    main(*sys.argv[1:])
