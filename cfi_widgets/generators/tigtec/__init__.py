"""The paper's search for the smallest flip."""
