"""The archive page: add a debate, search them all, compare them, and check them against labels."""

import streamlit as st

from debatewatch.dashboard.intake import intake
from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import show
from debatewatch.desk.labels import read_labels
from debatewatch.desk.lines import lines_between
from debatewatch.desk.rates import periods
from debatewatch.desk.search import search

_MOST_FOUND = 200
_FILL = "Run `debatewatch archive` to analyse every debate from 1960 to 2020, or add one here."


def _search(_: str) -> None:
    if not (phrase := st.text_input("Words to find in every stored debate", max_chars=200).strip()):
        return
    if lines := [hit.line for hit in search(store(), phrase).hits]:
        st.caption(f"Likeliest fallacies first, up to {_MOST_FOUND}.")
        show("sentences.html", lines=lines, labels={})
    else:
        st.info(f"No stored sentence has those words. {_FILL}")


def _compare(_: str) -> None:
    unit = st.radio("By", ("Decade", "Debate"), horizontal=True, label_visibility="collapsed")
    found = periods(store(), by_decade=unit == "Decade")
    if not found:
        st.info(f"There is nothing to compare yet. {_FILL}")
        return
    rates = (rate for each in found for rate in (each.flagged, each.labelled) if rate)
    show("periods.html", periods=found, scale=max(rate.interval[1] for rate in rates))


def _labels(debate: str) -> None:
    if not (labels := read_labels(store(), debate)):
        st.info(f"Only archived debates have labels, and not all of them. Pick one above. {_FILL}")
        return
    read = [line for line in lines_between(store(), debate) if line.seq in labels]
    lines = [line for line in read if line.flag_start is not None or labels[line.seq]]
    flagged = [line for line in lines if line.flag_start is not None]
    st.caption(
        f"Of {len(read)} sentences, the corpus labels {sum(map(bool, labels.values()))} and the "
        f"model flags {len(flagged)}. They agree on {sum(bool(labels[x.seq]) for x in flagged)}."
    )
    show("sentences.html", lines=lines, labels=labels)


_SECTIONS = {
    "Add a debate": lambda _: intake(),
    "Search": _search,
    "Compare": _compare,
    "Labels": _labels,
}


def archive_page(debate: str) -> None:
    section = st.pills(
        "Section", _SECTIONS, default="Add a debate", required=True, label_visibility="collapsed"
    )
    _SECTIONS[section](debate)
