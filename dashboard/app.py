"""The script that Streamlit runs for each visit: the login, the header, and the chosen page."""

import time

import streamlit as st

from dashboard.archive import archive_page
from dashboard.desk import desk, store
from dashboard.live import live_page
from dashboard.publish import publish_page
from dashboard.speakers import speakers_page
from dashboard.sweeps import sweeps_page
from dashboard.tools import tools_page
from dashboard.widgets import saying_errors, show
from streams.listening import Listener
from streams.store import debates
from streams.store.results import dead_letters
from streams.store.reviews import MAX_NAME_CHARACTERS
from streams.views import render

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
    gate = Listener(0, token=desk().token)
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
def _feed_health(page: str, debate: str, drawn: object) -> None:
    """Only this part runs while nothing happens, which leaves the cores to the analysis."""
    if not st.session_state.pop("drawing", False) and _news(page, debate) != drawn:
        st.rerun()
    if stored := debates.find_debate(store(), debate):
        health = debates.health(store(), debate)
        show("health.html", debate=stored, health=health)
        if health.errors:
            with st.expander("Errors"):
                for letter in dead_letters(store(), debate, 20):
                    st.text(f"{letter.place}: {letter.error}\n{letter.payload[:200]}")


def _header(listed: list[str]) -> tuple[str, str]:
    """The page and the debate. Both live in the address, so that a reload keeps them."""
    state = st.session_state
    state.update(state.pop("destination", {}))
    for name, default in (("page", "Live"), ("debate", ""), ("editor", "")):
        state.setdefault(name, st.query_params.get(name, default))
    state["page"] = state["page"] if state["page"] in _PAGES else "Live"
    state["debate"] = state["debate"] or next(iter(listed), "")
    choices = listed if state["debate"] in listed else [state["debate"], *listed]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**debatewatch**", width="content")
        st.segmented_control(
            "Page", _PAGES, key="page", required=True, label_visibility="collapsed"
        )
        st.caption("A flag is a lead, not a verdict.")
        st.selectbox("Debate", choices, key="debate", label_visibility="collapsed", width=260)
        st.text_input(
            "Your name",
            key="editor",
            placeholder="Your name",
            max_chars=MAX_NAME_CHARACTERS,
            label_visibility="collapsed",
            width=150,
        )
        st.space(20)
    chosen = {name: state[name] for name in ("page", "debate", "editor") if state[name]}
    if chosen != st.query_params.to_dict():
        st.query_params.from_dict(chosen)
    return state["page"], state["debate"]


st.set_page_config("debatewatch", layout="wide")
st.html(f"<style>{render('style.css')} {_LAYOUT}</style>")
if _signed_in():
    stored_ids = debates.debate_ids(store())
    page, shown = _header(stored_ids)
    st.session_state["drawing"] = True
    _feed_health(page, shown, (set(stored_ids), _news(page, shown)[1]))
    if page in _NEED_A_DEBATE and shown not in stored_ids:
        st.info("Waiting for a debate. Start one under Archive, or run `debatewatch demo`.")
    else:
        with saying_errors():
            _PAGES[page](shown)
