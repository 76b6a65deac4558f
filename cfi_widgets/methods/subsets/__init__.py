"""Learn how the edits act together from real texts that hold only some of them."""
