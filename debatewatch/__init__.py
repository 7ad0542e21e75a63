"""Follows a political debate and flags possible fallacies, with evidence dated before it."""

from core.errors import DebatewatchError
from core.records import Evidence, Result, Sentence
from debatewatch.api import analyze, read_transcript, search

__all__ = [
    "DebatewatchError",
    "Evidence",
    "Result",
    "Sentence",
    "analyze",
    "read_transcript",
    "search",
]
