"""The dashboard's process: Streamlit, kept from contacting anything outside."""

import functools
import os
import threading
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from streamlit import net_util

from debatewatch.dashboard import calls, links, playback, replays
from debatewatch.dashboard.gate import Gate
from debatewatch.dashboard.services import Services, provide


def _exit_with_parent() -> None:
    """The pipe closes however the parent ends, even by kill -9."""
    os.read(0, 1)
    replays.stop_all()
    os._exit(0)


def serve(given: Services, host: str, port: int) -> None:
    provide(given)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # A request with a foreign Origin makes Streamlit ask an outside service for its address.
    net_util.get_external_ip = net_util.get_internal_ip = functools.cache(lambda: None)
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": 200,
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
        "global.developmentMode": False,
        "logger.level": "error",
        "runner.magicEnabled": False,
        # A full garbage collection after each click would take a core from the analysis.
        "runner.postScriptGC": False,
        "theme.light.primaryColor": "#2f6fb3",
        "theme.dark.primaryColor": "#4a8fd6",
    }
    st.App(
        Path(__file__).with_name("app.py"),
        routes=[*links.ROUTES, *calls.ROUTES, *playback.ROUTES],
        middleware=[Middleware(Gate, open_paths={*links.KEYED_PATHS, "/_stcore/health"})],
    ).run(config=options)
