"""Measurements of speed, and of the quality that it keeps."""
