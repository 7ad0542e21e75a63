"""Turns files and feeds into sentences."""
