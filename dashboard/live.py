"""The live page: the transcript as it arrives, the queue of flags, and one flag in full."""

import sys
from collections.abc import Sequence

import streamlit as st

from debatewatch.dashboard.review import flag_panel, open_at, opened_flag
from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import show
from debatewatch.desk.flags import Flag, flags, flags_by_line
from debatewatch.desk.lines import lines_between

_FEED_LINES = 150
_QUEUE_PAGE = 8
_VIEWS = {
    "To review": ("open", "changed"),
    "Confirmed": ("confirmed",),
    "Dismissed": ("dismissed", "retracted"),
}


def _queue(debate: str, found: Sequence[Flag], opened: Flag | None, heard: int) -> None:
    state = st.session_state
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "Show", _VIEWS, default="To review", required=True, label_visibility="collapsed"
        )
        paused = st.toggle("Pause", help="Holds the queue still. New flags wait behind it.")
    pause, length = f"paused/{debate}", f"length/{debate}"
    state[pause] = min(state.get(pause, sys.maxsize), heard) if paused else sys.maxsize
    listed = [flag for flag in found if flag.state in _VIEWS[view]]
    shown = [flag for flag in listed if flag.seq <= state[pause]]
    held = f", and {len(listed) - len(shown)} waiting behind the pause" if paused else ""
    st.caption(f"{len(shown)} here, likeliest first{held}." if listed else "None here yet.")
    count = state.get(length, _QUEUE_PAGE)
    for flag in shown[:count]:
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            show("queued.html", flag=flag)
            is_open = opened is not None and opened.seq == flag.seq
            st.button(
                "Shown" if is_open else "Open",
                key=f"open-{flag.seq}",
                type="primary" if is_open else "secondary",
                on_click=open_at,
                args=(debate, flag.seq),
            )
    if len(shown) > count:
        st.button("More", on_click=state.update, args=({length: count + 2 * _QUEUE_PAGE},))


def _missed(debate: str, heard: int) -> None:
    """The choices are fixed when the editor starts looking, so that they do not move."""
    state, key = st.session_state, f"missed/{debate}"
    if not st.toggle("Flag a sentence that the model missed", key="missing"):
        state.pop(key, None)
        return
    if key not in state:
        state[key] = lines_between(store(), debate, 0, heard)[::-1]
    lines = state[key]
    st.selectbox(
        "Sentence",
        [line.seq for line in lines],
        index=None,
        format_func={x.seq: f"{x.seq} {x.speaker or ''}: {x.text}" for x in lines}.__getitem__,
        placeholder="Newest first. Type to search.",
        label_visibility="collapsed",
        key="missed",
        on_change=lambda: open_at(debate, state["missed"]),
    )


def live_page(debate: str) -> None:
    found, lines = flags(store(), debate), lines_between(store(), debate)[-_FEED_LINES:]
    opened, heard = opened_flag(debate, found), lines[-1].seq if lines else -1
    transcript, queue, detail = st.columns([10, 9, 11], gap="medium")
    with transcript:
        _missed(debate, heard)
        show("transcript.html", "feed", lines=lines, flags=flags_by_line(found))
    with queue, st.container(gap="xsmall", key="pane-queue"):
        _queue(debate, found, opened, heard)
    with detail:
        flag_panel(debate, opened)
