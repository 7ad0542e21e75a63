"""Follows a political debate and flags possible fallacies, with evidence dated before it."""

from core.errors import DebatewatchError
from core.records import Evidence, Explanation, Result, Sentence
from debatewatch.api import analyze, explain, read_transcript, search

__all__ = [
    "DebatewatchError",
    "Evidence",
    "Explanation",
    "Result",
    "Sentence",
    "analyze",
    "explain",
    "read_transcript",
    "search",
]
