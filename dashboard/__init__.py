"""Streamlit pages over the results store."""
