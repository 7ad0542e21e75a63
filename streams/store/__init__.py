"""The SQLite file that holds each debate's input, results and reviews."""
