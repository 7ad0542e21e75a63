"""The script that Streamlit runs for each visit. The address says which page and debate to show."""

from collections.abc import Callable

import streamlit as st

from debatewatch.dashboard.archive import archive_page
from debatewatch.dashboard.links import DOWNLOADS, link
from debatewatch.dashboard.services import store
from debatewatch.dashboard.speakers import speakers_page
from debatewatch.dashboard.sweeps import sweeps_page
from debatewatch.dashboard.tools import tools_page
from debatewatch.dashboard.widgets import saying_errors, show
from debatewatch.desk.views import style_sheets
from debatewatch.streams.store.debates import debate_ids

_OF_A_DEBATE: dict[str, Callable[[str], None]] = {
    "Live": lambda debate: show("workspace.html", debate=debate, page="Live"),
    "Transcript": lambda debate: show("workspace.html", debate=debate, page="Transcript"),
    "Names": lambda debate: show("names.html", debate=debate),
    "Publish": lambda debate: show("publish.html", debate=debate, link=link, downloads=DOWNLOADS),
    "Speakers": speakers_page,
    "Sample": lambda debate: show("sample.html", debate=debate),
}
_PAGES = _OF_A_DEBATE | {"Archive": archive_page, "Sweeps": sweeps_page, "Tools": tools_page}

stored = debate_ids(store())
page = named if (named := st.query_params.get("page", "")) in _PAGES else "Live"
shown = st.query_params.get("debate") or next(iter(stored), "")
st.set_page_config(f"{page} · debatewatch", layout="wide")
st.html(f"<style>{style_sheets()}</style>")
st.html('<script type="module" src="./desk/page.js"></script>', unsafe_allow_javascript=True)
show("header.html", pages=_PAGES, page=page, debate=shown)
# Each page has a container of its own, so that none inherits another's boxes.
with st.container(key=f"page-{page}"), saying_errors():
    if page in _OF_A_DEBATE and shown not in stored:
        show("awaited.html", page=page, debate=shown)
    else:
        _PAGES[page](shown)
