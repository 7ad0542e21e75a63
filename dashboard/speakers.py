"""The speakers page: when each was flagged, and how often."""

import streamlit as st

from core.records import ARGUMENT_TYPES, FALLACY_TYPES
from dashboard.desk import store
from dashboard.widgets import show
from streams.rates import FEWEST_SENTENCES, Rate, speaker_rates
from streams.store.flags import flags
from streams.store.lines import lines_between

_MOST_SPEAKERS = 30


def speakers_page(debate: str) -> None:
    lines, found = lines_between(store(), debate), flags(store(), debate)
    speakers = speaker_rates(lines, found)[:_MOST_SPEAKERS]
    st.button("Refresh")
    if not speakers:
        st.info(f"Rates appear once a candidate has said {FEWEST_SENTENCES} sentences.")
        return
    used = {flag.type for flag in found}
    kinds = [None, *(kind for kind in ARGUMENT_TYPES if kind in FALLACY_TYPES or kind in used)]
    scale = max(
        Rate(max(each.flagged[None], each.confirmed[None]), each.sentences).interval[1]
        for each in speakers
    )
    show("speakers.html", lines=lines, flags=found, speakers=speakers, kinds=kinds, scale=scale)
