"""A language model that classifies by answering a prompt."""
