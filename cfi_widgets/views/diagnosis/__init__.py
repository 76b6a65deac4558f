"""A diagnosis as its widget, its page and its figure show it."""
