"""The archive page: the stored debates, adding one, searching and comparing them, and labels."""

import streamlit as st

from debatewatch.dashboard.intake import intake
from debatewatch.dashboard.services import store
from debatewatch.dashboard.speakers import compare_section
from debatewatch.dashboard.widgets import say, section, show
from debatewatch.desk.labels import read_labels
from debatewatch.desk.lines import lines_between
from debatewatch.desk.search import MAX_QUERY_CHARACTERS, search


def _search(debate: str) -> None:
    asked = st.query_params
    words, within, order = asked.get("q", ""), asked.get("in") or None, asked.get("order", "")
    page = asked.get("p", "")
    found = search(
        store(),
        words,
        within=within,
        by_date=order == "date",
        page=int(page[:9]) if page.isdecimal() else 1,
    )
    values = {"words": words, "within": within, "order": order, "longest": MAX_QUERY_CHARACTERS}
    show("search.html", debate=debate, found=found, **values)


def _labels(debate: str) -> None:
    if not (labels := read_labels(store(), debate)):
        say("Only archived debates have labels, and not all of them. Pick one at the top.")
        return
    read = [line for line in lines_between(store(), debate) if line.seq in labels]
    lines = [line for line in read if line.flag_start is not None or labels[line.seq]]
    flagged = [line for line in lines if line.flag_start is not None]
    st.caption(
        f"Of {len(read)} sentences, the corpus labels {sum(map(bool, labels.values()))} and the "
        f"model flags {len(flagged)}. They agree on {sum(bool(labels[x.seq]) for x in flagged)}."
    )
    show("labels.html", lines=lines, labels=labels)


_SECTIONS = {
    "Stored": lambda debate: show("stored.html", debate=debate),
    "Add a debate": lambda _: intake(),
    "Search": _search,
    "Compare": compare_section,
    "Labels": _labels,
}


def archive_page(debate: str) -> None:
    _SECTIONS[section("Archive", debate, _SECTIONS)](debate)
