"""The live page: the transcript as it arrives, the queue of flags, and one flag in full."""

from collections.abc import Sequence

import streamlit as st

from streams.store import debates
from streams.store.database import Database
from streams.store.flags import Flag, flags, latest_lines
from streams.store.results import dead_letters
from streams.views import flag_details, render

_REFRESH_SECONDS = 0.5
_FEED_LINES = 150
_QUEUE_PAGE = 20
_PANE_HEIGHT = 620


def _show(template: str, style: str = "", **values: object) -> None:
    """Markdown would interpret a transcript, so all of users' text goes through the templates."""
    st.html(f'<div class="dw"><div class="{style}">{render(template, **values)}</div></div>')


def _queue(debate: str, found: Sequence[Flag]) -> Flag:
    """Shows the flags, and returns the opened one: the likeliest until the editor picks."""
    opened, length = f"opened/{debate}", f"length/{debate}"
    chosen = next((flag for flag in found if flag.seq == st.session_state.get(opened)), found[0])
    shown = st.session_state.get(length, _QUEUE_PAGE)
    with st.container(height=_PANE_HEIGHT, border=False, gap="small"):
        for flag in found[:shown]:
            with st.container(
                border=True, horizontal=True, wrap=False, vertical_alignment="center"
            ):
                _show("queued.html", flag=flag)
                st.button(
                    "Shown" if flag is chosen else "Open",
                    key=f"open-{flag.seq}",
                    type="primary" if flag is chosen else "secondary",
                    on_click=st.session_state.update,
                    args=({opened: flag.seq},),
                )
        if len(found) > shown:
            st.button(
                "More", on_click=st.session_state.update, args=({length: shown + _QUEUE_PAGE},)
            )
    return chosen


@st.fragment(run_every=_REFRESH_SECONDS)
def _desk(database: Database, debate: str, listed: Sequence[str]) -> None:
    if set(debates.debate_ids(database)) != set(listed):
        st.rerun()
    if (stored := debates.find_debate(database, debate)) is None:
        st.info("Waiting for a debate. To see one, run `debatewatch demo`.")
        return
    health = debates.health(database, debate)
    _show("health.html", debate=stored, health=health)
    if health.errors:
        with st.expander("Errors"):
            for letter in dead_letters(database, debate, 20):
                st.text(f"{letter.place}: {letter.error}\n{letter.payload[:200]}")

    found = flags(database, debate)
    transcript, queue, detail = st.columns([5, 4, 5], gap="medium")
    with transcript:
        st.subheader("Transcript", anchor=False)
        _show("transcript.html", "feed", lines=latest_lines(database, debate, _FEED_LINES))
    with queue:
        st.subheader(f"Flags ({len(found)})", anchor=False)
        if not found:
            st.caption("None yet. They will appear here, likeliest first.")
            return
        chosen = _queue(debate, found)
    with detail:
        st.subheader("In detail", anchor=False)
        with st.container(height=_PANE_HEIGHT, border=False):
            _show("flag.html", "", **flag_details(database, debate, chosen))


def live_page(database: Database) -> None:
    listed = debates.debate_ids(database)
    asked = st.query_params.get("debate")
    choices = listed if asked is None or asked in listed else [asked, *listed]
    title, picker = st.columns([3, 1], vertical_alignment="center")
    title.markdown(
        "### debatewatch &nbsp; :gray[:small[A flag is a lead, not a verdict.]]", anchors=False
    )
    debate = picker.selectbox(
        "Debate", choices, index=choices.index(asked) if asked else 0, label_visibility="collapsed"
    )
    if debate is not None and debate != asked:
        st.query_params["debate"] = debate
    _desk(database, debate or "", listed)
