"""The editors' desk: flags, reviews, rates, publication and exports, with no Streamlit."""
