"""The sweeps page: each finished experiment's tables and files."""

import streamlit as st

from debatewatch.core.sweep_reports import SweepReport, report_folder, reported_sweeps
from debatewatch.dashboard.services import services
from debatewatch.dashboard.widgets import show


def sweeps_page(_: str) -> None:
    if not (names := reported_sweeps(services().home)):
        st.info("No sweep has finished yet. Run `debatewatch sweep --preset smoke`.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Sweep", names, width=260)
        folder = report_folder(services().home, name)
        for file in sorted(folder.glob("*.csv")):
            st.download_button(file.name, file.read_bytes(), file.name, on_click="ignore")
    show("sweep.html", name=name, report=SweepReport.load(folder))
