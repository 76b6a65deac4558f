"""The result of a bias audit: its statistics, its groups, and its sentences."""
