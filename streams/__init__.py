"""The Faust app, live ingestion and the results store."""
