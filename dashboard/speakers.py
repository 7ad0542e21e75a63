"""Rates: of one debate's speakers, with their timeline, and across the stored debates."""

import pandas as pd
import streamlit as st

from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import show
from debatewatch.desk.archive import compared
from debatewatch.desk.report import chart, overview
from debatewatch.desk.sample import FEWEST_ANSWERS
from debatewatch.desk.study.rates import rates
from debatewatch.desk.study.sentence_table import desk_rows
from debatewatch.streams.store.debates import debate_ids, get_debate

_UNITS = {"Decade": "decade", "Debate": "debate", "Candidate": "name", "Party": "party"}


def speakers_page(debate: str) -> None:
    shown = overview(store(), debate)
    if shown["state"] == "running":
        st.button("Refresh")
    show("speakers.html", **shown, debate=debate, fewest=FEWEST_ANSWERS)


def compare_section(debate: str) -> None:
    unit = named if (named := st.query_params.get("by", "")) in _UNITS else "Decade"
    counted = [each.id for each in compared(store())]
    rows = [row for each in counted for row in desk_rows(store(), each)]
    show(
        "reports/compare.html",
        chart=chart(rates(pd.DataFrame(rows), [_UNITS[unit]])) if rows else None,
        debate=debate,
        units=_UNITS,
        unit=unit,
        counted=len(counted),
        stored=len(debate_ids(store())),
        models=len({get_debate(store(), each).model for each in counted}),
    )
