"""Scores models and retrieval."""
