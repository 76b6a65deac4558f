"""Read the files of text pairs that users have."""
