"""Loaders for the labelled corpora."""
