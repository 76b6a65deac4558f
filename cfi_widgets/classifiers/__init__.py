"""Classifiers behind one protocol: Hugging Face models and plain functions."""
