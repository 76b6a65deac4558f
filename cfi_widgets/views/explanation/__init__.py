"""The views of one explanation."""
