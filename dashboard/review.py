"""One flag in full, and the form on which an editor decides it."""

from collections.abc import Sequence

import streamlit as st

from debatewatch.core.records import FALLACY_TYPES
from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import say, show
from debatewatch.desk.decisions import Edits, Seen, act
from debatewatch.desk.flags import Flag
from debatewatch.desk.lines import lines_between
from debatewatch.desk.reviews import MAX_NAME_CHARACTERS, MAX_NOTE_CHARACTERS, Decision
from debatewatch.desk.views import flag_details, words


def open_at(debate: str, seq: int | None) -> None:
    st.session_state[f"opened/{debate}"] = seq
    st.session_state.pop("refusal", None)


def opened_flag(debate: str, found: Sequence[Flag]) -> Flag | None:
    """What the editor picked, or else the top of the queue, which then stays open."""
    seq = st.session_state.get(f"opened/{debate}")
    if seq is None:
        top = next((flag for flag in found if flag.state in ("open", "changed")), None)
        open_at(debate, top.seq if top else None)
        return top
    for flag in found:
        if flag.seq <= seq <= flag.lines[-1].seq:
            return flag
    missed = lines_between(store(), debate, seq, seq)
    return Flag(tuple(missed)) if missed else None


def _submit(debate: str, flag: Flag, form: str, decision: Decision, *, move_on: bool) -> None:
    state = st.session_state
    edits = Edits(type=state[f"{form}/type"], note=state[f"{form}/note"])
    action = {"confirmed": "confirm", "dismissed": "dismiss", "retracted": "retract"}.get(decision)
    act(store(), Seen.of(flag), action or "save", edits, state["editor"])  # type: ignore[arg-type]
    if move_on:
        open_at(debate, None)


def _form(debate: str, flag: Flag) -> None:
    form, review = f"review/{debate}/{flag.seq}/{flag.review and flag.review.id}", flag.review
    actions: list[tuple[str, Decision]] = [("Confirm", "confirmed"), ("Dismiss", "dismissed")]
    if flag.state == "confirmed":
        actions = [("Retract", "retracted")]
    actions.append(("Save", review.decision if review and not flag.changed else "open"))
    with st.form(form, enter_to_submit=False, border=False):
        kind, speaker = st.columns(2, gap="xsmall")
        index = FALLACY_TYPES.index(flag.type)
        kind.selectbox("Type", FALLACY_TYPES, index, words, key=f"{form}/type")
        speaker.text_input("Speaker", flag.speaker or "", MAX_NAME_CHARACTERS, f"{form}/speaker")
        st.text_input(
            "Note",
            review.note if review else "",
            MAX_NOTE_CHARACTERS,
            f"{form}/note",
            placeholder="A note for the desk. It is never published.",
            label_visibility="collapsed",
        )
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            for label, decision in actions:
                st.form_submit_button(
                    label,
                    type="primary" if label == "Confirm" else "secondary",
                    # A click on words that have since changed must find no button to act on.
                    key=f"{form}/{label}/{hash(flag.lines)}",
                    on_click=_submit,
                    args=(debate, flag, form, decision),
                    kwargs={"move_on": label in ("Confirm", "Dismiss")},
                )
            if flag.lines[0].heard_as:
                st.checkbox("Rename them throughout", key=f"{form}/throughout")


def flag_panel(debate: str, flag: Flag | None) -> None:
    if flag is None:
        st.caption("Nothing is waiting for review. The next flag will open here.")
        return
    details = flag_details(store(), debate, flag)
    with st.container(gap="xsmall", key="pane-flag"):
        # It is always there, so that the form keeps its place, and what was typed in it.
        with st.container():
            if refusal := st.session_state.get("refusal"):
                say(refusal)
        show("quote.html", "", **details)
        _form(debate, flag)
        show("grounds.html", "", **details)
