"""The result of a bias audit: its rows, its statistics, its sentences and its file."""
