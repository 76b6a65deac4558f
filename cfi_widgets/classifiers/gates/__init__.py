"""A differentiable path from one text to another, with one gate for each edit."""
