"""A prompted transformers model in this process."""
