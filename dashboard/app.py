"""The script that Streamlit runs for each visit: the login, the header, and the chosen page."""

import itertools
import time
from collections.abc import Iterator

import streamlit as st

from debatewatch.dashboard.archive import archive_page
from debatewatch.dashboard.header import header
from debatewatch.dashboard.live import live_page
from debatewatch.dashboard.publish import publish_page
from debatewatch.dashboard.services import services, store
from debatewatch.dashboard.speakers import speakers_page
from debatewatch.dashboard.sweeps import sweeps_page
from debatewatch.dashboard.tools import tools_page
from debatewatch.dashboard.widgets import saying_errors, show
from debatewatch.desk.views import render
from debatewatch.streams.listener import Listener
from debatewatch.streams.store import debates
from debatewatch.streams.store.results import dead_letters

_PAGES = {
    "Live": live_page,
    "Speakers": speakers_page,
    "Publish": publish_page,
    "Archive": archive_page,
    "Sweeps": sweeps_page,
    "Tools": tools_page,
}
_POLL_SECONDS = 0.4
_NEED_A_DEBATE = ("Live", "Speakers", "Publish")
_LAYOUT = """.stMainBlockContainer { padding: 1rem 2rem; }
.stAppHeader { background: none; pointer-events: none; } .stAppHeader * { pointer-events: none; }
.stAppHeader button { pointer-events: auto; } .stStatusWidget { display: none; }
[class*=st-key-pane] { max-height: calc(100vh - 8.5rem); overflow-y: auto; }
[class*=st-key-pane] > * { flex-shrink: 0; }"""


def _signed_in() -> bool:
    gate = Listener(0, token=services().token)
    if gate.admits(st.session_state.get("credential", "")):
        return True
    with st.form("sign-in", width=400):
        given = st.text_input("Token", type="password")
        if st.form_submit_button("Sign in"):
            if gate.admits(given):
                st.session_state["credential"] = given
                st.rerun()
            time.sleep(1)
            st.error("That is not the token.")
    return False


def _news(page: str, debate: str) -> tuple[set[str], object]:
    """Changes when the page should be drawn again. Only the live page follows each sentence."""
    return set(debates.debate_ids(store())), page == "Live" and debates.revision(store(), debate)


@st.fragment(run_every=_POLL_SECONDS)
def _feed_health(page: str, debate: str, drawn: object, runs: Iterator[int]) -> None:
    """Only this part runs while nothing happens, which leaves the cores to the analysis."""
    # Its first run is part of drawing the page, which must finish however fast the news comes.
    if next(runs) and _news(page, debate) != drawn:
        st.rerun()
    if stored := debates.find_debate(store(), debate):
        health = debates.health(store(), debate)
        show("health.html", debate=stored, health=health)
        if health.errors:
            with st.expander("Errors"):
                for letter in dead_letters(store(), debate, 20):
                    st.text(f"{letter.place}: {letter.error}\n{letter.payload[:200]}")


st.set_page_config("debatewatch", layout="wide")
st.html(f"<style>{render('style.css')} {_LAYOUT}</style>")
if _signed_in():
    stored_ids = debates.debate_ids(store())
    page, shown = header(list(_PAGES), stored_ids)
    # Streamlit may drop a fragment for a moment. The page must not slide into its place.
    with st.container():
        _feed_health(page, shown, (set(stored_ids), _news(page, shown)[1]), itertools.count())
    if page in _NEED_A_DEBATE and shown not in stored_ids:
        st.info("Waiting for a debate. Start one under Archive, or run `debatewatch demo`.")
    else:
        with saying_errors():
            _PAGES[page](shown)
