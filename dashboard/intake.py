"""Upload a transcript or pick an archived debate, check how it reads, and have it analysed."""

import dataclasses
from typing import get_args

import streamlit as st

from debatewatch.core.corpora.casts import known_casts
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.dates import parse_day
from debatewatch.core.recordings.kinds import ENDINGS as RECORDING_ENDINGS
from debatewatch.core.records import Role
from debatewatch.core.transcripts.reader import (
    ENDINGS,
    ReadOptions,
    Transcript,
    read_debates,
    table_columns,
)
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.dashboard import replays
from debatewatch.dashboard.services import services, store
from debatewatch.dashboard.widgets import saying_errors, show
from debatewatch.desk.reviews import MAX_NAME_CHARACTERS
from debatewatch.streams.store.debates import MAX_ID_LENGTH, find_debate

_SPEEDS = ("1", "2", "5", "10", "30", "max")
_COLUMNS = {
    "text": "Text",
    "speaker": "Speaker",
    "role": "Role",
    "start": "Start time",
    "date": "Date column",
    "debate": "Debate's name",
}
_MOST_PEOPLE = 40
_READING = "Reading. A recording takes a minute or so for every ten of its own."


@st.cache_resource(show_spinner="Opening the archive")
def _archive() -> Archive:
    return Archive(services().data)


@st.cache_resource(max_entries=4, show_spinner=_READING, hash_funcs={ReadOptions: repr})
def _read(name: str, content: bytes | None, options: ReadOptions) -> list[Transcript]:
    """With no `content`, the name is an archived debate's date."""
    if content is not None:
        return read_debates(name, content, options)
    return [_archive().transcript(parse_day(name), options.cast)]


def _chosen_columns(names: list[str]) -> dict[str, str]:
    if not names:
        return {}
    with st.container(horizontal=True):
        chosen = {
            role: st.selectbox(label, names, None, placeholder="By its name", width=170)
            for role, label in _COLUMNS.items()
        }
    return {role: name for role, name in chosen.items() if name}


def _corrected_cast(read: Transcript) -> Cast:
    """Only what the user changed. Each is keyed by a label of the transcript's own."""
    renames, roles, choices = {}, {}, get_args(Role)
    for number, person in enumerate(read.people[:_MOST_PEOPLE], start=1):
        label, key = person.labels[0], f"{read.default_id}/{person.speaker}"
        with st.container(horizontal=True, vertical_alignment="center"):
            name = st.text_input(
                f"Name {number}",
                person.name,
                MAX_NAME_CHARACTERS,
                f"name/{key}",
                label_visibility="collapsed",
                width=220,
            ).strip()
            role = st.selectbox(
                f"Role {number}",
                choices,
                choices.index(person.role),
                key=f"role/{key}",
                label_visibility="collapsed",
                width=130,
            )
            st.caption(f"{person.sentences:,} sentences", width="content")
        if name and name != person.name:
            renames[label] = name
        if role != person.role:
            roles[label] = role
    return Cast(renames=renames, roles=roles)


def _offer(name: str, content: bytes | None, default_id: str, options: ReadOptions) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        debate = st.text_input("Store it as", default_id, MAX_ID_LENGTH).strip() or default_id
        speed = st.selectbox(
            "Times speaking pace", _SPEEDS, len(_SPEEDS) - 1, accept_new_options=True, width=170
        )
        taken = find_debate(store(), debate) is not None
        afresh = taken and st.checkbox("Replace the debate that is stored under this name")
        if st.button("Analyse", type="primary"):
            request = replays.ReplayRequest(debate, name, options, speed, afresh)
            replays.start(request, content, services().start_replay)


def _check_and_offer(name: str, content: bytes | None, options: ReadOptions) -> None:
    read, *others = found = _read(name, content, options)
    if others:
        titles = [f"{each.stated_date or ''} {each.title}" for each in found]
        read = found[st.selectbox("Which debate", range(len(found)), 0, titles.__getitem__)]
        day = read.date if read.stated_date else None
        options = dataclasses.replace(options, date=day, debate=read.title or None)
    people, words = st.columns([2, 3], gap="medium")
    with people:
        st.caption("Correct names and roles. The same name merges two people.")
        if (cast := _corrected_cast(read)) != Cast():
            options = dataclasses.replace(options, cast=cast)
            read = _read(name, content, options)[0]
    with words:
        show("preview.html", read=read, lines=list(read.sentences()), flags={})
    _offer(name, content, read.default_id, dataclasses.replace(options, date=read.date))


def _upload() -> None:
    kinds = " ".join(ending[1:] for ending in (*ENDINGS, *RECORDING_ENDINGS))
    if file := st.file_uploader("A transcript, captions, a table or a recording", help=kinds):
        content = file.getvalue()
        typed = st.text_input("Date", placeholder="As 2016-09-26, if the file does not say").strip()
        columns = _chosen_columns(table_columns(file.name, content))
        options = ReadOptions(date=parse_day(typed) if typed else None, columns=columns)
        _check_and_offer(file.name, content, options)


def _archived() -> None:
    titles = {str(day): ", ".join(known_casts()[day].candidates) for day in _archive().dates}
    label = "US general-election debates, 1960 to 2020"
    if day := st.selectbox(label, titles, None, lambda day: f"{day}: {titles[day]}"):
        _check_and_offer(day, None, ReadOptions())


@st.fragment(run_every=1)
def _started() -> None:
    for number, (debate, replay) in enumerate(list(replays.STARTED.items())):
        with st.container(horizontal=True, vertical_alignment="center"):
            show("started.html", debate=debate, replay=replay)
            if replay.running:
                st.button("Stop", f"stop-{number}", on_click=replay.process.terminate)


def intake() -> None:
    sources = {"Upload a file": _upload, "Pick an archived debate": _archived}
    source = st.radio("Source", sources, horizontal=True, label_visibility="collapsed")
    with saying_errors():
        sources[source]()
    _started()
