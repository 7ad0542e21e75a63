"""The tools page: explain an argument, or search the knowledge base."""

import streamlit as st

from core.dates import parse_day
from core.records import ARGUMENT_TYPES
from dashboard.desk import desk, store
from dashboard.widgets import show
from streams.store.debates import find_debate
from streams.views import words


def _explain(_: str) -> None:
    with st.form("explain", border=False):
        text = st.text_area("An argument", placeholder="Paste a sentence or two.")
        kind = st.selectbox("Type", ARGUMENT_TYPES, None, words, placeholder="Let the model pick")
        if not st.form_submit_button("Explain", type="primary"):
            return
    from core.explanations.explainer import checked_argument, load_explainer

    text = checked_argument(text)
    with st.spinner("Explaining"):
        explanation = load_explainer(desk().explainer).explain(text, kind)
    show("explained.html", text=text, explanation=explanation)


def _evidence(debate: str) -> None:
    stored = find_debate(store(), debate)
    with st.form("evidence", border=False):
        query = st.text_input("A claim or a topic", max_chars=2000)
        day = st.text_input(
            "Dated before", str(stored.date) if stored else "", placeholder="Any date"
        )
        if not st.form_submit_button("Search", type="primary") or not query.strip():
            return
    from kb.location import Location
    from kb.opening import open_index
    from kb.search import KnowledgeBase

    with st.spinner("Searching"):
        location = Location(desk().home / "kb", desk().embedder, desk().milvus, desk().milvus_token)
        before = parse_day(day) if day.strip() else None
        knowledge = KnowledgeBase(open_index(location), location.embedder)
        show("evidence.html", found=knowledge.search(query, before=before))


_SECTIONS = {"Explain": _explain, "Evidence": _evidence}


def tools_page(debate: str) -> None:
    section = st.pills(
        "Section", _SECTIONS, default="Explain", required=True, label_visibility="collapsed"
    )
    with st.container(width=800):
        _SECTIONS[section](debate)
