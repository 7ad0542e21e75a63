"""The bar on top of every page: which page, which debate, and who is editing."""

import streamlit as st

from debatewatch.desk.reviews import MAX_NAME_CHARACTERS


def watch(debate: str) -> None:
    """Goes to that debate's first page. A new visit has new controls, with new defaults."""
    state = st.session_state
    state["opening"] = {"debate": debate, "editor": state["editor"]}
    state["visit"] = state.get("visit", 0) + 1
    st.rerun()


def header(pages: list[str], listed: list[str]) -> tuple[str, str]:
    """The page and the debate. Both live in the address, so that a reload keeps them."""
    state = st.session_state
    # A value put in a widget's state can be lost while the browser loads. A default cannot.
    opening = state.setdefault("opening", st.query_params.to_dict())
    opening["debate"] = opening.get("debate") or next(iter(listed), "")
    choices = listed if opening["debate"] in listed else [opening["debate"], *listed]
    visit = state.get("visit", 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**debatewatch**", width="content")
        page = st.segmented_control(
            "Page",
            pages,
            default=opening["page"] if opening.get("page") in pages else pages[0],
            key=f"page/{visit}",
            required=True,
            label_visibility="collapsed",
        )
        st.caption("A flag is a lead, not a verdict.")
        debate = st.selectbox(
            "Debate",
            choices,
            choices.index(opening["debate"]),
            key=f"debate/{visit}/{opening['debate']}",
            label_visibility="collapsed",
            width=260,
        )
        editor = st.text_input(
            "Your name",
            opening.get("editor", ""),
            MAX_NAME_CHARACTERS,
            "editor",
            placeholder="Your name",
            label_visibility="collapsed",
            width=150,
        )
        st.space(20)
    chosen = {"page": page, "debate": debate, "editor": editor}
    chosen = {name: value for name, value in chosen.items() if value}
    if chosen != st.query_params.to_dict():
        st.query_params.from_dict(chosen)
    return page, debate
