"""Gathers the six collections from their sources."""
