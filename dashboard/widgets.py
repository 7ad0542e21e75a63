"""Streamlit's own text elements interpret Markdown, so users' text goes through these instead."""

import contextlib
from collections.abc import Collection, Iterator

import streamlit as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.findings import ReadingError
from debatewatch.desk.views import render


def show(template: str, **values: object) -> None:
    st.html(f'<div class="dw">{render(template, **values)}</div>')


def section(page: str, debate: str, sections: Collection[str]) -> str:
    """Links to a page's sections, and the one that the address names."""
    named = st.query_params.get("section", "")
    chosen = named if named in sections else next(iter(sections))
    show("sections.html", page=page, debate=debate, sections=sections, chosen=chosen)
    return chosen


def say(text: str) -> None:
    show("message.html", text=text)


@contextlib.contextmanager
def saying_errors() -> Iterator[None]:
    try:
        yield
    except ReadingError as error:
        say(f"▲ {error.problem}")
    except DebatewatchError as error:
        say(f"▲ {error}")
