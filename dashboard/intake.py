"""Upload a transcript or pick an archived debate, see how it reads, and replay it."""

import collections
import datetime
from typing import TYPE_CHECKING

import streamlit as st

from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.dates import parse_day
from debatewatch.core.records import Sentence
from debatewatch.dashboard import replays
from debatewatch.dashboard.services import services
from debatewatch.dashboard.widgets import say, saying_errors, show
from debatewatch.desk.views import page_address

if TYPE_CHECKING:
    from debatewatch.core.transcripts.reader import Transcript

_SPEEDS = ("1", "2", "5", "10", "30", "max")


@st.cache_resource(show_spinner="Opening the archive")
def _archive() -> Archive:
    return Archive(services().data)


@st.cache_resource(max_entries=4, show_spinner="Reading")
def _read(
    name: str, content: bytes | None, day: datetime.date | None, which: str
) -> tuple["Transcript", list[Sentence]]:
    from debatewatch.core.transcripts.reader import ReadOptions, Transcript, read_transcript
    from debatewatch.core.transcripts.speakers import Cast

    if content is None:
        transcript = Transcript(name, _archive().fragments(parse_day(name)), Cast(), name)
    else:
        transcript = read_transcript(name, content, ReadOptions(date=day, debate=which or None))
    return transcript, list(transcript.sentences())


def _offer(name: str, content: bytes | None, day: str = "", which: str = "") -> None:
    transcript, sentences = _read(name, content, parse_day(day) if day.strip() else None, which)
    speakers = collections.Counter(each.speaker for each in sentences).most_common()
    show("preview.html", sentences=sentences, speakers=speakers)
    if transcript.stated_date is None:
        say("Give the debate's date above. Evidence must be from before it.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        debate = st.text_input("Store it as", transcript.default_id, max_chars=200)
        speed = st.selectbox(
            "Times speaking pace", _SPEEDS, len(_SPEEDS) - 1, accept_new_options=True
        )
        afresh = st.checkbox("Replace stored results")
        if st.button("Replay", type="primary"):
            id = debate or transcript.default_id
            request = replays.ReplayRequest(id, name, transcript.date, speed, afresh, which)
            replays.start(request, content, services().start_replay)


@st.fragment(run_every=1)
def _started() -> None:
    for number, (debate, replay) in enumerate(replays.STARTED.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            say(f"{debate}: {replay.last_words}")
            st.link_button("Watch", page_address("Live", debate))
            if replay.running:
                st.button("Stop", f"stop-{number}", on_click=replay.process.terminate)


def intake() -> None:
    choices = ("Upload a transcript", "Pick an archived debate")
    origin = st.radio("Source", choices, horizontal=True, label_visibility="collapsed")
    with saying_errors():
        if origin == choices[1]:
            dates = list(map(str, _archive().dates))
            if day := st.selectbox("US general-election debates, 1960 to 2020", dates, None):
                _offer(day, None)
        elif file := st.file_uploader("Text, HTML, CSV, xlsx, SRT, WebVTT or JSON"):
            left, right = st.columns(2)
            day = left.text_input("Date", placeholder="As 2016-09-26, if the file does not say")
            which = right.text_input("Which debate", placeholder="Only for a table of several")
            _offer(file.name, file.getvalue(), day, which)
    _started()
