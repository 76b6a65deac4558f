"""A transformers model with a head for sequence classification."""
