"""Turns everything in a text that argues for its present label."""
