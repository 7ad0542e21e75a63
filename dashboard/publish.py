"""The publish page: the feed of confirmed flags, and downloads of the whole debate."""

import io
import re
import urllib.parse

import streamlit as st

from dashboard.desk import store
from dashboard.feeds import feed_key
from dashboard.widgets import say
from streams.exports import Format, export
from streams.publication import published
from streams.views import words

_FORMATS: dict[Format, tuple[str, str]] = {
    "csv": ("CSV", "text/csv"),
    "jsonl": ("JSON Lines", "application/jsonl"),
    "parquet": ("Parquet", "application/vnd.apache.parquet"),
    "html": ("HTML report", "text/html"),
}


def _download(debate: str, format: Format) -> None:
    def content() -> bytes:
        export(store(), debate, format, output := io.BytesIO())
        return output.getvalue()

    label, mime = _FORMATS[format]
    name = re.sub(r"[^A-Za-z0-9._-]+", "_", debate)
    st.download_button(label, content, f"{name}.{format}", mime, on_click="ignore")


def publish_page(debate: str) -> None:
    feed, downloads = st.columns([3, 2], gap="large")
    with feed:
        st.subheader("Publication feed", anchor=False)
        st.caption("Only confirmed flags reach it. Retract one under Live to take it down.")
        query = urllib.parse.urlencode(
            {"debate": debate} | ({"key": k} if (k := feed_key()) else {})
        )
        with st.container(horizontal=True):
            st.link_button("JSON feed", f"./feed.json?{query}")
            st.link_button("Broadcast overlay", f"./overlay?{query}")
        confirmed = published(store(), debate)["flags"]
        if not confirmed:
            st.info("Nothing is published. Confirm a flag under Live, and it will appear here.")
        for flag in confirmed:
            say(f"✓ {words(flag['type'])} · {flag['speaker'] or '?'}\n“{flag['quote']}”")
    with downloads:
        st.subheader("Downloads", anchor=False)
        st.caption("Every sentence, with its probability and the model's version.")
        with st.container(horizontal=True):
            for format in _FORMATS:
                _download(debate, format)
