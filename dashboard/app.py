"""The script that Streamlit runs for each visit."""

import os
import time
from pathlib import Path

import streamlit as st

from dashboard.live import live_page
from streams.listening import Listener
from streams.store.database import Database
from streams.views import render


@st.cache_resource
def _database() -> Database:
    return Database(Path(os.environ["DEBATEWATCH_HOME"]))


def _signed_in() -> bool:
    gate = Listener(0, token=os.environ.get("DEBATEWATCH_TOKEN", ""))
    if gate.admits(st.session_state.get("credential", "")):
        return True
    with st.form("sign-in", width=400):
        given = st.text_input("Token", type="password")
        if st.form_submit_button("Sign in"):
            if gate.admits(given):
                st.session_state["credential"] = given
                st.rerun()
            time.sleep(1)
            st.error("That is not the token.")
    return False


st.set_page_config("debatewatch", layout="wide")
st.html(
    f"<style>{render('style.css')} .stMainBlockContainer {{ padding: 3.7rem 2rem 1rem; }}</style>"
)
if _signed_in():
    live_page(_database())
