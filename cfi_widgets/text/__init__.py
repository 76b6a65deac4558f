"""Words, edits and the alignment of two texts. Nothing here knows about models."""
