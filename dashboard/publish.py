"""The publish page: the feed of confirmed flags, and downloads of the whole debate."""

import streamlit as st

from debatewatch.dashboard.links import DOWNLOADS, link
from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import say
from debatewatch.desk.publication import published
from debatewatch.desk.views import words


def publish_page(debate: str) -> None:
    feed, downloads = st.columns([3, 2], gap="large")
    with feed:
        st.subheader("Publication feed", anchor=False)
        st.caption("Only confirmed flags reach it. Retract one under Live to take it down.")
        with st.container(horizontal=True):
            st.link_button("JSON feed", link("/feed.json", debate))
            st.link_button("Broadcast overlay", link("/overlay", debate))
        confirmed = published(store(), debate)["flags"]
        if not confirmed:
            st.info("Nothing is published. Confirm a flag under Live, and it will appear here.")
        for flag in confirmed:
            say(f"✓ {words(flag['type'])} · {flag['speaker'] or '?'}\n“{flag['quote']}”")
    with downloads:
        st.subheader("Downloads", anchor=False)
        st.caption("Every sentence, with its probability and the model's version.")
        with st.container(horizontal=True):
            for format, label in DOWNLOADS.items():
                st.link_button(label, link(f"/export.{format}", debate))
