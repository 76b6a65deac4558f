"""The views of a bias audit."""
