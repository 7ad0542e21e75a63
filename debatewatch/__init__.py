"""Follows a political debate and flags possible fallacies, with evidence dated before it."""

from debatewatch.api import analyze, explain, read_transcript, search
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Evidence, Explanation, Result, Sentence
from debatewatch.monitor import Monitor
from debatewatch.study import analyze_table, rates, stored_table

__all__ = [
    "DebatewatchError",
    "Evidence",
    "Explanation",
    "Monitor",
    "Result",
    "Sentence",
    "analyze",
    "analyze_table",
    "explain",
    "rates",
    "read_transcript",
    "search",
    "stored_table",
]
