"""Scores, and the paper's tables."""
