"""The views of a comparison of corpora."""
