"""The views of a corpus."""
