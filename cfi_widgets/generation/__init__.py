"""TIGTEC: search for a counterfactual by replacing one word at a time."""
