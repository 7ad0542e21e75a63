"""Trained models: their stored form, their compilation and their inference."""
