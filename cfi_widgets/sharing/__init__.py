"""Results as files for people who have no kernel."""
