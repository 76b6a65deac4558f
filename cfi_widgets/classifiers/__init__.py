"""Classifiers behind one protocol: transformers, prompted models, estimators and functions."""
