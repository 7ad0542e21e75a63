"""The speakers page: when each was flagged, and how often."""

import streamlit as st

from debatewatch.core.records import CORPUS_TYPES, FALLACY_TYPES
from debatewatch.dashboard.services import store
from debatewatch.dashboard.widgets import show
from debatewatch.desk.flags import flags
from debatewatch.desk.lines import lines_between
from debatewatch.desk.rates import FEWEST_SENTENCES, Rate, speaker_rates

_MOST_SPEAKERS = 30


def speakers_page(debate: str) -> None:
    lines, found = lines_between(store(), debate), flags(store(), debate)
    speakers = speaker_rates(lines, found)[:_MOST_SPEAKERS]
    st.button("Refresh")
    if not speakers:
        st.info(f"Rates appear once a candidate has said {FEWEST_SENTENCES} sentences.")
        return
    used = {flag.type for flag in found}
    kinds = [None, *(kind for kind in FALLACY_TYPES if kind in CORPUS_TYPES or kind in used)]
    scale = max(
        Rate(max(each.flagged[None], each.confirmed[None]), each.sentences).interval[1]
        for each in speakers
    )
    show("speakers.html", lines=lines, flags=found, speakers=speakers, kinds=kinds, scale=scale)
