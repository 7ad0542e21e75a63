"""The tools page: explain an argument, or search the knowledge base."""

import streamlit as st

from debatewatch.core.records import FALLACY_TYPES
from debatewatch.dashboard.services import knowledge_advice, services, store
from debatewatch.dashboard.widgets import say, section, show
from debatewatch.desk.views import words
from debatewatch.streams.store.debates import find_debate


def _explain(_: str) -> None:
    with st.form("explain", border=False):
        text = st.text_area("An argument", placeholder="Paste a sentence or two.")
        kind = st.selectbox("Type", FALLACY_TYPES, None, words, placeholder="Let the model pick")
        if not st.form_submit_button("Explain", type="primary"):
            return
    with st.spinner("Explaining"):
        explanation = services().monitor().explain(text, type=kind)
    show("explained.html", text=" ".join(text.split()), explanation=explanation)


def _evidence(debate: str) -> None:
    stored = find_debate(store(), debate)
    if advice := knowledge_advice(debate):
        say(advice)
    with st.form("evidence", border=False):
        query = st.text_input("A claim or a topic", max_chars=2000)
        day = st.text_input(
            "Dated before", str(stored.date) if stored else "", placeholder="Any date"
        )
        if not st.form_submit_button("Search", type="primary") or not query.strip():
            return
    with st.spinner("Searching"):
        show("evidence.html", found=services().monitor().search(query, before=day.strip() or None))


_SECTIONS = {"Explain": _explain, "Evidence": _evidence}


def tools_page(debate: str) -> None:
    chosen = section("Tools", debate, _SECTIONS)
    with st.container(width=800):
        _SECTIONS[chosen](debate)
