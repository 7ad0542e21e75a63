"""Streamlit's own text elements interpret Markdown, so users' text goes through these instead."""

import contextlib
from collections.abc import Iterator

import streamlit as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.desk.views import render


def show(template: str, style: str = "", **values: object) -> None:
    st.html(f'<div class="dw"><div class="{style}">{render(template, **values)}</div></div>')


def say(text: str) -> None:
    show("message.html", text=text)


@contextlib.contextmanager
def saying_errors() -> Iterator[None]:
    try:
        yield
    except DebatewatchError as error:
        say(f"▲ {error}")
